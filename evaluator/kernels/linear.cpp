#include "evaluator/gemm.h"
#include "evaluator/kernels/arithmetic.h"
#include "evaluator/walk.h"

namespace graphferry::evaluator {
namespace {

/// The part of the result that one task computes.
constexpr int64_t kTileRows = 1024;
constexpr int64_t kTileColumns = 384;

/// A matrix product as a list of [m, k] by [k, n] ones.
struct Products {
  Products(Ints a, Ints b, const Ints& result) {
    const int64_t batch_rank = std::ssize(result) - (a.size() > 1 ? 1 : 0) - (b.size() > 1 ? 1 : 0);
    if (a.size() == 1) a.insert(a.begin(), 1);
    if (b.size() == 1) b.push_back(1);
    m = a[a.size() - 2];
    k = a.back();
    n = b.back();
    a.resize(a.size() - 2);
    b.resize(b.size() - 2);
    if (b.empty()) {  // One matrix on the right serves all rows at once.
      m *= product(a);
      pairs.push_back({});
      return;
    }
    Walk(sublist(result, 0, batch_rank),
         {broadcast_strides(a, batch_rank), broadcast_strides(b, batch_rank)})
        .for_each([&](int64_t, const Walk::Offsets& at) { pairs.push_back(at); });
  }

  int64_t m;
  int64_t k;
  int64_t n;
  /// For each matrix of the result, the numbers of its two factors.
  std::vector<Walk::Offsets> pairs;
};

void multiply(const Products& p, const float* a, const float* b, float* c) {
  const int64_t across = (p.n + kTileColumns - 1) / kTileColumns;
  const int64_t tiles = across * ((p.m + kTileRows - 1) / kTileRows);
  const int64_t count = std::ssize(p.pairs);
  parallel_for(count * tiles, count * p.m * p.n * p.k, [&](int64_t task) {
    const int64_t matrix = task / tiles;
    const int64_t row = task % tiles / across * kTileRows;
    const int64_t column = task % across * kTileColumns;
    const Walk::Offsets& pair = p.pairs[matrix];
    multiply_add(std::min(kTileRows, p.m - row), std::min(kTileColumns, p.n - column), p.k,
                 {a + (pair[0] * p.m + row) * p.k, p.k}, {b + pair[1] * p.k * p.n + column, p.n},
                 c + (matrix * p.m + row) * p.n + column, p.n);
  });
}

template <typename T>
void multiply(const Products& p, const T* a, const T* b, T* c) {
  for (const Walk::Offsets& pair : p.pairs) {
    for (int64_t i = 0; i < p.m; ++i, c += p.n) {
      for (int64_t l = 0; l < p.k; ++l) {
        const T factor = a[(pair[0] * p.m + i) * p.k + l];
        const T* row = b + (pair[1] * p.k + l) * p.n;
        for (int64_t j = 0; j < p.n; ++j) c[j] = kAdd(c[j], kMultiply(factor, row[j]));
      }
    }
  }
}

Tensors matmul(const Call& call) {
  Tensor y = call.zeroed_output();
  const Products products(call.input(0).shape(), call.input(1).shape(), y.shape());
  with_number_type(y.dtype(), [&]<typename T>(T) {
    multiply(products, call.input(0).data<T>(), call.input(1).data<T>(), y.mutable_data<T>());
  });
  return {y};
}

}  // namespace

Kernels linear_kernels() { return {{Op::MatMul, Domain::Numbers, matmul}}; }

}  // namespace graphferry::evaluator
