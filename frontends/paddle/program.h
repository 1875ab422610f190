#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontends/common/source.h"
#include "ir/type.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::paddle {

/// A release of Paddle as files number it: 2006002 is 2.6.2.
using Release = int64_t;

constexpr Release release(int64_t major, int64_t minor, int64_t patch = 0) {
  return major * 1'000'000 + minor * 1'000 + patch;
}

struct Declaration {
  /// Paddle doesn't say which open extents are equal, so each gets a symbol of its own.
  ir::Type type() const;

  std::string name;
  ir::DType dtype;
  /// Negative where an extent is open.
  support::Ints extents;
  /// It is of the kind SELECTED_ROWS: a table of which only some rows may be stored.
  bool is_sparse = false;
};

/// The type that `decode` gives. Nothing if it has an element type or a rank that we lack.
std::optional<ir::Type> type_if_supported(const std::function<Declaration()>& decode);

/// A graph of either format, in the neutral form.
struct Program {
  /// Notes a variable's type, unless its element type is one that we lack.
  void declare(const std::string& variable, const std::function<Declaration()>& decode);

  std::string format;
  /// The one that wrote the file, as far as that can be told.
  Release release = 0;
  /// How many of its changes each operator had been through. JSON graphs have no such map.
  std::optional<std::map<std::string, int64_t>> op_versions;
  std::vector<Declaration> inputs;
  std::vector<Declaration> parameters;
  common::SourceBlock main;
  support::Strings output_names;
  /// Declared shapes are often wrong, so these only settle what inference leaves open.
  std::map<std::string, ir::Type> declared_types;
  /// The types that Paddle inferred for results, by the operator's place and the variable, where
  /// they are reliable enough to hold our own inference against. JSON graphs have them.
  std::map<std::pair<std::string, std::string>, ir::Type> result_types;
};

bool is_protobuf_graph(std::string_view bytes);
Program read_protobuf_graph(std::string_view bytes, const mappings::ImportTable& table);

bool is_json_graph(std::string_view bytes);
Program read_json_graph(std::string_view bytes, const mappings::ImportTable& table);

}  // namespace graphferry::frontends::paddle
