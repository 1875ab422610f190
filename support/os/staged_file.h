#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "support/os/file.h"
#include "support/os/mapped_file.h"

namespace graphferry::support {

/// An output file that is written atomically. It is a temporary file until it is committed, so it
/// leaves nothing behind however the process ends, and its destination may be a mapped input.
class StagedFile {
 public:
  /// How the file gets its name. `Copy` lets tests force the fallback for systems that can't
  /// link a temporary file.
  enum class Naming { LinkIfPossible, Copy };

  explicit StagedFile(std::filesystem::path destination, Naming naming = Naming::LinkIfPossible);

  void write(std::string_view bytes);
  uint64_t size() const { return size_; }
  /// Finishes writing, and maps the bytes under this name.
  MappedFile read_back(const std::filesystem::path& name);

  /// Flushes the bytes to the disk if they are to replace a file, so that a power cut can't lose
  /// both. A commit does this too; call it first to learn of a failure early.
  void sync();

  /// Moves the file to its destination, and closes it. Interruptions wait meanwhile.
  void commit();
  /// Commits a graph and its weights together. Neither is ever next to the other's old file, or to
  /// a file of a concurrent commit. `precondition` runs while other commits are locked out, and may
  /// throw to cancel this one.
  void commit_with(StagedFile& weights, const std::function<void()>& precondition = {});

 private:
  class PendingRename;

  /// Runs `work`, and reports a system error as a failure to write the destination.
  void writing(const std::function<void()>& work) const;
  void flush();
  void save_as(const std::filesystem::path& name);

  std::filesystem::path destination_;
  Naming naming_;
  std::filesystem::perms permissions_;
  std::unique_ptr<File> file_;
  /// Small writes, which have not reached the file yet.
  std::string buffer_;
  uint64_t size_ = 0;
};

}  // namespace graphferry::support
