#pragma once

#include "frontends/nnapi/python/value.h"

namespace graphferry::frontends::nnapi::python {

/// Interprets a program, which sees the built-in functions and `globals`. Nothing in the subset
/// reaches a file, a process or the network. Errors tell the line and the column. What the program
/// built stays in `heap`, but its functions can't be called afterwards.
void interpret(std::string_view source, const Members& globals, Heap& heap);

}  // namespace graphferry::frontends::nnapi::python
