#pragma once

#include <chrono>
#include <filesystem>

#include "support/lists.h"

namespace graphferry::support {

/// A private folder for temporary files. The destructor removes it with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

enum class ProcessEnd { Succeeded, Failed, TimedOut };

/// Runs a program without a shell, and writes all that it prints to `log`. Afterwards, every
/// process that it has started is killed. Its standard input has no data, and ends when this
/// process does, so that it can clean up after an interruption. Fails if the program can't be
/// started.
ProcessEnd run_process(const Strings& command, const std::filesystem::path& log,
                       std::chrono::seconds timeout);

}  // namespace graphferry::support
