#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace graphferry::ir {

/// An output that appears whole or not at all. It is written under another name beside its
/// destination, which may be a mapped input, and is removed unless it is committed.
class StagedFile {
 public:
  explicit StagedFile(std::filesystem::path destination);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void write(std::string_view bytes);
  /// Ends the writing, and gives the path at which the bytes can be read before the commit.
  const std::filesystem::path& finish();
  void commit();

 private:
  [[noreturn]] void fail_with_errno() const;

  std::filesystem::path destination_;
  std::filesystem::path staging_;
  std::FILE* file_ = nullptr;
};

}  // namespace graphferry::ir
