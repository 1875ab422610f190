#include "tests/paddle/recordings.h"

#include "api/npz.h"

namespace graphferry::testing {

fs::path Recording::stage(const Scratch& scratch) const {
  if (arrays.at("weights").size() > 0)
    scratch.write("model.pdiparams", arrays.at("weights").bytes());
  return scratch.write(is_json() ? "model.json" : "model.pdmodel", arrays.at("graph").bytes());
}

const std::map<std::string, Recording>& recordings() {
  static const auto all = [] {
    std::map<std::string, Recording> found;
    for (const fs::directory_entry& file :
         fs::recursive_directory_iterator(repository("tests/paddle/recordings"))) {
      if (!file.is_regular_file()) continue;
      const fs::path family = file.path().parent_path().filename() / file.path().stem();
      for (const auto& [key, tensor] : api::read_npz(file.path())) {
        found[family / key.substr(0, key.find('/'))].arrays[key.substr(key.find('/') + 1)] = tensor;
      }
    }
    return found;
  }();
  return all;
}

}  // namespace graphferry::testing
