#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

namespace graphferry::support {

/// An output that appears whole or not at all. Until it is committed it has no name, so nothing is
/// left of it however the process ends, and its destination may be a mapped input.
class StagedFile {
 public:
  /// Kept apart from the default so that tests can take the way of NFS and FAT, which can't give a
  /// name to a file that has none.
  enum class Naming { LinkIfPossible, Copy };

  explicit StagedFile(std::filesystem::path destination, Naming naming = Naming::LinkIfPossible);

  void write(std::string_view bytes);
  /// Ends the writing, and gives a path at which this process can read the bytes.
  const std::filesystem::path& finish();

  /// Flushes the bytes to the disk if they are to replace a file, so that a power cut can't lose
  /// both. A commit does this too; call it first to learn of a failure early.
  void sync();

  /// The calling thread takes no signal until a commit is over.
  void commit();
  /// Commits a graph and its weights. At no moment does either stand beside the other's old file,
  /// or beside that of a concurrent commit. `precondition` runs while such commits are locked out,
  /// and may throw to leave everything as it is.
  void commit_with(StagedFile& weights, const std::function<void()>& precondition = {});

 private:
  class Transit;
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  void save_as(const std::filesystem::path& name);
  /// False on failure, with the cause in `errno`.
  bool sync_if_replacing(int descriptor) const;
  void require_success(bool succeeded) const;

  std::filesystem::path destination_;
  std::filesystem::path handle_;
  std::unique_ptr<std::FILE, Close> file_;
  bool can_link_ = false;
};

}  // namespace graphferry::support
