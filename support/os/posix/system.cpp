#include "support/os/system.h"

#include <sched.h>
#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <thread>

namespace graphferry::support {

int usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

void* allocate_aligned(size_t size, size_t alignment) {
  void* start = nullptr;
  if (::posix_memalign(&start, alignment, size) != 0) throw std::bad_alloc();
  return start;
}

void free_aligned(void* start) { std::free(start); }

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t size) {
#ifdef __linux__
  ::madvise(start, size, MADV_HUGEPAGE);
#endif
}

}  // namespace graphferry::support
