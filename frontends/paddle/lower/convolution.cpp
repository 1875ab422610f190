#include <cfloat>
#include <cmath>

#include "frontends/paddle/lower/fusions.h"
#include "frontends/paddle/lower/lowering.h"
#include "ir/build/sampling.h"
#include "ir/build/windows.h"
#include "ir/ops/geometry.h"

namespace graphferry::frontends::paddle {
namespace {

/// The sliding window parameters that convolution and pooling share.
struct Sliding {
  Sliding(Context& op, Ints window)
      : kernel(std::move(window)), strides(ints_of(op, "strides", kernel.size())) {
    const size_t rank = kernel.size();
    dilations = op.has("dilations") ? ints_of(op, "dilations", rank) : Ints(rank, 1);
    const auto is_positive = [](int64_t value) { return 0 < value && value <= INT32_MAX; };
    require(rank > 0 && std::ranges::all_of(concatenated(concatenated(kernel, strides), dilations),
                                            is_positive),
            "a window's size, strides and dilations must be positive");
    const Ints paddings = op["paddings"].ints();
    const std::string algorithm = op["padding_algorithm"].text();
    require(contains(Strings{"EXPLICIT", "SAME", "VALID"}, algorithm),
            "there is no padding algorithm '{}'", algorithm);
    is_same = algorithm == "SAME";
    if (is_same) dilations.assign(rank, 1);
    before.resize(rank);
    after.resize(rank);
    if (algorithm != "EXPLICIT") return;
    // `paddings` has either one value or a (before, after) pair for each axis.
    const size_t each = paddings.size() / rank;
    require(paddings.size() == rank || paddings.size() == 2 * rank,
            "paddings has {} entries for {} axes", paddings.size(), rank);
    for (size_t axis = 0; axis < rank; ++axis) {
      before[axis] = paddings[axis * each];
      after[axis] = paddings[axis * each + each - 1];
    }
  }

  /// Turns SAME into explicit padding, unless that depends on a dynamic dimension of `x`.
  void resolve_same(Value x) {
    for (int64_t axis = 0; is_same && axis < std::ssize(kernel); ++axis) {
      if (!x.dim(axis + 2).is_constant() && strides[axis] > 1 && kernel[axis] > 1) return;
    }
    for (int64_t axis = 0; is_same && axis < std::ssize(kernel); ++axis) {
      const Dim& size = x.dim(axis + 2);
      const int64_t total =
          same_padding(size.is_constant() ? size.value() : 1, kernel[axis], strides[axis]);
      before[axis] = total / 2;
      after[axis] = total - total / 2;
    }
    is_same = false;
  }

  /// Extends the end padding so that the first window fits. Paddle's division truncates, so a
  /// window slightly larger than the padded input still produces one output element.
  void pad_to_first_window(Value x) {
    for (int64_t axis = 0; !is_same && axis < std::ssize(kernel); ++axis) {
      const Dim room =
          x.dim(axis + 2) + before[axis] + after[axis] - (kernel[axis] - 1) * dilations[axis] - 1;
      if (!room.is_constant() || room.value() >= 0) continue;
      if (room.value() <= -strides[axis])
        refuse("its window is larger than the padded input {}", to_string(x.shape()));
      after[axis] -= room.value();
    }
  }

  /// Returns the total SAME padding of both ends of an axis, computed at run time.
  Value same_total(Value x, int64_t axis) const {
    const Value overhang = floored_remainder(dim_size(x, axis + 2) - 1, strides[axis]) + 1;
    return maximum(kernel[axis] - overhang, 0);
  }

  Attributes attributes() const {
    if (!is_same) return {{"strides", strides}, {"pads", concatenated(before, after)}};
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
      if (kernel[axis] < strides[axis])
        refuse("SAME padding of a dynamic dimension needs a window as large as its stride");
    }
    return {{"strides", strides}, {"auto_pad", "SAME_UPPER"}};
  }

  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints before;
  Ints after;
  bool is_same;
};

Ints spatial_extents(Value filter) {
  return map(iota(2, filter.rank()), [&](int64_t axis) { return static_dim(filter, axis); });
}

Attributes filter_attributes(Context& op, const Sliding& sliding) {
  Attributes attributes = sliding.attributes();
  attributes.set("dilations", sliding.dilations);
  attributes.set("group", std::max<int64_t>(op["groups"].integer(), 1));
  return attributes;
}

Values lower_conv(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("Input"));
  const Value filter = weights_for(op, op.input("Input"), op.input("Filter"));
  Sliding sliding(op, spatial_extents(filter));
  sliding.resolve_same(x);
  sliding.pad_to_first_window(x);
  const Value y = emit(Op::Conv, {x, filter}, filter_attributes(op, sliding));
  return {with_fusions(op, layout.restore(y), layout.is_channels_last() ? -1 : 1)};
}

