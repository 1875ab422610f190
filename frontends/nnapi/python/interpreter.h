#pragma once

#include "frontends/nnapi/python/value.h"

namespace graphferry::frontends::nnapi::python {

/// Runs a Python program with the built-in functions and `globals` in scope. The supported subset
/// has no access to files, processes or the network. Errors include the line and column. Objects
/// that the program creates stay in `heap`, but its functions can't be called afterwards.
void interpret(std::string_view source, const Members& globals, Heap& heap);

}  // namespace graphferry::frontends::nnapi::python
