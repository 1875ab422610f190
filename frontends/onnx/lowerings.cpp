#include "frontends/onnx/lowerings.h"

#include "ir/base/error.h"
#include "ir/build/layout.h"

namespace graphferry::frontends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a lowering's vocabulary.
using mappings::OpView;

Values lower_constant(OpView& op) { return {op.builder().constant(op["value"].tensor())}; }

Values lower_constant_of_shape(OpView& op) {
  const Tensor value = op.has("value") ? op["value"].tensor() : Tensor::zeros(DType::Float32, {});
  return {expand(op.builder().constant(value.reshaped({})), {op.input("X")})};
}

Values lower_flatten(OpView& op) {
  const Value x = op.input("X");
  const int64_t given = op["axis"].integer();
  const int64_t axis = given == x.rank() ? given : normalize_axis(given, x.rank());
  return {reshape(x, {volume(x, 0, axis), volume(x, axis)})};
}

Values lower_pow(OpView& op) {
  const Value base = op.input("X");
  const Value exponent = op.input("Y");
  const DType dtype =
      is_float(exponent.dtype()) && !is_float(base.dtype()) ? DType::Float64 : base.dtype();
  return {cast(power(cast(base, dtype), cast(exponent, dtype)), base.dtype())};
}

Values lower_pad(OpView& op) {
  const Value x = op.input("X");
  return {pad(x, {op.vector("pads")}, op.scalar("value", x.dtype()), op["mode"].text())};
}

Values lower_split(OpView& op) {
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  const int64_t parts = op.output_count("rest");
  const Value sizes = op.vector("split");
  return split(x, sizes.dim(0) == 0 ? Terms(parts, extent(x, axis) / parts) : Terms{sizes}, axis);
}

Values lower_squeeze(OpView& op) {
  const Value x = op.input("X");
  if (op.has("axes")) return {squeeze(x, op["axes"].ints())};
  return {emit(Op::SqueezeOnes, {x}, {{"axes", iota(0, x.rank())}})};
}

Values lower_transpose(OpView& op) {
  const Value x = op.input("X");
  Ints reversed = iota(0, x.rank());
  std::ranges::reverse(reversed);
  return {transpose(x, op["perm"].is_empty_list() ? reversed : op["perm"].ints())};
}

Values lower_slice(OpView& op) {
  const Value starts = op.vector("starts");
  if (!op.has("axes") && !starts.dim(0).is_constant())
    refuse("the number of axes depends on the data");
  const Ints axes = op.has("axes") ? op["axes"].ints() : iota(0, starts.dim(0).value());
  const Value steps = op.optional_input("steps");
  return {
      emit(Op::Slice,
           {op.input("X"), starts, op.vector("ends"), steps ? cast(steps, DType::Int64) : steps},
           {{"axes", axes}})};
}

/// Before opset 13, it spans all axes from its own on.
Values lower_flattened_softmax(OpView& op) {
  const Value x = op.input("X");
  const Value rows = flatten(x, normalize_axis(op["axis"].integer(), x.rank()), x.rank());
  return {reshape(emit(*find_op(op.source().type), {rows}), {extents(x)})};
}

Values lower_top_k(OpView& op) {
  const Ranked best =
      top_k(op.input("X"), op.vector("k"), op["axis"].integer(), op["largest"].flag());
  return {best.values, best.indices};
}

Values lower_gemm(OpView& op) {
  const auto factor = [&](const char* slot, const char* flag) {
    return op[flag].flag() ? transpose(op.input(slot), {1, 0}) : op.input(slot);
  };
  const Value product = matmul(factor("A", "transA"), factor("B", "transB")) * op["alpha"].real();
  const double beta = op["beta"].real();
  const Value c = op.optional_input("C");
  return {c ? product + c * beta : product};
}

Values lower_resize(OpView& op) {
  const Value sizes = op.optional_input("sizes");
  const Value scales = op.optional_input("scales");  // Beside sizes, it may be given, and empty.
  return {emit(Op::Resize, {op.input("X"), sizes ? Value() : scales, sizes},
               op.attributes_for(Op::Resize))};
}

Values results_of(OpView& op, size_t index, const Values& arguments) {
  require(index < op.source().blocks.size(), "a subgraph is missing");
  const mappings::SourceBlock& block = op.source().blocks[index];
  Values results = op.translator().run_block(block, block.arguments, arguments, block.results);
  require(!contains(results, Value()), "an output of its subgraph is never written");
  return results;
}

Values lower_if(OpView& op) {
  return op.builder().if_else(
      op.input("condition"), [&] { return results_of(op, 0, {}); },
      [&] { return results_of(op, 1, {}); });
}

Values lower_loop(OpView& op) {
  const Value condition = op.optional_input("condition");
  const auto body = [&](Value iteration, const Values& state) -> Trip {
    const Values results =
        results_of(op, 0, concatenated({iteration, op.builder().scalar(DType::Bool, 1)}, state));
    require(results.size() > state.size(), "its body gives too few outputs");
    const int64_t first_item = 1 + std::ssize(state);
    return {sublist(results, 1, first_item), sublist(results, first_item),
            condition ? results[0] : Value()};
  };
  return op.builder().loop(op.optional_input("trips"), condition, op.inputs("rest"), body);
}

}  // namespace

const std::map<std::string, Values (*)(OpView&)>& lowerings() {
  static const std::map<std::string, Values (*)(OpView&)> all = {
      {"constant", lower_constant},
      {"constant_of_shape", lower_constant_of_shape},
      {"flatten", lower_flatten},
      {"flattened_softmax", lower_flattened_softmax},
      {"gemm", lower_gemm},
      {"if", lower_if},
      {"loop", lower_loop},
      {"pad", lower_pad},
      {"pow", lower_pow},
      {"resize", lower_resize},
      {"slice", lower_slice},
      {"split", lower_split},
      {"squeeze", lower_squeeze},
      {"top_k", lower_top_k},
      {"transpose", lower_transpose},
  };
  return all;
}

}  // namespace graphferry::frontends::onnx
