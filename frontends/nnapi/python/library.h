#pragma once

#include "frontends/nnapi/python/value.h"

// What the interpreter's programs compute with.
namespace graphferry::frontends::nnapi::python {

Value unary(Heap& heap, std::string_view symbol, Value operand);
Value binary(Heap& heap, std::string_view symbol, Value a, Value b);
bool compare(Heap& heap, std::string_view symbol, Value a, Value b);
Value subscript(Heap& heap, Value container, Value index);
void assign_subscript(Heap& heap, Value container, Value index, Value value);

/// Python's `str`.
std::string to_text(Heap& heap, Value value);
/// `pattern % arguments`.
std::string format_percent(Heap& heap, std::string_view pattern, Value arguments);

Members builtins(Heap& heap);
/// Fails unless it is one of the few that we provide.
Value import_module(Heap& heap, std::string_view name);

}  // namespace graphferry::frontends::nnapi::python
