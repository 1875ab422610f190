#include "support/os/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "support/error.h"

namespace graphferry::support {
namespace {

/// Locks the file. Returns its descriptor, or -1 if the previous holder has removed it meanwhile.
int acquire(const std::filesystem::path& path) {
  // NFS locks only a file that is open for writing, but another user's file may not allow that.
  constexpr int kFlags = O_CREAT | O_NOFOLLOW | O_CLOEXEC;
  int descriptor = ::open(path.c_str(), kFlags | O_RDWR, 0666);
  if (descriptor < 0 && errno == EACCES) descriptor = ::open(path.c_str(), kFlags, 0666);
  if (descriptor < 0) {
    const std::string cause = std::generic_category().message(errno);
    fail("{}: can't write: {}", path.string(), cause);
  }
  // Ignore other errors, because writing must also work on a file system without locks.
  while (::flock(descriptor, LOCK_EX) != 0 && errno == EINTR) continue;
  struct stat locked = {}, named = {};
  if (::fstat(descriptor, &locked) == 0 && ::stat(path.c_str(), &named) == 0 &&
      locked.st_ino == named.st_ino)
    return descriptor;
  ::close(descriptor);
  return -1;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder) : path_(folder / ".graphferry-lock") {
  while (handle_ < 0) handle_ = acquire(path_);
}

FolderLock::~FolderLock() {
  ::unlink(path_.c_str());
  ::close(static_cast<int>(handle_));
}

}  // namespace graphferry::support
