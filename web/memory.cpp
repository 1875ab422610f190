// Emscripten 4 passes the size of the heap to JavaScript as a double. It turns a size above 2^53
// into NaN, and then reports success, so that malloc would hand out memory that doesn't exist. The
// linker's --wrap sends malloc's calls of sbrk here, where such a size fails like any other.
#include <cerrno>
#include <cstdint>

extern "C" void* __real_sbrk(intptr_t increment);

extern "C" void* __wrap_sbrk(intptr_t increment) {
  if (increment <= INT32_MAX) return __real_sbrk(increment);
  errno = ENOMEM;
  return reinterpret_cast<void*>(-1);  // NOLINT(performance-no-int-to-ptr): sbrk fails so.
}
