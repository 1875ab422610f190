#include <cmath>

#include "frontends/android/sparse.h"
#include "frontends/common/narrow_types.h"
#include "frontends/tflite/file/reader.h"
#include "ir/sparse.h"
#include "support/error.h"

namespace graphferry::frontends::tflite {
namespace {

using ir::DType;
using ir::Tensor;
using support::Ints;
using support::require;

struct ElementType {
  std::string_view name;
  /// Absent if the IR can't hold it.
  std::optional<DType> dtype = {};
  /// If only constants can have this type, its number in ONNX. They are widened to `dtype`.
  int64_t narrow = 0;
};

/// The element types, in the order of their numbers.
constexpr auto kElementTypes = std::to_array<ElementType>({
    {"float32", DType::Float32},
    {"float16", DType::Float16},
    {"int32", DType::Int32},
    {"uint8", DType::UInt8},
    {"int64", DType::Int64},
    {"string"},
    {"bool", DType::Bool},
    {"int16", DType::Int16},
    {"complex64", DType::Float32},
    {"int8", DType::Int8},
    {"float64", DType::Float64},
    {"complex128", DType::Float64},
    {"uint64", DType::UInt64},
    {"resource"},
    {"variant"},
    {"uint32", DType::UInt32},
    {"uint16", DType::UInt16},
    {"int4", DType::Int8, 22},
    {"bfloat16", DType::Float32, 16},
    {"int2", DType::Int8, 26},
    {"uint4", DType::UInt8, 21},
    {"float8e4m3fn", DType::Float32, 17},
    {"float8e5m2", DType::Float32, 19},
});

constexpr ElementType kUnknownType = {"unknown"};

Ints decode_indices(Reader& reader, wire::IndexList type, const void* list) {
  if (list == nullptr) return {};
  switch (type) {
    case wire::IndexList::Int32List:
      return reader.list(static_cast<const wire::Int32List*>(list)->values());
    case wire::IndexList::UInt16List:
      return reader.list(static_cast<const wire::UInt16List*>(list)->values());
    case wire::IndexList::UInt8List:
      return reader.list(static_cast<const wire::UInt8List*>(list)->values());
    default:
      return {};
  }
}

/// Only dense levels state their size. That of a compressed one follows from the tensor's shape.
android::SparseLayout decode_layout(Reader& reader, const wire::Sparsity& stored,
                                    const Ints& shape) {
  android::SparseLayout layout = {reader.list(stored.order()), reader.list(stored.block_map()), {}};
  for (const wire::SparseLevel* level : tables_of(stored.levels())) {
    layout.levels.push_back({level->is_compressed() == 0, level->dense_size(),
                             decode_indices(reader, level->segments_type(), level->segments()),
                             decode_indices(reader, level->indices_type(), level->indices())});
  }
  const int64_t rank = std::ssize(shape), levels = std::ssize(layout.levels);
  require(levels == rank + std::ssize(layout.block_map) && levels <= 2 * rank &&
              std::ranges::is_permutation(layout.order, support::iota(0, levels)),
          "its sparse layout doesn't fit the shape {}", support::to_string(shape));
  Ints blocks = shape;
  for (int64_t level = 0; level < levels; ++level) {
    if (layout.order[level] < rank) continue;
    blocks[support::normalize_axis(layout.block_map[layout.order[level] - rank], rank)] /=
        std::max<int64_t>(layout.levels[level].size, 1);
  }
  for (int64_t level = 0; level < levels; ++level) {
    if (layout.order[level] < rank) layout.levels[level].size = blocks[layout.order[level]];
  }
  return layout;
}

class TensorDecoder {
 public:
  TensorDecoder(Reader& reader, const wire::Subgraph& subgraph)
      : reader_(reader), tensors_(tables_of(subgraph.tensors())) {}

  std::vector<TensorInfo> decode_all() {
    std::vector<TensorInfo> all;
    for (const wire::Tensor* stored : tensors_) {
      reader_.charge(sizeof(TensorInfo));
      const std::string name = reader_.text(stored->name());
      all.push_back(support::with_location(
          fmt::format("tensor {} ('{}')", all.size(), name.substr(0, kShownLength)),
          [&] { return decode(*stored); }));
      all.back().name = name;
    }
    return all;
  }

 private:
  static constexpr size_t kShownLength = 200;

  TensorInfo decode(const wire::Tensor& stored) {
    TensorInfo tensor = decode_unscaled(stored);
    if (stored.quantization() != nullptr && tensor.refusal.empty() && is_integer(tensor.type.dtype))
      decode_quantization(*stored.quantization(), tensor);
    return tensor;
  }

  TensorInfo decode_unscaled(const wire::Tensor& stored) {
    const auto code = static_cast<uint8_t>(stored.type());
    const ElementType& element = code < kElementTypes.size() ? kElementTypes[code] : kUnknownType;
    const Ints shape = reader_.list(stored.shape()), dynamic = reader_.list(stored.dynamic_shape());
    require(std::max(std::ssize(shape), std::ssize(dynamic)) <= support::limits::kRank,
            "it has more than {} axes", support::limits::kRank);
    TensorInfo tensor = {"",
                         {{element.dtype.value_or(DType::Float32)},
                          element.name,
                          dynamic.empty() ? shape : dynamic}};
    tensor.type.is_complex = element.name.starts_with("complex");
    tensor.is_state = stored.is_state();

    const std::string_view bytes = reader_.buffer(stored.buffer());
    if (stored.external_buffer() != 0) {
      tensor.refusal = "has its data in another file";
    } else if (!element.dtype ||
               (element.narrow != 0 && (bytes.empty() || stored.sparsity() != nullptr))) {
      tensor.refusal = fmt::format("has the type {}", element.name);
    } else if (stored.sparsity() != nullptr) {
      tensor.value = densified(bytes, *element.dtype, shape, *stored.sparsity());
    } else if (!bytes.empty()) {
      tensor.value = constant(bytes, element,
                              tensor.type.is_complex ? support::concatenated(shape, {2}) : shape);
    }
    if (tensor.value) tensor.type.dimensions = shape;
    return tensor;
  }

