#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontends/common/source.h"
#include "ir/type.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::paddle {

/// A Paddle release, encoded as in model files: 2006002 is 2.6.2.
using Release = int64_t;

constexpr Release release(int64_t major, int64_t minor, int64_t patch = 0) {
  return major * 1'000'000 + minor * 1'000 + patch;
}

/// The ONNX operator set in which Paddle2ONNX writes custom operators, and plugins look for them.
inline constexpr const char* kCustomDomain = "Paddle";

struct Declaration {
  /// Returns the IR type. Paddle doesn't say which dynamic dimensions are equal, so each gets its
  /// own symbol.
  ir::Type type() const;

  std::string name;
  ir::DType dtype;
  /// A negative entry is a dynamic dimension.
  support::Ints dims;
  /// True for the kind SELECTED_ROWS: a table that may store only some of its rows.
  bool is_sparse = false;
  /// If true, `dtype` is that of the parts, and `dims` ends with a 2 for them.
  bool is_complex = false;
};

/// If `type` is the number, tag or name of a complex type, returns the type of its parts.
std::optional<ir::DType> complex_part_type(const ir::Attribute& type);
/// Declares a tensor whose element type is given as a number or a tag.
Declaration declare_tensor(const std::string& name, const ir::Attribute& type, support::Ints dims,
                           bool is_sparse);

/// Returns the type of the declaration from `decode`, or nothing if its element type or rank is
/// unsupported.
std::optional<ir::Type> type_if_supported(const std::function<Declaration()>& decode);

/// A protobuf or JSON graph in the format-neutral form.
struct Program {
  /// Records a variable's declared type, unless its element type is unsupported.
  void declare(const std::string& variable, const std::function<Declaration()>& decode);

  std::string format;
  /// The release that wrote the file, as far as it can be determined.
  Release release = 0;
  /// A release that the writer is known to be no older than, whatever the file records.
  Release earliest_writer = 0;
  /// The releases that compute all of the graph's operators as its writer did.
  Release same_since = 0;
  Release same_before = INT64_MAX;
  /// The version number of each operator, which counts its changes. JSON graphs have no such map.
  std::optional<std::map<std::string, int64_t>> op_versions;
  std::vector<Declaration> inputs;
  std::vector<Declaration> parameters;
  common::SourceBlock main;
  support::Strings output_names;
  /// The declared types. Their shapes are often wrong, so they are used only where inference fails.
  std::map<std::string, ir::Type> declared_types;
  /// The result types that Paddle inferred, by operator location and variable. Only JSON graphs
  /// have types that are reliable enough to check our own inference against.
  std::map<std::pair<std::string, std::string>, ir::Type> result_types;
};

bool is_protobuf_graph(std::string_view bytes);
Program read_protobuf_graph(std::string_view bytes, const mappings::ImportTable& table);

bool is_json_graph(std::string_view bytes);
Program read_json_graph(std::string_view bytes, const mappings::ImportTable& table);

}  // namespace graphferry::frontends::paddle
