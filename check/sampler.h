#pragma once

#include "check/input_roles.h"
#include "check/inputs.h"
#include "check/related_sizes.h"
#include "check/steering.h"

namespace graphferry::checker {

/// The distributions of random inputs. Each reveals faults that the others can't.
enum class Distribution {
  Normal,
  Ties,    ///< Halves and whole numbers of both signs, with many repeats.
  Unit,    ///< Between 0 and 1, where logarithms and the like are defined.
  Large,   ///< Beyond the thresholds of activations.
  Wide,    ///< Integers with more digits than a float has.
  Pixels,  ///< From 0 to 255. For models that normalize the image themselves.
  Small,   ///< Near 0. For models that overflow on the others.
  Zeros,   ///< Quick to make, for runs that only show whether the sizes fit.
};

/// Sizes for dynamic dimensions, by their position in a shape.
struct Sizes {
  int64_t batch;
  int64_t inner;
  int64_t last;
};

class Rng;

/// Generates reproducible random inputs on which a graph runs. The graph must outlive the sampler.
class Sampler {
 public:
  /// A dynamic dimension of the graph takes its size from `narrower`, if it is static there.
  Sampler(const ir::Graph& graph, evaluator::Options limits, const ir::Values& narrower = {});

  /// Returns the first sample, and must be called before the other methods. A model doesn't say
  /// which sizes its dynamic dimensions accept, so this tries several. Throws `Unsupported` if none
  /// works.
  Sample first();
  /// Samples with different sizes. Returns nothing if the graph has no dynamic dimension, or fails
  /// on all other sizes.
  std::optional<Sample> with_other_sizes();
  /// Like `with_other_sizes`, but large enough that a deep network keeps more than a few pixels.
  std::optional<Sample> with_large_sizes();
  /// Samples another distribution at the latest sizes. Returns nothing if the graph fails on it.
  std::optional<Sample> with_distribution(Distribution distribution);
  /// Samples with these settings. Returns nothing if the graph fails on them at every size.
  std::optional<Sample> with_steering(const std::vector<Steering>& settings);

 private:
  /// How integer inputs are filled. A graph that fails on varied values may run on simpler ones.
  enum class Integers { Varied, OnesOrByRole, Ones, Zeros };

  /// Returns the name of a dynamic dimension. Dimensions of one name get one size.
  std::string symbol_at(size_t input, size_t axis) const;
  SymbolSizes symbols_for(const Sizes& sizes) const;
  ir::Tensor draw(size_t input, const SymbolSizes& symbols, Distribution distribution,
                  Rng& rng) const;
  Sample run(const SymbolSizes& symbols, Distribution distribution,
             const evaluator::Options& options);
  /// Runs at these sizes, or with `solves` at sizes near them that the graph accepts.
  Sample run_near(const Sizes& sizes, bool solves);
  /// Like `run_near`, but prefers smaller sizes if these take long, as attention over an image
  /// does.
  Sample run_cheaply(const Sizes& sizes, bool solves);
  std::optional<Sample> with_first_of(std::span<const Sizes> candidates);

  const ir::Graph& graph_;
  evaluator::Options limits_;
  std::vector<ir::Shape> shapes_;
  std::vector<InputRole> roles_;
  /// The sizes of the latest sample, as they were asked for and as they were used.
  Sizes sizes_ = {};
  SymbolSizes symbols_;
  /// Whether the graph relates the dimensions of its inputs.
  bool has_related_sizes_ = false;
  /// Whether all but the smallest sizes took too long.
  bool is_costly_ = false;
  /// Limits the time that is spent on finding related sizes.
  int attempts_left_ = 256;
  std::vector<Steering> steering_;
  Integers integers_ = Integers::Varied;
  uint32_t seed_ = 1;
};

}  // namespace graphferry::checker
