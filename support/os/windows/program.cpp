#include "support/os/program.h"

#include <fcntl.h>
#include <io.h>

#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "support/os/interruption.h"
#include "support/os/windows/api.h"

namespace graphferry::support {
namespace {

UINT console_code_page_before = 0;

}  // namespace

// Arguments and paths are UTF-8 already, because program.manifest asks for that.
void prepare_program() {
  route_interruptions();
  // libc++ words a file system error through the C locale, and throws if that can't spell the path.
  static_cast<void>(std::setlocale(LC_CTYPE, ".UTF8"));
  // Programs that read our output get the same bytes as on other systems.
  ::_setmode(::_fileno(stdout), _O_BINARY);
  ::_setmode(::_fileno(stderr), _O_BINARY);
  // The console belongs to the shell, which expects its code page back.
  console_code_page_before = ::GetConsoleOutputCP();
  if (::SetConsoleOutputCP(CP_UTF8) != 0)
    static_cast<void>(std::atexit([] { ::SetConsoleOutputCP(console_code_page_before); }));
}

bool standard_error_is_terminal() {
  DWORD mode = 0;
  return ::GetConsoleMode(::GetStdHandle(STD_ERROR_HANDLE), &mode) != 0;
}

}  // namespace graphferry::support
