// Gives the program mimalloc. With glibc's allocator, a large graph takes twice as long to convert.
// mimalloc's own operators abort when memory runs out, so these throw instead.

#include <mimalloc.h>

#include <new>

namespace {

// A large graph is spread over too many small pages for the processor's TLB.
[[gnu::constructor]] void use_large_pages() { mi_option_enable(mi_option_large_os_pages); }

}  // namespace

void* operator new(std::size_t size) {
  void* start = mi_malloc(size);
  if (start == nullptr) throw std::bad_alloc();
  return start;
}

void* operator new[](std::size_t size) { return operator new(size); }

void operator delete(void* start) noexcept { mi_free(start); }
void operator delete(void* start, std::size_t /*size*/) noexcept { mi_free(start); }
void operator delete[](void* start) noexcept { mi_free(start); }
void operator delete[](void* start, std::size_t /*size*/) noexcept { mi_free(start); }
