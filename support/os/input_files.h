#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "support/os/mapped_file.h"

namespace graphferry::support {

/// The files that a command reads, so that none of its outputs replaces one.
class InputFiles {
 public:
  enum class Role { Graph, Weights, Other };

  struct Entry {
    /// The path is absolute, because the working directory may change while a model is loaded.
    std::filesystem::path path;
    Role role;
    /// What `file_id` gave when the file was added.
    uint64_t id;
  };

  /// Records a file that is read some other way. An empty path is ignored.
  void add(const std::filesystem::path& path, Role role = Role::Other);
  /// Records a file and maps it.
  MappedFile open(const std::filesystem::path& path, Role role);

  /// Makes `open` and `is_file` find a file that is only in memory, such as an archive's member.
  void mount(const MappedFile& file);
  bool is_mounted(const std::filesystem::path& path) const;
  bool is_file(const std::filesystem::path& path) const;

  const std::vector<Entry>& entries() const { return entries_; }
  /// Fails if the graph file was replaced after it was opened. Weights opened later could then
  /// belong to the new graph.
  void require_same_graph() const;

 private:
  std::vector<Entry> entries_;
  std::map<std::filesystem::path, MappedFile> mounted_;
};

/// Returns the target of a symbolic link. Any other path, or a broken link, is returned unchanged.
std::filesystem::path follow_link(const std::filesystem::path& path);

}  // namespace graphferry::support
