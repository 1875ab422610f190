#pragma once

#include "check/input_roles.h"
#include "check/inputs.h"

namespace graphferry::checker {

/// The kinds of numbers that inputs are made of. Each shows faults that the others can't.
enum class Distribution {
  Normal,
  Ties,    ///< Halves and whole numbers of both signs, with many repeats.
  Unit,    ///< Between 0 and 1, where logarithms and the like are defined.
  Large,   ///< Beyond the thresholds of activations.
  Wide,    ///< Integers with more digits than a float has.
  Pixels,  ///< From 0 to 255. To a model that scales its image itself, all others are just black.
};

/// Sizes for open extents, by their place in a shape.
struct Sizes {
  int64_t batch;
  int64_t inner;
  int64_t last;
};

/// Makes up inputs on which a graph runs, the same ones each time. The graph must outlive it.
class Sampler {
 public:
  /// An open extent of the graph takes the size that `narrower` fixes for it, if any.
  Sampler(const ir::Graph& graph, evaluator::Options limits, const ir::Values& narrower = {});

  /// A file doesn't say which sizes its open extents accept, so this tries several, and refuses if
  /// none runs. Call it before the others.
  Sample first();
  /// Nothing if the graph has no open extent, or runs on no other size.
  std::optional<Sample> with_other_sizes();
  /// The same, for sizes that leave a deep network more than a few pixels.
  std::optional<Sample> with_large_sizes();
  /// In the latest sizes. Nothing if the graph fails on such numbers.
  std::optional<Sample> with_distribution(Distribution distribution);

 private:
  /// What the integers are. A graph that fails on some may run on plainer ones.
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
