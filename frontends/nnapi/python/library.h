#pragma once

#include "frontends/nnapi/python/value.h"

// The operators, built-in functions and modules that interpreted programs can use.
namespace graphferry::frontends::nnapi::python {

Value unary(Heap& heap, std::string_view symbol, Value operand);
Value binary(Heap& heap, std::string_view symbol, Value a, Value b);
bool compare(Heap& heap, std::string_view symbol, Value a, Value b);
Value subscript(Heap& heap, Value container, Value index);
void assign_subscript(Heap& heap, Value container, Value index, Value value);

/// Implements Python's `str`.
std::string to_text(Heap& heap, Value value);
/// Implements `pattern % arguments`.
std::string format_percent(Heap& heap, std::string_view pattern, Value arguments);

Members builtins(Heap& heap);
/// Returns a module, and fails unless it is one of the few supported ones.
Value import_module(Heap& heap, std::string_view name);

}  // namespace graphferry::frontends::nnapi::python
