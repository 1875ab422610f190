#include "evaluator/simd/vector.h"

namespace graphferry::evaluator::simd {
namespace {

// A tile of sums fills three quarters of 16 registers, or half of AVX-512's 32.
constexpr int64_t kTileRows = kLanes == 16 ? 8 : 6;
constexpr int64_t kPanelWidth = 2 * kLanes;
/// In floats.
constexpr int64_t kCacheLine = 16;
constexpr float kRootOfTwo = 1.41421356F;  // NOLINT(modernize-use-std-numbers)

void pack_rows(const Unaligned* b, int64_t stride, const Panels& panels) {
  constexpr int64_t kRowsAhead = 8;  // Rows are too far apart for hardware prefetch.
  const auto [data, panel_stride, depth, columns] = panels;
  for (int64_t row = 0; row < depth; ++row) {
    const Unaligned* from = b + row * stride;
    const Unaligned* ahead = b + min_of(row + kRowsAhead, depth - 1) * stride;
    float* to = data + row * kPanelWidth;
    int64_t column = 0;
    for (; column + kPanelWidth <= columns; column += kPanelWidth, to += panel_stride) {
      for (int64_t i = 0; i < kPanelWidth; i += kCacheLine) __builtin_prefetch(ahead + column + i);
      store(load(from + column), to);
      store(load(from + column + kLanes), to + kLanes);
    }
    for (; column < columns; column += kLanes, to += kLanes)
      store(load(from + column, columns - column), to);
  }
}

void pack_windows(const float* image, Taps rows, const Move* moves, int64_t move_count,
                  float* panel) {
  for (int64_t row = 0; row < rows.count; ++row, panel += kPanelWidth) {
    const float* from = image + rows.offsets[row];
    for (int64_t i = 0; i < move_count; ++i) store(load(from + moves[i].from), panel + moves[i].to);
  }
}

/// Adds a product to a sum. With `Pairs`, the lanes hold the bits of integers.
template <bool Pairs>
Vector multiply_add(Vector a, Vector b, Vector sum) {
  if constexpr (Pairs) return from_bits(bits_of(sum) + multiply_pairs(bits_of(a), bits_of(b)));
  return sum + a * b;
}

/// Copies the bits of `x` to every lane.
Vector splat_bits(const Unaligned* x) {
  uint32_t bits = 0;
  __builtin_memcpy(&bits, x, sizeof bits);
  return from_bits(bits + Bits{});
}

/// Prefetches a rectangle a few cache lines at a time, so that the waiting overlaps with
/// arithmetic.
class Prefetcher {
 public:
  Prefetcher(const Rectangle& area, int64_t calls)
      : area_(area),
        lines_per_call_(
            min_of(area.rows * (area.columns / kCacheLine + 2) / calls + 1, kMaxLines)) {}

  void advance() {
    for (int64_t i = 0; i < lines_per_call_ && row_ < area_.rows; ++i) {
      __builtin_prefetch(area_.start + row_ * area_.stride + min_of(column_, area_.columns - 1), 0,
                         2);
      column_ = column_ < area_.columns ? column_ + kCacheLine : 0;
      row_ += column_ == 0 ? 1 : 0;
    }
  }

 private:
  /// More requests at once would stall the processor.
  static constexpr int64_t kMaxLines = 24;

  Rectangle area_;
  int64_t lines_per_call_;
  int64_t row_ = 0;
  int64_t column_ = 0;
};

/// Multiplies one tile, keeping its sums in registers over the whole depth.
template <bool Pairs, int Rows, int Vectors>
[[gnu::noinline]] void multiply_tile(const Block& block, int64_t row, int64_t column) {
  Vector sums[Rows][Vectors] = {};
  const int64_t a_stride = block.a_row_stride, a_column_stride = block.a_column_stride;
  const Unaligned* a = block.a + row * a_stride;
  const float* b = block.b.data + column / kPanelWidth * block.b.stride;
  float* c = block.c + row * block.c_stride + column;
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i) __builtin_prefetch(c + i * block.c_stride);
#pragma GCC unroll 2
  for (const float* end = b + block.b.depth * kPanelWidth; b != end; b += kPanelWidth) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
      const Vector factor = Pairs ? splat_bits(a + i * a_stride) : splat(a[i * a_stride].value);
#pragma GCC unroll 2
      for (int j = 0; j < Vectors; ++j)
        sums[i][j] = multiply_add<Pairs>(factor, load(b + j * kLanes), sums[i][j]);
    }
    a += a_column_stride;
  }
  const int64_t columns = block.b.columns - column, c_stride = block.c_stride;
  const bool adds = block.adds;
  const Unaligned* biases = block.bias;
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i, c += c_stride) {
    const Vector bias = splat(biases == nullptr ? 0 : biases[row + i].value);
#pragma GCC unroll 2
    for (int j = 0; j < Vectors; ++j) {
      const int64_t left = columns - j * kLanes;
      const Vector old = adds ? load(c + j * kLanes, left) : bias;
      store(Pairs ? from_bits(bits_of(sums[i][j]) + bits_of(old)) : sums[i][j] + old,
            c + j * kLanes, left);
    }
  }
}