/// Lowers a transposed convolution. SAME pads as a forward convolution of the *input* would, so the
/// output size need not be a multiple of the input size. `output_size` selects one of the sizes
/// that a forward convolution would map to the input size.
Values lower_conv_transpose(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("Input"));
  const Value filter = weights_for(op, op.input("Input"), op.input("Filter"));
  Sliding sliding(op, spatial_extents(filter));
  sliding.resolve_same(x);
  const bool crops = std::exchange(sliding.is_same, false);
  const int64_t rank = std::ssize(sliding.kernel);
  Attributes attributes = filter_attributes(op, sliding);
  const auto convolve = [&](const Ints& extra) {
    attributes.set("output_padding", extra);
    return emit(Op::ConvTranspose, {x, filter}, attributes);
  };

  const Value size = op.vector("output_size");
  Ints extra = op["output_padding"].ints();
  if (extra.empty() || size.dim(0) != 0) extra.assign(rank, 0);
  Value y = convolve(extra);
  if (size.dim(0) == 0 && !crops) return {layout.restore(y)};
  if (size.dim(0) != 0) {
    const Value missing = size - shape_of(y, 2);
    if (missing.constant() && !crops)
      return {layout.restore(convolve(missing.constant().to_ints()))};
    y = convolve(map(sliding.strides, [](int64_t stride) { return stride - 1; }));
  }
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value total = crops ? sliding.same_total(x, axis) : scalar_like(size, 0);
    const Value length = size.dim(0) != 0 ? gather(size, axis) : dim_size(y, axis + 2) - total;
    y = slice(y, axis + 2, total / 2, total / 2 + length);
  }
  return {layout.restore(y)};
}

Values lower_deformable_conv(Context& op) {
  const Value x = op.input("Input");
  const Value filter = op.input("Filter");
  const Value offsets = op.input("Offset");
  const Sliding sliding(op, spatial_extents(filter));
  require(x.rank() == 4 && filter.rank() == 4, "the input and the filter must have 4 axes");
  return {deformable_conv(x, filter, offsets, op.optional_input("Mask"),
                          {sliding.strides, sliding.dilations, sliding.before,
                           op["groups"].integer(), positive(op, "deformable_groups")})};
}

/// Emulates `ceil_mode` with extra end padding. This is equivalent because Paddle keeps even a
/// window that starts in the padding.
void pad_for_ceiling(Value x, Sliding& sliding) {
  for (int64_t axis = 0; axis < std::ssize(sliding.kernel); ++axis) {
    const Dim room =
        x.dim(axis + 2) + sliding.before[axis] + sliding.after[axis] - sliding.kernel[axis];
    const int64_t stride = sliding.strides[axis];
    sliding.after[axis] +=
        room.is_constant() ? (ceil_divide(room, stride) * stride - room).value() : stride - 1;
  }
}

/// Computes an average pool that counts padding. Paddle's divisor assumes that the end padding is
/// as wide as the start padding.
Value inclusive_average(Value x, Sliding sliding) {
  if (sliding.is_same) refuse("an average that includes SAME padding needs static dimensions");
  const bool overhangs = !std::ranges::equal(sliding.after, sliding.before, std::less_equal());
  if (overhangs) {
    Ints counted;
    for (size_t axis = 0; axis < sliding.kernel.size(); ++axis) {
      counted.push_back(std::min(sliding.before[axis], sliding.after[axis]));
      sliding.after[axis] -= counted.back();
    }
    x = pad(x, to_terms(concatenated(concatenated({0, 0}, sliding.before),
                                     concatenated({0, 0}, counted))));
    std::ranges::fill(sliding.before, 0);
  }
  Attributes attributes = sliding.attributes();
  attributes.set("kernel_shape", sliding.kernel);
  attributes.set("count_include_pad", !overhangs);
  return emit(Op::AveragePool, {x}, attributes);
}

