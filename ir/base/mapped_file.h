#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace graphferry::ir {

/// A read-only view of a whole file. Copies share one mapping, which ends with the last of them.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::string_view bytes() const { return {data_.get(), size_}; }
  /// A pointer into `bytes()` that keeps the mapping alive.
  std::shared_ptr<const void> share(const char* position) const { return {data_, position}; }

 private:
  std::filesystem::path path_;
  std::shared_ptr<const char> data_;
  size_t size_ = 0;
};

/// The path of `name`, which a model gave, in the model's `folder`. Fails if `name` leads out of
/// it.
std::filesystem::path confined_path(const std::filesystem::path& folder, const std::string& name);

}  // namespace graphferry::ir
