#pragma once

#include <cstdint>

// The innermost loops of the tuned kernels. routines.cpp is compiled once for each instruction set.
// What a routine gives for an element never depends on where a caller has cut the work.
namespace graphferry::evaluator::simd {

/// A float as it lies in a file, at any address.
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  float value;
};

/// The most floats in a vector. Some routines read or write that many past the end, as they say.
inline constexpr int64_t kSlack = 16;

/// Some rows and columns of the right factor of a product, in the order in which they are read:
/// panels of `Routines::panel_width` columns, each row-major and followed by slack.
struct Panels {
  float* data;
  int64_t stride;
  int64_t depth;
  int64_t columns;
};

/// c = a b, plus either a bias for each row or what c held.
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
};

/// A vector to copy from an image to a row of a panel. Later moves overwrite what is too much.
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
/// A step of 0 repeats an operand's first element. At most one step is 0, and the others are 1.
using Binary = void (*)(const float* a, int64_t a_step, const float* b, int64_t b_step, float* y,
                        int64_t count);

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
  /// y[i] += matrix[i, :] . x
  void (*add_dots)(const float* matrix, int64_t rows, int64_t columns, const float* x, float* y);

  /// For each position below `count`, over its taps. The image and `y` need slack.
  void (*weigh_windows)(const float* image, Taps taps, const Unaligned* weights, float bias,
                        float* y, int64_t count);
  void (*largest_in_windows)(const float* image, Taps taps, float* y, int64_t count);

  Unary relu, leaky_relu, clip, hard_sigmoid, hard_swish, exp, sigmoid, tanh, erf, gelu;
  Binary add, subtract, multiply_elements, divide, maximum, minimum, prelu;

  double (*sum)(const float* x, int64_t count);
  double (*squared_deviations)(const float* x, int64_t count, double mean);
  /// y = (x - mean) * inverse_deviation * scale + bias. With a step of 0, those two repeat.
  void (*normalize)(const float* x, Moments moments, const float* scale, const float* bias,
                    int64_t step, float* y, int64_t count);
  void (*softmax)(const float* x, float* y, int64_t count);
};

const Routines& baseline_routines();
const Routines& avx2_routines();
const Routines& avx512_routines();

}  // namespace graphferry::evaluator::simd
