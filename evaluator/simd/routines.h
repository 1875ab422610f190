#pragma once

#include <cstdint>

// The innermost loops of the fast kernels. routines.cpp is compiled once for each instruction set.
// An element's result never depends on how the caller splits the work.
namespace graphferry::evaluator::simd {

/// A float at any address, such as in a mapped file.
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  float value;
};

/// The maximum number of floats in a vector. Routines whose comments mention slack may read or
/// write this many floats past the end.
inline constexpr int64_t kSlack = 16;

/// A block of a matmul's right matrix, packed in the order in which it is read: panels of
/// `Routines::panel_width` columns, each row-major and followed by slack.
struct Panels {
  float* data;
  int64_t stride;
  int64_t depth;
  int64_t columns;
};

/// Part of a row-major matrix.
struct Rectangle {
  const Unaligned* start;
  int64_t stride;
  int64_t rows;
  int64_t columns;
};

/// One block of a GEMM: c = a b, plus the old c if `adds` is set, or else a bias for each row.
struct Block {
  int64_t rows;
  const Unaligned* a;
  int64_t a_row_stride;
  int64_t a_column_stride;
  Panels b;
  float* c;
  int64_t c_stride;
  bool adds;
  const Unaligned* bias;
  /// What the next block will pack. It is prefetched meanwhile, and may be empty.
  Rectangle upcoming;
};

/// A copy of one vector from an image to a panel row. Later moves overwrite any excess lanes.
struct Move {
  int64_t from;
  int64_t to;
};

/// The cells that a window reads, as offsets from its position.
struct Taps {
  const int64_t* offsets;
  int64_t count;
};

struct Moments {
  float mean;
  float inverse_deviation;
};

/// `alpha` and `beta` are the function's parameters, if it has any.
using Unary = void (*)(const float* x, float* y, int64_t count, float alpha, float beta);
/// A binary routine. A stride of 0 repeats the operand's first element. Each stride is 0 or 1, and
/// at most one is 0.
using Binary = void (*)(const float* a, int64_t a_stride, const float* b, int64_t b_stride,
                        float* y, int64_t count);

struct Routines {
  int64_t lanes;
  int64_t panel_width;
  /// Blocks are quickest with a multiple of this many rows.
  int64_t tile_rows;

  void (*pack_rows)(const Unaligned* b, int64_t stride, const Panels& panels);
  /// Row `i` of the panel comes from `image + rows.offsets[i]`, which needs slack.
  void (*pack_windows)(const float* image, Taps rows, const Move* moves, int64_t move_count,
                       float* panel);
  void (*multiply)(const Block& block);
  /// Each element of `a` and `b` holds two int16, and `c` holds int32, which wrap. There is no
  /// bias.
  void (*multiply_pairs)(const Block& block);
  /// y[i] += matrix[i, :] . x
  void (*add_dots)(const float* matrix, int64_t rows, int64_t columns, const float* x, float* y);

  /// These compute the weighted sum or the maximum over the taps, for each position below `count`.
  /// The image and `y` need slack.
  void (*weigh_windows)(const float* image, Taps taps, const Unaligned* weights, float bias,
                        float* y, int64_t count);
  void (*largest_in_windows)(const float* image, Taps taps, float* y, int64_t count);

  Unary relu, leaky_relu, clip, hard_sigmoid, hard_swish, exp, sigmoid, tanh, erf, gelu, sin, cos;
  Binary add, subtract, multiply_elements, divide, maximum, minimum, prelu;

  /// Writes each column of `x` as a row of `y`.
  void (*transpose)(const Rectangle& x, float* y, int64_t y_stride);
  /// These propagate NaN.
  float (*largest)(const float* x, int64_t count);
  float (*smallest)(const float* x, int64_t count);
  double (*sum)(const float* x, int64_t count);
  double (*squared_deviations)(const float* x, int64_t count, double mean);
  /// y = (x - mean) * inverse_deviation * scale + bias. A stride of 0 repeats scale and bias.
  void (*normalize)(const float* x, Moments moments, const float* scale, const float* bias,
                    int64_t stride, float* y, int64_t count);
  void (*softmax)(const float* x, float* y, int64_t count);
};

const Routines& baseline_routines();
const Routines& avx2_routines();
const Routines& avx512_routines();

}  // namespace graphferry::evaluator::simd
