// Linear layers whose weights alone are quantized, and packed for the kernels of NVIDIA's GPUs. The
// layouts are those that phi/kernels/impl/weight_quantize_kernel_impl.h writes.

#include "frontends/paddle/lower/lowering.h"
#include "ir/lazy_tensor.h"

namespace graphferry::frontends::paddle {
namespace {

/// Describes where each weight of an [inputs, outputs] matrix is stored.
struct Packing {
  /// Tiled layouts cut the inputs into tiles of this size.
  static constexpr int64_t kTile = 64;

  /// Returns the weight's position, counted in weights.
  int64_t position(int64_t input, int64_t output) const {
    const int64_t per_word = 32 / bits;
    const int64_t place = is_tiled ? tiled_position(input, output) : input * outputs + output;
    // Within a 32-bit word, the even weights come before the odd ones.
    const int64_t lane = place % per_word;
    return place - lane + lane / 2 + lane % 2 * (per_word / 2);
  }

  int64_t tiled_position(int64_t input, int64_t output) const {
    // In each 128 bits of a column, pairs of inputs are dealt out to the four words in turn.
    const int64_t within = input % (128 / bits), pair = within / 2;
    const int64_t row = input - within + pair % 4 * (32 / bits) + pair / 4 * 2 + within % 2;
    // The tiles of two columns alternate, or of four columns if the weights have 4 bits.
    const int64_t columns = 16 / bits;
    return output / columns * columns * inputs +
           (row / kTile * columns + output % columns) * kTile + row % kTile;
  }

  /// Reads a weight, which is stored with an offset that makes it unsigned.
  int8_t level(std::string_view bytes, int64_t input, int64_t output) const {
    const int64_t bit = position(input, output) * bits;
    const int stored = (static_cast<uint8_t>(bytes[bit / 8]) >> (bit % 8)) & ((1 << bits) - 1);
    return static_cast<int8_t>(stored - (1 << (bits - 1)));
  }

  int64_t bits;
  int64_t inputs;
  int64_t outputs;
  bool is_tiled;
};

Packing packing_of(Context& op, const Tensor& packed) {
  const std::string type = op["weight_dtype"].text();
  const int64_t architecture = op["arch"].integer();
  if (type != "int8" && type != "int4") refuse("weights of the type {} are not supported", type);
  if (!contains(Ints{70, 75, 80, 86, 89, 90}, architecture))
    refuse("the layout of weights for the GPU architecture {} is not known", architecture);
  require(packed.dtype() == DType::Int8 && packed.rank() == 2,
          "the weights are {}, and no int8 matrix", describe(packed));
  const int64_t bits = type == "int8" ? 8 : 4;
  const Packing packing = {bits, packed.dim(1), packed.dim(0) * 8 / bits, architecture != 70};
  if (packing.outputs % (32 / bits) != 0 ||
      (packing.is_tiled && packing.inputs % Packing::kTile != 0))
    refuse("its weights, {}, don't fill whole tiles", describe(packed));
  return packing;
}

Tensor unpacked(const Tensor& packed, const Packing& packing) {
  const auto compute = [=](const TensorSlice& slice) {
    Tensor levels = Tensor::uninitialized(DType::Int8, slice.sizes);
    const std::string_view bytes = packed.bytes();
    auto* next = levels.mutable_data<int8_t>();
    for (int64_t row = 0; row < slice.sizes[0]; ++row) {
      for (int64_t column = 0; column < slice.sizes[1]; ++column)
        *next++ = packing.level(bytes, slice.starts[0] + row, slice.starts[1] + column);
    }
    return levels;
  };
  return lazy_tensor(DType::Int8, {packing.inputs, packing.outputs}, depth_of(packed) + 1, compute);
}

/// The weights stay int8, with a scale for each output, or for each group of inputs of each output.
Values lower_weight_only_linear(Context& op) {
  const Value x = op.input("x"), packed = op.input("weight"), bias = op.optional_input("bias");
  if (!packed.constant()) refuse("its weights must be constant");
  const Packing packing = packing_of(op, packed.constant());
  const Value levels = op.builder().weight(packed.name(), unpacked(packed.constant(), packing));
  const Value scales = cast(op.input("weight_scale"), DType::Float32);
  const Value steps = op["group_size"].integer() < 0 ? flatten(scales) : scalar_like(scales, 1);
  const Value zeros = expand(op.builder().scalar(DType::Int8, 0), {shape_of(steps)});
  Value weights = emit(Op::DequantizeLinear, {levels, steps, zeros});
  if (steps.rank() == 0)
    weights = weights * gather(scales, positions(dim_size(levels, 0)) / positive(op, "group_size"));
  const Value y = matmul(cast(x, DType::Float32), weights);
  return {cast(bias ? y + cast(bias, DType::Float32) : y, x.dtype())};
}

}  // namespace

Lowerings weight_only_lowerings() { return {{"weight_only_linear", lower_weight_only_linear}}; }

}  // namespace graphferry::frontends::paddle
