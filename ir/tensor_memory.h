#pragma once

#include <cstdint>
#include <memory>

namespace graphferry::ir {

/// While it lives, the tensors that its thread makes count against a budget, and the memory of
/// large ones is used again: a fresh page costs more than most kernels spend on filling it.
class TensorMemory {
 public:
  explicit TensorMemory(int64_t max_bytes = INT64_MAX);
  TensorMemory(const TensorMemory&) = delete;
  TensorMemory& operator=(const TensorMemory&) = delete;
  ~TensorMemory();

  /// From the thread's latest `TensorMemory`, which the bytes may outlive, or else from the heap.
  /// Refuses to pass the budget.
  static std::shared_ptr<void> allocate(int64_t size);

 private:
  class Pool;

  std::shared_ptr<Pool> pool_;
  TensorMemory* outer_;
};

}  // namespace graphferry::ir
