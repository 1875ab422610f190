#include "support/os/system.h"

#include <bit>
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

// Large pages need a privilege that users don't have.
void prefer_huge_pages(void* /*start*/, size_t /*size*/) {}

}  // namespace graphferry::support
