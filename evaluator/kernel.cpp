#include "evaluator/kernel.h"

#include <cstring>
#include <map>

#include "evaluator/evaluator.h"
#include "evaluator/lazy_results.h"
#include "evaluator/work.h"

namespace graphferry::evaluator {
namespace {

DType computed_type(DType dtype, Domain domain) {
  if (domain == Domain::Stored) return dtype;
  if (dtype == DType::UInt64) refuse("arithmetic on uint64 is not supported");
  if (!is_float(dtype)) return DType::Int64;
  return dtype == DType::Float64 ? dtype : DType::Float32;
}

using KernelTable = std::map<Op, Kernel>;

KernelTable table_of(std::initializer_list<Kernels (*)()> families) {
  KernelTable all;
  for (auto family : families) {
    for (const Kernel& kernel : family()) all.emplace(kernel.op, kernel);
  }
  return all;
}

const Kernel& reference_kernel(Op op) {
  static const KernelTable kernels =
      table_of({unary_kernels, binary_kernels, layout_kernels, indexing_kernels, reduction_kernels,
                window_kernels, integer_kernels, linear_kernels, normalization_kernels,
                recurrent_kernels, resampling_kernels, nms_kernels});
  const auto found = kernels.find(op);
  if (found == kernels.end()) refuse("{} has no kernel", name_of(op));
  return found->second;
}

/// Returns the operator's fast kernel, or null if it has none for these operands.
const Kernel* fast_kernel(Op op, const Tensors& inputs, const Inferred& results) {
  static const KernelTable for_floats =
      table_of({fast_elementwise_kernels, fast_matmul_kernels, fast_window_kernels});
  static const KernelTable for_integers = table_of(
      {fast_integer_elementwise_kernels, fast_integer_matmul_kernels, fast_integer_window_kernels});
  const bool has_integers = !inputs.empty() && is_integer(inputs[0].dtype());
  const auto suits = [&](const Tensor& input) {
    const bool is_upcast = input.dtype() == DType::Float16 && op != Op::Transpose;
    return !input ||
           (input.size() > 0 && (has_integers || input.dtype() == DType::Float32 || is_upcast));
  };
  const KernelTable& kernels = has_integers ? for_integers : for_floats;
  const auto found = kernels.find(op);
  return found != kernels.end() && std::ranges::all_of(inputs, suits) &&
                 !contains(results[0].type.shape(), Dim(0))
             ? &found->second
             : nullptr;
}

/// Returns lazy results if they would not fit the cache, or else no tensors.
Tensors deferred(Op op, const Attributes& attributes, const Tensors& inputs,
                 const Inferred& results, const Options& options) {
  constexpr int64_t kMaxEagerElements = 1 << 17;
  const Type& type = results[0].type;
  const std::optional<Ints> shape = type.has_rank() ? static_shape(type.shape()) : std::nullopt;
  if (results.size() > 1 || !shape || product(*shape) <= kMaxEagerElements) return {};
  if (has_trait(op, Trait::Reshapes)) return {inputs[0].reshaped(*shape)};
  return lazy_results(op, attributes, map(inputs, kept_resident), type, options.instructions);
}

/// Calls `use` with the operator's signature for type inference.
template <typename Use>
Inferred with_signature(Op op, const Attributes& attributes, const Tensors& inputs, Use use) {
  const auto facts = map(inputs, [](const Tensor& input) {
    return input ? std::optional<Facts>(input) : std::nullopt;
  });
  const auto pointers = map(facts, [](const auto& known) { return known ? &*known : nullptr; });
  return use(Signature(op, pointers, attributes));
}

/// Clamps int64 elements to the range of a narrower type. The maximum of no elements is the lowest
/// int64 in the kernel, which a cast would wrap to 0.
Tensor clamped_to(DType dtype, const Tensor& wide) {
  if (is_float(dtype) || size_of(dtype) == 8) return wide;
  const ir::IntegerRange range = range_of(dtype);
  const auto clamp = [&](int64_t x) { return std::clamp(x, range.lowest, range.highest); };
  return Tensor::of(map(wide.to_ints(), clamp), wide.shape());
}

}  // namespace

Call::Call(const Kernel& kernel, const Attributes& attributes, Tensors inputs,
           const Inferred& results, int64_t max_bytes, Processor& processor, const Tensor& spare)
    : op_(kernel.op),
      attributes_(attributes),
      inputs_(std::move(inputs)),
      results_(results),
      domain_(kernel.domain),
      max_bytes_(max_bytes),
      processor_(processor),
      spare_(spare) {
  for (Tensor& input : inputs_) {
    if (!input) continue;
    const DType dtype = computed_type(input.dtype(), domain_);
    const bool is_readable =
        input.lazy() != nullptr
            ? kernel.reads == Reads::Lazy
            : kernel.reads != Reads::Aligned ||
                  reinterpret_cast<uintptr_t>(input.storage().get()) % size_of(dtype) == 0;
    if (!is_readable || dtype != input.dtype()) input = input.cast(dtype);
  }
}

Ints Call::output_shape(size_t index) const {
  const Type& type = results_.at(index).type;
  const std::optional<Ints> shape = static_shape(type.shape());
  require(shape.has_value(), "the operands don't determine the result's shape");
  if (byte_size(type.dtype(), *shape) > max_bytes_) {
    refuse("a {} tensor exceeds the limit of {} MiB", to_string(type), max_bytes_ >> 20);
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

Tensor Call::output_in_place() const {
  const bool fits = spare_ && spare_.dtype() == computed_type(results_[0].type.dtype(), domain_) &&
                    spare_.shape() == output_shape();
  return fits ? spare_ : output();
}

Inferred infer_from(Op op, const Attributes& attributes, const Tensors& inputs) {
  return with_signature(op, attributes, inputs, infer);
}

Tensors run_kernel(Op op, const Attributes& attributes, const Tensors& inputs,
                   const Options& options, Processor& processor, Work& work,
                   const Permissions& permissions) {
  const Inferred results = with_signature(op, attributes, inputs, [&](const Signature& signature) {
    Inferred inferred = infer(signature);
    work.add(signature, inferred);
    return inferred;
  });
  if (permissions.may_defer && processor.is_fast()) {
    if (Tensors lazy = deferred(op, attributes, inputs, results, options); !lazy.empty())
      return lazy;
  }
  const auto run = [&](const Kernel& kernel) {
    return kernel.run({kernel, attributes, inputs, results, options.max_tensor_bytes, processor,
                       permissions.spare});
  };
  const Kernel* fast = processor.is_fast() ? fast_kernel(op, inputs, results) : nullptr;
  Tensors outputs = fast == nullptr ? Tensors() : run(*fast);
  if (outputs.empty()) outputs = run(reference_kernel(op));
  if ((op == Op::ReduceMax || op == Op::ReduceMin) && inputs[0].size() == 0)
    outputs[0] = clamped_to(results[0].type.dtype(), outputs[0]);
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = outputs[i].cast(results[i].type.dtype());
  return outputs;
}

Tensors evaluate(Op op, const Attributes& attributes, const Tensors& inputs,
                 const Options& options) {
  Processor processor(options);
  Work work(options.max_work);
  return run_kernel(op, attributes, inputs, options, processor, work);
}

}  // namespace graphferry::evaluator
