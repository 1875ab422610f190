#include "tools/cli/drop_in.h"

#include <fmt/core.h>

namespace graphferry::cli {

using argparse::Flag;
using argparse::Text;

std::vector<Flag> DropIn::flags() {
  const std::vector<Flag> shared = {
      {"mappings", "", "FILE", "Same as in graphferry convert",
       [this](Text text) { source_.mappings.emplace_back(text); }},
      {"json", "", "", "Same as in graphferry convert", [this](Text) { wants_json_ = true; }},
      {"version", "v", "", "Print the version",
       [this](Text) {
         reply_ = fmt::format("graphferry {}, a drop-in replacement for {}\n", version(), name_);
       }},
      {"help", "h", "", "Print this help",
       [this](Text) {
         reply_ = fmt::format("{}\nUsage: {} {} [OPTIONS]\n\nOptions:\n{}", description_, name_,
                              usage_, argparse::describe(flags()));
       }},
  };
  std::vector<Flag> all = own_flags();
  all.insert(all.end(), shared.begin(), shared.end());
  return all;
}

}  // namespace graphferry::cli
