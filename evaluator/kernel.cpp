#include "evaluator/kernel.h"

#include <cstring>
#include <map>

#include "evaluator/evaluator.h"

namespace graphferry::evaluator {
namespace {

DType computed_type(DType dtype, Domain domain) {
  if (domain == Domain::Stored) return dtype;
  if (dtype == DType::UInt64) refuse("arithmetic on uint64 is not supported");
  if (!is_float(dtype)) return DType::Int64;
  return dtype == DType::Float64 && domain == Domain::Numbers ? dtype : DType::Float32;
}

const Kernel& kernel_of(Op op) {
  static const auto kernels = [] {
    std::map<Op, Kernel> all;
    for (auto family :
         {unary_kernels, binary_kernels, layout_kernels, indexing_kernels, reduction_kernels,
          window_kernels, integer_kernels, linear_kernels, normalization_kernels, recurrent_kernels,
          resampling_kernels, suppression_kernels}) {
      for (const Kernel& kernel : family()) all.emplace(kernel.op, kernel);
    }
    return all;
  }();
  const auto found = kernels.find(op);
  if (found == kernels.end()) refuse("{} has no kernel", name_of(op));
  return found->second;
}

}  // namespace

Call::Call(Op op, const Attributes& attributes, Tensors inputs, const Inferred& results,
           Domain domain, int64_t most_bytes)
    : op_(op),
      attributes_(attributes),
      inputs_(std::move(inputs)),
      results_(results),
      domain_(domain),
      most_bytes_(most_bytes) {
  for (Tensor& input : inputs_) {
    if (input) input = input.cast(computed_type(input.dtype(), domain));
  }
}

Ints Call::output_shape(size_t index) const {
  const Type& type = results_.at(index).type;
  const std::optional<Ints> shape = fixed_extents(type.shape());
  require(shape.has_value(), "the operands don't determine the result's shape");
  if (byte_size(type.dtype(), *shape) > most_bytes_) {
    refuse("a {} tensor passes the limit of {} MiB", to_string(type), most_bytes_ >> 20);
  }
  return *shape;
}

Tensor Call::output(size_t index) const {
  return Tensor::uninitialized(computed_type(results_.at(index).type.dtype(), domain_),
                               output_shape(index));
}

Tensor Call::zeroed_output(size_t index) const {
  Tensor tensor = output(index);
  std::memset(tensor.mutable_data<char>(), 0, tensor.bytes().size());
  return tensor;
}

Tensors evaluate(Op op, const Attributes& attributes, const Tensors& inputs,
                 const Options& options) {
  const auto facts = map(inputs, [](const Tensor& input) {
    return input ? std::optional<Facts>(input) : std::nullopt;
  });
  const auto pointers = map(facts, [](const auto& known) { return known ? &*known : nullptr; });
  const Inferred results = infer(Signature(op, pointers, attributes));
  const Kernel& kernel = kernel_of(op);
  Tensors outputs =
      kernel.run(Call(op, attributes, inputs, results, kernel.domain, options.most_tensor_bytes));
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = outputs[i].cast(results[i].type.dtype());
  return outputs;
}

}  // namespace graphferry::evaluator
