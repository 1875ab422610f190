#include "evaluator/fast/product.h"

#include <atomic>

#include "evaluator/lazy_results.h"
#include "evaluator/reference/matrices.h"

namespace graphferry::evaluator {
namespace {

// The panels of one block fill half of a 512 kB L2 cache, and the matching rows of the left matrix
// stay in L1.
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockColumns = 224;

struct alignas(64) PanelStore {
  std::array<float, (kBlockDepth + 2) * kBlockColumns> floats;
};

int64_t parts_of(int64_t length, int64_t size) { return (length + size - 1) / size; }

/// Splits an axis into nearly equal parts, at multiples of `unit`.
struct Partition {
  int64_t start(int64_t part) const {
    return std::min(parts_of(length, unit) * part / parts * unit, length);
  }
  int64_t size(int64_t part) const { return start(part + 1) - start(part); }
  bool can_grow() const { return parts < parts_of(length, unit); }

  int64_t length;
  int64_t unit;
  int64_t parts;
};

template <typename T>
Tensor in_pairs_of(const Tensor& integers, int64_t axis) {
  const Lanes lanes(integers.shape(), axis);
  Ints shape = integers.shape();
  shape[axis] = parts_of(lanes.length, 2);
  Tensor pairs = Tensor::uninitialized(DType::Float32, shape);
  const T* __restrict from = integers.data<T>();
  uint32_t* __restrict to = pairs.mutable_data<uint32_t>();
  uint32_t excess = 0;
  const auto pair = [&](int32_t low, int32_t high) {
    const auto first = static_cast<uint32_t>(low), second = static_cast<uint32_t>(high);
    excess |= (first + 0x8000) | (second + 0x8000);
    return (first & 0xFFFF) | second << 16;
  };
  const int64_t inner = lanes.inner, whole = lanes.length / 2;
  for (int64_t outer = 0; outer < lanes.outer; ++outer) {
    if (inner == 1) {
      for (int64_t i = 0; i < whole; ++i, from += 2) *to++ = pair(from[0], from[1]);
    } else {
      for (int64_t row = 0; row < whole; ++row, from += inner)
        for (int64_t i = 0; i < inner; ++i, ++from) *to++ = pair(from[0], from[inner]);
    }
    for (int64_t i = 0; i < lanes.length % 2 * inner; ++i) *to++ = pair(*from++, 0);
  }
  return excess <= 0xFFFF ? pairs : Tensor();
}

/// Multiplies float16, float32, or int32 that fit in int16, as quantized levels do. A right matrix
/// that is lazy or of another type than float32 is converted in strips that stay in the cache, so
/// it is never in memory as a whole.
Tensors matmul(const Call& call) {
  const DType dtype = call.input(0).dtype();
  if (!is_float(dtype) && dtype != DType::Int32) return {};
  const Sums sums = is_float(dtype) ? Sums::Floats : Sums::Integers;
  const int64_t rows_per_element = is_float(dtype) ? 1 : 2;
  const auto converted = [&](const Tensor& x, int64_t depth_axis) {
    if (dtype == DType::Float32 && x.lazy() == nullptr) return x;
    return is_float(dtype) ? x.aligned().cast(DType::Float32) : in_pairs(x.aligned(), depth_axis);
  };
  const Tensor& right = call.input(1);
  const bool is_streamed =
      right.rank() == 2 && (right.lazy() != nullptr || dtype != DType::Float32);
  const Tensor a = converted(call.input(0), call.input(0).rank() - 1);
  const Tensor b =
      is_streamed ? kept_resident(right) : converted(right, std::max<int64_t>(right.rank() - 2, 0));
  if (!a || !b) return {};

  const simd::Routines& routines = call.routines();
  std::atomic<bool> is_exact = true;
  const Packer convert_and_pack = [&](int64_t row, int64_t column, const simd::Panels& panels) {
    const int64_t strip_depth = is_float(dtype) ? kBlockDepth : kBlockDepth / 4;
    for (int64_t done = 0; done < panels.depth; done += strip_depth) {
      const int64_t depth = std::min(strip_depth, panels.depth - done);
      const int64_t first = (row + done) * rows_per_element;
      const Ints sizes = {std::min(depth * rows_per_element, b.dim(0) - first), panels.columns};
      Tensor strip = converted(read_slice(b, {{first, column}, sizes}), 0);
      if (!strip) {
        is_exact = false;
        strip = Tensor::zeros(DType::Float32, sizes);
      }
      routines.pack_rows(
          floats_of(strip), panels.columns,
          {panels.data + done * routines.panel_width, panels.stride, depth, panels.columns});
    }
  };
  Tensor y = Tensor::uninitialized(is_float(dtype) ? DType::Float32 : dtype, call.output_shape());
  const Matrices matrices(call.input(0).shape(), right.shape(), y.shape());
  const int64_t m = matrices.m, k = parts_of(matrices.k, rows_per_element), n = matrices.n;
  const auto gemm_at = [&](int64_t i) -> Gemm {
    const Walk::Offsets& pair = matrices.pairs[i];
    const simd::Unaligned* stored = is_streamed ? nullptr : floats_of(b) + pair[1] * k * n;
    return {floats_of(a) + pair[0] * m * k,
            k,
            1,
            is_streamed ? convert_and_pack : matrix_packer(routines, stored, n),
            y.mutable_data<float>() + i * m * n,
            nullptr,
            stored};
  };
  multiply(call.processor(), {std::ssize(matrices.pairs), m, k, n}, gemm_at, sums);
  return is_exact ? Tensors{y} : Tensors();
}

}  // namespace

Tensor in_pairs(const Tensor& integers, int64_t axis) {
  return integers.dtype() == DType::Int16 ? in_pairs_of<int16_t>(integers, axis)
                                          : in_pairs_of<int32_t>(integers, axis);
}

Packer matrix_packer(const simd::Routines& routines, const simd::Unaligned* b, int64_t stride) {
  return [&routines, b, stride](int64_t row, int64_t column, const simd::Panels& panels) {
    routines.pack_rows(b + row * stride + column, stride, panels);
  };
}

void multiply(Processor& processor, const GemmSizes& sizes,
              const std::function<Gemm(int64_t index)>& gemm_at, Sums sums) {
  const simd::Routines& routines = processor.routines();
  // Packing an element takes about as long as multiplying it by 32 rows.
  const double cycles = static_cast<double>(sizes.count * sizes.n) *
                        static_cast<double>(sizes.m + 32) * static_cast<double>(sizes.k) / 16;
  const int64_t threads = processor.threads_for(cycles);
  const Partition depths = {sizes.k, 1, parts_of(sizes.k, kBlockDepth)};
  Partition rows = {sizes.m, routines.tile_rows, 1};
  Partition columns = {sizes.n, routines.panel_width, parts_of(sizes.n, kBlockColumns)};
  const auto tasks = [&] { return sizes.count * rows.parts * columns.parts; };
  while (tasks() % threads != 0 && tasks() < 6 * threads) {
    const bool is_tall = sizes.m / rows.parts > sizes.n / columns.parts;
    Partition& longer = rows.can_grow() && (is_tall || !columns.can_grow()) ? rows : columns;
    if (!longer.can_grow()) break;
    ++longer.parts;
  }

  const auto multiply_block = sums == Sums::Floats ? routines.multiply : routines.multiply_pairs;
  processor.for_each(tasks(), cycles, [&](int64_t task) {
    thread_local const auto store = std::make_unique_for_overwrite<PanelStore>();
    const int64_t across = task % columns.parts, down = task / columns.parts % rows.parts;
    const int64_t row = rows.start(down), column = columns.start(across);
    const Gemm gemm = gemm_at(task / columns.parts / rows.parts);
    for (int64_t depth_part = 0; depth_part < depths.parts; ++depth_part) {
      const int64_t start = depths.start(depth_part), depth = depths.size(depth_part);
      const simd::Panels panels = {store->floats.data(),
                                   depth * routines.panel_width + simd::kSlack, depth,
                                   columns.size(across)};
      gemm.b(start, column, panels);
      // After the last block of these columns comes the first block of the next ones.
      const int64_t next_depth = (depth_part + 1) % depths.parts;
      const int64_t next_across = next_depth == 0 ? across + 1 : across;
      simd::Rectangle upcoming = {};
      if (gemm.prefetched_b != nullptr && next_across < columns.parts) {
        upcoming = {
            gemm.prefetched_b + depths.start(next_depth) * sizes.n + columns.start(next_across),
            sizes.n, depths.size(next_depth), columns.size(next_across)};
      }
      multiply_block(
          {rows.size(down), gemm.a + row * gemm.a_row_stride + start * gemm.a_column_stride,
           gemm.a_row_stride, gemm.a_column_stride, panels, gemm.c + row * sizes.n + column,
           sizes.n, depth_part > 0, gemm.bias == nullptr ? nullptr : gemm.bias + row, upcoming});
    }
  });
}

Kernels fast_matmul_kernels() { return {{Op::MatMul, Domain::Stored, matmul, Reads::Lazy}}; }

Kernels fast_integer_matmul_kernels() { return fast_matmul_kernels(); }

}  // namespace graphferry::evaluator
