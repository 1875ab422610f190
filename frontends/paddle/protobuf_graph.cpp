#include <set>

#include "formats/paddle/wire.h"
#include "frontends/paddle/paddle.h"
#include "frontends/paddle/program.h"
#include "program.pb.h"
#include "support/error.h"
#include "support/limits.h"

namespace graphferry::frontends::paddle {
namespace {

namespace wire = paddle_wire;
using common::SourceBlock;
using common::SourceOp;
using wire::AttributeKind;

/// The kind of variable for a sparse table. We read it, but never write it.
constexpr int kSelectedRows = 8;

template <typename List, typename Field>
List listed(const Field& field) {
  return List(field.begin(), field.end());
}

int64_t integer_of(const wire::Scalar& scalar) {
  return scalar.has_flag() ? int64_t{scalar.flag()} : scalar.integer();
}

double real_of(const wire::Scalar& scalar) {
  return scalar.has_real() ? scalar.real() : static_cast<double>(integer_of(scalar));
}

/// A scalar that has none of the fields that we know is complex.
bool is_real(const wire::Scalar& scalar) {
  return scalar.has_flag() || scalar.has_integer() || scalar.has_real();
}

std::optional<ir::Attribute> decode_value(const wire::Attribute& attribute) {
  using enum AttributeKind;
  // clang-format off
  switch (static_cast<AttributeKind>(attribute.kind())) {
    case Flag: return attribute.flag();
    case Int32: return attribute.int32_value();
    case Int64: return attribute.int64_value();
    case Float: return attribute.float_value();
    case Double: return attribute.double_value();
    case Text: return attribute.text();
    case Flags: return listed<support::Ints>(attribute.flags());
    case Int32s: return listed<support::Ints>(attribute.int32_values());
    case Int64s: return listed<support::Ints>(attribute.int64_values());
    case Floats: return listed<support::Floats>(attribute.float_values());
    case Doubles: return listed<support::Floats>(attribute.double_values());
    case Texts: return listed<support::Strings>(attribute.texts());
    // clang-format on
    case Scalar:
      if (!is_real(attribute.scalar())) return std::nullopt;
      if (attribute.scalar().has_real()) return attribute.scalar().real();
      return integer_of(attribute.scalar());
    case Scalars:
      if (!std::ranges::all_of(attribute.scalars(), is_real)) return std::nullopt;
      if (std::ranges::any_of(attribute.scalars(), &wire::Scalar::has_real))
        return support::map(attribute.scalars(), real_of);
      return support::map(attribute.scalars(), integer_of);
    default:
      return std::nullopt;
  }
}

common::Slots decode_slots(const google::protobuf::RepeatedPtrField<wire::Op::Slot>& slots) {
  common::Slots named;
  for (const wire::Op::Slot& slot : slots) {
    if (!slot.variables().empty()) named[slot.name()] = listed<support::Strings>(slot.variables());
  }
  return named;
}

support::Strings variables_in(const google::protobuf::RepeatedPtrField<wire::Op::Slot>& slots) {
  support::Strings variables;
  for (const wire::Op::Slot& slot : slots)
    variables.insert(variables.end(), slot.variables().begin(), slot.variables().end());
  return variables;
}

Declaration declaration_of(const wire::Variable& variable) {
  const bool is_sparse = variable.persistable() && variable.type().kind() == kSelectedRows;
  const wire::TensorHeader& header =
      is_sparse ? variable.type().selected_rows() : variable.type().dense().header();
  return support::with_location("variable '" + variable.name() + "'", [&]() -> Declaration {
    if (variable.type().kind() != wire::kDenseTensor && !is_sparse)
      support::refuse("it is not a tensor of numbers");
    return declare_tensor(variable.name(), header.element_type(),
                          listed<support::Ints>(header.extents()), is_sparse);
  });
}

class Decoder {
 public:
  Decoder(const wire::Program& proto, const mappings::ImportTable& table)
      : proto_(proto), table_(table) {}

  Program decode() {
    program_.main = decode_block(0, 0);
    std::map<std::string, const wire::Variable*> variables;
    for (const wire::Variable& variable : proto_.blocks(0).variables())
      variables[variable.name()] = &variable;
    for (const auto& [name, variable] : variables) {
      const int kind = variable->type().kind();
      // Paddle doesn't save a sparse table with the dense weights, so an unused one may be absent.
      const bool is_stored = kind == wire::kDenseTensor || (kind == kSelectedRows && is_read(name));
      if (variable->persistable() && is_stored)
        program_.parameters.push_back(declaration_of(*variable));
    }
    for (const auto& [column, name] : feeds_) {
      support::require(variables.contains(name), "the input '{}' is not declared", name);
      program_.inputs.push_back(declaration_of(*variables[name]));
    }
    for (const auto& [column, name] : fetches_) program_.output_names.push_back(name);
    program_.main.results = program_.output_names;
    decode_versions();
    return std::move(program_);
  }

 private:
  bool is_read(const std::string& variable) const {
    bool found = false;
    for_each_op(program_.main, [&](const SourceOp& op) {
      for (const auto& [slot, variables] : op.inputs)
        found |= support::contains(variables, variable);
    });
    return found;
  }

