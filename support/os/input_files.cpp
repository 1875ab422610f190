#include "support/os/input_files.h"

#include "support/error.h"
#include "support/os/file.h"

namespace graphferry::support {

namespace fs = std::filesystem;

void InputFiles::add(const fs::path& path, Role role) {
  if (!path.empty()) entries_.push_back({fs::absolute(path), role, file_id(path)});
}

MappedFile InputFiles::open(const fs::path& path, Role role) {
  if (const auto found = mounted_.find(path.lexically_normal()); found != mounted_.end())
    return found->second;
  add(path, role);
  return MappedFile(path);
}

void InputFiles::mount(const MappedFile& file) {
  mounted_.insert_or_assign(file.path().lexically_normal(), file);
}

bool InputFiles::is_mounted(const fs::path& path) const {
  return mounted_.contains(path.lexically_normal());
}

bool InputFiles::is_file(const fs::path& path) const {
  std::error_code ignored;
  return is_mounted(path) || fs::is_regular_file(path, ignored);
}

void InputFiles::require_same_graph() const {
  for (const Entry& entry : entries_) {
    require(entry.role != Role::Graph || entry.id == file_id(entry.path),
            "another program replaced it while it was being read; try again");
  }
}

fs::path follow_link(const fs::path& path) {
  std::error_code error;
  return fs::is_symlink(path, error) && fs::exists(path, error) ? fs::canonical(path) : path;
}

}  // namespace graphferry::support
