#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "support/os/mapped_file.h"

namespace graphferry::support {

/// The files that a command reads, so that none of its outputs replaces one.
class InputFiles {
 public:
  enum class Role { Graph, Weights, Other };

  struct Entry {
    /// Absolute, since the working directory may change while a model lives.
    std::filesystem::path path;
    Role role;
    /// The file's inode number when it was added, or 0 if there was no such file.
    uint64_t inode;
  };

  /// Records a file that is read some other way. An empty path is ignored.
  void add(const std::filesystem::path& path, Role role = Role::Other);
  /// Records a file and maps it.
  MappedFile open(const std::filesystem::path& path, Role role);

  const std::vector<Entry>& entries() const { return entries_; }
  /// Fails if another file has taken the graph's name since the graph was opened. The weights that
  /// were opened after it may then be those of the new graph.
  void require_same_graph() const;

 private:
  std::vector<Entry> entries_;
};

/// The file that a symbolic link leads to. Any other path, or a broken link, is given back.
std::filesystem::path follow_link(const std::filesystem::path& path);

}  // namespace graphferry::support
