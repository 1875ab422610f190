#include "support/os/system.h"

#include <fnmatch.h>
#include <sched.h>
#include <sys/mman.h>

#include <thread>

namespace graphferry::support {

int usable_cores() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::thread::hardware_concurrency());
}

void prefer_huge_pages(void* start, size_t size) { ::madvise(start, size, MADV_HUGEPAGE); }

bool matches_wildcards(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace graphferry::support