template <bool Pairs, int Rows>
void multiply_rows(const Block& block, int64_t row, Prefetcher& upcoming) {
  if constexpr (Rows > 1) {
    if (block.rows - row < Rows) return multiply_rows<Pairs, Rows - 1>(block, row, upcoming);
  }
  // Prefetch the next rows of `a`, a few per tile, because they may be uncached weights.
  int64_t next = row + Rows;
  const int64_t end = block.a_column_stride == 1 ? min_of(next + Rows, block.rows) : 0;
  const int64_t share = Rows * kPanelWidth / block.b.columns + 1;
  for (int64_t column = 0; column < block.b.columns; column += kPanelWidth) {
    for (const int64_t last = min_of(next + share, end); next < last; ++next) {
      for (int64_t i = 0; i < block.b.depth; i += kCacheLine)
        __builtin_prefetch(block.a + next * block.a_row_stride + i, 0, 2);
    }
    upcoming.advance();
    if (block.b.columns - column > kLanes) {
      multiply_tile<Pairs, Rows, 2>(block, row, column);
    } else {
      multiply_tile<Pairs, Rows, 1>(block, row, column);
    }
  }
}

template <bool Pairs>
void multiply(const Block& block) {
  // Each product of pairs needs a register of its own before it is added.
  constexpr int kRows = Pairs && kLanes < 16 ? 4 : kTileRows;
  Prefetcher upcoming(block.upcoming, block.rows * block.b.columns / (kRows * kPanelWidth) + 1);
  for (int64_t row = 0; row < block.rows; row += kRows)
    multiply_rows<Pairs, kRows>(block, row, upcoming);
}

void transpose(const Rectangle& x, float* y, int64_t y_stride) {
  using Quad [[gnu::vector_size(4 * sizeof(float))]] = float;
  const auto [start, stride, rows, columns] = x;
  const int64_t tiled_rows = rows / 4 * 4, tiled_columns = columns / 4 * 4;
  for (int64_t row = 0; row < tiled_rows; row += 4) {
    for (int64_t column = 0; column < tiled_columns; column += 4) {
      Quad in[4];
      for (int i = 0; i < 4; ++i)
        __builtin_memcpy(&in[i], start + (row + i) * stride + column, sizeof(Quad));
      const Quad pairs[4] = {__builtin_shufflevector(in[0], in[1], 0, 4, 1, 5),
                             __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5),
                             __builtin_shufflevector(in[0], in[1], 2, 6, 3, 7),
                             __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7)};
      const Quad out[4] = {__builtin_shufflevector(pairs[0], pairs[1], 0, 1, 4, 5),
                           __builtin_shufflevector(pairs[0], pairs[1], 2, 3, 6, 7),
                           __builtin_shufflevector(pairs[2], pairs[3], 0, 1, 4, 5),
                           __builtin_shufflevector(pairs[2], pairs[3], 2, 3, 6, 7)};
      for (int i = 0; i < 4; ++i)
        __builtin_memcpy(y + (column + i) * y_stride + row, &out[i], sizeof(Quad));
    }
  }
  for (int64_t row = tiled_columns < columns ? 0 : tiled_rows; row < rows; ++row) {
    for (int64_t column = row < tiled_rows ? tiled_columns : 0; column < columns; ++column)
      y[column * y_stride + row] = start[row * stride + column].value;
  }
}

template <typename Lanes>
auto total_of(Lanes lanes) {
  auto total = lanes[0];
  for (uint64_t i = 1; i < sizeof lanes / sizeof total; ++i) total += lanes[i];
  return total;
}

void add_dots(const float* matrix, int64_t rows, int64_t columns, const float* x, float* y) {
  for (int64_t row = 0; row < rows; ++row, matrix += columns) {
    Vector even = {}, odd = {};
    int64_t i = 0;
    for (; i + 2 * kLanes <= columns; i += 2 * kLanes) {
      even += load(matrix + i) * load(x + i);
      odd += load(matrix + i + kLanes) * load(x + i + kLanes);
    }
    float total = total_of(even + odd);
    for (; i < columns; ++i) total += matrix[i] * x[i];
    y[row] += total;
  }
}

