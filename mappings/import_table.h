#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "ir/graph.h"
#include "mappings/document.h"
#include "mappings/signature.h"

namespace graphferry::frontends::common {
class OpView;
}

// The tables that say how each operator of a source format is read. docs/adding-an-operator.md
// describes their keys.
namespace graphferry::mappings {

/// A setting of an operator, which a file may hold as an attribute or as tensors.
struct Argument {
  std::string name;
  /// The attributes and input slots that may hold the value. The first one that is present is used.
  support::Strings sources;
  std::optional<ir::Attribute> fallback;
  /// Maps the source's string values to the IR's.
  ir::Attributes words;
};

/// An operand of a row's IR operator: an input slot or an argument by name, or else a constant.
struct Operand {
  std::string name;
  double constant = 0;
};

struct ImportRow {
  const Argument* find_argument(std::string_view name) const;
  /// Whether the row declares an attribute or input slot of that name.
  bool declares(std::string_view name) const;
  /// Returns the value that the row gives a switch, or null if it gives none. It is an internal
  /// error to ask for a switch that the row's table doesn't declare.
  const ir::Attribute* find_switch(std::string_view name) const;
  /// Whether the row sets a boolean switch to true.
  bool is_on(std::string_view name) const;

  std::string location;
  support::Strings names;
  /// The operator's number, in formats that identify operators by number.
  std::optional<int64_t> id;
  int64_t since = 0;
  int64_t until = INT64_MAX;
  support::Strings inputs;
  support::Strings outputs;
  /// The ways to assign operands to `inputs`, in formats that list operands by position.
  std::vector<Signature> signatures;
  std::vector<Argument> arguments;
  /// The switches that the row's table declares. A switch is a constant that a row passes to C++
  /// under `with`. This is null for a row that comes from no built-in table, which sets none.
  std::shared_ptr<const support::Strings> declared_switches;
  /// Attributes and input slots that don't affect the results.
  support::Strings ignored;

  // Exactly one of these four is set, and says how to convert the operator. Only users' rows have
  // `steps`.
  std::function<ir::Values(frontends::common::OpView&)> steps;
  std::optional<ir::Op> op;
  std::string lowering;
  std::string refusal;
  std::vector<Operand> operands;

  /// The operator in Paddle 3's JSON, where operands and results have no names.
  struct Pir {
    support::Strings names;
    support::Strings inputs;
    support::Strings outputs;
    /// The input that the first result overwrites, if any.
    std::string overwrites;
  } pir;
};

class ImportTable {
 public:
  /// Parses the rows of `files`. Look-ups that fail in this table continue in `base`, if given.
  explicit ImportTable(const std::vector<Document>& files, const ImportTable* base = nullptr);

  /// These add a row. They fail if this table already has one for the same name and versions.
  void add(const std::string& name, const ImportRow& row);
  void add_pir(const std::string& name, const ImportRow& row);

  const std::vector<ImportRow>& rows() const { return rows_; }
  const ImportRow* find(const std::string& name, int64_t version = 0) const;
  const ImportRow* find_id(int64_t id) const;
  const ImportRow* find_pir(const std::string& name) const;
  /// Whether this attribute, with this value, has no effect on the result of any operator.
  bool is_harmless(const std::string& name, const ir::Attribute& value) const;

 private:
  /// These register the most recently added row under the name.
  void index(const std::string& name);
  void index_pir(const std::string& name);
  const ImportRow* find_own(const std::string& name, int64_t version) const;

  const ImportTable* base_;
  std::vector<ImportRow> rows_;
  std::multimap<std::string, size_t> by_name_;
  std::map<int64_t, size_t> by_id_;
  std::map<std::string, size_t> by_pir_name_;
  support::Strings ignored_patterns_;
  ir::Attributes neutral_;
};

/// Returns all names under an `ignore` key, which maps each reason to a list of names.
support::Strings ignored_names(const Document& ignore);

}  // namespace graphferry::mappings
