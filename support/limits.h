#pragma once

#include <cstdint>

// What a model may ask of us. docs/limits.md explains each to users.
namespace graphferry::support::limits {

inline constexpr int64_t kRank = 32;
/// The product of a shape's fixed extents, where 0 counts as 1. It leaves room to compute strides,
/// offsets and sizes in bytes without an overflow.
inline constexpr int64_t kElements = int64_t{1} << 48;
/// Branches and loops inside one another.
inline constexpr int kRegionNesting = 32;
/// All that one builder is asked for, which counts a loop's body each time that it is built.
inline constexpr int64_t kOperators = 1'000'000;
/// The pieces that one operator is taken apart into, such as the parts of a split.
inline constexpr int64_t kParts = 65'536;
/// The large constants that one builder computes, beyond four times its weights. Past it,
/// they are left to the runtime.
inline constexpr int64_t kFoldedBytes = int64_t{256} << 20;
/// One tensor that we compute. Weights are views of their file, and don't count.
inline constexpr int64_t kTensorBytes = int64_t{16} << 30;
inline constexpr int64_t kLoopIterations = 10'000'000;
/// The work of one run, in steps of about a nanosecond: see evaluator/work.h.
inline constexpr double kWork = 1e13;

}  // namespace graphferry::support::limits
