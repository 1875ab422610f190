#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

namespace graphferry::support {

class File;

/// A read-only view of a whole file. Copies share one mapping, which the last copy unmaps.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  /// Maps the first `size` bytes of an open file. `path` is used only as its name.
  MappedFile(const std::filesystem::path& path, const File& file, uint64_t size);
  /// Copies `bytes` into memory. `path` is used only as their name.
  MappedFile(const std::filesystem::path& path, std::string_view bytes);

  const std::filesystem::path& path() const { return path_; }
  std::string_view bytes() const { return {data_.get(), size_}; }
  /// A pointer into `bytes()` that keeps the mapping alive.
  std::shared_ptr<const void> share(const char* position) const { return {data_, position}; }

  /// `fetch` maps in the `size` bytes at `offset` from `start` at once, which is faster than page
  /// by page. `release` drops those pages, and nearby ones, until they are read again. Both do
  /// nothing unless `start` came from `share`.
  static void fetch(const std::shared_ptr<const void>& start, size_t offset, size_t size);
  static void release(const std::shared_ptr<const void>& start, size_t offset, size_t size);

 private:
  void map(const File& file, uint64_t size);

  std::filesystem::path path_;
  std::shared_ptr<const char> data_;
  size_t size_ = 0;
};

}  // namespace graphferry::support
