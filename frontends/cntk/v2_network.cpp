#include <cstring>
#include <set>

#include "frontends/cntk/cntk.h"
#include "frontends/cntk/dictionary.h"
#include "frontends/cntk/network.h"
#include "ir/lazy_tensor.h"
#include "support/error.h"

namespace graphferry::frontends::cntk {
namespace {

using support::Strings;
using Kind = Variable::Kind;

/// Marks the container format for models over 2 GB: these bytes, a 32-bit length, the dictionary,
/// and then the weights.
constexpr std::string_view kContainerMark = "ktnc";

constexpr int64_t kCombine = 44;
constexpr int64_t kBlock = 57;
/// The limit on block nesting. CNTK's own layers reach about 10.
constexpr int kMaxBlockDepth = 200;

/// Maps each loss or metric block that CNTK builds from primitives to its prediction argument.
const std::map<std::string, std::string> kCriterionBlocks = {
    {"BinaryCrossEntropy", "prediction"},
    {"ClassificationError", "prediction"},
    {"CrossEntropyWithSoftmax", "prediction"},
    {"NCE", "inputs"},
    {"SquaredError", "prediction"},
};

class Reader {
 public:
  Reader(const support::MappedFile& file, std::string_view trailing_weights,
         const mappings::ImportTable* user_table)
      : file_(file), trailing_weights_(trailing_weights), user_table_(user_table) {}

  Network read(const Dictionary& model) {
    network_.format = "CNTK v2";
    for (const Entry& entry : model["inputs"].list()) {
      const Dictionary variable = entry.dictionary();
      const std::string uid = variable["uid"].text();
      support::with_location("variable " + uid, [&] { add_variable(uid, variable); });
    }
    support::require(trailing_weights_.empty(), "{} bytes are left after the last weights",
                     trailing_weights_.size());
    for (const Entry& entry : model["primitive_functions"].list()) {
      const Dictionary function = entry.dictionary();
      functions_.emplace(function["uid"].text(), function);
      for (const std::string& uid : function["inputs"].texts()) used_.insert(uid);
    }
    for (const auto& [uid, function] : functions_) outputs_of(uid, 0);
    network_.roots = outputs_of(model["root"].text(), 0);
    resolve_block_aliases();
    mark_variables_in_blocks(model["root"].text());
    return std::move(network_);
  }

 private:
  /// Adds a stored variable. A placeholder is treated as an input until a block or a function binds
  /// it.
  void add_variable(const std::string& uid, const Dictionary& stored) {
    enum StoredKind { kParameter = 2, kConstant = 3 };
    const int64_t kind = stored["kind"].integer();
    Variable& variable = network_.variables[uid];
    variable = {kind == kParameter  ? Kind::Parameter
                : kind == kConstant ? Kind::Constant
                                    : Kind::Input,
                stored.text_or_empty("name"), element_type(stored["data_type"].integer()),
                stored["shape"].shape()};
    if (variable.kind != Kind::Input) variable.value = weights(stored["value"].array());
    for (const Entry& entry : stored["dynamic_axis"].list()) {
      const Axis axis = entry.axis();
      variable.has_batch_axis = true;
      if (axis.index != kBatchAxis) variable.sequence_axis = axis.name;
    }
  }

  ir::Tensor weights(const StoredArray& array) {
    const ir::DType stored = array.dtype == ir::DType::Float16 ? ir::DType::Float32 : array.dtype;
    const size_t size = ir::byte_size(stored, array.shape);
    std::string_view data = array.data;
    if (data.empty()) {
      data = trailing_weights_.substr(0, size);
      trailing_weights_.remove_prefix(data.size());
    }
    support::require(data.size() == size, "it needs {} bytes of weights, but has {}", size,
                     data.size());
    const ir::Tensor view =
        ir::Tensor::view(stored, reversed_list(array.shape), file_.share(data.data()));
    return lazy_cast(view, array.dtype);
  }

  const Dictionary& function_named(const std::string& uid) const {
    const auto found = functions_.find(uid);
    support::require(found != functions_.end(), "the function {} is missing", uid);
    return found->second;
  }

  static int64_t opcode(const Dictionary& function) {
    return function.has("op") ? function["op"].integer() : -1;
  }

