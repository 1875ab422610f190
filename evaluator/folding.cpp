#include "evaluator/lazy_results.h"
#include "ir/lazy_tensor.h"

// Constant folding. A large result is a lazy tensor if the operator only moves or maps elements.
namespace graphferry::evaluator {
namespace {

Tensors fold(Op op, const Attributes& attributes, const Tensors& inputs) {
  int64_t size = 0;
  for (const Tensor& input : inputs) size += input ? input.size() : 0;
  // A converted file must not depend on the processor that wrote it.
  const Instructions instructions =
      size > Folding::kSmall ? Instructions::Baseline : Instructions::Plain;
  Tensors results = size > Folding::kSmall
                        ? lazy_results(op, attributes, inputs,
                                       infer_from(op, attributes, inputs)[0].type, instructions)
                        : Tensors();
  if (results.empty()) {
    // A node that would take much longer than reading its operands is left to the runtime.
    const double max_work = 1e7 + 256 * static_cast<double>(size);
    return evaluate(op, attributes, inputs,
                    {.max_work = max_work, .instructions = instructions, .threads = 1});
  }
  for (Tensor& result : results) {  // Compute small results now: passes read them freely.
    if (result.size() <= Folding::kSmall)
      result = read_slice(result, TensorSlice::whole(result.shape()));
  }
  return results;
}

}  // namespace

Folding folding(int64_t limit) { return {fold, limit}; }

}  // namespace graphferry::evaluator
