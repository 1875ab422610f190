#pragma once

#include <cstddef>
#include <string>

// Small services of the operating system.
namespace graphferry::support {

/// The number of cores that this process may run on.
int usable_cores();
/// Asks for a block of memory to be backed by huge pages. It is only a hint.
void prefer_huge_pages(void* start, size_t size);
/// Whether the text matches a pattern with the shell's wildcards.
bool matches_wildcards(const std::string& pattern, const std::string& text);

}  // namespace graphferry::support
