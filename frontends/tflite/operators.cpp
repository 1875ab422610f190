#include "frontends/tflite/operators.h"

#include <cstring>

#include "frontends/common/positional_operands.h"
#include "frontends/tflite/tflite.h"
#include "support/error.h"

namespace graphferry::frontends::tflite {
namespace {

using common::SourceOp;
using mappings::ImportRow;

/// The codes of the activations that clamp end here. Tanh has the next.
constexpr int64_t kLastClamp = 3;

const ImportRow* custom_row(const std::string& name, int64_t version,
                            const mappings::ImportTable& rows) {
  const ImportRow* row = rows.find(name, version);
  if (row == nullptr && name.starts_with("Flex")) return table().find("Flex*");
  return row != nullptr && row->id ? nullptr : row;
}

void decode_custom_options(std::string_view bytes, SourceOp& op) {
  if (const ir::Attribute* fields = op.row->find_switch("struct")) {
    for (const std::string& field : fields->texts()) {
      int32_t value = 0;
      if (bytes.size() < sizeof value) break;
      std::memcpy(&value, bytes.data(), sizeof value);
      bytes.remove_prefix(sizeof value);
      op.attributes.set(field, value);
    }
  } else if (std::optional<ir::Attributes> options = decode_option_map(bytes)) {
    op.attributes = std::move(*options);
  } else {
    op.refusal = "its options are not a FlexBuffer map of at most 64 KiB";
  }
}

/// LiteRT's kernels disagree on any other activation than a clamp, except for a recurrent tanh.
void refuse_odd_activation(SourceOp& op) {
  const ir::Attribute* code = op.attributes.find("activation");
  if (code == nullptr || op.row->steps || !std::holds_alternative<int64_t>(code->storage())) return;
  if (code->integer() > kLastClamp + (op.row->find_switch("states") != nullptr ? 1 : 0))
    op.refusal = fmt::format("the fused activation {} is not supported", code->integer());
}

}  // namespace

SourceOp identify(const Operator& stored, const mappings::ImportTable& rows) {
  SourceOp op;
  op.attributes = stored.options;
  if (stored.custom_name) {
    op.type = *stored.custom_name;
    op.row = custom_row(op.type, stored.version, rows);
    if (op.row != nullptr) decode_custom_options(stored.custom_options, op);
  } else {
    const ImportRow* built_in = table().find_id(stored.code);
    op.type =
        built_in == nullptr ? fmt::format("operator code {}", stored.code) : built_in->names[0];
    op.row = rows.find(op.type);
  }
  if (op.row != nullptr) refuse_odd_activation(op);
  return op;
}

support::Strings input_slots(const Operator& stored, const ImportRow& row) {
  if (row.steps) {
    return support::map(support::iota(0, std::ssize(stored.inputs)), [&](int64_t i) {
      return i < std::ssize(row.inputs) ? row.inputs[i] : std::to_string(i);
    });
  }
  const std::vector<const mappings::Parameter*> parameters =
      common::match_signature(row, std::vector<std::string_view>(stored.inputs.size()));
  for (size_t i = 0; i < parameters.size(); ++i) {
    support::require(parameters[i]->is_optional || stored.inputs[i] != kOmitted,
                     "the operand '{}' is omitted", parameters[i]->name);
  }
  return support::map(parameters, [](const auto* parameter) { return parameter->name; });
}

support::Ints called_subgraphs(const SourceOp& op) {
  support::Ints indices;
  const ir::Attribute* options = op.row->find_switch("calls");
  for (const std::string& name : options == nullptr ? support::Strings() : options->texts()) {
    const ir::Attribute* given = op.attributes.find(name);
    indices = support::concatenated(indices, given == nullptr ? support::Ints{0} : given->ints());
  }
  return indices;
}

}  // namespace graphferry::frontends::tflite
