#pragma once

#include <cstdint>

// What a model may ask of us. docs/limits.md explains each to users.
namespace graphferry::ir::limits {

inline constexpr int64_t kRank = 32;
/// Branches and loops inside one another.
inline constexpr int kRegionNesting = 32;
/// One tensor that we compute. Weights are views of their file, and don't count.
inline constexpr int64_t kTensorBytes = int64_t{16} << 30;
inline constexpr int64_t kLoopTrips = 10'000'000;

}  // namespace graphferry::ir::limits
