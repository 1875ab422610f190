#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "mappings/import_table.h"
#include "support/error.h"

namespace graphferry::frontends::common {

/// A lowering, with the name that rows give under `lower`.
template <typename Function>
struct NamedLowering {
  std::string_view name;
  Function* function;
};

/// The lowerings of one family of operators, which share a source file.
template <typename Function>
using LoweringFamily = std::vector<NamedLowering<Function>>;

/// Holds all the lowerings of a frontend, by name.
template <typename Function>
class LoweringRegistry {
 public:
  /// Collects the families' lowerings. It is an internal error if two have the same name, or if a
  /// row of `table` names one that doesn't exist.
  LoweringRegistry(const mappings::ImportTable& table,
                   const std::vector<LoweringFamily<Function>>& families) {
    for (const LoweringFamily<Function>& family : families) {
      for (const auto& [name, function] : family) {
        if (!functions_.emplace(name, function).second)
          support::internal_error("two lowerings are named '{}'", name);
      }
    }
    for (const mappings::ImportRow& row : table.rows()) {
      if (!row.lowering.empty()) of(row);
    }
  }

  /// Returns the lowering that the row names.
  Function* of(const mappings::ImportRow& row) const {
    const auto found = functions_.find(row.lowering);
    if (found == functions_.end())
      support::internal_error("{}: there is no lowering '{}'", row.location, row.lowering);
    return found->second;
  }

  support::Strings names() const {
    return support::map(functions_, [](const auto& entry) { return std::string(entry.first); });
  }

 private:
  std::map<std::string_view, Function*> functions_;
};

}  // namespace graphferry::frontends::common