/// Corrects the averages of windows that lie outside the input. Paddle divides their sum of 0 by a
/// length that is 0 if the window borders the input, and negative otherwise
/// (phi/kernels/funcs/pooling.cc).
Value with_empty_windows(Value averages, Value x, const Sliding& sliding, bool is_inclusive) {
  Values signs;
  for (int64_t axis = 0; axis < std::ssize(sliding.kernel); ++axis) {
    const int64_t kernel = sliding.kernel[axis], before = sliding.before[axis];
    if (before < kernel && sliding.after[axis] < kernel) continue;
    const int64_t margin = is_inclusive ? before : 0;
    const Value starts = positions_along(averages, axis + 2) * sliding.strides[axis] - before;
    const Value lengths =
        minimum(starts + kernel, dim_size(x, axis + 2) + margin) - maximum(starts, -margin);
    signs.push_back(emit(Op::Sign, {cast(lengths, x.dtype())}));
  }
  for (Value sign : signs) averages = where(sign > 0, averages, 0);
  for (Value sign : signs) averages = averages / sign;
  return averages;
}

/// Returns the windows of a pool that is neither global nor adaptive.
Sliding pooling_windows(Context& op, Value x) {
  const bool rounds_up = op["ceil_mode"].flag();
  Sliding sliding(op, op["kernel"].ints());
  sliding.resolve_same(x);
  if (rounds_up && sliding.is_same) refuse("ceil_mode with SAME padding needs static dimensions");
  if (rounds_up) pad_for_ceiling(x, sliding);
  sliding.pad_to_first_window(x);
  return sliding;
}

Value pool(Context& op, Value x) {
  const std::string kind = op["pooling_type"].text();
  require(kind == "max" || kind == "avg", "there is no pooling type '{}'", kind);
  const bool is_global = op["global_pooling"].flag();
  const bool is_inclusive = !op["exclusive"].flag() && kind == "avg";
  const bool counts_whole_window = op["divides_by_whole_window"].flag();
  if (op["adaptive"].flag() || is_global) {
    for (const char* unused : {"kernel", "strides", "paddings", "padding_algorithm", "ceil_mode"})
      op.skip(unused);
    return emit(
        Op::AdaptivePool, {x},
        {{"kind", kind == "max" ? "max" : "average"},
         {"sizes", is_global ? Ints(std::max<int64_t>(x.rank() - 2, 0), 1) : op["kernel"].ints()}});
  }
  const Sliding sliding = pooling_windows(op, x);
  if (is_inclusive && !counts_whole_window)
    return with_empty_windows(inclusive_average(x, sliding), x, sliding, true);
  Attributes attributes = sliding.attributes();
  attributes.set("kernel_shape", sliding.kernel);
  if (kind == "max") return emit(Op::MaxPool, {x}, attributes);
  attributes.set("count_include_pad", is_inclusive);
  const Value averages = emit(Op::AveragePool, {x}, attributes);
  return is_inclusive ? averages : with_empty_windows(averages, x, sliding, false);
}

Values lower_pool(Context& op) {
  // Paddle's own adaptive_max_pool2d exports the operator that also returns indices, not this one.
  if (op["adaptive"].flag() && op["pooling_type"].text() == "max" && !op["global_pooling"].flag())
    refuse("it asks for adaptive maxima, but Paddle's CPU kernel takes those of plain windows");
  const Layout layout(op);
  return {layout.restore(pool(op, layout.to_channels_first(op.input("X"))))};
}

/// Computes the p-th root of the sum of p-th powers. Paddle takes no absolute values.
Values lower_lp_pool(Context& op) {
  const Layout layout(op);
  const Value x = layout.to_channels_first(op.input("X"));
  const double p = op["norm_type"].real();
  const Sliding sliding = pooling_windows(op, x);
  Attributes attributes = sliding.attributes();
  attributes.set("kernel_shape", sliding.kernel);
  if (p == HUGE_VAL) return {layout.restore(emit(Op::MaxPool, {x}, attributes))};
  attributes.set("count_include_pad", 1);
  const Value sums = emit(Op::AveragePool, {power(x, p)}, attributes) * product(sliding.kernel);
  return {layout.restore(power(sums, 1 / p))};
}

