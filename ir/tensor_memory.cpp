#include "ir/tensor_memory.h"

#include <cstddef>
#include <map>
#include <mutex>
#include <utility>

#include "ir/prelude.h"
#include "support/os/system.h"

namespace graphferry::ir {
namespace {

#ifdef __SANITIZE_ADDRESS__  // A block that is larger than its tensor would hide an overrun.
constexpr int64_t kMinReusedBytes = INT64_MAX;
#else
constexpr int64_t kMinReusedBytes = 32 << 10;
#endif
constexpr int64_t kMaxIdleBytes = 64 << 20;
constexpr int64_t kCacheLine = 64;
constexpr int64_t kHugePage = 2 << 20;

thread_local TensorMemory* current = nullptr;

struct Block {
  void* start;
  int64_t capacity;
};

Block new_block(int64_t size) {
  if (size < kMinReusedBytes)
    return {allocate_aligned(std::max<int64_t>(size, 1), alignof(std::max_align_t)), size};
  const int64_t alignment = size >= kHugePage / 2 ? kHugePage : kCacheLine;
  const int64_t capacity = (size + alignment - 1) / alignment * alignment;
  const Block block = {allocate_aligned(capacity, alignment), capacity};
  if (alignment == kHugePage) prefer_huge_pages(block.start, block.capacity);
  return block;
}

}  // namespace

class TensorMemory::Pool {
 public:
  explicit Pool(int64_t max_bytes) : max_bytes_(max_bytes) {}

  Block take(int64_t size) {
    const std::scoped_lock lock(mutex_);
    if (size > max_bytes_ - live_bytes_)
      refuse("its tensors need more than {} MiB at once, which is the limit", max_bytes_ >> 20);
    const auto fit = size < kMinReusedBytes ? idle_.end() : idle_.lower_bound(size);
    const bool reuses = fit != idle_.end() && fit->first / 4 <= size;
    const Block block = reuses ? Block{fit->second, fit->first} : new_block(size);
    if (reuses) {
      idle_.erase(fit);
      idle_bytes_ -= block.capacity;
    }
    live_bytes_ += size;
    return block;
  }

  void release(const Block& block, int64_t size) {
    const std::scoped_lock lock(mutex_);
    live_bytes_ -= size;
    if (size < kMinReusedBytes || is_closed_) return free_aligned(block.start);
    // Insert it before blocks of the same size, since it is the likeliest to be in the cache.
    idle_.emplace_hint(idle_.lower_bound(block.capacity), block.capacity, block.start);
    idle_bytes_ += block.capacity;
    trim(kMaxIdleBytes);
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    trim(0);
  }

 private:
  void trim(int64_t max_idle_bytes) {
    while (idle_bytes_ > max_idle_bytes) {
      const auto largest = idle_.extract(std::prev(idle_.end()));
      idle_bytes_ -= largest.key();
      free_aligned(largest.mapped());
    }
  }

  std::mutex mutex_;  // Any thread may drop a tensor.
  int64_t max_bytes_;
  int64_t live_bytes_ = 0;
  int64_t idle_bytes_ = 0;
  bool is_closed_ = false;
  /// The free blocks, keyed by capacity.
  std::multimap<int64_t, void*> idle_;
};

TensorMemory::TensorMemory(int64_t max_bytes)
    : pool_(std::make_shared<Pool>(max_bytes)), outer_(std::exchange(current, this)) {}

TensorMemory::~TensorMemory() {
  current = outer_;
  pool_->close();
}

std::shared_ptr<void> TensorMemory::allocate(int64_t size) {
  if (current == nullptr) return {new_block(size).start, free_aligned};
  const Block block = current->pool_->take(size);
  return {block.start, [pool = current->pool_, block, size](void*) { pool->release(block, size); }};
}

}  // namespace graphferry::ir
