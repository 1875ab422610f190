#pragma once

#include <filesystem>
#include <vector>

#include "graphferry/graphferry.h"

namespace graphferry::api {

/// Creates folders for outputs, with their parents. The destructor removes the new ones that are
/// still empty, so that a failure leaves nothing behind.
class NewFolders {
 public:
  NewFolders() = default;
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders();

  void create(const std::filesystem::path& folder);
  /// Creates the folder of the file. An empty path is ignored.
  void create_for(const std::filesystem::path& file) { create(file.parent_path()); }
  /// Creates the folders of a conversion's model, report and calibration cache.
  void create_for(const std::filesystem::path& output, const ConvertOptions& options);

 private:
  /// Each folder comes after its parent.
  std::vector<std::filesystem::path> created_;
};

}  // namespace graphferry::api
