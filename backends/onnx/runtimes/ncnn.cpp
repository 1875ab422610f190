// ncnn, as its converter pnnx 20261020 reads ONNX.

#include "backends/onnx/runtimes/batch_first.h"
#include "backends/onnx/runtimes/rewrites.h"
#include "ir/analysis/use_def.h"
#include "ir/build/layout.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

/// ncnn's Pow is exp(y * log(x)), so it takes no negative base.
Values power_of_positive_base(const Match& match) {
  constexpr double kMaxExponent = 8;
  const Value x = match.input(0);
  const std::optional<double> exponent = number_in(match.input(1));
  if (number_in(x) > 0 || (exponent && *exponent != std::trunc(*exponent))) return {};
  if (!exponent || *exponent == 0 || std::abs(*exponent) > kMaxExponent ||
      match.input(1).rank() > x.rank())
    refuse("ncnn has no Pow of a base that may be negative");
  Value product = x;
  for (int factors = 1; factors < std::abs(*exponent); ++factors) product = product * x;
  return {*exponent < 0 ? 1 / product : product};
}

/// pnnx fuses x / (|x| + 1) into a Softsign, which ncnn lacks.
Values softsign_unfused(const Match& match) {
  const Node* sum = match.analysis<UseDef>().producer(match.node.inputs[1]);
  const auto is_magnitude = [](Value x) { return x.producer() == Op::Abs; };
  if (sum == nullptr || sum->op != Op::Add || std::ranges::none_of(sum->inputs, is_magnitude))
    return {};
  return {match.input(0) * emit(Op::Reciprocal, {match.input(1)})};
}

/// pnnx aborts on a scalar operand that is subnormal. Adding one changes no normal number.
Values without_subnormal_term(const Match& match) {
  const Value term = match.input(1);
  const bool is_subnormal =
      std::fpclassify(static_cast<float>(number_in(term).value_or(0))) == FP_SUBNORMAL;
  return is_subnormal && term.rank() <= match.input(0).rank() ? Values{match.input(0)} : Values();
}

/// pnnx drops a ReduceSum over one axis.
Values sum_by_mean(const Match& match) {
  const Value x = match.input(0), average = emit(Op::ReduceMean, {x}, match.node.attributes);
  return {average * cast(num_elements(x) / num_elements(average), x.dtype())};
}

/// Resizes each axis by a constant matrix, which is what Resize makes of the identity. This needs
/// no Gather.
Values resize_by_matmul(const Match& match) {
  const Value scales = match.input(1);
  const std::optional<Ints> sizes = static_shape(match.node.outputs[0].shape());
  Value x = match.input(0);
  if (!sizes || !static_shape(x.shape()) || (scales && !scales.constant())) return {};
  const Floats factors = scales ? scales.constant().to_floats() : Floats();
  const std::string& coordinates = match["coordinate_transformation_mode"].text();
  const bool keeps_planes =
      x.rank() == 4 && sublist(to_shape(*sizes), 0, 2) == sublist(x.shape(), 0, 2);
  bool is_whole = true, grows = true;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = x.dim(axis).value(), after = (*sizes)[axis];
    is_whole &=
        !scales || factors[axis] * static_cast<double>(before) == static_cast<double>(after);
    grows &= after % before == 0;
  }
  const bool is_native =
      match["mode"].text() == "nearest"
          ? grows && coordinates == "asymmetric" && match["nearest_mode"].text() == "floor"
          : match["mode"].text() == "linear" &&
                (coordinates == "half_pixel" || coordinates == "align_corners");
  if (is_native && keeps_planes && is_whole &&
      std::min({x.dim(2).value(), x.dim(3).value(), (*sizes)[2], (*sizes)[3]}) > 1)
    return {};
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.dim(axis).value();
    if (size == (*sizes)[axis] && (!scales || factors[axis] == 1)) continue;
    std::vector<float> identity(size * size);
    for (int64_t i = 0; i < size; ++i) identity[i * size + i] = 1;
    Builder& builder = match.builder();
    const Value matrix = builder.constant(Tensor::of(identity, {size, size}));
    const Values operands = scales ? Values{matrix, builder.constant(Tensor::of(std::vector{
                                                        1.0F, static_cast<float>(factors[axis])}))}
                                   : Values{matrix, {}, builder.integers({size, (*sizes)[axis]})};
    x = move_axis(matmul(move_axis(x, axis, -1), match.rebuilt(operands)[0]), -1, axis);
  }
  return {x};
}

}  // namespace

Rewrites ncnn_rewrites() {
  return {.patterns = {{"power-of-positive-base", {Op::Pow}, power_of_positive_base},
                       {"softsign-unfused", {Op::Div}, softsign_unfused},
                       {"without-subnormal-term", {Op::Add, Op::Sub}, without_subnormal_term},
                       {"sum-by-mean", {Op::ReduceSum}, sum_by_mean}},
          .final_patterns = {{"resize-by-matmul", {Op::Resize}, resize_by_matmul}},
          .after_legalizing = {{"batch-first", std::nullopt, with_batch_first}}};
}

}  // namespace graphferry::backends::onnx
