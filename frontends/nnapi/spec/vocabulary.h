#pragma once

#include "frontends/nnapi/spec/variations.h"

// The classes of Android's test generator, which a spec uses to build its models. They keep a
// spec's lists and dicts by reference, because the generator reads those only after the spec has
// run.
namespace graphferry::frontends::nnapi::spec {

class Vocabulary;

struct SpecOperand : python::Typed<SpecOperand> {
  static constexpr const char* kTypeName = "an operand";

  std::optional<python::Value> attribute(python::Heap& heap, std::string_view member) override;

  /// The operand's declaration, without its data.
  DraftOperand declared;
  /// A parameter's numbers or model.
  python::Value value;
};

struct SpecModel : python::Typed<SpecModel> {
  static constexpr const char* kTypeName = "a model";

  explicit SpecModel(Vocabulary& vocabulary) : vocabulary(vocabulary) {}
  bool is_mutable() const override { return true; }
  std::optional<python::Value> attribute(python::Heap& heap, std::string_view member) override;
  /// Returns the indices of the operands, and appends any that the model doesn't have yet.
  support::Ints add(python::Heap& heap, const python::Values& used);

  Vocabulary& vocabulary;
  std::string name;
  std::vector<SpecOperand*> operands;
  std::unordered_map<const SpecOperand*, int64_t> indices;
  std::vector<Operation> operations;
  bool is_relaxed = false;
};

/// The data of one run, by operand.
struct Feed {
  python::Dict* inputs;
  python::Dict* outputs;
};

struct SpecExample : python::Typed<SpecExample> {
  static constexpr const char* kTypeName = "an example";

  bool is_mutable() const override { return true; }
  std::optional<python::Value> attribute(python::Heap& heap, std::string_view member) override;

  const SpecModel* model = nullptr;
  std::string name;
  std::vector<Feed> feeds;
  /// The groups of variations. Each combination of one variation per group is an example.
  std::vector<std::vector<const Variation*>> groups;
  bool must_fail = false;
};

class Vocabulary {
 public:
  explicit Vocabulary(python::Heap& heap) : heap_(heap) {}

  /// Returns the global names that a spec can use.
  python::Members globals();
  const std::vector<SpecExample*>& examples() const { return examples_; }
  /// Returns `value` if it is an operand, or else a constant made from the number, list or model.
  SpecOperand& operand_for(python::Value value);

 private:
  SpecOperand& declare(const std::string& name, OperandType type, Role role, python::Value value);
  SpecOperand& shorthand(const std::string& name, std::string_view kind, python::Value value);
  python::Value operand(python::Call& call, Role role);
  python::Value example(python::Call& call);

  python::Heap& heap_;
  /// For each name in use, how often it has been repeated.
  std::unordered_map<std::string, int64_t> repeats_;
  const SpecModel* last_model_ = nullptr;
  std::vector<SpecExample*> examples_;
};

}  // namespace graphferry::frontends::nnapi::spec
