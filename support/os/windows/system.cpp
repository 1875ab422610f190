#include "support/os/system.h"

#include <malloc.h>

#include <bit>
#include <new>
#include <thread>

#include "support/os/windows/api.h"

namespace graphferry::support {

int usable_cores() {
  DWORD_PTR allowed = 0, present = 0;
  // The mask is empty for a process that spans several processor groups.
  if (::GetProcessAffinityMask(::GetCurrentProcess(), &allowed, &present) != 0 && allowed != 0)
    return std::popcount(allowed);
  return static_cast<int>(std::thread::hardware_concurrency());
}

void* allocate_aligned(size_t size, size_t alignment) {
  void* start = ::_aligned_malloc(size, alignment);
  if (start == nullptr) throw std::bad_alloc();
  return start;
}

void free_aligned(void* start) { ::_aligned_free(start); }

// Large pages need a privilege that users don't have.
void prefer_huge_pages(void* /*start*/, size_t /*size*/) {}

}  // namespace graphferry::support
