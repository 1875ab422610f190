// Fourier transforms, and the framing of signals.

#include "frontends/paddle/lower/complex.h"
#include "frontends/paddle/lower/lowering.h"
#include "ir/build/fourier.h"
#include "ir/build/matrices.h"

namespace graphferry::frontends::paddle {
namespace {

Complex moved(const Complex& z, int64_t from, int64_t to) {
  return z.each_part([&](Value part) { return move_axis(part, from, to); });
}

Ints transformed_axes(Context& op, const Complex& x) {
  const Ints axes = normalize_axes(op["axes"].ints(), x.real.rank());
  require(!axes.empty(), "axes is empty");
  return axes;
}

/// Transforms one axis. With `is_halved`, the bins that mirror others are left out.
Complex transformed(Context& op, const Complex& x, int64_t axis, bool is_halved) {
  const Value length = dim_size(x.real, axis);
  return moved(fourier_transform(moved(x, axis, -1), length, is_halved ? length / 2 + 1 : length,
                                 !op["forward"].flag()),
               -1, axis);
}

/// Scales a transform as `normalization` asks. `signal` has the length of each transformed axis.
Value normalized(Context& op, Value y, Value signal, const Ints& axes) {
  const std::string normalization = op["normalization"].text();
  require(contains(Strings{"forward", "backward", "ortho"}, normalization),
          "there is no normalization '{}'", normalization);
  if (normalization == (op["forward"].flag() ? "backward" : "forward")) return y;
  const Value lengths = gather(shape_of(signal), op.builder().integers(axes));
  const Value points = cast(reduce(Op::ReduceProd, lengths), y.dtype());
  return y / (normalization == "ortho" ? sqrt(points) : points);
}

Values lower_fourier(Context& op) {
  const Complex x = parts_of(op, op.input("X"));
  const Ints axes = transformed_axes(op, x);
  Complex y = transformed(op, x, axes.back(), op["onesided"].flag());
  for (int64_t axis : sublist(axes, 0, std::ssize(axes) - 1)) y = transformed(op, y, axis, false);
  return {complex_tensor(op.translator(), y.each_part([&](Value part) {
    return normalized(op, part, x.real, axes);
  }))};
}

Values lower_hermitian_fourier(Context& op) {
  Complex x = parts_of(op, op.input("X"));
  const Ints axes = transformed_axes(op, x);
  for (int64_t axis : sublist(axes, 0, std::ssize(axes) - 1)) x = transformed(op, x, axis, false);
  const Value bins = dim_size(x.real, axes.back());
  const Value length =
      op["last_dim_size"].integer() > 0 ? op.scalar("last_dim_size") : bins * 2 - 2;
  const Value y =
      move_axis(hermitian_transform(moved(x, axes.back(), -1), length, !op["forward"].flag()), -1,
                axes.back());
  return {normalized(op, y, y, axes)};
}

/// Whether the signal's axis is the first. The frames are then [frames, length, ...], and otherwise
/// [..., length, frames].
bool is_time_first(Context& op) {
  const int64_t axis = op["axis"].integer();
  require(axis == 0 || axis == -1, "axis is {}, but must be 0 or -1", axis);
  return axis == 0;
}

Values lower_frame(Context& op) {
  const bool is_first = is_time_first(op);
  const Value frames = frames_of(move_axis(op.input("X"), is_first ? 0 : -1, -1),
                                 positive(op, "frame_length"), positive(op, "hop_length"));
  return {is_first ? move_axis(move_axis(frames, -1, 0), -1, 0) : transposed(frames)};
}

Values lower_overlap_add(Context& op) {
  const Value x = op.input("X");
  const int64_t hop = positive(op, "hop_length");
  require(x.rank() >= 2, "the input is {}, but needs at least 2 axes", to_string(x.shape()));
  if (!is_time_first(op)) return {overlap_add(transposed(x), hop)};
  return {move_axis(overlap_add(move_axis(move_axis(x, 0, -1), 0, -1), hop), -1, 0)};
}

Values lower_short_time_fourier(Context& op) {
  const Value frames = frames_of(op.input("X"), positive(op, "n_fft"), positive(op, "hop_length"));
  const Value length = op.scalar("n_fft");
  Value windowed = frames * op.input("Window");
  if (op["normalized"].flag()) windowed = windowed / sqrt(cast(length, frames.dtype()));
  const Value bins = op["onesided"].flag() ? length / 2 + 1 : length;
  return {
      complex_tensor(op.translator(),
                     fourier_transform({windowed, {}}, length, bins, false).each_part(transposed))};
}

}  // namespace

Lowerings signal_lowerings() {
  return {
      {"fourier", lower_fourier},
      {"frame", lower_frame},
      {"hermitian_fourier", lower_hermitian_fourier},
      {"overlap_add", lower_overlap_add},
      {"short_time_fourier", lower_short_time_fourier},
  };
}

}  // namespace graphferry::frontends::paddle