  Tensor view(std::string_view bytes, DType dtype, const Ints& shape) const {
    require(byte_size(dtype, shape) <= std::ssize(bytes),
            "its buffer has {} bytes, but {} needs {}", bytes.size(), support::to_string(shape),
            byte_size(dtype, shape));
    return Tensor::view(dtype, shape, reader_.file().share(bytes.data()));
  }

  Tensor constant(std::string_view bytes, const ElementType& element, const Ints& shape) {
    if (const common::NarrowType* narrow = common::NarrowType::find(element.narrow))
      return narrow->unpack(view(bytes, DType::UInt8, {narrow->byte_size(shape)}), shape);
    if (element.dtype != DType::Bool) return view(bytes, *element.dtype, shape);
    reader_.charge(std::ssize(bytes));
    return view(bytes, DType::UInt8, shape).cast(DType::Bool);
  }

  Tensor densified(std::string_view bytes, DType dtype, const Ints& shape,
                   const wire::Sparsity& sparsity) {
    reader_.charge(byte_size(dtype, shape) + std::ssize(bytes));
    const int64_t count = std::ssize(bytes) / size_of(dtype);
    const android::DensePositions dense =
        dense_positions(decode_layout(reader_, sparsity, shape), count);
    require(dense.shape == shape, "its blocks don't divide the shape {}",
            support::to_string(shape));
    return densify(view(bytes, dtype, {count}), dense.indices, shape, 1);
  }

  void decode_quantization(const wire::Quantization& stored, TensorInfo& tensor) {
    android::TensorType& type = tensor.type;
    if (const wire::BlockQuantization* blocks = stored.scheme_as_BlockQuantization())
      return decode_blocks(*blocks, tensor);
    if (stored.scheme_type() != wire::QuantizationScheme::NONE) {
      tensor.refusal = "has an unknown kind of quantization";
      return;
    }
    const support::Floats scales = reader_.list<double>(stored.scales());
    Ints zeros = reader_.list(stored.zero_points());
    // Old files give a scale of 0 to plain integers.
    if (scales.empty() || scales == support::Floats{0}) return;
    if (zeros.empty()) zeros = {0};
    require(zeros.size() == scales.size() || zeros.size() == 1,
            "it has {} scales, but {} zero points", scales.size(), zeros.size());
    for (double scale : scales)
      require(std::isfinite(scale) && scale >= 0, "it has a scale of {}", scale);
    for (int64_t zero : zeros) {
      require(zero >= range_of(type.dtype).lowest && zero <= range_of(type.dtype).highest,
              "the zero point {} doesn't fit {}", zero, type.name);
    }
    type.is_quantized = size_of(type.dtype) <= 2;
    type.zero_point = zeros[0];
    if (scales.size() == 1) {
      type.scale = scales[0];
      return;
    }
    type.channel_scales = scales;
    if (!support::all_equal(zeros, zeros[0])) type.channel_zero_points = zeros;
    // Some files give a bias the axis of its depthwise filter.
    type.channel_axis = type.dimensions.size() == 1 ? 0 : stored.axis();
    if (!tensor.value) return;
    require(tensor.value.dim(type.channel_axis) == std::ssize(scales),
            "it has {} scales for axis {} of {}", scales.size(), type.channel_axis,
            support::to_string(type.dimensions));
  }

  /// Reads the scales of a matrix whose rows consist of blocks.
  void decode_blocks(const wire::BlockQuantization& blocks, TensorInfo& tensor) {
    const int64_t size = blocks.block_size();
    if (!tensor.value || tensor.value.rank() != 2 || size <= 0 || tensor.value.dim(1) % size != 0 ||
        blocks.zero_points() > 0 || blocks.block_shape() != nullptr) {
      tensor.refusal = "is quantized in blocks, but not symmetrically along the rows of a matrix";
      return;
    }
    require(blocks.scales() >= 0 && blocks.scales() < std::ssize(tensors_), "there is no tensor {}",
            blocks.scales());
    const Tensor scales = decode_unscaled(*tensors_[blocks.scales()]).value;
    require(scales && is_float(scales.dtype()) && scales.size() == tensor.value.size() / size,
            "it needs a constant scale for each block of {}", size);
    reader_.charge(scales.size() * 8);
    tensor.type.is_quantized = true;
    tensor.type.block_size = size;
    tensor.type.channel_scales = scales.to_floats();
  }

  Reader& reader_;
  std::vector<const wire::Tensor*> tensors_;
};

}  // namespace

std::vector<TensorInfo> decode_tensors(Reader& reader, const wire::Subgraph& subgraph) {
  return TensorDecoder(reader, subgraph).decode_all();
}

}  // namespace graphferry::frontends::tflite
