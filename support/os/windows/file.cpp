#include "support/os/file.h"

#include <algorithm>
#include <utility>

#include "support/os/windows/api.h"

namespace graphferry::support {
namespace {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is a number in the shape of a pointer.
HANDLE native(intptr_t handle) { return reinterpret_cast<HANDLE>(handle); }

HANDLE try_to_open(const fs::path& path, DWORD access, DWORD disposition, DWORD flags = 0) {
  return ::CreateFileW(path.c_str(), access, kShareAll, nullptr, disposition, flags, nullptr);
}

intptr_t open_handle(const fs::path& path, DWORD access, DWORD disposition, DWORD flags = 0) {
  HANDLE handle = try_to_open(path, access, disposition, flags);
  require_success(handle != INVALID_HANDLE_VALUE);
  return reinterpret_cast<intptr_t>(handle);
}

bool try_to_move(const fs::path& from, const fs::path& to) {
  return ::MoveFileExW(from.c_str(), to.c_str(),
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
}

}  // namespace

File File::open(const fs::path& path) {
  return File(open_handle(path, GENERIC_READ, OPEN_EXISTING));
}

File File::create(const fs::path& path, fs::perms /*permissions*/) {
  return File(open_handle(path, GENERIC_WRITE, CREATE_NEW));
}

File File::create_temporary(const fs::path& folder) {
  const fs::path name = fs::absolute(folder / hidden_name());
  return File(
      open_handle(name, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE), name);
}

File::~File() {
  if (handle_ != -1) ::CloseHandle(native(handle_));
}

void File::write(std::string_view bytes) const {
  constexpr size_t kChunkBytes = 16 << 20;  // Network drives fail on much larger writes.
  while (!bytes.empty()) {
    DWORD written = 0;
    const auto size = static_cast<DWORD>(std::min(bytes.size(), kChunkBytes));
    require_success(::WriteFile(native(handle_), bytes.data(), size, &written, nullptr) != 0);
    bytes.remove_prefix(written);
  }
}

void File::sync() const {
  require_success(::FlushFileBuffers(native(handle_)) != 0 ||
                  ::GetLastError() == ERROR_INVALID_FUNCTION);
}

void File::close() { require_success(::CloseHandle(native(std::exchange(handle_, -1))) != 0); }

// Closing the file deletes only the name by which it was opened.
bool File::link(const fs::path& name) const {
  return ::CreateHardLinkW(name.c_str(), temporary_name_.c_str(), nullptr) != 0;
}

// A new file takes its access rights from its folder.
// NOLINTNEXTLINE(readability-convert-member-functions-to-static): other systems use the handle.
void File::set_permissions(fs::perms /*permissions*/) const {}

std::shared_ptr<const char> File::map(size_t size) const {
  // The view keeps a handle of the file. Otherwise, deleting the file would spoil the view.
  HANDLE duplicate = nullptr;
  require_success(::DuplicateHandle(::GetCurrentProcess(), native(handle_), ::GetCurrentProcess(),
                                    &duplicate, 0, FALSE, DUPLICATE_SAME_ACCESS) != 0);
  const std::shared_ptr<void> file(duplicate, CloseHandleIfValid());
  const Handle mapping(::CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  require_success(mapping != nullptr);
  const void* start = ::MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, size);
  require_success(start != nullptr);
  return {static_cast<const char*>(start), [file](const char* view) { ::UnmapViewOfFile(view); }};
}

void rename_file(const fs::path& from, const fs::path& to) {
  if (try_to_move(from, to)) return;
  // An open file can't be replaced, but it can be moved away.
  const std::error_code cause = last_error();
  const fs::path aside = to.parent_path() / hidden_name();
  std::error_code ignored;
  if (!fs::is_regular_file(to, ignored) || !try_to_move(to, aside)) throw std::system_error(cause);
  if (try_to_move(from, to)) return remove_file(aside);
  try_to_move(aside, to);
  throw std::system_error(cause);
}

// DeleteFile refuses a mapped file. This way, the file goes when its last handle is closed.
void remove_file(const fs::path& path) {
  const Handle file(try_to_open(path, DELETE, OPEN_EXISTING,
                                FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT));
}

// `rename_file` has already waited for the disk.
void sync_folder(const fs::path& /*folder*/) {}

uint64_t file_id(const fs::path& path) {
  const Handle file(try_to_open(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS));
  BY_HANDLE_FILE_INFORMATION status = {};
  if (::GetFileInformationByHandle(file.get(), &status) == 0) return 0;
  return uint64_t{status.nFileIndexHigh} << 32 | status.nFileIndexLow;
}

void load_pages(const char* start, size_t size) {
  WIN32_MEMORY_RANGE_ENTRY range = {const_cast<char*>(start), size};
  ::PrefetchVirtualMemory(::GetCurrentProcess(), 1, &range, 0);
}

// Unlocking pages that are not locked removes them from the working set.
void drop_pages(const char* start, size_t size) { ::VirtualUnlock(const_cast<char*>(start), size); }

}  // namespace graphferry::support
