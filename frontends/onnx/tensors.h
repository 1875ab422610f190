#pragma once

#include <onnx/onnx_pb.h>

#include <set>

#include "frontends/common/narrow_types.h"
#include "frontends/onnx/onnx.h"

namespace graphferry::frontends::onnx {

using common::NarrowType;

/// Decodes a model's tensors, wherever and however their elements are stored.
class TensorDecoder {
 public:
  TensorDecoder(const support::MappedFile& model, ExternalData data, support::InputFiles& files)
      : model_(model), data_(std::move(data)), files_(files) {}

  ir::Tensor decode(const ::onnx::TensorProto& proto);
  ir::Tensor decode(const ::onnx::SparseTensorProto& proto);
  /// Returns a view of `raw_data`, which is part of the model's file and was left out of `proto`.
  ir::Tensor view(const ::onnx::TensorProto& proto, std::string_view raw_data) const;
  /// Returns the bytes of a tensor of a narrow type. `raw_data` is within the model's file.
  ir::Tensor packed(const ::onnx::TensorProto& proto, const NarrowType& type,
                    std::optional<std::string_view> raw_data);

  /// Returns a warning if any external data files were missing. Call it after all tensors are
  /// decoded.
  support::Strings finish() const;

 private:
  ir::Tensor external(const ::onnx::TensorProto& proto, ir::DType dtype,
                      const support::Ints& shape);
  std::filesystem::path path_of(const std::string& location) const;

  const support::MappedFile& model_;
  ExternalData data_;
  support::InputFiles& files_;
  /// The files of external data, by the names that the model has for them.
  std::map<std::filesystem::path, support::MappedFile> opened_;
  std::set<std::string> missing_;
};

}  // namespace graphferry::frontends::onnx
