#include "evaluator/fast/product.h"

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

Tensors matmul(const Call& call) {
  Tensor y = call.output();
  const Matrices matrices(call.input(0).shape(), call.input(1).shape(), y.shape());
  const int64_t m = matrices.m, k = matrices.k, n = matrices.n;
  multiply(call.processor(), {std::ssize(matrices.pairs), m, k, n}, [&](int64_t i) -> Gemm {
    const Walk::Offsets& pair = matrices.pairs[i];
    return {floats_of(call.input(0)) + pair[0] * m * k, k, 1,
            matrix_packer(call.routines(), floats_of(call.input(1)) + pair[1] * k * n, n),
            y.mutable_data<float>() + i * m * n};
  });
  return {y};
}

}  // namespace

Packer matrix_packer(const simd::Routines& routines, const simd::Unaligned* b, int64_t stride) {
  return [&routines, b, stride](int64_t row, int64_t column, const simd::Panels& panels) {
    routines.pack_rows(b + row * stride + column, stride, panels);
  };
}

void multiply(Processor& processor, const GemmSizes& sizes,
              const std::function<Gemm(int64_t index)>& gemm_at) {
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
      routines.multiply(
          {rows.size(down), gemm.a + row * gemm.a_row_stride + start * gemm.a_column_stride,
           gemm.a_row_stride, gemm.a_column_stride, panels, gemm.c + row * sizes.n + column,
           sizes.n, depth_part > 0, gemm.bias == nullptr ? nullptr : gemm.bias + row});
    }
  });
}

Kernels fast_matmul_kernels() { return {{Op::MatMul, Domain::Numbers, matmul, Reads::Unaligned}}; }

}  // namespace graphferry::evaluator
