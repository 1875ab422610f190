#pragma once

#include <cstdint>
#include <memory>

namespace graphferry::ir {

/// A scoped memory pool. Tensors that this thread creates in the scope count against a budget, and
/// large blocks are reused, because a fresh page costs more than most kernels spend on filling it.
class TensorMemory {
 public:
  explicit TensorMemory(int64_t max_bytes = INT64_MAX);
  TensorMemory(const TensorMemory&) = delete;
  TensorMemory& operator=(const TensorMemory&) = delete;
  ~TensorMemory();

  /// Allocates from the thread's innermost `TensorMemory`, which the bytes may outlive, or else
  /// from the heap. Throws an unsupported error if the budget would be exceeded.
  static std::shared_ptr<void> allocate(int64_t size);

 private:
  class Pool;

  std::shared_ptr<Pool> pool_;
  TensorMemory* outer_;
};

}  // namespace graphferry::ir
