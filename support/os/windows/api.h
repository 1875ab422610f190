#pragma once

#define NOMINMAX
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <memory>
#include <system_error>

// What the files of this folder share in calling Windows.
namespace graphferry::support {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

struct CloseHandleIfValid {
  void operator()(HANDLE handle) const {
    if (handle != INVALID_HANDLE_VALUE) ::CloseHandle(handle);
  }
};
using Handle = std::unique_ptr<void, CloseHandleIfValid>;

inline std::error_code last_error() {
  return {static_cast<int>(::GetLastError()), std::system_category()};
}

inline void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(last_error());
}

}  // namespace graphferry::support