  static std::string body_of(const Dictionary& block) {
    return block["block_function_composite"].dictionary()["root"].text();
  }

  /// Returns a function's outputs, and adds the function to the network on first use.
  const Strings& outputs_of(const std::string& uid, int depth) {
    if (const auto done = outputs_.find(uid); done != outputs_.end()) return done->second;
    if (depth > kMaxBlockDepth) support::refuse("blocks nest more than {} deep", kMaxBlockDepth);
    const Dictionary& function = function_named(uid);
    if (opcode(function) == kBlock)
      return outputs_[uid] = add_block(uid, function, outputs_of(body_of(function), depth + 1));
    return outputs_[uid] = support::with_location(uid, [&] {
             return opcode(function) == kCombine ? function["inputs"].texts()
                                                 : add_primitive(uid, function);
           });
  }

  /// Defines a variable. If a placeholder with this uid was already read, its shape is kept.
  Variable& define(const std::string& uid, Kind kind, const std::string& name) {
    Variable& variable = network_.variables[uid];
    variable.kind = kind;
    variable.name = name;
    return variable;
  }

  Strings add_block(const std::string& uid, const Dictionary& block, const Strings& results) {
    const Strings arguments = block["block_function_composite_arguments_map_keys"].texts();
    Strings operands = block["block_function_composite_arguments_map_values"].texts();
    support::require(arguments.size() == operands.size(), "{}: it has {} arguments for {} operands",
                     uid, arguments.size(), operands.size());
    for (size_t i = 0; i < arguments.size(); ++i)
      define(arguments[i], Kind::BlockArgument, network_.variable(arguments[i]).name).target =
          operands[i];

    Strings outputs;
    for (const std::string& result : results) {
      outputs.push_back(fmt::format("{}_Output_{}", uid, outputs.size()));
      define(outputs.back(), Kind::BlockResult, block.text_or_empty("name")).target = result;
    }
    const auto criterion = kCriterionBlocks.find(block["block_function_op_name"].text());
    if (criterion != kCriterionBlocks.end() && !outputs.empty()) {
      for (size_t i = 0; i < arguments.size(); ++i) {
        if (network_.variable(arguments[i]).name == criterion->second)
          std::swap(operands[0], operands[i]);
      }
      network_.criteria[outputs[0]] = operands;
    }
    return outputs;
  }

  /// Finds the node's table row. A user function is looked up by its Python class, or by the name
  /// that its library registered. Its saved state becomes the attributes.
  void find_user_row(const Dictionary& function, Node& node) const {
    node.row = table().find(node.type, 2);
    if (!function.has("user_defined_state")) return;
    const Dictionary saved = function["user_defined_state"].dictionary();
    const std::string name = saved.text_or_empty(saved.has("class") ? "class" : "op");
    const mappings::ImportRow* row = user_table_ == nullptr ? nullptr : user_table_->find(name);
    node.type += " " + name;
    if (row == nullptr) return;
    node.row = row;
    const Entry& state = saved[saved.has("class") ? "state" : "user_defined_state"];
    for (const auto& [key, entry] : state.dictionary()) node.attributes.set(key, entry.attribute());
  }

  Strings add_primitive(const std::string& uid, const Dictionary& function) {
    Node node = {.type = "UserFunction", .uid = uid, .inputs = function["inputs"].texts()};
    if (function.has("op")) {
      node.row = table().find_id(opcode(function));
      node.type = node.row ? node.row->names[0] : fmt::format("operator {}", opcode(function));
      for (const auto& [name, entry] : function["attributes"].dictionary())
        node.attributes.set(name, entry.attribute());
    } else {
      find_user_row(function, node);
    }

    // The file doesn't list outputs. Those after the first are added only if something can refer to
    // them.
    const std::string prefix = uid + "_Output_";
    const std::string name = function.text_or_empty("name");
    node.outputs = {prefix + "0"};
    const ir::Attribute* no_mask = node.attributes.find("sequenceUnpackSuppressMaskOutput");
    const std::string second_name = node.type == "TopK"           ? "_TopKIndexMask"
                                    : no_mask && !no_mask->flag() ? "_UnpackSequenceMask"
                                                                  : "";
    if (!second_name.empty()) node.outputs.push_back(prefix + "1");
    for (auto it = used_.upper_bound(node.outputs.back());
         !function.has("op") && it != used_.end() && it->starts_with(prefix); ++it)
      node.outputs.push_back(*it);
    for (const std::string& output : node.outputs) {
      const bool keeps_name = name.empty() || output == node.outputs[0];
      define(output, Kind::Result, keeps_name ? name : name + second_name).node =
          network_.nodes.size();
    }
    // A trainer adds these nodes to sum the user's loss and metric.
    if (name == "aggregateLoss" || name == "aggregateEvalMetric") {
      for (const std::string& criterion : node.inputs) network_.criteria.try_emplace(criterion);
    }
    network_.nodes.push_back(std::move(node));
    return network_.nodes.back().outputs;
  }

