#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

// The file operations that differ between systems. Those that can fail throw std::system_error.
// Callers catch it and name the file that the user knows.
namespace graphferry::support {

/// An open file. Child processes don't inherit it.
class File {
 public:
  /// Opens a file for reading. Others may still rename or delete it.
  static File open(const std::filesystem::path& path);
  /// Creates a file for writing, which must not exist yet.
  static File create(const std::filesystem::path& path, std::filesystem::perms permissions);
  /// Creates a file in `folder` that the system deletes however the process ends. It has no name,
  /// except on Windows, where it has a hidden one.
  static File create_temporary(const std::filesystem::path& folder);

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  void write(std::string_view bytes) const;
  /// Waits until the bytes are on the disk, if the file system can tell.
  void sync() const;
  /// Closes the file, and reports the write errors that a network file system delays until then.
  void close();
  /// Gives a temporary file a lasting name. Returns false where that is impossible, as on NFS, FAT
  /// and macOS.
  bool link(const std::filesystem::path& name) const;
  /// Does nothing where the file system has no such permissions.
  void set_permissions(std::filesystem::perms permissions) const;
  /// Maps the first `size` bytes for reading. The mapping may outlive this object.
  std::shared_ptr<const char> map(size_t size) const;

 private:
  explicit File(intptr_t handle, std::filesystem::path temporary_name = {});

  /// A descriptor or a Windows handle, or -1 once closed.
  intptr_t handle_;
  std::filesystem::path temporary_name_;
};

/// Returns the cause of an error in the words that POSIX has for it, if it has any.
std::string describe(const std::error_code& error);
/// Returns a random name for a file of ours that the user should not see.
std::string hidden_name();
/// Renames a file atomically, and replaces any file at `to`, even one that is mapped.
void rename_file(const std::filesystem::path& from, const std::filesystem::path& to);
/// Deletes a file, even one that is mapped. Errors are ignored.
void remove_file(const std::filesystem::path& path);
/// Flushes a folder's entries to disk. Some file systems can't, but the renames still take effect.
void sync_folder(const std::filesystem::path& folder);
/// Returns a number that changes when another file takes this path, or 0 if there is no file.
uint64_t file_id(const std::filesystem::path& path);

/// Hints that a range of a mapping is about to be read, or is not needed until it is read again.
/// The range must start on a page boundary.
void load_pages(const char* start, size_t size);
void drop_pages(const char* start, size_t size);

}  // namespace graphferry::support
