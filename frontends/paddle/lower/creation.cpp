#include <cmath>
#include <numbers>

#include "frontends/paddle/lower/lowering.h"
#include "ir/build/special_functions.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns the argument `value`. Protobuf graphs also store it as a string, to avoid rounding it to
/// float32.
Value fill_value(Context& op, DType dtype) {
  if (!op.tensors("value").empty() || !op["value"].is_text()) return op.scalar("value", dtype);
  const std::string text = op["value"].text();
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  require(*end == '\0', "the value '{}' is not a number", text);
  return op.builder().scalar(dtype, number);
}

/// Returns the argument `shape`. The `*_batch_size_like` operators take one dimension from their
/// input.
Value requested_shape(Context& op) {
  if (!op.has("input_dim_idx")) return op.vector("shape");
  Terms shape = to_terms(op["shape"].ints());
  shape[normalize_axis(op["output_dim_idx"].integer(), std::ssize(shape))] =
      dim_size(op.input("Input"), op["input_dim_idx"].integer());
  return index_vector(op.builder(), shape);
}

Values lower_fill(Context& op) {
  return {expand(fill_value(op, op.dtype("dtype")), {requested_shape(op)})};
}

Values lower_fill_like(Context& op) {
  const Value x = op.input("X");
  return {expand(fill_value(op, op.dtype("dtype", x.dtype())), {shape_of(x)})};
}

Values lower_listed_values(Context& op) {
  const Value values = op.vector("values", op.dtype("dtype"));
  return {op.has("shape") ? reshape(values, {op.vector("shape")}) : values};
}

/// Lowers `range`. Paddle casts the bounds to the result type, and computes the element count in
/// that type (phi/kernels/funcs/range_function.h). ONNX's Range uses float64, which can give one
/// more element.
Values lower_range(Context& op) {
  const DType dtype = op.dtype("dtype", op.input("Start").dtype());
  const auto bound = [&](const char* slot) { return reshape(cast(op.input(slot), dtype), {}); };
  const Value start = bound("Start"), end = bound("End"), step = bound("Step");
  const bool includes_end = op["includes_end"].flag();
  if (!is_float(dtype) && !includes_end) return {emit(Op::Range, {start, end, step})};
  require(number_in(step) != 0, "the step is 0");
  const Value steps = (end - start) / step;
  return {cast(positions(includes_end ? steps + 1 : ceil(steps)), dtype) * step + start};
}

/// Returns `Num` evenly spaced numbers from Start to Stop, as float64. The ends are first cast to
/// `dtype`.
Value evenly_spaced(Context& op, DType dtype) {
  const auto end = [&](const char* slot) {
    return cast(cast(reshape(op.input(slot), {}), dtype), DType::Float64);
  };
  const Value count = reshape(op.input("Num"), {});
  const Value index = cast(positions(count), DType::Float64);
  const Value last = cast(count, DType::Float64) - 1;
  const Value step = (end("Stop") - end("Start")) / maximum(last, 1);
  // The second half is computed backwards from Stop, which matters when values are truncated.
  const Value first_half = (index < floor((last + 1) / 2)) | equal(last, 0);
  return where(first_half, end("Start") + step * index, end("Stop") - step * (last - index));
}

Values lower_linspace(Context& op) {
  const DType dtype = op.dtype("dtype", op.input("Start").dtype());
  return {cast(evenly_spaced(op, dtype), dtype)};
}

Values lower_logspace(Context& op) {
  const DType dtype = op.dtype("dtype");
  const Value base = cast(cast(reshape(op.input("Base"), {}), dtype), DType::Float64);
  return {cast(power(base, evenly_spaced(op, dtype)), dtype)};
}

Values lower_triangle_indices(Context& op) {
  const int64_t rows = op["rows"].integer(), columns = op["columns"].integer();
  const int64_t offset = op["offset"].integer();
  require(rows >= 0 && columns >= 0, "the matrix has {} rows and {} columns", rows, columns);
  checked_count(std::max(rows, rows * columns), "elements of a matrix");
  Ints row_indices, column_indices;
  for (int64_t i = 0; i < rows * columns; ++i) {
    const int64_t row = i / columns, column = i % columns;
    if (op.row().is_on("lower") ? column - row > offset : column - row < offset) continue;
    row_indices.push_back(row);
    column_indices.push_back(column);
  }
  const Tensor indices =
      Tensor::of(concatenated(row_indices, column_indices), {2, std::ssize(row_indices)});
  return {op.builder().constant(indices.cast(op.dtype("dtype", DType::Int64)))};
}

Values lower_eye(Context& op) {
  const Value rows = op.scalar("num_rows");
  const Value columns = op.scalar("num_columns");
  return {cast(one_hot(positions(rows), where(columns < 0, rows, columns)), op.dtype("dtype"))};
}

Values lower_one_hot(Context& op) {
  const Value x = op.input("X");
  return {cast(one_hot(op["column"].flag() ? squeeze(x, {-1}) : x, op.scalar("depth")),
               op.dtype("dtype"))};
}

Values lower_sequence_mask(Context& op) {
  const Value lengths = cast(op.input("X"), DType::Int64);
  const Value given = op.scalar("maxlen");
  const Value width = op.builder().if_else(
      given < 0, [&] { return Values{reduce(Op::ReduceMax, lengths)}; },
      [&] { return Values{given}; })[0];
  return {cast(positions(width) < unsqueeze(lengths, {-1}), op.dtype("dtype", DType::Int64))};
}

