#include "support/os/input_files.h"

#include <sys/stat.h>

#include "support/error.h"

namespace graphferry::support {
namespace {

namespace fs = std::filesystem;

uint64_t inode_of(const fs::path& path) {
  struct stat status = {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

void InputFiles::add(const fs::path& path, Role role) {
  if (!path.empty()) entries_.push_back({fs::absolute(path), role, inode_of(path)});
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

bool InputFiles::is_file(const fs::path& path) const {
  std::error_code ignored;
  return mounted_.contains(path.lexically_normal()) || fs::is_regular_file(path, ignored);
}

void InputFiles::require_same_graph() const {
  for (const Entry& entry : entries_) {
    require(entry.role != Role::Graph || entry.inode == inode_of(entry.path),
            "another program replaced it while it was being read; try again");
  }
}

fs::path follow_link(const fs::path& path) {
  std::error_code error;
  return fs::is_symlink(path, error) && fs::exists(path, error) ? fs::canonical(path) : path;
}

}  // namespace graphferry::support
