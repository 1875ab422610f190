#include "frontends/paddle/lower/arbitrary_signs.h"

#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

using Signs = Notes::Signs;

[[noreturn]] void refuse_dependence() {
  refuse(
      "it depends on the signs of singular vectors or eigenvectors, which are arbitrary and would "
      "differ from Paddle's. Only the values, and products in which the signs cancel, are "
      "supported");
}

Signs after_transpose(Context& op) {
  const Value x = op.input("X");
  Signs signs = op.notes(x).signs;
  const Ints destinations = inverse_permutation(normalize_axes(op["perm"].ints(), x.rank()));
  if (sublist(destinations, 0, x.rank() - 2) != iota(0, x.rank() - 2)) refuse_dependence();
  signs.axis = destinations[x.rank() + signs.axis] - x.rank();
  return signs;
}

Signs after_matmul(Context& op) {
  if (op.input("X").rank() < 2 || op.input("Y").rank() < 2) refuse_dependence();
  const auto signs_of = [&](const char* slot, const char* transposes) {
    Signs signs = op.notes(op.input(slot)).signs;
    if (op[transposes].flag()) signs.axis = -3 - signs.axis;
    return signs;
  };
  const Signs x = signs_of("X", "transpose_x"), y = signs_of("Y", "transpose_y");
  if (!y.decomposition && x.axis == -2) return x;
  if (!x.decomposition && y.axis == -1) return y;
  if (x.decomposition != y.decomposition || x.axis != -1 || y.axis != -2) refuse_dependence();
  return {};
}

}  // namespace

Value with_arbitrary_signs(Translator& translator, Value vectors, int64_t axis,
                           Value decomposition) {
  const Value marked = distinct(vectors);
  translator.notes(marked).signs = {decomposition, axis};
  return marked;
}

Values with_signs_followed(Context& op, const Values& results) {
  Values marked;
  for (const auto& [slot, variables] : op.source().inputs) {
    if (!op.source().blocks.empty() || contains(op.row().ignored, slot)) continue;
    for (const std::string& variable : variables) {
      const Value input = op.translator().peek(variable);
      if (input && op.notes(input).signs.decomposition) marked.push_back(input);
    }
  }
  const std::string& lowering = op.row().lowering;
  if (marked.empty() || results == marked || lowering == "shape") return results;
  const auto is_scaling = [&] {
    const bool multiplies = lowering == "binary" && function_of(op) == Op::Mul;
    return op.row().op == Op::Identity ||
           (multiplies && marked.size() == 1 && op["axis"].integer() == -1);
  };
  if (lowering != "transpose" && lowering != "matmul" && !is_scaling()) refuse_dependence();
  const Signs signs = lowering == "transpose" ? after_transpose(op)
                      : lowering == "matmul"  ? after_matmul(op)
                                              : op.notes(marked[0]).signs;
  if (op.translator().is_complex(results[0])) refuse_dependence();
  return {with_arbitrary_signs(op.translator(), results[0], signs.axis, signs.decomposition)};
}

void require_definite_signs(Translator& translator, Value x) {
  if (x && translator.notes(x).signs.decomposition) refuse_dependence();
}

}  // namespace graphferry::frontends::paddle
