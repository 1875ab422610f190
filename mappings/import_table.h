#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "ir/graph.h"
#include "mappings/document.h"

namespace graphferry::frontends::common {
class OpView;
}

// The tables that say how each operator of a source format is read. docs/adding-an-operator.md
// describes their keys.
namespace graphferry::mappings {

/// A setting of an operator, which a file may hold as an attribute or as tensors.
struct Argument {
  std::string name;
  /// Attributes and input slots, of which the first that is present counts.
  support::Strings sources;
  std::optional<ir::Attribute> fallback;
  /// Translates the source's words into the IR's.
  ir::Attributes words;
};

/// An operand of a row's IR operator: an input slot or an argument by name, or else a constant.
struct Operand {
  std::string name;
  double constant = 0;
};

struct ImportRow {
  const Argument* find_argument(std::string_view name) const;
  /// Whether the row has a use for an attribute or input slot of that name.
  bool declares(std::string_view name) const;

  std::string location;
  support::Strings names;
  /// The operator's number, in formats that go by one.
  std::optional<int64_t> id;
  int64_t since = 0;
  int64_t until = INT64_MAX;
  support::Strings inputs;
  support::Strings outputs;
  std::vector<Argument> arguments;
  /// Attributes and input slots that don't affect the results.
  support::Strings ignored;

  // Exactly one of these four says what becomes of the operator. Only users' rows have `steps`.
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
  /// What this table lacks is sought in `base`, if there is one.
  explicit ImportTable(const std::vector<Document>& files, const ImportTable* base = nullptr);

  /// These fail if the name has a row of this table's own for the same versions.
  void add(const std::string& name, const ImportRow& row);
  void add_pir(const std::string& name, const ImportRow& row);

  const std::vector<ImportRow>& rows() const { return rows_; }
  const ImportRow* find(const std::string& name, int64_t version = 0) const;
  const ImportRow* find_id(int64_t id) const;
  const ImportRow* find_pir(const std::string& name) const;
  /// Whether any operator may have this attribute, with this value, and compute the same.
  bool is_harmless(const std::string& name, const ir::Attribute& value) const;

 private:
  /// Lets the name stand for the last row.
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

/// The names under `ignore`, which maps each reason to those that it covers.
support::Strings ignored_names(const Document& ignore);

}  // namespace graphferry::mappings
