#include "frontends/paddle/characters.h"

#include <yaml-cpp/yaml.h>

#include "ir/base/error.h"

namespace graphferry::frontends::paddle {

void add_characters(const std::filesystem::path& graph, mappings::Imported& model) {
  const std::filesystem::path path = graph.parent_path() / "inference.yml";
  if (!std::filesystem::is_regular_file(path)) return;
  try {
    const YAML::Node settings = YAML::LoadFile(path);
    const YAML::Node decoder = settings.IsMap() ? settings["PostProcess"] : YAML::Node();
    if (!decoder || !decoder.IsMap() || !decoder["character_dict"]) return;
    ir::Strings characters;
    for (const YAML::Node& entry : decoder["character_dict"]) {
      // A list with a line too few or too many would shift every later character.
      if (!entry.IsScalar() || entry.Scalar().find_first_of("\r\n") != std::string::npos)
        throw YAML::Exception(entry.Mark(), "this character is empty, a line break or no text");
      characters.push_back(entry.Scalar());
    }
    if (!characters.empty()) model.graph.metadata["character"] = ir::join(characters, "\n");
  } catch (const YAML::Exception& error) {
    model.warnings.push_back(
        fmt::format("{}: line {}: {}; so its characters are not in the metadata", path.string(),
                    error.mark.line + 1, error.msg));
  }
}

}  // namespace graphferry::frontends::paddle
