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
static_assert(kBlockDepth <= kMaxExactTerms);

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

/// Whether every int32 is small enough for `Sums::Integers`.
bool holds_levels(const Tensor& integers) {
  uint32_t bits = 0;
  for (uint32_t x : integers.elements<uint32_t>()) bits |= x + kLargestLevel;
  return bits < 2 * kLargestLevel;
}

/// Multiplies float16, float32, or int32 that hold quantized levels. A right matrix that is lazy or
/// of another type than float32 is converted block by block, so it is never in memory as a whole.
Tensors matmul(const Call& call) {
  const DType dtype = call.input(0).dtype();
  if (!is_float(dtype) && dtype != DType::Int32) return {};
  std::atomic<bool> is_exact = true;
  const auto as_floats = [&](const Tensor& x) {
    if (dtype == DType::Float32 && x.lazy() == nullptr) return x;
    const Tensor stored = x.aligned();
    if (dtype == DType::Int32 && !holds_levels(stored)) is_exact = false;
    return stored.cast(DType::Float32);
  };
  const Tensor a = as_floats(call.input(0));
  const bool is_streamed =
      call.input(1).rank() == 2 && (call.input(1).lazy() != nullptr || dtype != DType::Float32);
  const Tensor b = is_streamed ? kept_resident(call.input(1)) : as_floats(call.input(1));
  if (!is_exact) return {};

  const simd::Routines& routines = call.routines();
  const Packer convert_and_pack = [&](int64_t row, int64_t column, const simd::Panels& panels) {
    const Ints sizes = {panels.depth, panels.columns};
    Tensor block = as_floats(read_slice(b, {{row, column}, sizes}));
    if (!is_exact) block = Tensor::zeros(DType::Float32, sizes);  // No sum may overflow.
    routines.pack_rows(floats_of(block), panels.columns, panels);
  };
  Tensor y = Tensor::uninitialized(is_float(dtype) ? DType::Float32 : dtype, call.output_shape());
  const Matrices matrices(a.shape(), b.shape(), y.shape());
  const int64_t m = matrices.m, k = matrices.k, n = matrices.n;
  const auto gemm_at = [&](int64_t i) -> Gemm {
    const Walk::Offsets& pair = matrices.pairs[i];
    const simd::Unaligned* right = is_streamed ? nullptr : floats_of(b) + pair[1] * k * n;
    return {floats_of(a) + pair[0] * m * k,
            k,
            1,
            is_streamed ? convert_and_pack : matrix_packer(routines, right, n),
            y.mutable_data<float>() + i * m * n,
            nullptr,
            right};
  };
  multiply(call.processor(), {std::ssize(matrices.pairs), m, k, n}, gemm_at,
           is_float(dtype) ? Sums::Floats : Sums::Integers);
  return is_exact ? Tensors{y} : Tensors();
}

}  // namespace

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
      routines.multiply(
          {rows.size(down), gemm.a + row * gemm.a_row_stride + start * gemm.a_column_stride,
           gemm.a_row_stride, gemm.a_column_stride, panels, gemm.c + row * sizes.n + column,
           sizes.n, depth_part > 0, gemm.bias == nullptr ? nullptr : gemm.bias + row,
           sums == Sums::Integers, upcoming});
    }
  });
}

Kernels fast_matmul_kernels() { return {{Op::MatMul, Domain::Stored, matmul, Reads::Lazy}}; }

Kernels fast_integer_matmul_kernels() { return fast_matmul_kernels(); }

}  // namespace graphferry::evaluator