/// Returns the maximum of each window and its flat index within its channel. `windows_along` gives
/// the windows of each spatial axis.
Ranked window_maxima(Value x, const std::function<Windows(int64_t axis)>& windows_along) {
  const int64_t rank = x.rank() - 2;
  // `table` holds the flat input index of each element of each window, as [windows..., cells...].
  Value table = x.builder().scalar(DType::Int64, 0);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Ints others = iota(0, 2 * rank);
    std::erase_if(others, [&](int64_t other) { return other % rank == axis; });
    table = table * dim_size(x, axis + 2) + unsqueeze(windows_along(axis).indices, others);
  }
  table = flatten(table, rank);
  const Value cells = gather(flatten(x, 2), table, 2);
  const Value index =
      gather_elements(expand(table, {shape_of(cells)}), argmax(cells, -1, true), -1);
  return {reduce(Op::ReduceMax, cells, {-1}), squeeze(index, {-1})};
}

/// Returns maxima and their indices. Paddle's kernels start from the lowest float32 and index -1,
/// so an empty window returns -1.
Values with_indices(Value maxima, Value indices) {
  return {maxima, cast(where(maxima > -FLT_MAX, indices, -1), DType::Int32)};
}

Values lower_max_pool_with_index(Context& op) {
  const Value x = op.input("X");
  const Value y = pool(op, x);
  const auto windows_along = [&](int64_t axis) {
    const Value size = dim_size(x, axis + 2);
    if (op["adaptive"].flag() || op["global_pooling"].flag())
      return Windows::adaptive(size, static_dim(y, axis + 2));
    const Sliding sliding(op, op["kernel"].ints());
    const Value starts =
        positions(dim_size(y, axis + 2)) * sliding.strides[axis] - sliding.before[axis];
    return Windows::between(maximum(starts, 0), minimum(starts + sliding.kernel[axis], size));
  };
  return with_indices(y, window_maxima(x, windows_along).indices);
}

/// Returns the windows of a fractional pool, computed in float32 as in phi/kernels/funcs/pooling.h.
/// Without a `kernel`, each window ends where the next one starts.
Windows fractional_windows(Value size, int64_t count, int64_t kernel, double phase) {
  const auto real = [](Value x) { return cast(x, DType::Float32); };
  const Value step = real(size - kernel) / (kernel > 0 ? std::max<int64_t>(count - 1, 1) : count);
  Value offset = scalar_like(step, phase);
  if (kernel == 0) {
    const Value shortest = size / count;
    offset = offset *
             minimum(real(shortest + 2) / step - 1, real(size + 1 - shortest) / step - (count - 1));
  }
  const auto start_of = [&](Value index) {
    return cast((real(index) + offset) * step, DType::Int64) - cast(offset * step, DType::Int64);
  };
  const Value index = positions(scalar_like(size, count)), starts = start_of(index);
  return Windows::between(maximum(starts, 0),
                          minimum(kernel > 0 ? starts + kernel : start_of(index + 1), size));
}

Values lower_fractional_max_pool(Context& op) {
  const Value x = op.input("X");
  require(x.rank() > 2, "the input is {}, which has no spatial axis", to_string(x.shape()));
  const Ints counts = ints_of(op, "output_size", x.rank() - 2);
  const Ints kernel = ints_of(op, "kernel_size", x.rank() - 2);
  const double phase = op["random_u"].real();
  if (phase == 0) refuse("it picks its windows at random; export the model with a fixed random_u");
  const Ranked best = window_maxima(x, [&](int64_t axis) {
    require(counts[axis] > 0 && kernel[axis] >= 0, "a size is not positive");
    return fractional_windows(dim_size(x, axis + 2), counts[axis], kernel[axis], phase);
  });
  return with_indices(best.values, best.indices);
}

}  // namespace

Lowerings convolution_lowerings() {
  return {
      {"conv", lower_conv},
      {"conv_transpose", lower_conv_transpose},
      {"deformable_conv", lower_deformable_conv},
      {"fractional_max_pool", lower_fractional_max_pool},
      {"lp_pool", lower_lp_pool},
      {"max_pool_with_index", lower_max_pool_with_index},
      {"pool", lower_pool},
  };
}

}  // namespace graphferry::frontends::paddle
