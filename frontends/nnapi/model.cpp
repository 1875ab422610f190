#include "frontends/nnapi/model.h"

#include <array>
#include <cmath>
#include <queue>

#include "frontends/common/quantization.h"
#include "support/error.h"
#include "support/limits.h"

namespace graphferry::frontends::nnapi {
namespace {

using ir::DType;
using support::require;

/// The operand kinds, indexed by Android's operand code.
constexpr auto kKinds = std::to_array<OperandKind>({
    {"FLOAT32", DType::Float32},
    {"INT32", DType::Int32},
    {"UINT32", DType::UInt32},
    {"TENSOR_FLOAT32", DType::Float32},
    {"TENSOR_INT32", DType::Int32},
    {"TENSOR_QUANT8_ASYMM", DType::UInt8},
    {"BOOL", DType::Bool},
    {"TENSOR_QUANT16_SYMM", DType::Int16},
    {"TENSOR_FLOAT16", DType::Float16},
    {"TENSOR_BOOL8", DType::Bool},
    {"FLOAT16", DType::Float16},
    {"TENSOR_QUANT8_SYMM_PER_CHANNEL", DType::Int8},
    {"TENSOR_QUANT16_ASYMM", DType::UInt16},
    {"TENSOR_QUANT8_SYMM", DType::Int8},
    {"TENSOR_QUANT8_ASYMM_SIGNED", DType::Int8},
    {"SUBGRAPH", DType::UInt32},
});

/// Checks a scale and rounds it to float32, as Android stores it.
double checked_scale(double scale) {
  const auto single = static_cast<float>(scale);
  require(single > 0 && std::isfinite(single), "the scale is {}, but must be positive", scale);
  return single;
}

}  // namespace

const OperandKind& OperandKind::numbered(int64_t code) {
  if (code < 0 || code >= std::ssize(kKinds))
    support::refuse("the operand code {} is not supported", code);
  return kKinds[code];
}

const OperandKind& OperandKind::named(std::string_view name) {
  const auto found = std::ranges::find(kKinds, name, &OperandKind::name);
  if (name.find("OEM") != std::string::npos)
    support::refuse("the vendor's type {} is not supported", name);
  require(found != kKinds.end(), "there is no operand type '{}'", name);
  return *found;
}

bool OperandType::encodes_like(const OperandType& other) const {
  return kind->dtype == other.kind->dtype &&
         (!kind->is_quantized() || (scale == other.scale && zero_point == other.zero_point &&
                                    channel_scales == other.channel_scales));
}

const Operand& Model::operand(int64_t index) const {
  require(index >= 0 && index < std::ssize(operands_), "there is no operand {}, only {} of them",
          index, operands_.size());
  return operands_[index];
}

void Model::require_unfinished(const support::Ints& indices) const {
  require(!is_finished_, "the model is finished, so it can't change");
  for (int64_t index : indices) operand(index);
}

Operand& Model::changeable(int64_t index) {
  require_unfinished({index});
  return operands_[index];
}

int64_t Model::add_operand(OperandType type, std::string name) {
  require_unfinished({});
  if (name.empty()) name = fmt::format("operand{}", operands_.size());
  support::with_location("operand '" + name + "'", [&] {
    byte_size(type.kind->dtype, type.dimensions);  // Checks the rank and the dimensions.
    require(type.kind->is_tensor() || support::all_equal(type.dimensions, 1),
            "a scalar has no dimensions");
    if (!type.kind->is_tensor()) type.dimensions.clear();
    if (type.kind->is_quantized() && !type.kind->is_per_channel())
      type.scale = checked_scale(type.scale);
    const auto [min_value, max_value] = range_of(type.kind->dtype);
    require(min_value <= type.zero_point && type.zero_point <= max_value,
            "{} can't have the zero point {}", type.kind->name, type.zero_point);
    require(names_.insert(name).second, "another operand has this name");
  });
  operands_.push_back({std::move(name), std::move(type)});
  return std::ssize(operands_) - 1;
}

void Model::set_operand_value(int64_t index, std::string_view bytes) {
  Operand& target = changeable(index);
  const DType dtype = target.type.kind->dtype;
  support::Ints shape = target.type.dimensions;
  if (target.type.kind->is_tensor() && shape.empty()) shape = {std::ssize(bytes) / size_of(dtype)};
  target.value = support::with_location("operand '" + target.name + "'", [&] {
    require(!target.type.is("SUBGRAPH"), "its value must be a model");
    return bytes.empty() ? ir::Tensor() : ir::Tensor::copy_of(dtype, shape, bytes);
  });
  target.is_omitted = bytes.empty();
}

void Model::set_channel_scales(int64_t index, int64_t axis, const support::Floats& scales) {
  Operand& target = changeable(index);
  support::with_location("operand '" + target.name + "'", [&] {
    const support::Ints& shape = target.type.dimensions;
    require(target.type.kind->is_per_channel(), "{} has no scale for each channel",
            target.type.kind->name);
    require(axis >= 0 && axis < std::ssize(shape) && shape[axis] == std::ssize(scales),
            "{} scales don't fit axis {} of {}", scales.size(), axis, ir::to_string(shape));
    target.type.channel_scales = support::map(scales, checked_scale);
    target.type.channel_axis = axis;
  });
}

void Model::set_subgraph(int64_t index, std::shared_ptr<const Model> subgraph) {
  Operand& target = changeable(index);
  require(target.type.is("SUBGRAPH"), "operand '{}': {} can't hold a model", target.name,
          target.type.kind->name);
  require(subgraph->is_finished_, "operand '{}': its model is not finished", target.name);
  target.subgraph = std::move(subgraph);
}

void Model::add_operation(std::string type, support::Ints inputs, support::Ints outputs) {
  require_unfinished(support::concatenated(inputs, outputs));
  operations_.push_back(
      {std::move(type), std::move(inputs), std::move(outputs), std::ssize(operations_)});
}

void Model::identify_inputs_and_outputs(support::Ints inputs, support::Ints outputs) {
  require_unfinished(support::concatenated(inputs, outputs));
  inputs_ = std::move(inputs);
  outputs_ = std::move(outputs);
}

void Model::finish() {
  require_unfinished({});
  require(!outputs_.empty(), "the model has no outputs");
  require(std::set(outputs_.begin(), outputs_.end()).size() == outputs_.size(),
          "an output is listed twice");
  for (const Operand& operand : operands_) {
    require(!operand.type.kind->is_per_channel() || !operand.type.channel_scales.empty(),
            "operand '{}' lacks the scales of its channels", operand.name);
  }
  inlined_operations_ = std::ssize(operations_);
  for (const Operation& operation : operations_) {
    for (int64_t input : operation.inputs) {
      const Model* inner = operands_[input].subgraph.get();
      if (inner == nullptr) continue;
      inlined_operations_ += inner->inlined_operations_;
      nesting_ = std::max(nesting_, inner->nesting_ + 1);
    }
  }
  if (inlined_operations_ > kMaxOperations || nesting_ > support::limits::kRegionNesting) {
    support::refuse("the model exceeds the limit of {} operations, or of {} nested subgraphs",
                    kMaxOperations, support::limits::kRegionNesting);
  }
  sort_operations();
  is_finished_ = true;
}

/// Sorts the operations topologically, keeping the given order where possible.
void Model::sort_operations() {
  support::Ints sources = support::map(operands_, [](const Operand& operand) -> int64_t {
    return operand.value || operand.subgraph || operand.is_omitted ? 1 : 0;
  });
  for (int64_t input : inputs_) ++sources[input];
  const support::Ints given = sources;
  std::vector<support::Ints> readers(operands_.size());
  support::Ints awaited(operations_.size());
  std::priority_queue<int64_t, support::Ints, std::greater<>> ready;
  for (const Operation& operation : operations_) {
    for (int64_t output : operation.outputs) ++sources[output];
    for (int64_t input : operation.inputs) {
      if (given[input] > 0) continue;
      readers[input].push_back(operation.number);
      ++awaited[operation.number];
    }
    if (awaited[operation.number] == 0) ready.push(operation.number);
  }
  for (size_t i = 0; i < operands_.size(); ++i) {
    require(sources[i] <= 1, "operand '{}' gets a value in {} ways", operands_[i].name, sources[i]);
    require(sources[i] == 1 || readers[i].empty(), "operand '{}' is read, but has no value",
            operands_[i].name);
  }

  std::vector<Operation> sorted;
  while (!ready.empty()) {
    sorted.push_back(operations_[ready.top()]);
    ready.pop();
    for (int64_t output : sorted.back().outputs) {
      for (int64_t reader : readers[output]) {
        if (--awaited[reader] == 0) ready.push(reader);
      }
    }
  }
  require(sorted.size() == operations_.size(), "the operations form a cycle");
  operations_ = std::move(sorted);
}

}  // namespace graphferry::frontends::nnapi
