#pragma once

#include <cstdint>

// Resource limits for models. docs/limits.md explains each to users.
namespace graphferry::support::limits {

inline constexpr int64_t kRank = 32;
/// The maximum product of a shape's static dimensions, where 0 counts as 1. It leaves room to
/// compute strides, offsets and byte sizes without overflow.
inline constexpr int64_t kElements = int64_t{1} << 48;
/// The maximum nesting depth of branches and loops.
inline constexpr int kRegionNesting = 32;
/// The maximum number of operators for one builder. A loop body counts each time it is built.
inline constexpr int64_t kOperators = 1'000'000;
/// The maximum number of parts that one operator is decomposed into, such as the outputs of a
/// split.
inline constexpr int64_t kParts = 65'536;
/// The maximum size of the large constants that one builder folds, in addition to four times its
/// weights. Beyond this, they are computed at run time.
inline constexpr int64_t kFoldedBytes = int64_t{256} << 20;
/// The maximum size of a computed tensor. Weights are views of their file, and don't count.
inline constexpr int64_t kTensorBytes = int64_t{16} << 30;
inline constexpr int64_t kLoopIterations = 10'000'000;
/// The maximum work of one run, in work units of about a nanosecond: see evaluator/work.h.
inline constexpr double kWork = 1e13;

}  // namespace graphferry::support::limits
