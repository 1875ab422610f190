#include "support/os/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "support/error.h"

namespace graphferry::support {

FolderLock::FolderLock(const std::filesystem::path& folder) : path_(folder / ".graphferry-lock") {
  while (!acquire()) ::close(descriptor_);
}

FolderLock::~FolderLock() {
  ::unlink(path_.c_str());
  ::close(descriptor_);
}

bool FolderLock::acquire() {
  // NFS locks only a file that is open for writing, but another user's file may not allow that.
  constexpr int kFlags = O_CREAT | O_NOFOLLOW | O_CLOEXEC;
  descriptor_ = ::open(path_.c_str(), kFlags | O_RDWR, 0666);
  if (descriptor_ < 0 && errno == EACCES) descriptor_ = ::open(path_.c_str(), kFlags, 0666);
  if (descriptor_ < 0) {
    const std::string cause = std::generic_category().message(errno);
    fail("{}: can't write: {}", path_.string(), cause);
  }
  // Ignore other errors, because writing must also work on a file system without locks.
  while (::flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
  struct stat locked = {}, named = {};
  return ::fstat(descriptor_, &locked) == 0 && ::stat(path_.c_str(), &named) == 0 &&
         locked.st_ino == named.st_ino;
}

}  // namespace graphferry::support
