#pragma once

#include <vector>

#include "evaluator/processor.h"
#include "ir/schema.h"
#include "support/error.h"

namespace graphferry::evaluator {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is this layer's vocabulary.

/// The types that a kernel computes in. Operands are cast up to them, and results rounded back.
enum class Domain {
  Stored,   ///< Each operand's own type: the kernel moves elements, or converts them itself.
  Numbers,  ///< float, double and int64.
};

/// What a kernel accepts as operands, beyond aligned ones. Any other operand is copied first.
enum class Reads {
  Aligned,
  Unaligned,  ///< Weights can be at any address in their file.
  Lazy,       ///< Unaligned and lazy tensors, which it reads in slices.
};

class Call;
class Work;

struct Kernel {
  Op op;
  Domain domain;
  /// Runs the kernel. A fast kernel gets only non-empty tensors, and may return no tensors to fall
  /// back to the reference kernel.
  Tensors (*run)(const Call&);
  Reads reads = Reads::Aligned;
};

/// The shortcuts that are safe for one node, which only the interpreter can know.
struct Permissions {
  /// An operand that nothing reads afterwards, so that the result may overwrite it.
  Tensor spare = {};
  /// Whether a large result may be a lazy tensor.
  bool may_defer = false;
};

/// One run of a kernel. Inference has checked the operands, and knows the shapes of the outputs.
class Call {
 public:
  Call(const Kernel& kernel, const Attributes& attributes, Tensors inputs, const Inferred& results,
       int64_t max_bytes, Processor& processor, const Tensor& spare);

  Processor& processor() const { return processor_; }
  const simd::Routines& routines() const { return processor_.routines(); }
  Op op() const { return op_; }
  const Tensors& inputs() const { return inputs_; }
  bool has(size_t index) const { return index < inputs_.size() && inputs_[index]; }
  const Tensor& input(size_t index) const { return inputs_.at(index); }
  const Attributes& attributes() const { return attributes_; }
  const Attribute& operator[](std::string_view name) const { return attributes_[name]; }
  /// The attribute "axis", counted from the front of the first operand.
  int64_t axis() const { return normalize_axis(attributes_["axis"].integer(), input(0).rank()); }

  Ints output_shape(size_t index = 0) const;
  /// An uninitialized tensor for that output.
  Tensor output(size_t index = 0) const;
  Tensor zeroed_output(size_t index = 0) const;
  /// Like `output`, but it may share its memory with an operand of the same shape.
  Tensor output_in_place() const;

 private:
  Op op_;
  const Attributes& attributes_;
  Tensors inputs_;
  const Inferred& results_;
  Domain domain_;
  int64_t max_bytes_;
  Processor& processor_;
  const Tensor& spare_;
};

/// Checks the operands, and infers the types of the results.
Inferred infer_from(Op op, const Attributes& attributes, const Tensors& inputs);
/// Runs the operator's fast kernel if one applies, and otherwise its reference kernel.
Tensors run_kernel(Op op, const Attributes& attributes, const Tensors& inputs,
                   const Options& options, Processor& processor, Work& work,
                   const Permissions& permissions = {});

using Kernels = std::vector<Kernel>;

// The reference kernels: simple loops that define what each operator does.
Kernels unary_kernels();
Kernels binary_kernels();
Kernels layout_kernels();
Kernels indexing_kernels();
Kernels reduction_kernels();
Kernels window_kernels();
Kernels integer_kernels();
Kernels linear_kernels();
Kernels normalization_kernels();
Kernels recurrent_kernels();
Kernels resampling_kernels();
Kernels nms_kernels();

// The fast kernels for float16 and float32.
Kernels fast_elementwise_kernels();
Kernels fast_matmul_kernels();
Kernels fast_window_kernels();
// The fast kernels for integers.
Kernels fast_integer_elementwise_kernels();
Kernels fast_integer_matmul_kernels();
Kernels fast_integer_window_kernels();

/// Returns the axes that a reduction or a global pool reduces.
Ints reduced_axes(const Call& call);

/// Calls `work` with a zero of the C++ type of an operand in `Domain::Numbers`.
template <typename Work>
void with_number_type(DType dtype, Work&& work) {
  if (dtype == DType::Float32) return work(float{});
  if (dtype == DType::Float64) return work(double{});
  work(int64_t{});
}

/// Like `with_number_type`, for an operand that is known to be a float.
template <typename Work>
void with_float_type(DType dtype, Work&& work) {
  if (dtype == DType::Float32) return work(float{});
  work(double{});
}

/// Dispatches to the float32 or float64 version of a kernel, by the type of the first operand.
template <Tensors (*Float32)(const Call&), Tensors (*Float64)(const Call&)>
Tensors by_float_type(const Call& call) {
  return call.input(0).dtype() == DType::Float64 ? Float64(call) : Float32(call);
}

/// Calls `work` with a zero of an unsigned type as large as an element, for moving elements.
template <typename Work>
void with_storage_type(DType dtype, Work&& work) {
  const int64_t size = size_of(dtype);
  if (size == 1) return work(uint8_t{});
  if (size == 2) return work(uint16_t{});
  if (size == 4) return work(uint32_t{});
  work(uint64_t{});
}

}  // namespace graphferry::evaluator
