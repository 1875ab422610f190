#include "frontends/paddle/characters.h"

#include <yaml-cpp/yaml.h>

#include "support/error.h"
#include "support/utf8.h"

namespace graphferry::frontends::paddle {
namespace {

/// Returns one entry of the character list. A missing or extra line would shift every later
/// character, so an entry that isn't exactly one line of UTF-8 is an error.
std::string character_in(const YAML::Node& entry) {
  if (!entry.IsScalar() || entry.Scalar().find_first_of("\r\n") != std::string::npos)
    throw YAML::Exception(entry.Mark(), "this character is empty, a line break or not a string");
  const std::string& text = entry.Scalar();
  // PyYAML writes U+00A0 and U+0085 as "\_" and "\N", of which yaml-cpp 0.7 makes single bytes
  // (src/exp.cpp). The tag of a quoted text is "!".
  if (entry.Tag() == "!" && (text == "\xA0" || text == "\x85")) return "\xC2" + text;
  if (!support::is_utf8(text))
    throw YAML::Exception(entry.Mark(), "this character is not UTF-8; save the file as UTF-8");
  return text;
}

}  // namespace

void add_characters(const std::filesystem::path& graph, common::Imported& model,
                    support::InputFiles& files) {
  const std::filesystem::path path = graph.parent_path() / "inference.yml";
  if (!files.is_file(path)) return;
  try {
    const YAML::Node settings =
        YAML::Load(std::string(files.open(path, support::InputFiles::Role::Other).bytes()));
    const YAML::Node decoder = settings.IsMap() ? settings["PostProcess"] : YAML::Node();
    if (!decoder || !decoder.IsMap() || !decoder["character_dict"]) return;
    support::Strings characters;
    for (const YAML::Node& entry : decoder["character_dict"])
      characters.push_back(character_in(entry));
    if (!characters.empty()) model.graph.metadata["character"] = support::join(characters, "\n");
  } catch (const YAML::Exception& error) {
    model.warnings.push_back(
        fmt::format("{}: line {}: {}; so its characters are not in the metadata", path.string(),
                    error.mark.line + 1, error.msg));
  } catch (const support::Error& error) {
    model.warnings.push_back(
        fmt::format("{}; so its characters are not in the metadata", error.what()));
  }
}

}  // namespace graphferry::frontends::paddle
