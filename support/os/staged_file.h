#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

namespace graphferry::support {

/// An output file that is written atomically. It has no name until it is committed, so it leaves
/// nothing behind however the process ends, and its destination may be a mapped input.
class StagedFile {
 public:
  /// How the file gets its name. `Copy` lets tests force the fallback for NFS and FAT, which can't
  /// link an unnamed file.
  enum class Naming { LinkIfPossible, Copy };

  explicit StagedFile(std::filesystem::path destination, Naming naming = Naming::LinkIfPossible);

  void write(std::string_view bytes);
  /// Finishes writing, and returns a path at which this process can read the bytes.
  const std::filesystem::path& finish();

  /// Flushes the bytes to the disk if they are to replace a file, so that a power cut can't lose
  /// both. A commit does this too; call it first to learn of a failure early.
  void sync();

  /// Moves the file to its destination. The calling thread's signals are blocked meanwhile.
  void commit();
  /// Commits a graph and its weights together. Neither is ever next to the other's old file, or to
  /// a file of a concurrent commit. `precondition` runs while other commits are locked out, and may
  /// throw to cancel this one.
  void commit_with(StagedFile& weights, const std::function<void()>& precondition = {});

 private:
  class PendingRename;
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  void save_as(const std::filesystem::path& name);
  /// Syncs the file if the destination exists. Returns false on failure, with the cause in `errno`.
  bool sync_if_replacing(int descriptor) const;
  void require_success(bool succeeded) const;

  std::filesystem::path destination_;
  std::filesystem::path handle_;
  std::unique_ptr<std::FILE, Close> file_;
  bool can_link_ = false;
};

}  // namespace graphferry::support
