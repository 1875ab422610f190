#include "driver/find_model.h"

#include <set>

#include "driver/foreign.h"
#include "driver/unpack.h"
#include "frontends/cntk/cntk.h"
#include "frontends/nnapi/nnapi.h"
#include "frontends/onnx/onnx.h"
#include "frontends/paddle/paddle.h"
#include "frontends/tflite/tflite.h"
#include "support/error.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;
using frontends::common::Frontend;
using support::MappedFile;
using Role = support::InputFiles::Role;

/// The models among the files of a folder or an archive.
class Candidates {
 public:
  void add(const MappedFile& file) {
    const fs::path& path = file.path();
    // Skip hidden files, and the trainer state that CNTK saves next to its model.
    if (path.filename().string().starts_with('.') || path.extension() == ".ckp") return;
    const Frontend* frontend = frontend_recognizing(file);
    if (frontend == nullptr) return;
    (frontend->is_usual_output() ? conversions_ : graphs_).insert(path);
    if (const std::optional<fs::path> twin = frontend->older_twin(path)) twins_.insert(*twin);
  }

  bool empty() const { return graphs_.empty() && conversions_.empty(); }

  /// Fails if there are several. `kind` says what `container` is.
  fs::path only_one(const fs::path& container, const char* kind) const {
    std::set<fs::path> models = graphs_.empty() ? conversions_ : graphs_;
    for (const fs::path& twin : twins_) models.erase(twin);
    support::require(
        models.size() == 1, "{}: the {} holds several models, so name one: {}", container.string(),
        kind,
        support::join(support::map(models, [](const fs::path& path) { return path.string(); })));
    return *models.begin();
  }

 private:
  std::set<fs::path> graphs_, conversions_, twins_;
};

fs::path find_in_folder(const fs::path& folder) {
  Candidates candidates;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    try {
      candidates.add(MappedFile(entry.path()));
    } catch (const support::Error&) {
      continue;  // A file that can't be read may well not be the model.
    }
  }
  if (candidates.empty()) support::fail("{}: {}", folder.string(), describe_foreign_folder(folder));
  return candidates.only_one(folder, "folder");
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

/// Opens the model at or below `wanted`, or returns nothing if `file` is not an archive.
std::optional<MappedFile> open_in_archive(const MappedFile& file, const fs::path& wanted,
                                          support::InputFiles& files) {
  const std::optional<std::vector<MappedFile>> members =
      support::with_location(file.path().string(), [&] { return unpack(file); });
  if (!members) return std::nullopt;
  Candidates candidates;
  for (const MappedFile& member : *members) {
    files.mount(member);
    if (is_within(member.path(), wanted)) candidates.add(member);
  }
  if (!candidates.empty()) return files.open(candidates.only_one(wanted, "archive"), Role::Graph);
  if (wanted == file.path()) support::fail("{}: the archive holds no model", wanted.string());
  support::require(files.is_file(wanted), "{}: the archive holds no model at this path",
                   wanted.string());
  return files.open(wanted, Role::Graph);
}

/// Returns the closest ancestor of the path that exists, or an empty path.
fs::path existing_ancestor(fs::path path) {
  std::error_code ignored;
  while (path.has_relative_path() && !fs::exists(path, ignored)) path = path.parent_path();
  return path;
}

/// paddle.jit.save adds an extension to the prefix that it is given.
fs::path complete_prefix(const fs::path& path) {
  std::error_code ignored;
  for (const char* extension : {"", ".json", ".pdmodel"}) {
    if (fs::path whole = fs::path(path) += extension; fs::exists(whole, ignored)) return whole;
  }
  return path;
}

}  // namespace

std::vector<const Frontend*> all_frontends() {
  return {&frontends::tflite::frontend(), &frontends::paddle::frontend(),
          &frontends::cntk::frontend(), &frontends::nnapi::frontend(),
          &frontends::onnx::frontend()};
}

const Frontend* frontend_recognizing(const MappedFile& file) {
  for (const Frontend* frontend : all_frontends()) {
    if (frontend->recognizes(file.bytes())) return frontend;
  }
  return nullptr;
}

const Frontend& frontend_for(const MappedFile& file) {
  if (const Frontend* frontend = frontend_recognizing(file)) return *frontend;
  for (const Frontend* frontend : all_frontends()) {
    if (frontend->claims(file.path())) return *frontend;
  }
  support::fail("{}", describe_foreign(file.bytes()));
}

std::optional<MappedFile> in_memory_file(const Source& source, const fs::path& path) {
  const auto found = source.in_memory.find(path);
  if (found == source.in_memory.end()) return std::nullopt;
  // The folder doesn't exist, so that the model can't refer to files in the working directory.
  return MappedFile("(memory)" / path.filename(), found->second);
}

MappedFile open_graph(const Source& source, support::InputFiles& files) {
  if (const std::optional<MappedFile> held = in_memory_file(source, source.path))
    return open_in_archive(*held, held->path(), files).value_or(*held);
  if (files.is_mounted(source.path)) return files.open(source.path, Role::Graph);
  const fs::path path = complete_prefix(source.path);
  if (fs::is_directory(path)) return files.open(find_in_folder(path), Role::Graph);
  if (const fs::path outer = existing_ancestor(path); fs::is_regular_file(outer)) {
    if (const std::optional<MappedFile> graph = open_in_archive(MappedFile(outer), path, files)) {
      files.add(outer);  // Unlike a graph, an archive may not be converted in place.
      return *graph;
    }
  }
  return files.open(path, Role::Graph);
}

}  // namespace graphferry::driver