Values lower_shape(Context& op) { return {cast(shape_of(op.input("Input")), op.dtype("dtype"))}; }

Values lower_size(Context& op) { return {num_elements(op.input("Input"))}; }

Values lower_is_empty(Context& op) { return {equal(num_elements(op.input("X")), 0)}; }

/// Draws random numbers from the standard normal distribution, or uniformly from 0 to 1.
Value draw(Context& op, Op distribution, Value shape, DType dtype) {
  op.translator().warn(op.source().type +
                       " draws random numbers, which won't be the ones that Paddle draws");
  return emit(distribution, {expand(op.builder().scalar(dtype, 0), {shape})});
}

Values lower_gaussian(Context& op) {
  const DType dtype = op.dtype("dtype");
  return {draw(op, Op::RandomNormalLike, requested_shape(op), dtype) * term_of(op, "std", dtype) +
          term_of(op, "mean", dtype)};
}

Values lower_uniform(Context& op) {
  const DType dtype = op.dtype("dtype");
  const DType drawn = is_float(dtype) ? dtype : DType::Float64;
  const Value low = op.scalar("min", drawn);
  const Value x = low + (op.scalar("max", drawn) - low) *
                            draw(op, Op::RandomUniformLike, requested_shape(op), drawn);
  return {is_float(dtype) ? x : cast(floor(x), dtype)};
}

Values lower_truncated_gaussian(Context& op) {
  const double centre = op["mean"].real();
  const double deviation = op["std"].real();
  const bool relative = op["relative_bounds"].flag();
  const auto bound = [&](const char* name) {
    return relative ? centre + op[name].real() * deviation : op[name].real();
  };
  const auto level = [&](const char* name) {
    const double standard = deviation == 0 ? 0 : (bound(name) - centre) / deviation;
    return std::clamp(std::erf(standard / std::numbers::sqrt2), -0.999999, 0.999999);
  };
  const Value unit = draw(op, Op::RandomUniformLike, op.vector("shape"), op.dtype("dtype"));
  const Value standard =
      inverse_erf(unit * (level("b") - level("a")) + level("a")) * std::numbers::sqrt2;
  return {clip(standard * deviation + centre, bound("a"), bound("b"))};
}

Values lower_multinomial(Context& op) {
  const Value weights = op.input("X");
  const Value samples = op.scalar("num_samples");
  if (!op["replacement"].flag()) {  // Takes the top k of weight / exponential noise.
    const Value times = -log(draw(op, Op::RandomUniformLike, shape_of(weights), weights.dtype()));
    return {top_k(weights / times, samples, -1).indices};
  }
  const Value shape =
      index_vector(op.builder(), {shape_of(weights, 0, weights.rank() - 1), samples, 1});
  const Value totals = unsqueeze(cumulative_sum(weights, -1), {-2});
  const Value targets =
      (1 - draw(op, Op::RandomUniformLike, shape, weights.dtype())) * slice(totals, -1, -1, kToEnd);
  return {count(totals < targets, {-1})};
}

Values lower_bernoulli(Context& op) {
  const Value p = op.input("X");
  return {cast(draw(op, Op::RandomUniformLike, shape_of(p), p.dtype()) < p, p.dtype())};
}

Values lower_random_permutation(Context& op) {
  const Value keys = draw(op, Op::RandomUniformLike, op.vector("n"), DType::Float64);
  return {cast(top_k(keys, op.scalar("n"), 0).indices, op.dtype("dtype", DType::Int64))};
}

Values lower_gumbel_softmax(Context& op) {
  constexpr double kMinUniform = 1e-5;
  const Value x = op.input("X");
  const int64_t axis = op["axis"].integer();
  const Value uniform =
      maximum(draw(op, Op::RandomUniformLike, shape_of(x), x.dtype()), kMinUniform);
  const Value logits = (x - log(-log(uniform))) / op["temperature"].real();
  if (!op["hard"].flag()) return {emit(Op::Softmax, {logits}, {{"axis", axis}})};
  return {cast(equal(positions_along(x, axis), argmax(logits, axis, true)), x.dtype())};
}

}  // namespace

Lowerings creation_lowerings() {
  return {
      {"bernoulli", lower_bernoulli},
      {"eye", lower_eye},
      {"fill", lower_fill},
      {"fill_like", lower_fill_like},
      {"gaussian", lower_gaussian},
      {"gumbel_softmax", lower_gumbel_softmax},
      {"is_empty", lower_is_empty},
      {"linspace", lower_linspace},
      {"listed_values", lower_listed_values},
      {"logspace", lower_logspace},
      {"multinomial", lower_multinomial},
      {"one_hot", lower_one_hot},
      {"random_permutation", lower_random_permutation},
      {"range", lower_range},
      {"sequence_mask", lower_sequence_mask},
      {"shape", lower_shape},
      {"size", lower_size},
      {"triangle_indices", lower_triangle_indices},
      {"truncated_gaussian", lower_truncated_gaussian},
      {"uniform", lower_uniform},
  };
}

}  // namespace graphferry::frontends::paddle