/// Reduces the taps for `Vectors` vectors of positions at a time, which hides the latency of
/// `combine`.
template <int Vectors = 4, typename Combine>
void fold_windows(const float* image, Taps taps, float start, Combine combine, float* y,
                  int64_t count) {
  int64_t position = 0;
  for (; count - position > (Vectors - 1) * kLanes; position += Vectors * kLanes) {
    Vector totals[Vectors];
    for (Vector& total : totals) total = splat(start);
    for (int64_t tap = 0; tap < taps.count; ++tap) {
      const float* cells = image + position + taps.offsets[tap];
      for (int i = 0; i < Vectors; ++i)
        totals[i] = combine(totals[i], tap, load(cells + i * kLanes));
    }
    for (int i = 0; i < Vectors; ++i) store(totals[i], y + position + i * kLanes);
  }
  if constexpr (Vectors > 1) {
    if (position < count)
      fold_windows<Vectors / 2>(image + position, taps, start, combine, y + position,
                                count - position);
  }
}

void weigh_windows(const float* image, Taps taps, const Unaligned* weights, float bias, float* y,
                   int64_t count) {
  const auto combine = [=](Vector total, int64_t tap, Vector cells) {
    return total + weights[tap].value * cells;
  };
  fold_windows(image, taps, bias, combine, y, count);
}

void largest_in_windows(const float* image, Taps taps, float* y, int64_t count) {
  const auto combine = [](Vector total, int64_t, Vector cells) { return at_least(total, cells); };
  fold_windows(image, taps, -__FLT_MAX__, combine, y, count);
}

/// Calls `visit(i, lanes)` for each vector of `count` floats, of which the last may be short.
template <typename Visit>
void for_each_vector(int64_t count, Visit visit) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) visit(i, kLanes);
  if (i < count) visit(i, count - i);
}

template <typename Function>
constexpr Unary unary(Function /*stateless*/) {
  return [](const float* x, float* y, int64_t count, float alpha, float beta) {
    for_each_vector(count, [=](int64_t i, int64_t lanes) {
      store(Function()(load(x + i, lanes), alpha, beta), y + i, lanes);
    });
  };
}

template <typename Function>
constexpr Binary binary(Function /*stateless*/) {
  return [](const float* a, int64_t a_stride, const float* b, int64_t b_stride, float* y,
            int64_t count) {
    const Vector first_a = splat(*a), first_b = splat(*b);
    for_each_vector(count, [=](int64_t i, int64_t lanes) {
      store(Function()(a_stride == 0 ? first_a : load(a + i, lanes),
                       b_stride == 0 ? first_b : load(b + i, lanes)),
            y + i, lanes);
    });
  };
}

template <bool IsCosine>
Vector sine_or_cosine(Vector x) {
  const Integers is_moderate = magnitude(x) <= kLargestAngle;
  Vector y = shifted_sine(is_moderate ? x : Vector{}, IsCosine ? 0.5F : 0);
  if (total_of(is_moderate) == -kLanes) return y;
  for (int64_t i = 0; i < kLanes; ++i) {
    if (is_moderate[i] == 0) y[i] = IsCosine ? __builtin_cosf(x[i]) : __builtin_sinf(x[i]);
  }
  return y;
}

/// Returns the largest element, or with a `Sign` of -1 the smallest.
template <int Sign>
float extreme(const float* x, int64_t count) {
  Vector peaks = splat(-kInfinity);
  Integers is_nan = {};
  for_each_vector(count, [&](int64_t i, int64_t lanes) {
    const Vector values = load(x + i, lanes, *x) * float{Sign};
    peaks = at_least(peaks, values);
    is_nan |= values != values;  // NOLINT(misc-redundant-expression)
  });
  float peak = peaks[0];
  for (int64_t i = 1; i < kLanes; ++i) peak = peak < peaks[i] ? peaks[i] : peak;
  return total_of(is_nan) != 0 ? __builtin_nanf("") : peak * Sign;
}

/// Sums in double precision, as the reference kernels do.
template <typename Term>
double sum_of(const float* x, int64_t count, Term term) {
  double sums[2 * kLanes] = {};
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    for (int64_t lane = 0; lane < 2 * kLanes; ++lane) sums[lane] += term(x[i + lane]);
  }
  for (int64_t half = kLanes; half > 0; half /= 2) {
    for (int64_t lane = 0; lane < half; ++lane) sums[lane] += sums[lane + half];
  }
  double total = sums[0];
  for (; i < count; ++i) total += term(x[i]);
  return total;
}

