#pragma once

#include <cstddef>

// What the operating system knows about cores and memory.
namespace graphferry::support {

/// The number of cores that this process may run on.
int usable_cores();
/// Allocates a block that only `free_aligned` may free. Throws std::bad_alloc if it can't.
void* allocate_aligned(size_t size, size_t alignment);
void free_aligned(void* start);
/// Asks for a block of memory to be backed by huge pages. It is only a hint.
void prefer_huge_pages(void* start, size_t size);

}  // namespace graphferry::support
