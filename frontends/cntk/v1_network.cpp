#include <set>

#include "frontends/cntk/cntk.h"
#include "frontends/cntk/v1_stream.h"
#include "support/error.h"

namespace graphferry::frontends::cntk {
namespace {

using support::Strings;
using Kind = Variable::Kind;

constexpr int64_t kLastVersion = 31;

/// Converts a v1 precision tag to the v2 data type number.
int64_t precision_named(const std::string& tag) {
  const std::string result = tag.substr(0, tag.find(','));  // A Cast also lists its input's type.
  if (result == "double") return 2;
  if (result == "half") return 4;
  support::require(result == "float", "the file is damaged: a node has the precision '{}'", tag);
  return 1;
}

/// Splits a node name into a uid and a name, which the v2 library packs together. Any other node
/// name is used for both.
std::pair<std::string, std::string> uid_and_name(const std::string& node_name) {
  constexpr std::string_view kUid = "__v2libuid__";
  constexpr std::string_view kName = "__v2libname__";
  const size_t name = node_name.find(kName);
  if (!node_name.starts_with(kUid) || name == std::string::npos) return {node_name, node_name};
  return {node_name.substr(kUid.size(), name - kUid.size()), node_name.substr(name + kName.size())};
}

class Reader {
 public:
  /// `precision` is the element type for files before version 7, which don't store it.
  Reader(const support::MappedFile& file, ir::DType precision) : in_(file), precision_(precision) {}

  Network read() {
    if (!in_.accept("BCN")) fail_on_trainer_state();
    if (in_.accept("BVersion")) {
      version_ = in_.size();
      in_.expect("EVersion");
    }
    support::require(1 <= version_ && version_ <= kLastVersion,
                     "it has version {} of CNTK's v1 format, whose last is {}", version_,
                     kLastVersion);
    network_.format = fmt::format("CNTK v1, version {}", version_);

    const int64_t count = in_.count();
    in_.expect("BNodeList");
    for (int64_t i = 0; i < count; ++i) read_node();
    in_.expect("ENodeList");
    in_.expect("BRelation");
    for (int64_t i = 0; i < count; ++i) read_operands();
    in_.expect("ERelation");
    read_groups();
    reshape_statistics();
    find_roots();
    return std::move(network_);
  }

 private:
  void read_node() {
    const int64_t precision = version_ >= 7 ? precision_named(in_.text()) : 0;
    const ir::DType dtype = version_ >= 7 ? element_type(precision) : precision_;
    const std::string type = in_.text();
    const std::string node_name = in_.text();
    auto [uid, name] = uid_and_name(node_name);
    V1Record record = {
        version_, dtype, {Kind::Result, name, dtype}, {type, uid, table().find(type, 1)}};
    support::with_location(fmt::format("{} ({})", uid, type),
                           [&] { read_v1_payload(in_, record); });

    if (record.variable.kind == Kind::Result) {
      if (uid != node_name) uid += "_Output_0";
      if (type == "Cast") record.node.attributes.set("newDataType", precision);
      record.node.outputs = {uid};
      record.variable.node = network_.nodes.size();
      network_.nodes.push_back(std::move(record.node));
    }
    uids_[node_name] = uid;
    support::require(network_.variables.emplace(uid, std::move(record.variable)).second,
                     "two nodes are called {}", uid);
  }

  const std::string& read_reference() {
    const std::string name = in_.text();
    const auto found = uids_.find(name);
    support::require(found != uids_.end(), "'{}' is used, but the file doesn't define it", name);
    return found->second;
  }

  Strings read_references() {
    Strings uids;
    for (int64_t left = in_.count(); left > 0; --left) uids.push_back(read_reference());
    return uids;
  }

  void read_operands() {
    const Variable& variable = network_.variable(read_reference());
    const Strings operands = read_references();
    if (variable.kind != Kind::Result) return;
    Node& node = network_.nodes[variable.node];
    node.inputs = operands;
    // Until version 14, a stack of recurrent layers had its weights last.
    if (version_ < 14 && node.attributes.find("recurrentOp") != nullptr)
      node.inputs = reversed_list(operands);
  }

  void read_groups() {
    in_.expect("BRootNodes");
    while (!in_.accept("ERootNodes")) {
      const std::string marker = in_.text();
      if (marker == "ELabelNodes") continue;  // Present even if there is no label group.
      const Strings members = read_references();
      in_.text();  // The group's end marker, whose spelling varies.
      if (marker == "BOutputNodes") network_.output_group = members;
      if (marker.starts_with("BCriteri") || marker == "BEvalNodes") {
        for (const std::string& uid : members) network_.criteria.try_emplace(uid);
      }
    }
    in_.expect("ECN");
  }

  /// Reshapes each stored mean or deviation from a column to the shape of its operand, if that
  /// operand is a model input. The operand is then removed, so the model doesn't need it: it is
  /// often the labels.
  void reshape_statistics() {
    for (Node& node : network_.nodes) {
      const ir::Attribute* value = node.attributes.find("value");
      if (value == nullptr || node.inputs.size() != 1 || !node.refusal.empty()) continue;
      const Variable& operand = network_.variable(node.inputs[0]);
      if (operand.kind != Kind::Input) continue;
      node.attributes.set("value", support::with_location(node.uid, [&] {
                            return value->tensor().reshaped(reversed_list(*operand.shape));
                          }));
      node.inputs.clear();
    }
  }

  void find_roots() {
    std::set<std::string> read;
    for (const Node& node : network_.nodes) read.insert(node.inputs.begin(), node.inputs.end());
    for (const Node& node : network_.nodes) {
      const std::string& uid = node.outputs[0];
      if (network_.criteria.contains(uid) || (!node.inputs.empty() && !read.contains(uid)))
        network_.roots.push_back(uid);
    }
  }

  V1Stream in_;
  ir::DType precision_;
  int64_t version_ = 1;
  /// Maps each node name in the file to its uid.
  std::map<std::string, std::string> uids_;
  Network network_;
};

/// Returns the element type of the first matrix, which all numbers in an old file share.
ir::DType precision_of_first_matrix(std::string_view bytes) {
  using namespace std::string_view_literals;
  constexpr std::string_view kMatrix = "dB\0M\0A\0T\0\0\0"sv;
  const size_t first = bytes.find(kMatrix);
  const bool is_double = first != std::string_view::npos &&
                         bytes.substr(first + kMatrix.size()).starts_with(char{sizeof(double)});
  return is_double ? ir::DType::Float64 : ir::DType::Float32;
}

}  // namespace

bool is_v1_file(std::string_view bytes) {
  using namespace std::string_view_literals;
  // The last two markers start a file of trainer state.
  return bytes.starts_with("B\0C\0N\0\0\0"sv) || bytes.starts_with("B\0C\0K\0P\0"sv) ||
         bytes.starts_with("B\0V\0e\0r\0s\0i\0o\0n\0"sv);
}

Network read_v1_network(const support::MappedFile& file) {
  return Reader(file, precision_of_first_matrix(file.bytes())).read();
}

}  // namespace graphferry::frontends::cntk
