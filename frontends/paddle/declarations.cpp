#include "frontends/paddle/declarations.h"

#include "support/error.h"

namespace graphferry::frontends::paddle {
namespace {

using common::SourceOp;

enum class Part { ElementType, Shape };

/// A declaration that Paddle itself gets wrong.
struct Exemption {
  std::string_view op;
  std::string_view slot;
  Part part;
};

// Each of these was seen in files from Paddle 3.3, where the function in paddle/phi/infermeta
// disagrees with the kernel.
constexpr auto kExemptions = std::to_array<Exemption>({
    // These set no element type, which then defaults to float32.
    {"edit_distance", "SequenceNum", Part::ElementType},
    {"equal_all", "Out", Part::ElementType},
    {"generate_proposals", "RpnRois", Part::ElementType},
    {"generate_proposals", "RpnRoiProbs", Part::ElementType},
    {"generate_proposals", "RpnRoisNum", Part::ElementType},
    {"lstsq", "Rank", Part::ElementType},
    {"matrix_rank", "Out", Part::ElementType},
    {"matrix_rank_atol_rtol", "Out", Part::ElementType},
    {"matrix_rank_tol", "Out", Part::ElementType},
    {"unique", "Out", Part::ElementType},
    {"unique", "Index", Part::ElementType},
    {"unique_consecutive", "Index", Part::ElementType},
    {"unique_consecutive", "Counts", Part::ElementType},
    {"yolo_box", "Scores", Part::ElementType},
    // These set no shape either, and so declare a float32 scalar.
    {"array_pop", "Out", Part::ElementType},
    {"array_pop", "Out", Part::Shape},
    {"viterbi_decode", "Path", Part::ElementType},
    {"viterbi_decode", "Path", Part::Shape},
    // These declare the type of an integer operand, but their kernels give float32.
    {"exp", "Out", Part::ElementType},
    {"expm1", "Out", Part::ElementType},
    {"log", "Out", Part::ElementType},
    {"log10", "Out", Part::ElementType},
    {"log1p", "Out", Part::ElementType},
    {"log2", "Out", Part::ElementType},
    // These scale a dimension in a different precision than their kernels, so it may be off by one.
    {"bicubic_interp", "Out", Part::Shape},
    {"bilinear_interp", "Out", Part::Shape},
    {"linear_interp", "Out", Part::Shape},
    {"nearest_interp", "Out", Part::Shape},
    {"trilinear_interp", "Out", Part::Shape},
    // These declare the type of their operand, but give booleans.
    {"all", "Out", Part::ElementType},
    {"any", "Out", Part::ElementType},
    // This is declared with the element type of the sequence lengths.
    {"viterbi_decode", "Scores", Part::ElementType},
    // These declarations keep a dynamic axis that the kernel drops if its size is 1.
    {"squeeze", "Out", Part::Shape},
    {"squeeze_", "Out", Part::Shape},
    // This is declared with the type of its weights, but integer weights are summed in float64.
    {"bincount", "Out", Part::ElementType},
    // If the size is a tensor, this is declared as a 3-D grid even for a 2-D image.
    {"affine_grid", "Output", Part::Shape},
    // These are declared with the shape of an operand.
    {"edit_distance", "Out", Part::Shape},
    {"slogdet", "Out", Part::Shape},
    // This takes a batch of vectors for one matrix, which the kernel doesn't.
    {"solve", "Out", Part::Shape},
    // These add 2 to the box dimension, even if it is -1 (dynamic).
    {"matrix_nms", "Out", Part::Shape},
    {"multiclass_nms3", "Out", Part::Shape},
    // MatmulInferMeta takes the batch dimensions from the operand of higher rank, and doesn't
    // broadcast them. A matmul that replaces a legacy `mul` declares the shape of the `mul`.
    {"matmul", "Out", Part::Shape},
});

bool is_exempt(const SourceOp& op, const std::string& slot, Part part) {
  return std::ranges::any_of(kExemptions, [&](const Exemption& exemption) {
    return exemption.op == op.type && exemption.slot == slot && exemption.part == part;
  });
}

/// Whether `op` may be a loop placeholder. paddle.jit creates a scalar for a variable that is first
/// assigned in a loop, but declares it with the type that the loop gives the variable.
bool is_loop_placeholder(const SourceOp& op) {
  const ir::Attribute* shape = op.attributes.find("shape");
  return op.type == "full" && shape != nullptr && shape->is_empty_list();
}

bool shapes_differ(const ir::Shape& a, const ir::Shape& b) {
  return !std::ranges::equal(a, b, std::not_fn(ir::provably_differ));
}

/// Formats a type, such as "float32[?, 3]". Symbols are omitted, because they only repeat the
/// variable's name.
std::string describe(const ir::Type& type) {
  return to_string(type.has_rank() ? ir::Type(type.dtype(), without_symbols(type.shape())) : type);
}

}  // namespace

DeclarationCheck::DeclarationCheck(const Program& program, const common::ImportOptions& options)
    : program_(program),
      compares_shapes_(options.input_shapes.empty()),
      used_(program.main.results.begin(), program.main.results.end()) {
  for_each_op(program.main, [&](const SourceOp& op) {
    for (const auto& [slot, variables] : op.inputs)
      used_.insert(variables.begin(), variables.end());
    for (const common::SourceBlock& block : op.blocks)
      used_.insert(block.results.begin(), block.results.end());
  });
}

bool DeclarationCheck::derives_from_unreliable(const SourceOp& op) const {
  const auto has_unreliable = [&](const support::Strings& variables) {
    return std::ranges::any_of(variables,
                               [&](const auto& name) { return unreliable_.contains(name); });
  };
  return std::ranges::any_of(op.inputs, has_unreliable, &common::Slots::value_type::second) ||
         std::ranges::any_of(op.blocks, has_unreliable, &common::SourceBlock::results);
}

bool DeclarationCheck::knows_more_of_an_operand(const SourceOp& op,
                                                const common::Translator& translator) const {
  const auto is_as_dynamic = [](const ir::Dim& declared, const ir::Dim& inferred) {
    return declared.is_constant() || !inferred.is_constant();
  };
  for (const auto& [slot, variables] : op.inputs) {
    for (const std::string& variable : variables) {
      const auto declared = program_.declared_types.find(variable);
      const ir::Value value = translator.peek(variable);
      if (declared != program_.declared_types.end() && value && value.type().has_rank() &&
          !std::ranges::equal(declared->second.shape(), value.shape(), is_as_dynamic))
        return true;
    }
  }
  return false;
}

void DeclarationCheck::enter(const SourceOp& op) {
  if (op.blocks.empty() || !derives_from_unreliable(op)) return;
  for (const common::SourceBlock& block : op.blocks)
    unreliable_.insert(block.arguments.begin(), block.arguments.end());
}

void DeclarationCheck::compare(const SourceOp& op, const common::Translator& translator) {
  if (is_loop_placeholder(op)) return;
  const bool is_unreliable = derives_from_unreliable(op);
  for (const auto& [slot, variables] : op.outputs) {
    for (const std::string& variable : variables) {
      if (is_unreliable) unreliable_.insert(variable);
      const auto found = program_.result_types.find({op.location, variable});
      if (is_unreliable || found == program_.result_types.end() || !used_.contains(variable))
        continue;
      const ir::Value value = translator.peek(variable);
      if (!value || value.type().is_sequence()) continue;
      const ir::Type &declared = found->second, &inferred = value.type();
      const auto contradict = [&](Part part) {
        unreliable_.insert(variable);
        if (is_exempt(op, slot, part)) return;
        if (part == Part::Shape && knows_more_of_an_operand(op, translator)) return;
        support::refuse(
            "the file declares its output {} as {}, but graphferry computes {}, so it may misread "
            "this operator",
            slot, describe(declared), describe(inferred));
      };
      if (declared.dtype() != inferred.dtype()) contradict(Part::ElementType);
      if (compares_shapes_ && inferred.has_rank() &&
          shapes_differ(declared.shape(), inferred.shape()))
        contradict(Part::Shape);
    }
  }
}

}  // namespace graphferry::frontends::paddle
