#include "evaluator/evaluator.h"
#include "evaluator/reference/arithmetic.h"
#include "evaluator/reference/matrices.h"

namespace graphferry::evaluator {
namespace {

template <typename T>
void multiply(const Matrices& p, const T* a, const T* b, T* c) {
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
  if (y.size() == 0) return {y};
  const Matrices matrices(call.input(0).shape(), call.input(1).shape(), y.shape());
  with_number_type(y.dtype(), [&]<typename T>(T) {
    multiply(matrices, call.input(0).data<T>(), call.input(1).data<T>(), y.mutable_data<T>());
  });
  return {y};
}

Tensors gemm(const Call& call) {
  const Tensor product = evaluate(Op::MatMul, {}, {call.input(0), call.input(1)})[0];
  return evaluate(Op::Add, {}, {product, call.input(2)});
}

}  // namespace

Matrices::Matrices(Ints a, Ints b, const Ints& result) {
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

Kernels linear_kernels() {
  return {{Op::Gemm, Domain::Numbers, gemm}, {Op::MatMul, Domain::Numbers, matmul}};
}

}  // namespace graphferry::evaluator
