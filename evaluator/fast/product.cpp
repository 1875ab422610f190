#include "evaluator/fast/product.h"

#include "evaluator/reference/matrices.h"

namespace graphferry::evaluator {
namespace {

// The panels of one block take half of a 512 kB second-level cache, and the rows of the left factor
// that meet them stay in the first level.
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockColumns = 224;

struct alignas(64) PanelStore {
  std::array<float, (kBlockDepth + 2) * kBlockColumns> floats;
};

int64_t parts_of(int64_t extent, int64_t size) { return (extent + size - 1) / size; }

/// An axis cut into nearly equal parts, at multiples of a unit.
struct Cut {
  int64_t start(int64_t part) const {
    return std::min(parts_of(extent, unit) * part / parts * unit, extent);
  }
  int64_t size(int64_t part) const { return start(part + 1) - start(part); }
  bool can_grow() const { return parts < parts_of(extent, unit); }

  int64_t extent;
  int64_t unit;
  int64_t parts;
};

Tensors matmul(const Call& call) {
  Tensor y = call.output();
  const Matrices matrices(call.input(0).shape(), call.input(1).shape(), y.shape());
  const int64_t m = matrices.m, k = matrices.k, n = matrices.n;
  multiply(call.processor(), {std::ssize(matrices.pairs), m, k, n}, [&](int64_t i) -> Product {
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

void multiply(Processor& processor, const ProductSizes& sizes,
              const std::function<Product(int64_t index)>& product_at) {
  const simd::Routines& routines = processor.routines();
  // Packing an element takes about as long as multiplying it by 32 rows.
  const double cycles = static_cast<double>(sizes.count * sizes.n) *
                        static_cast<double>(sizes.m + 32) * static_cast<double>(sizes.k) / 16;
  const int64_t threads = processor.threads_for(cycles);
  const Cut depths = {sizes.k, 1, parts_of(sizes.k, kBlockDepth)};
  Cut rows = {sizes.m, routines.tile_rows, 1};
  Cut columns = {sizes.n, routines.panel_width, parts_of(sizes.n, kBlockColumns)};
  const auto tasks = [&] { return sizes.count * rows.parts * columns.parts; };
  while (tasks() % threads != 0 && tasks() < 6 * threads) {
    const bool is_tall = sizes.m / rows.parts > sizes.n / columns.parts;
    Cut& longer = rows.can_grow() && (is_tall || !columns.can_grow()) ? rows : columns;
    if (!longer.can_grow()) break;
    ++longer.parts;
  }

  processor.for_each(tasks(), cycles, [&](int64_t task) {
    thread_local const auto store = std::make_unique_for_overwrite<PanelStore>();
    const int64_t across = task % columns.parts, down = task / columns.parts % rows.parts;
    const int64_t row = rows.start(down), column = columns.start(across);
    const Product product = product_at(task / columns.parts / rows.parts);
    for (int64_t step = 0; step < depths.parts; ++step) {
      const int64_t start = depths.start(step), depth = depths.size(step);
      const simd::Panels panels = {store->floats.data(),
                                   depth * routines.panel_width + simd::kSlack, depth,
                                   columns.size(across)};
      product.b(start, column, panels);
      routines.multiply({rows.size(down),
                         product.a + row * product.a_row_stride + start * product.a_column_stride,
                         product.a_row_stride, product.a_column_stride, panels,
                         product.c + row * sizes.n + column, sizes.n, step > 0,
                         product.bias == nullptr ? nullptr : product.bias + row});
    }
  });
}

Kernels fast_matmul_kernels() { return {{Op::MatMul, Domain::Numbers, matmul, Reads::Unaligned}}; }

}  // namespace graphferry::evaluator
