#pragma once

#include <cstdint>
#include <filesystem>

namespace graphferry::support {

/// Keeps other threads and processes of graphferry from renaming a pair of files in a folder, for
/// as long as it lives. The lock is a hidden file, which is removed on release. If the process is
/// killed, the system releases the lock and the next holder removes the file.
class FolderLock {
 public:
  /// Waits for the lock. Fails if the folder can't be written to.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  std::filesystem::path path_;
  /// A descriptor or a Windows handle.
  intptr_t handle_ = -1;
};

}  // namespace graphferry::support
