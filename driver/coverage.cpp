#include "driver/coverage.h"

#include "mappings/document.h"

namespace graphferry::driver {

bool is_recorded(const std::string& format, const std::string& op) {
  static const mappings::Document recorded = mappings::Document::embedded("recorded.yaml").at(0);
  return std::ranges::any_of(recorded[format].children(),
                             [&](const mappings::Document& name) { return name.text() == op; });
}

}  // namespace graphferry::driver