double sum(const float* x, int64_t count) {
  return sum_of(x, count, [](double value) { return value; });
}

double squared_deviations(const float* x, int64_t count, double mean) {
  return sum_of(x, count, [=](double value) { return (value - mean) * (value - mean); });
}

void normalize(const float* x, Moments moments, const float* scale, const float* bias,
               int64_t stride, float* y, int64_t count) {
  const Vector first_scale = splat(*scale), first_bias = splat(*bias);
  for_each_vector(count, [=](int64_t i, int64_t lanes) {
    const Vector standard = (load(x + i, lanes) - moments.mean) * moments.inverse_deviation;
    store(standard * (stride == 0 ? first_scale : load(scale + i, lanes)) +
              (stride == 0 ? first_bias : load(bias + i, lanes)),
          y + i, lanes);
  });
}

void softmax(const float* x, float* y, int64_t count) {
  Vector peaks = splat(-kInfinity);
  for_each_vector(count, [&](int64_t i, int64_t lanes) {
    peaks = at_least(peaks, load(x + i, lanes, -kInfinity));
  });
  float peak = -kInfinity;
  for (int64_t i = 0; i < kLanes; ++i) peak = peak < peaks[i] ? peaks[i] : peak;
  for_each_vector(count, [=](int64_t i, int64_t lanes) {
    store(exp(load(x + i, lanes, peak) - peak), y + i, lanes);
  });
  const auto total = static_cast<float>(sum(y, count));
  for_each_vector(
      count, [=](int64_t i, int64_t lanes) { store(load(y + i, lanes) / total, y + i, lanes); });
}

// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself.
constexpr Routines kRoutines = {
    .lanes = kLanes,
    .panel_width = kPanelWidth,
    .tile_rows = kTileRows,
    .pack_rows = pack_rows,
    .pack_windows = pack_windows,
    .multiply = multiply<false>,
    .multiply_pairs = multiply<true>,
    .add_dots = add_dots,
    .weigh_windows = weigh_windows,
    .largest_in_windows = largest_in_windows,
    .relu = unary([](Vector x, float, float) { return at_least(x, Vector{}); }),
    .leaky_relu = unary([](Vector x, float alpha, float) { return x < 0 ? x * alpha : x; }),
    .clip = unary([](Vector x, float low, float high) { return clamp(x, low, high); }),
    .hard_sigmoid =
        unary([](Vector x, float alpha, float beta) { return clamp(x * alpha + beta, 0, 1); }),
    .hard_swish = unary([](Vector x, float, float) { return x * clamp(x + 3, 0, 6) / 6; }),
    .exp = unary([](Vector x, float, float) { return exp(x); }),
    .sigmoid = unary([](Vector x, float, float) { return 1 / (1 + exp(-x)); }),
    .tanh = unary([](Vector x, float, float) { return tanh(x); }),
    .erf = unary([](Vector x, float, float) { return erf(x); }),
    .gelu = unary([](Vector x, float, float) { return x / 2 * (1 + erf(x / kRootOfTwo)); }),
    .sin = unary([](Vector x, float, float) { return sine_or_cosine<false>(x); }),
    .cos = unary([](Vector x, float, float) { return sine_or_cosine<true>(x); }),
    .add = binary([](Vector a, Vector b) { return a + b; }),
    .subtract = binary([](Vector a, Vector b) { return a - b; }),
    .multiply_elements = binary([](Vector a, Vector b) { return a * b; }),
    .divide = binary([](Vector a, Vector b) { return a / b; }),
    .maximum = binary([](Vector a, Vector b) { return a != a  ? a
                                                      : a > b ? a
                                                              : b; }),
    .minimum = binary([](Vector a, Vector b) { return a != a  ? a
                                                      : a < b ? a
                                                              : b; }),
    .prelu = binary([](Vector x, Vector slope) { return x < 0 ? x * slope : x; }),
    .transpose = transpose,
    .largest = extreme<1>,
    .smallest = extreme<-1>,
    .sum = sum,
    .squared_deviations = squared_deviations,
    .normalize = normalize,
    .softmax = softmax,
};
// NOLINTEND(misc-redundant-expression)

}  // namespace

const Routines& GRAPHFERRY_ROUTINES() { return kRoutines; }

}  // namespace graphferry::evaluator::simd
