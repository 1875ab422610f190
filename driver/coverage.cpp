#include "driver/coverage.h"

#include "mappings/document.h"

namespace graphferry::driver {

bool is_recorded(const std::string& format, const std::string& op) {
  static const mappings::Document gaps = mappings::Document::embedded("unrecorded.yaml").at(0);
  return std::ranges::none_of(gaps[format].children(),
                              [&](const mappings::Document& name) { return name.text() == op; });
}

}  // namespace graphferry::driver
