#pragma once

#include <cstddef>

// What the operating system knows about cores and memory.
namespace graphferry::support {

/// The number of cores that this process may run on.
int usable_cores();
/// Asks for a block of memory to be backed by huge pages. It is only a hint.
void prefer_huge_pages(void* start, size_t size);

}  // namespace graphferry::support
