#include "support/confined_path.h"

#include "support/error.h"

namespace graphferry::support {
namespace {

namespace fs = std::filesystem;

bool stays_inside(const fs::path& path) {
  // On Windows, "/x" and "C:x" count as relative, but have a root.
  return !path.empty() && !path.has_root_path() && *path.begin() != "..";
}

/// Empty if there is no such file.
fs::path real_path(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

}  // namespace

fs::path confined_path(const fs::path& folder, const std::string& name, const fs::path& model) {
  const fs::path relative = fs::path(name).lexically_normal();
  require(name.find('\0') == std::string::npos, "a file name has a zero byte in it");
  require(stays_inside(relative), "the file name '{}' leads out of the model's folder", name);
  fs::path path = folder / relative;
  const fs::path real = real_path(path);  // Whoever opens a missing file reports it.
  require(real.empty() || stays_inside(real.lexically_relative(real_path(folder / "."))) ||
              stays_inside(real.lexically_relative(real_path(model).parent_path())),
          "{} is a link that leads out of the model's folder, to {}; if that file is the model's, "
          "copy it in",
          path.string(), real.string());
  return path;
}

}  // namespace graphferry::support
