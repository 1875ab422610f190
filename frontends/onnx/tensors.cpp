#include "frontends/onnx/tensors.h"

#include <charconv>

#include "ir/sparse.h"
#include "support/confined_path.h"
#include "support/error.h"
#include "support/placeholder_file.h"

namespace graphferry::frontends::onnx {
namespace {

namespace fs = std::filesystem;
namespace pb = ::onnx;
using ir::DType;
using ir::Tensor;

template <typename T, typename Field>
Tensor from_field(const Field& field, const support::Ints& shape) {
  return Tensor::of(std::vector<T>(field.begin(), field.end()), shape);
}

/// Returns zeros for a tensor whose file is missing. Refuses a short vector, because it may be a
/// shape or another setting, for which zeros would be misleading.
Tensor placeholder(DType dtype, const support::Ints& shape) {
  constexpr int64_t kMaxSettingLength = 16;
  if (shape.size() <= 1 && support::product(shape) <= kMaxSettingLength)
    support::refuse("its value is in a file of external data that is missing");
  return ir::lazy_zeros(dtype, shape);
}

/// The position in the flattened tensor of each row of `coordinates`.
support::Ints flat_positions(const Tensor& coordinates, const support::Ints& shape) {
  support::require(
      coordinates.rank() == 2 && coordinates.dim(1) == std::ssize(shape) && !shape.empty(),
      "its indices are {}, which doesn't match the shape {}", describe(coordinates),
      ir::to_string(shape));
  const support::Ints all = coordinates.to_ints();
  support::Ints positions(coordinates.dim(0));
  for (size_t i = 0; i < all.size(); ++i) {
    const int64_t size = shape[i % shape.size()];
    support::require(0 <= all[i] && all[i] < size, "the index {} lies outside {}", all[i],
                     ir::to_string(shape));
    int64_t& position = positions[i / shape.size()];
    position = support::checked_add(support::checked_multiply(position, size), all[i]);
  }
  return positions;
}

}  // namespace

Tensor TensorDecoder::decode(const pb::TensorProto& proto) {
  const DType dtype = ir::dtype_from_number(proto.data_type());
  const support::Ints shape(proto.dims().begin(), proto.dims().end());
  if (proto.data_location() == pb::TensorProto::EXTERNAL) return external(proto, dtype, shape);
  if (proto.has_raw_data()) return Tensor::copy_of(dtype, shape, proto.raw_data());
  switch (dtype) {
    case DType::Float32:
      return from_field<float>(proto.float_data(), shape);
    case DType::Float64:
      return from_field<double>(proto.double_data(), shape);
    case DType::Int64:
      return from_field<int64_t>(proto.int64_data(), shape);
    case DType::UInt32:
    case DType::UInt64:
      return from_field<int64_t>(proto.uint64_data(), shape).cast(dtype);
    case DType::Float16:  // The field holds the raw bits.
      return Tensor::copy_of(
          dtype, shape, from_field<int32_t>(proto.int32_data(), shape).cast(DType::UInt16).bytes());
    default:
      return from_field<int32_t>(proto.int32_data(), shape).cast(dtype);
  }
}

Tensor TensorDecoder::decode(const pb::SparseTensorProto& proto) {
  const support::Ints shape(proto.dims().begin(), proto.dims().end());
  const Tensor values = decode(proto.values());
  if (values.size() == 0) return ir::densify(values, {}, shape, 1);
  const Tensor indices = decode(proto.indices());
  if (!missing_.empty()) return placeholder(values.dtype(), shape);
  const support::Ints positions =
      indices.rank() == 1 ? indices.to_ints() : flat_positions(indices, shape);
  support::require(std::ssize(positions) == values.size(), "it has {} values, but {} indices",
                   values.size(), positions.size());
  return ir::densify(values, positions, shape, 1);
}

Tensor TensorDecoder::view(const pb::TensorProto& proto, std::string_view raw_data) const {
  Tensor tensor =
      Tensor::view(ir::dtype_from_number(proto.data_type()),
                   {proto.dims().begin(), proto.dims().end()}, model_.share(raw_data.data()));
  support::require(tensor.bytes().size() == raw_data.size(), "{} bytes don't make a {} tensor",
                   raw_data.size(), describe(tensor));
  return tensor;
}

Tensor TensorDecoder::packed(const pb::TensorProto& proto, const NarrowType& type,
                             std::optional<std::string_view> raw_data) {
  const int64_t size = type.byte_size({proto.dims().begin(), proto.dims().end()});
  if (proto.data_location() == pb::TensorProto::EXTERNAL)
    return external(proto, DType::UInt8, {size});
  if (raw_data)
    return Tensor::view(DType::UInt8, {std::ssize(*raw_data)}, model_.share(raw_data->data()));
  // Each entry of this field holds one byte, or one bfloat16.
  const Tensor entries = from_field<int32_t>(proto.int32_data(), {proto.int32_data_size()})
                             .cast(type.bits > 8 ? DType::UInt16 : DType::UInt8);
  return Tensor::copy_of(DType::UInt8, {std::ssize(entries.bytes())}, entries.bytes());
}

support::Strings TensorDecoder::finish() const {
  support::require(data_.moved.empty() || opened_.size() == 1,
                   "a separate weights file needs a model with exactly one external data file, and "
                   "this model has {}",
                   opened_.size());
  if (missing_.empty()) return {};
  const size_t others = missing_.size() - 1;
  return {fmt::format("its weights are missing: there is no {}{}", *missing_.begin(),
                      others == 0 ? "" : fmt::format(", nor {} other files", others))};
}

/// Looks for an external data file beside the model, or else beside the target of the model's
/// symlink.
fs::path TensorDecoder::path_of(const std::string& location) const {
  if (!data_.moved.empty()) return data_.moved;
  const auto beside = [&](const fs::path& model) {
    return support::confined_path(model.parent_path(), location, model);
  };
  fs::path path = beside(model_.path());
  return files_.is_file(path) ? path : beside(support::follow_link(model_.path()));
}

Tensor TensorDecoder::external(const pb::TensorProto& proto, DType dtype,
                               const support::Ints& shape) {
  std::map<std::string, std::string> entries;
  for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
  const auto number = [&](const char* key, size_t otherwise) {
    const std::string& text = entries[key];
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), otherwise);
    support::require(text.empty() || (error == std::errc() && *end == '\0'), "its {} is '{}'", key,
                     text);
    return otherwise;
  };
  const fs::path path = path_of(entries["location"]);
  if (data_.is_optional && data_.moved.empty() && !files_.is_file(path)) {
    missing_.insert(path.string());
    return placeholder(dtype, shape);
  }
  const fs::path name = fs::path(entries["location"]).lexically_normal();
  if (!opened_.contains(name))
    opened_.emplace(name, files_.open(path, support::InputFiles::Role::Weights));
  const support::MappedFile& file = opened_.at(name);
  support::reject_placeholder_file(file);
  const size_t size = ir::byte_size(dtype, shape), offset = number("offset", 0),
               whole = file.bytes().size();
  support::require(number("length", size) == size && offset <= whole && size <= whole - offset,
                   "it needs {} bytes at {} of {}, which has {}; that file may be cut short or "
                   "belong to another model",
                   size, offset, path.string(), whole);
  return Tensor::view(dtype, shape, file.share(file.bytes().data() + offset));
}

}  // namespace graphferry::frontends::onnx
