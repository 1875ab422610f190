#include "backends/onnx/runtimes/packed_weights.h"

#include <bit>

#include "ir/build/layout.h"
#include "ir/custom_op.h"
#include "ir/lazy_tensor.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.

/// The numbers of ONNX's types.
constexpr int64_t kUInt4 = 21, kInt4 = 22;

/// Transposes a matrix of 4-bit integers lazily, and makes them unsigned. Each row of the result
/// is filled up to `row_bytes`.
Tensor transposed_nibbles(const Tensor& bytes, const Ints& layout, int64_t row_bytes) {
  const int64_t rows = layout[1], columns = layout[2];
  const int offset = layout[0] == kInt4 ? 8 : 0;
  return lazy_tensor(DType::UInt8, {columns, row_bytes}, 1, [=](const TensorSlice& slice) {
    Tensor result = Tensor::zeros(DType::UInt8, slice.sizes);
    const auto* from = reinterpret_cast<const uint8_t*>(bytes.bytes().data());
    auto* to = result.mutable_data<uint8_t>();
    const int64_t first = 2 * slice.starts[1], end = std::min(first + 2 * slice.sizes[1], rows);
    for (int64_t row = first; row < end; ++row) {
      for (int64_t i = 0; i < slice.sizes[0]; ++i) {
        const int64_t index = row * columns + slice.starts[0] + i;
        const int nibble = (from[index / 2] >> (index % 2 * 4) & 15) ^ offset;
        to[i * slice.sizes[1] + (row - first) / 2] |= nibble << (row % 2 * 4);
      }
    }
    return result;
  });
}

}  // namespace

Values matmul_of_four_bits(const common::Match& match, const Node& dequantize) {
  const CustomOp source = CustomOp::decode(dequantize.attributes);
  const auto setting = [&](const char* name, int64_t otherwise) {
    return source.attributes.find(name) != nullptr ? source.attributes[name].integer() : otherwise;
  };
  const Ints layout = source.packed.contains(0) ? source.packed.at(0) : Ints{0};
  const Value x = match.input(0), scales = dequantize.inputs.at(1);
  const bool has_zeros = dequantize.inputs.size() > 2 && dequantize.inputs[2];
  const int64_t block = setting("block_size", 0);
  if ((layout[0] != kUInt4 && layout[0] != kInt4) || setting("axis", 1) % 2 != 0 || block < 16 ||
      block > 256 || !std::has_single_bit<uint64_t>(block) || !scales.constant() ||
      scales.dtype() != x.dtype() || (has_zeros && !source.packed.contains(2)) || x.rank() < 2) {
    return {};
  }
  Builder& builder = match.builder();
  const int64_t depth = layout[1], width = layout[2], blocks = (depth + block - 1) / block;
  const Value weights = dequantize.inputs[0];
  Values operands = {x,
                     builder.weight(weights.name(), transposed_nibbles(weights.constant(), layout,
                                                                       blocks * block / 2)
                                                        .reshaped({width, blocks, block / 2})),
                     transpose(builder.weight(scales.name(), scales.constant()), {1, 0})};
  // The default zero point is 8, which suits only weights that were signed.
  if (has_zeros) {
    operands.push_back(builder.constant(transposed_nibbles(dequantize.inputs[2].constant(),
                                                           source.packed.at(2), (blocks + 1) / 2)));
  } else if (layout[0] == kUInt4) {
    operands.push_back(builder.constant(Tensor::zeros(DType::UInt8, {width, (blocks + 1) / 2})));
  }
  const CustomOp fused = {"com.microsoft",
                          1,
                          "MatMulNBits",
                          {{"K", depth}, {"N", width}, {"bits", 4}, {"block_size", block}},
                          {match.node.outputs[0].type()}};
  return builder.emit(Op::Custom, operands, fused.encode());
}

}  // namespace graphferry::backends::onnx