  void resolve_block_aliases() {
    for (Node& node : network_.nodes) {
      for (std::string& input : node.inputs)
        input = support::with_location(node.uid, [&] { return network_.resolve(input); });
    }
    for (const auto& [uid, alias] : network_.variables) {
      if (alias.target.empty() || !alias.shape || support::contains(*alias.shape, kUnknownShape))
        continue;
      Variable& target = network_.variables.at(network_.resolve(uid));
      if (!target.shape) target.shape = alias.shape;
    }
  }

  /// Sets `is_in_block` on variables. Block bodies share the model's list of functions, so the top
  /// level consists of the functions reachable from the root.
  void mark_variables_in_blocks(const std::string& root) {
    std::map<std::string, std::string> owners;
    for (const auto& [uid, outputs] : outputs_) {
      if (opcode(function_named(uid)) == kCombine) continue;
      for (const std::string& output : outputs) {
        owners[output] = uid;
        network_.variables.at(output).is_in_block = true;
      }
    }
    std::set<std::string> seen = {root};
    for (Strings waiting = {root}; !waiting.empty();) {
      const std::string uid = std::move(waiting.back());
      waiting.pop_back();
      for (const std::string& output : outputs_.at(uid)) {
        if (owners.contains(output)) network_.variables.at(output).is_in_block = false;
      }
      for (const std::string& input : function_named(uid)["inputs"].texts()) {
        const auto owner = owners.find(input);
        if (owner != owners.end() && seen.insert(owner->second).second)
          waiting.push_back(owner->second);
      }
    }
  }

  const support::MappedFile& file_;
  std::string_view trailing_weights_;
  const mappings::ImportTable* user_table_;
  std::map<std::string, Dictionary> functions_;
  std::map<std::string, Strings> outputs_;
  std::set<std::string> used_;
  Network network_;
};

}  // namespace

bool is_v2_file(std::string_view bytes) {
  if (bytes.starts_with(kContainerMark)) return true;
  // The file starts with a version of 1 or 2, the tag and length of the first entry, and the tag of
  // that entry's key.
  if (!bytes.starts_with("\x08\x01\x12") && !bytes.starts_with("\x08\x02\x12")) return false;
  const auto length_end =
      std::find_if(bytes.begin() + 3, bytes.end(), [](char c) { return (c & 0x80) == 0; });
  // A TensorFlow SavedModel starts the same way, but has a nested message where CNTK has the key's
  // text.
  return bytes.end() - length_end > 3 && length_end[1] == '\x0A' && (length_end[2] & 0x80) == 0 &&
         std::isalpha(static_cast<unsigned char>(length_end[3])) != 0;
}

Network read_v2_network(const support::MappedFile& file, const mappings::ImportTable* user_table) {
  std::string_view message = file.bytes();
  std::string_view trailing_weights;
  if (message.starts_with(kContainerMark)) {
    uint32_t length = 0;
    const size_t header = kContainerMark.size() + sizeof length;
    if (message.size() >= header)
      std::memcpy(&length, &message[kContainerMark.size()], sizeof length);
    support::require(message.size() >= header + length,
                     "it starts like a CNTK model, but is cut short");
    trailing_weights = message.substr(header + length);
    message = message.substr(header, length);
  }
  const Dictionary model(message);
  if (model.has("Learners")) fail_on_trainer_state();
  support::require(model.has("primitive_functions"),
                   "this is a CNTK dictionary without a graph; it may be cut short");
  return Reader(file, trailing_weights, user_table).read(model);
}

}  // namespace graphferry::frontends::cntk
