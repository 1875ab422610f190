#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontends/android/tensor_type.h"
#include "ir/attributes.h"
#include "support/os/mapped_file.h"

// The contents of a .tflite file, with every index checked. Only this folder includes FlatBuffers.
namespace graphferry::frontends::tflite {

/// In a list of operands, this stands for an omitted one.
inline constexpr int64_t kOmitted = -1;

struct TensorInfo {
  std::string name;
  /// Its `dimensions` have -1 for a dynamic dimension.
  android::TensorType type;
  /// The value of a constant. Unless it is sparse or packed, it is a view of the file.
  ir::Tensor value = {};
  /// Whether it keeps its value from one run to the next.
  bool is_state = false;
  /// Why no operator can use the tensor, such as "has the type string".
  std::string refusal = {};
};

struct Operator {
  /// The number of a built-in operator, or else the name of a custom one.
  int64_t code = 0;
  std::optional<std::string> custom_name;
  int64_t version = 1;
  support::Ints inputs;
  support::Ints outputs;
  /// Tensors that only give the scales of a quantized operator's inner results.
  support::Ints intermediates;
  /// The options that the file states. Those that it leaves out have their defaults.
  ir::Attributes options;
  std::string_view custom_options;
};

struct Subgraph {
  std::vector<TensorInfo> tensors;
  support::Ints inputs;
  support::Ints outputs;
  std::vector<Operator> operators;
};

/// An entry point of the model, which gives names to the inputs and outputs of a subgraph.
struct Signature {
  using Names = std::multimap<int64_t, std::string>;

  std::string key;
  int64_t subgraph;
  Names inputs;
  Names outputs;
};

struct Model {
  std::vector<Subgraph> subgraphs;
  std::vector<Signature> signatures;
  /// The buffer TFLITE_METADATA, or nothing.
  std::string_view metadata;
};

/// Verifies and decodes a file. The result refers to its bytes.
Model decode(const support::MappedFile& file);

/// Decodes custom options that are a FlexBuffer map. Returns nothing if they are anything else.
std::optional<ir::Attributes> decode_option_map(std::string_view bytes);

}  // namespace graphferry::frontends::tflite
