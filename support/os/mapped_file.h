#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace graphferry::support {

/// A read-only view of a whole file. Copies share one mapping, which ends with the last of them.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  /// A copy of `bytes`, as a file that no folder lists. `path` only names it.
  MappedFile(const std::filesystem::path& path, std::string_view bytes);

  const std::filesystem::path& path() const { return path_; }
  std::string_view bytes() const { return {data_.get(), size_}; }
  /// A pointer into `bytes()` that keeps the mapping alive.
  std::shared_ptr<const void> share(const char* position) const { return {data_, position}; }

  /// These do nothing unless `start` came from `share`. The first maps the `size` bytes at `offset`
  /// from it in one go, which is quicker than page by page. The second gives up their pages, and
  /// those around them, until they are read again.
  static void fetch(const std::shared_ptr<const void>& start, size_t offset, size_t size);
  static void release(const std::shared_ptr<const void>& start, size_t offset, size_t size);

 private:
  /// Closes the descriptor, or reports `errno` if it is negative.
  void map(int descriptor);

  std::filesystem::path path_;
  std::shared_ptr<const char> data_;
  size_t size_ = 0;
};

}  // namespace graphferry::support
