#include "support/os/staged_file.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <random>

#include "support/error.h"
#include "support/os/folder_lock.h"
#include "support/os/input_files.h"

namespace graphferry::support {
namespace {

namespace fs = std::filesystem;

std::string hidden_name() { return fmt::format(".graphferry-{:08x}", std::random_device()()); }

/// Blocks the calling thread's signals, such as Ctrl-C, until it is destroyed.
class SignalBlocker {
 public:
  SignalBlocker() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalBlocker(const SignalBlocker&) = delete;
  SignalBlocker& operator=(const SignalBlocker&) = delete;
  ~SignalBlocker() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_ = {};
};

/// Flushes a folder's entries to disk. Some file systems can't, but the renames still take effect.
void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

/// Moves one file to its destination. The destructor undoes the move unless `keep` was called.
class StagedFile::PendingRename {
 public:
  explicit PendingRename(StagedFile& file) : file_(file), new_(beside(hidden_name())) {
    try {
      file.save_as(new_);
    } catch (...) {
      ::unlink(new_.c_str());
      throw;
    }
  }
  PendingRename(const PendingRename&) = delete;
  PendingRename& operator=(const PendingRename&) = delete;

  ~PendingRename() {
    if (is_kept_) return;
    if (!new_.empty()) ::unlink(new_.c_str());
    if (!old_.empty()) {
      static_cast<void>(std::rename(old_.c_str(), file_.destination_.c_str()));
    } else if (new_.empty()) {
      ::unlink(file_.destination_.c_str());
    }
  }

  void back_up_old_file(const std::string& name) {
    const fs::path backup = beside(name);
    const bool is_moved = std::rename(file_.destination_.c_str(), backup.c_str()) == 0;
    file_.require_success(is_moved || errno == ENOENT);
    if (is_moved) old_ = backup;
  }

  void rename_to_destination() {
    file_.require_success(std::rename(new_.c_str(), file_.destination_.c_str()) == 0);
    new_.clear();
  }

  void keep() {
    is_kept_ = true;
    if (old_.empty()) return;
    sync_folder(beside("."));  // The new name must reach the disk before the backup goes.
    ::unlink(old_.c_str());
  }

 private:
  fs::path beside(const std::string& name) const { return file_.destination_.parent_path() / name; }

  StagedFile& file_;
  fs::path new_;
  fs::path old_;
  bool is_kept_ = false;
};

StagedFile::StagedFile(fs::path destination, Naming naming) : destination_(std::move(destination)) {
  std::error_code error;
  const fs::file_status status = fs::status(destination_, error);
  require(!fs::exists(status) || fs::is_regular_file(status), "{}: is not a regular file",
          destination_.string());
  destination_ = follow_link(destination_);  // Write through a link, as `cp` does.
  const fs::path folder = destination_.parent_path() / ".";
  constexpr int kAccess = O_RDWR | O_CLOEXEC;
  int descriptor = naming == Naming::Copy ? -1 : ::open(folder.c_str(), O_TMPFILE | kAccess, 0666);
  can_link_ = descriptor >= 0;
  if (!can_link_) {
    const SignalBlocker signal_blocker;
    const fs::path name = folder / hidden_name();
    descriptor = ::open(name.c_str(), O_CREAT | O_EXCL | kAccess, 0666);
    require_success(descriptor >= 0);
    ::unlink(name.c_str());
  }
  file_.reset(::fdopen(descriptor, "wb"));
  require_success(file_ != nullptr);
  handle_ = fmt::format("/proc/self/fd/{}", descriptor);
  // A private file stays private. Not every file system has permissions.
  if (fs::exists(status))
    ::fchmod(descriptor, static_cast<mode_t>(status.permissions() & fs::perms::all) | S_IRUSR);
}

void StagedFile::write(std::string_view bytes) {
  // Write in chunks. For a larger write, Linux uses huge pages, which are slower to allocate than
  // recently freed pages.
  constexpr size_t kChunkBytes = 256 << 10;
  for (size_t start = 0; start < bytes.size(); start += kChunkBytes) {
    const std::string_view chunk = bytes.substr(start, kChunkBytes);
    require_success(std::fwrite(chunk.data(), chunk.size(), 1, file_.get()) == 1);
  }
}

const fs::path& StagedFile::finish() {
  require_success(std::fflush(file_.get()) == 0);
  return handle_;
}

void StagedFile::sync() {
  finish();
  // Where the file can't be linked, `save_as` syncs the copy that it makes.
  if (can_link_) require_success(sync_if_replacing(::fileno(file_.get())));
}

void StagedFile::commit() {
  sync();
  const SignalBlocker signal_blocker;
  PendingRename pending(*this);
  pending.rename_to_destination();
  pending.keep();
}

void StagedFile::commit_with(StagedFile& weights, const std::function<void()>& precondition) {
  sync();
  weights.sync();
  const SignalBlocker signal_blocker;
  // The lock outlives the pending renames, so that it also covers their rollback after an error.
  const FolderLock lock(destination_.parent_path());
  if (precondition) precondition();
  // Remove the old graph first, and install the new graph last. After an error, the old weights are
  // restored before their graph.
  PendingRename pending_graph(*this);
  PendingRename pending_weights(weights);
  const std::string backup = hidden_name();
  pending_graph.back_up_old_file(backup + ".graph");
  pending_weights.back_up_old_file(backup + ".weights");
  pending_weights.rename_to_destination();
  pending_graph.rename_to_destination();
  pending_graph.keep();
  pending_weights.keep();
}

void StagedFile::save_as(const fs::path& name) {
  if (can_link_ &&
      ::linkat(AT_FDCWD, handle_.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0)
    return;
  struct stat status = {};
  require_success(::fstat(::fileno(file_.get()), &status) == 0);
  const int descriptor =
      ::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, status.st_mode & 0777);
  require_success(descriptor >= 0);
  off_t copied = 0;
  while (::sendfile(descriptor, ::fileno(file_.get()), &copied, status.st_size - copied) > 0)
    continue;
  const bool is_whole = copied == status.st_size && sync_if_replacing(descriptor);
  require_success(::close(descriptor) == 0 && is_whole);
}

bool StagedFile::sync_if_replacing(int descriptor) const {
  // EINVAL means that the file system has no such operation.
  return ::access(destination_.c_str(), F_OK) != 0 || ::fsync(descriptor) == 0 || errno == EINVAL;
}

void StagedFile::require_success(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  fail("{}: can't write: {}", destination_.string(), cause);
}

}  // namespace graphferry::support
