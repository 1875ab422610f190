#include "backends/paddle/program.h"
#include "formats/paddle/wire.h"
#include "ir/lazy_tensor.h"
#include "program.pb.h"

namespace graphferry::backends::paddle {
namespace {

namespace wire = paddle_wire;
using wire::AttributeKind;

/// The Paddle release whose operators we write. Readers treat a file without one as Paddle 1.
constexpr int64_t kRelease = 2'006'002;

int number_of(ir::DType dtype) { return static_cast<int>(wire::encoding_of(dtype).number); }

void encode_header(const Variable& variable, wire::TensorHeader& header) {
  header.set_element_type(number_of(variable.type.dtype()));
  for (int64_t size : variable.dims()) header.add_extents(size);
}

void declare(const Variable& variable, wire::Variable& proto) {
  proto.set_name(variable.name);
  wire::Variable::Type& type = *proto.mutable_type();
  if (variable.role == Variable::Role::Scopes) return type.set_kind(wire::kStepScopes);
  const bool is_array = variable.type.is_sequence();
  type.set_kind(is_array ? wire::kTensorArray : wire::kDenseTensor);
  encode_header(variable,
                *(is_array ? type.mutable_array() : type.mutable_dense())->mutable_header());
  proto.set_persistable(variable.role == Variable::Role::Parameter);
  // Otherwise jit.load looks for gradients, which some operators lack.
  proto.set_stop_gradient(true);
}

wire::Attribute& add_attribute(wire::Op& op, const std::string& name, AttributeKind kind) {
  wire::Attribute& attribute = *op.add_attributes();
  attribute.set_name(name);
  attribute.set_kind(static_cast<int>(kind));
  return attribute;
}

void encode_setting(const Setting& setting, wire::Op& op) {
  const ir::Attribute& value = setting.value;
  const auto as = [&](AttributeKind kind) { return &add_attribute(op, setting.name, kind); };
  const auto fill = [](auto* field, const auto& list) { field->Add(list.begin(), list.end()); };
  using enum AttributeKind;
  // clang-format off
  switch (setting.kind) {
    case Kind::Flag: return as(Flag)->set_flag(value.flag());
    case Kind::Place:
    case Kind::Int: return as(Int32)->set_int32_value(static_cast<int32_t>(value.integer()));
    case Kind::ElementType: return as(Int32)->set_int32_value(number_of(value.dtype()));
    case Kind::Long: return as(Int64)->set_int64_value(value.integer());
    case Kind::Float: return as(Float)->set_float_value(static_cast<float>(value.real()));
    case Kind::Double: return as(Double)->set_double_value(value.real());
    case Kind::Text: return as(Text)->set_text(value.text());
    case Kind::Ints: return fill(as(Int32s)->mutable_int32_values(), value.ints());
    case Kind::Shape:
    case Kind::Longs: return fill(as(Int64s)->mutable_int64_values(), value.ints());
    case Kind::Floats: return fill(as(Floats)->mutable_float_values(), value.reals());
    case Kind::Doubles: return fill(as(Doubles)->mutable_double_values(), value.reals());
  }
  // clang-format on
}

void encode_slot(const Slot& slot, wire::Op::Slot& proto) {
  proto.set_name(slot.name);
  for (Var variable : slot.variables) proto.add_variables(variable->name);
}

/// Feeds the variable from the list "feed", or fetches it into the list "fetch".
void add_port(const std::string& list, Var variable, size_t column, wire::Block& block) {
  wire::Op& op = *block.add_ops();
  op.set_type(list);
  op.add_inputs()->set_name("X");
  op.add_outputs()->set_name("Out");
  op.mutable_inputs(0)->add_variables(list == "feed" ? list : variable->name);
  op.mutable_outputs(0)->add_variables(list == "feed" ? variable->name : list);
  encode_setting({"col", Kind::Int, column}, op);
}

wire::Block& add_block(int parent, wire::Program& program) {
  wire::Block& block = *program.add_blocks();
  block.set_number(program.blocks_size() - 1);
  block.set_parent(parent);
  return block;
}

void encode_block(const Block& block, wire::Block& proto, wire::Program& program) {
  for (Var variable : block.locals) declare(*variable, *proto.add_variables());
  for (const Operation& op : block.ops) {
    wire::Op& encoded = *proto.add_ops();
    encoded.set_type(op.type);
    for (const Slot& slot : op.inputs) {
      if (!slot.variables.empty() || !op.blocks.empty()) encode_slot(slot, *encoded.add_inputs());
    }
    for (const Slot& slot : op.outputs) encode_slot(slot, *encoded.add_outputs());
    for (const Setting& setting : op.settings) encode_setting(setting, encoded);
    for (const Block& inner : op.blocks) {
      wire::Block& child = add_block(proto.number(), program);
      add_attribute(encoded, "sub_block", AttributeKind::Block).set_block(child.number());
      encode_block(inner, child, program);
    }
  }
}

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace

std::string to_protobuf(const Program& program) {
  wire::Program proto;
  proto.mutable_release()->set_number(kRelease);
  wire::Block& main = add_block(-1, proto);
  for (const auto& [name, kind] :
       {std::pair("feed", wire::kFeedList), {"fetch", wire::kFetchList}}) {
    wire::Variable& list = *main.add_variables();
    list.set_name(name);
    list.mutable_type()->set_kind(kind);
    list.set_persistable(true);
  }
  // Paddle stores its feeds in reverse order, and jit.load relies on that instead of on `col`.
  for (size_t i = program.inputs.size(); i-- > 0;) add_port("feed", program.inputs[i], i, main);
  encode_block(program.main, main, proto);
  for (size_t i = 0; i < program.outputs.size(); ++i)
    add_port("fetch", program.outputs[i], i, main);
  return proto.SerializeAsString();
}

/// The weights file has no names, so its tensors are sorted by parameter name.
void write_weights(const Program& program, support::StagedFile& file) {
  Vars parameters = program.parameters;
  std::ranges::sort(parameters, {}, &Variable::name);
  for (Var parameter : parameters) {
    wire::TensorHeader header;
    encode_header(*parameter, header);
    const std::string encoded = header.SerializeAsString();
    // The header is a version, a count of 0 levels of sequence offsets (LoD), and another version.
    file.write(bytes_of<uint32_t>(0) + bytes_of<uint64_t>(0) + bytes_of<uint32_t>(0));
    file.write(bytes_of(static_cast<uint32_t>(encoded.size())) + encoded);
    for_each_chunk(parameter->data, [&](const ir::Tensor& chunk) { file.write(chunk.bytes()); });
  }
}

}  // namespace graphferry::backends::paddle
