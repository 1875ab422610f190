// Fourier transforms, windows, and other features of sound and text.

#include <numbers>

#include "frontends/onnx/lower/lowering.h"
#include "ir/build/fourier.h"

namespace graphferry::frontends::onnx {
namespace {

/// Splits the last axis, which has one part or two. The parts are float64, so that a long transform
/// keeps float32's precision.
Complex parts_of(Value x) {
  if (!x.dim(-1).is_constant()) refuse("whether its signal is complex depends on the data");
  const Value wide = cast(x, DType::Float64);
  return x.dim(-1) == 1 ? Complex{gather(wide, 0, -1), {}} : Complex::unpack(wide);
}

/// Transforms the axis before the parts.
Value fourier(Value x, Value length, bool is_one_sided, bool is_inverse) {
  const Complex signal =
      parts_of(x).each_part([&](Value part) { return slice(part, -1, 0, length); });
  const Value y =
      is_one_sided && is_inverse
          ? unsqueeze(hermitian_transform(signal, length, true), {-1})
          : fourier_transform(signal, length, is_one_sided ? length / 2 + 1 : length, is_inverse)
                .pack();
  return cast(is_inverse ? y / cast(length, DType::Float64) : y, x.dtype());
}

Values lower_fourier(OpView& op) {
  const Value x = op.input("X"), listed_axis = op.scalar("axis");
  const bool is_one_sided = op["onesided"].flag(), is_inverse = op["inverse"].flag();
  const auto along = [&](int64_t axis) {
    const Value length = op.has("length")             ? op.scalar("length")
                         : is_one_sided && is_inverse ? dim_size(x, axis) * 2 - 2
                                                      : dim_size(x, axis);
    return move_axis(fourier(move_axis(x, axis, -2), length, is_one_sided, is_inverse), -2, axis);
  };
  if (listed_axis.constant()) return {along(normalize_axis(op["axis"].integer(), x.rank()))};
  const std::function<Values(int64_t)> from = [&](int64_t axis) {
    if (axis >= x.rank() - 2) return Values{along(axis)};
    return op.builder().if_else(
        equal(floored_remainder(listed_axis, x.rank()), axis), [&] { return Values{along(axis)}; },
        [&] { return from(axis + 1); });
  };
  return from(0);
}

Values lower_short_time_fourier(OpView& op) {
  const Value x = unsqueeze_back(op.input("X"), 3), window = op.optional_input("window");
  const Value step = op.scalar("step");
  const Value length = window && !op.has("length") ? dim_size(window, 0) : op.scalar("length");
  const Value starts = positions((dim_size(x, 1) - length) / step + 1) * step;
  const Value frames = gather(x, unsqueeze(starts, {1}) + positions(length), 1);
  return {fourier(window ? frames * unsqueeze(window, {1}) : frames, length, op["onesided"].flag(),
                  false)};
}

Values lower_cosine_window(OpView& op) {
  const auto cosine = [](Value angle) { return emit(Op::Cos, {angle}); };
  const Value size = cast(op.input("X"), DType::Float64);
  const Value angles = cast(positions(op.input("X")), DType::Float64) * (2 * std::numbers::pi) /
                       (op["periodic"].flag() ? size : size - 1);
  const Floats terms = op["terms"].reals();
  return {cast(terms[0] - cosine(angles) * terms[1] + cosine(angles * 2) * terms[2],
               op["output_datatype"].dtype())};
}

/// Builds triangular filters between whole frequency bins that are evenly spaced in mels.
Values lower_mel_weights(OpView& op) {
  const auto real = [&](const char* slot) {
    return cast(reshape(op.input(slot), {}), DType::Float64);
  };
  const Value count = cast(real("mel_bins"), DType::Int64), length = real("length");
  const Value low = log(real("low") / 700 + 1), high = log(real("high") / 700 + 1);
  const Value mels =
      cast(positions(count + 2), DType::Float64) * ((high - low) / (real("mel_bins") + 2)) + low;
  const Value edges = floor((exp(mels) - 1) * 700 * (length + 1) / real("sample_rate"));
  const Value left = slice(edges, 0, 0, -2), centre = slice(edges, 0, 1, -1),
              right = slice(edges, 0, 2, kToEnd);
  const Value bins =
      unsqueeze(cast(positions(cast(length, DType::Int64) / 2 + 1), DType::Float64), {1});
  const Value slopes = where(bins < centre, (bins - left) / maximum(centre - left, 1),
                             (right - bins) / maximum(right - centre, 1));
  return {cast(where(equal(bins, centre), 1, maximum(slopes, 0)), op["output_datatype"].dtype())};
}

/// Counts how often each of the `grams`, [grams, length], occurs in each row, with `step` between
/// its tokens.
Value count_grams(Value rows, Value grams, int64_t step) {
  const Value offsets = positions(dim_size(grams, 1)) * step;
  const Value starts = positions(maximum(dim_size(rows, 1) - gather(offsets, -1), 0));
  const Value windows = unsqueeze(gather(rows, unsqueeze(starts, {1}) + offsets, 1), {2});
  return count(~any(~equal(windows, grams), {3}), {1});
}

Values lower_tf_idf(OpView& op) {
  const Value x = cast(op.input("X"), DType::Int64), rows = unsqueeze_front(x, 2);
  const Ints pool = op.vector("pool_int64s").constant().to_ints();
  const Ints starts = concatenated(op["ngram_counts"].ints(), {std::ssize(pool)}),
             columns = op["ngram_indexes"].ints();
  const int64_t shortest = op["min_gram_length"].integer(),
                longest = op["max_gram_length"].integer();
  const int64_t skips = checked_count(op["max_skip_count"].integer() + 1, "skips");
  Values counts;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    require(0 <= starts[length - 1] && starts[length - 1] <= starts[length],
            "ngram_counts must not decrease");
    const Value grams =
        reshape(op.builder().integers(sublist(pool, starts[length - 1], starts[length])),
                {(starts[length] - starts[length - 1]) / length, length});
    if (grams.dim(0) == 0) continue;
    Value total = expand(scalar_like(x, 0), {dim_size(rows, 0), dim_size(grams, 0)});
    for (int64_t step = 1;
         shortest <= length && length <= longest && step <= (length == 1 ? 1 : skips); ++step)
      total = total + count_grams(rows, grams, step);
    counts.push_back(total);
  }
  require(!counts.empty() && !columns.empty(), "its pool is empty");
  const Value found = cast(concat(counts, 1), DType::Float32);
  const Value zeros =
      expand(scalar_like(found, 0), {dim_size(rows, 0), std::ranges::max(columns) + 1});
  Value y = scatter_elements(zeros, expand(op.builder().integers(columns), {shape_of(found)}),
                             found, 1, "add");
  const std::string mode = op["mode"].text();
  if (mode == "IDF") y = minimum(y, 1);
  if (op.has("weights") && mode != "TF") y = y * op.vector("weights", DType::Float32);
  return {x.rank() == 1 ? squeeze(y, {0}) : y};
}

}  // namespace

Lowerings signal_lowerings() {
  return {
      {"cosine_window", lower_cosine_window},
      {"fourier", lower_fourier},
      {"mel_weights", lower_mel_weights},
      {"short_time_fourier", lower_short_time_fourier},
      {"tf_idf", lower_tf_idf},
  };
}

}  // namespace graphferry::frontends::onnx
