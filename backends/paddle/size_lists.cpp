// Shapes as lists of single sizes. Each size is traced back to where it comes from, so that the
// vector around it is left unread.

#include "backends/paddle/program_builder.h"
#include "support/error.h"

namespace graphferry::backends::paddle {
namespace {

using ir::DType;
using support::Ints;

/// One element of an integer scalar or vector.
struct Element {
  Var of;
  int64_t index;
};

/// Returns the number of elements in an integer scalar or vector, or -1 if that is not known.
int64_t length_of(Var variable) {
  const ir::Type& type = variable->type;
  const bool holds_sizes = type.dtype() == DType::Int32 || type.dtype() == DType::Int64;
  if (!holds_sizes || type.is_sequence() || !type.has_rank() || type.rank() > 1) return -1;
  return type.rank() == 0 ? 1 : variable->dims()[0];
}

/// Returns the element that an operator copied to `element`, if it did no more than that.
std::optional<Element> copied_from(const Element& element) {
  const Call* call = element.of->producer;
  if (call == nullptr || call->input(0) == nullptr ||
      std::ranges::any_of(call->inputs[0], [](Var part) { return length_of(part) < 0; })) {
    return std::nullopt;
  }
  if (call->key == "slice" && call->input(1) == nullptr) {
    const int64_t start = call->arguments["starts"].ints()[0];
    return start < 0 ? std::nullopt : std::optional(Element{call->input(0), start + element.index});
  }
  const bool narrows = call->key == "cast" && element.of->type.dtype() == DType::Int32;
  if (narrows ||
      !support::contains(std::array{"cast", "concat", "reshape2", "squeeze2", "unsqueeze2"},
                         call->key)) {
    return std::nullopt;
  }
  int64_t index = element.index;
  for (Var part : call->inputs[0]) {
    if (index < length_of(part)) return Element{part, index};
    index -= length_of(part);
  }
  return std::nullopt;
}

}  // namespace

Vars ProgramBuilder::size_list(Var vector) {
  return support::map(support::iota(0, length_of(vector)), [&](int64_t index) {
    Element element = {vector, index};
    while (const std::optional<Element> source = copied_from(element)) element = *source;
    return size_at(element.of, element.index);
  });
}

Var ProgramBuilder::size_at(Var vector, int64_t index) {
  const ir::Type type = is_json() ? ir::Type(DType::Int64, {}) : ir::Type(DType::Int32, {1});
  if (vector->data) {
    const int64_t size = vector->data.to_ints()[index];
    return shared(std::to_string(size), [&] {
      if (!is_json()) return parameter(ir::Tensor::of(Ints{size}).cast(DType::Int32));
      return call("full", {}, type, {{"shape", Ints()}, {"value", static_cast<double>(size)}});
    });
  }
  return shared(fmt::format("{}[{}]", static_cast<const void*>(vector), index), [&] {
    Var size = vector;
    if (vector->type.rank() == 0 && !is_json()) {
      size = reshape(vector, {1}, {1});
    } else if (vector->type.shape() != type.shape()) {
      size = call("slice", {vector}, type.with_dtype(vector->type.dtype()),
                  {{"axes", Ints{0}},
                   {"starts", Ints{index}},
                   {"ends", Ints{index + 1}},
                   {"infer_flags", Ints{1}},
                   {"decrease_axis", is_json() ? Ints{0} : Ints()}});
    }
    return cast(size, type.dtype());
  });
}

}  // namespace graphferry::backends::paddle
