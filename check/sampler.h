#pragma once

#include "check/input_roles.h"
#include "check/inputs.h"

namespace graphferry::checker {

/// The distributions of random inputs. Each reveals faults that the others can't.
enum class Distribution {
  Normal,
  Ties,    ///< Halves and whole numbers of both signs, with many repeats.
  Unit,    ///< Between 0 and 1, where logarithms and the like are defined.
  Large,   ///< Beyond the thresholds of activations.
  Wide,    ///< Integers with more digits than a float has.
  Pixels,  ///< From 0 to 255. For models that normalize the image themselves.
};

/// Sizes for dynamic dimensions, by their position in a shape.
struct Sizes {
  int64_t batch;
  int64_t inner;
  int64_t last;
};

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

 private:
  /// How integer inputs are filled. A graph that fails on varied values may run on simpler ones.
  enum class Integers { Varied, OnesOrByRole, Ones, Zeros };

  std::vector<support::Ints> shapes_for(const Sizes& sizes,
                                        std::map<std::string, int64_t>& symbols) const;
  std::optional<Sample> with_first_of(const std::vector<Sizes>& candidates);
  Sample run(const Sizes& sizes, Distribution distribution);
  std::optional<Sample> attempt(const Sizes& sizes, Distribution distribution);

  const ir::Graph& graph_;
  evaluator::Options limits_;
  std::vector<ir::Shape> shapes_;
  std::vector<InputRole> roles_;
  Sizes sizes_ = {};
  Integers integers_ = Integers::Varied;
  uint32_t seed_ = 1;
};

}  // namespace graphferry::checker
