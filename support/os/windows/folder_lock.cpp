#include "support/os/folder_lock.h"

#include "support/error.h"
#include "support/os/file.h"
#include "support/os/windows/api.h"

namespace graphferry::support {

// The lock is the file itself, opened without sharing.
FolderLock::FolderLock(const std::filesystem::path& folder) : path_(folder / ".graphferry-lock") {
  // Access is also denied for a moment while the previous holder's file is being deleted.
  constexpr int kMaxDenials = 100;
  for (int denials = 0;; ::Sleep(5)) {
    HANDLE file = ::CreateFileW(path_.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                                FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, nullptr);
    if (file != INVALID_HANDLE_VALUE) {
      handle_ = reinterpret_cast<intptr_t>(file);
      return;
    }
    const std::error_code error = last_error();
    require(error.value() == ERROR_SHARING_VIOLATION ||
                (error.value() == ERROR_ACCESS_DENIED && ++denials < kMaxDenials),
            "{}: can't write: {}", path_.string(), describe(error));
  }
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is a number in the shape of a pointer.
FolderLock::~FolderLock() { ::CloseHandle(reinterpret_cast<HANDLE>(handle_)); }

}  // namespace graphferry::support
