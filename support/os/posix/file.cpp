#include "support/os/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "support/os/interruption.h"

namespace graphferry::support {
namespace {

namespace fs = std::filesystem;

void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

int open_descriptor(const fs::path& path, int flags, mode_t mode = 0666) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  require_success(descriptor >= 0);
  return descriptor;
}

mode_t mode_of(fs::perms permissions) { return static_cast<mode_t>(permissions & fs::perms::all); }

}  // namespace

File File::open(const fs::path& path) { return File(open_descriptor(path, O_RDONLY)); }

File File::create(const fs::path& path, fs::perms permissions) {
  return File(open_descriptor(path, O_CREAT | O_EXCL | O_WRONLY, mode_of(permissions)));
}

File File::create_temporary(const fs::path& folder) {
#ifdef __linux__
  const int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor >= 0) return File(descriptor);
#endif
  const InterruptionBlocker blocker;
  const fs::path name = folder / hidden_name();
  File file(open_descriptor(name, O_CREAT | O_EXCL | O_RDWR));
  remove_file(name);
  return file;
}

File::~File() {
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
}

void File::write(std::string_view bytes) const {
  // For a larger write, Linux uses huge pages, which are slower to allocate than recently freed
  // pages.
  constexpr size_t kChunkBytes = 256 << 10;
  while (!bytes.empty()) {
    const ssize_t written =
        ::write(static_cast<int>(handle_), bytes.data(), std::min(bytes.size(), kChunkBytes));
    require_success(written >= 0 || errno == EINTR);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void File::sync() const {
#ifdef __APPLE__  // There, fsync leaves the bytes in the drive's cache.
  if (::fcntl(static_cast<int>(handle_), F_FULLFSYNC) == 0) return;
#endif
  // EINVAL means that the file system has no such operation.
  require_success(::fsync(static_cast<int>(handle_)) == 0 || errno == EINVAL);
}

void File::close() { require_success(::close(static_cast<int>(std::exchange(handle_, -1))) == 0); }

bool File::link([[maybe_unused]] const fs::path& name) const {
#ifdef __linux__
  // Before Linux 6.10, the first form needs privileges.
  const std::string alias = fmt::format("/dev/fd/{}", handle_);
  return ::linkat(static_cast<int>(handle_), "", AT_FDCWD, name.c_str(), AT_EMPTY_PATH) == 0 ||
         ::linkat(AT_FDCWD, alias.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
#else
  return false;
#endif
}

void File::set_permissions(fs::perms permissions) const {
  ::fchmod(static_cast<int>(handle_), mode_of(permissions));
}

std::shared_ptr<const char> File::map(size_t size) const {
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, static_cast<int>(handle_), 0);
  require_success(start != MAP_FAILED);
  return {static_cast<char*>(start), [size](char* pages) { ::munmap(pages, size); }};
}

void rename_file(const fs::path& from, const fs::path& to) {
  require_success(std::rename(from.c_str(), to.c_str()) == 0);
}

void remove_file(const fs::path& path) { ::unlink(path.c_str()); }

void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

uint64_t file_id(const fs::path& path) {
  struct stat status = {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

void load_pages(const char* start, size_t size) {
#ifdef __linux__
  // This is MADV_POPULATE_READ. Old headers lack it, and old kernels ignore it.
  constexpr int kAdvice = 22;
#else
  constexpr int kAdvice = MADV_WILLNEED;
#endif
  ::madvise(const_cast<char*>(start), size, kAdvice);
}

void drop_pages(const char* start, size_t size) {
  ::madvise(const_cast<char*>(start), size, MADV_DONTNEED);
}

}  // namespace graphferry::support