  bool calls_base_package() const {
    for (const wire::Op& op : proto_.blocks(0).ops()) {
      for (const wire::Attribute& attribute : op.attributes()) {
        if (attribute.name() != "op_callstack") continue;
        for (const std::string& line : attribute.texts()) {
          for (const char* file : {"paddle/base/framework.py", R"(paddle\base\framework.py)"}) {
            if (line.find(file) != std::string::npos) return true;
          }
        }
      }
    }
    return false;
  }

  void decode_versions() {
    program_.op_versions.emplace();
    for (const wire::OpVersions::Entry& entry : proto_.op_versions().entries()) {
      (*program_.op_versions)[entry.op()] = entry.version().number();
    }
    const Release stamp = proto_.release().number();
    // Development builds write no release number. The map of operator versions was added in 2.0.
    program_.release = stamp > 0 ? stamp : proto_.has_op_versions() ? release(2, 0) : release(1, 8);
    // `legacy_format=True` records 2.4.2 in every release. The call stacks of the feeds still show
    // the package paddle.base, which is new in 2.6.
    if (stamp == release(2, 4, 2) && calls_base_package()) program_.earliest_writer = release(2, 6);
    program_.format = stamp > 0 ? fmt::format("Paddle {}.{}.{} (protobuf)", stamp / 1'000'000,
                                              stamp / 1'000 % 1'000, stamp % 1'000)
                                : "Paddle (protobuf)";
  }

  SourceBlock decode_block(int index, int depth) {
    support::require(0 <= index && index < proto_.blocks_size(), "there is no block {}", index);
    support::require(decoded_.insert(index).second, "block {} is used twice", index);
    support::require(depth <= support::limits::kRegionNesting, "blocks nest more than {} deep",
                     support::limits::kRegionNesting);
    const wire::Block& proto = proto_.blocks(index);
    SourceBlock block;
    std::set<std::string> written;
    for (int i = 0; i < proto.ops_size(); ++i) {
      SourceOp op = decode_op(proto.ops(i), fmt::format("block {}, op {}", index, i), depth);
      if (index == 0 && (op.type == "feed" || op.type == "fetch")) {
        support::with_location(op.location, [&] { add_port(op); });
        continue;
      }
      for (const SourceBlock& inner : op.blocks)
        written.insert(inner.outer_writes.begin(), inner.outer_writes.end());
      // The outputs that a branch or a loop lists are unreliable, so we use what its block writes.
      if (!op.blocks.empty()) op.outputs.erase("Out");
      for (const auto& [slot, variables] : op.outputs)
        written.insert(variables.begin(), variables.end());
      block.ops.push_back(std::move(op));
    }
    for (const wire::Variable& variable : proto.variables()) {
      written.erase(variable.name());
      if (variable.type().kind() != wire::kDenseTensor) continue;
      program_.declare(variable.name(), [&] { return declaration_of(variable); });
    }
    block.outer_writes.assign(written.begin(), written.end());
    return block;
  }

  SourceOp decode_op(const wire::Op& proto, const std::string& location, int depth) {
    SourceOp op = {proto.type(),
                   location,
                   table_.find(proto.type()),
                   "",
                   decode_slots(proto.inputs()),
                   decode_slots(proto.outputs()),
                   {},
                   {},
                   {{kCustomDomain, 1, proto.type(), variables_in(proto.inputs()),
                     variables_in(proto.outputs())}}};
    for (const wire::Attribute& attribute : proto.attributes()) {
      const auto kind = static_cast<AttributeKind>(attribute.kind());
      if (kind == AttributeKind::Block) {
        op.blocks.push_back(decode_block(attribute.block(), depth + 1));
      } else if (kind == AttributeKind::Variable) {
        op.inputs[attribute.name()] = {attribute.variable()};
      } else if (kind == AttributeKind::Variables && !attribute.variables().empty()) {
        op.inputs[attribute.name()] = listed<support::Strings>(attribute.variables());
      } else if (const std::optional<ir::Attribute> value = decode_value(attribute)) {
        op.attributes.set(attribute.name(), *value);
      } else {
        op.refusal =
            fmt::format("the attribute {} is of a kind that is not supported", attribute.name());
      }
    }
    return op;
  }

  void add_port(SourceOp& op) {
    const bool is_feed = op.type == "feed";
    const support::Strings& variables = is_feed ? op.outputs["Out"] : op.inputs["X"];
    support::require(variables.size() == 1, "{} needs one variable", op.type);
    (is_feed ? feeds_ : fetches_).emplace(op.attributes["col"].integer(), variables[0]);
  }

  const wire::Program& proto_;
  const mappings::ImportTable& table_;
  Program program_;
  std::set<int> decoded_;
  std::multimap<int64_t, std::string> feeds_;
  std::multimap<int64_t, std::string> fetches_;
};

}  // namespace

bool is_protobuf_graph(std::string_view bytes) {
  // The first field is block 0: after its length come its own number, 0, and its parent's.
  if (!bytes.starts_with('\x0a')) return false;
  size_t last = 1;
  while (last < bytes.size() && (bytes[last] & 0x80) != 0) ++last;
  return last < bytes.size() &&
         bytes.substr(last + 1).starts_with(std::string_view("\x08\x00\x10", 3));
}

Program read_protobuf_graph(std::string_view bytes, const mappings::ImportTable& table) {
  wire::Program proto;
  support::require(bytes.size() <= INT32_MAX &&
                       proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
                   "it starts like a Paddle graph, but is cut short or damaged");
  return Decoder(proto, table).decode();
}

}  // namespace graphferry::frontends::paddle
