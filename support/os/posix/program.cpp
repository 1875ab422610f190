#include "support/os/program.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "support/os/interruption.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace graphferry::support {
namespace {

/// Opens a read-only file on each standard stream that the caller has closed. Otherwise an output
/// file could get that descriptor, and everything printed would go into it.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

/// Each example of an NNAPI spec keeps a file open until all examples have passed.
void raise_limit_on_open_files() {
  rlimit files = {};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) return;
#ifdef __APPLE__  // It reports no hard limit, but rejects a soft one above this.
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, OPEN_MAX));
#else
  files.rlim_cur = files.rlim_max;
#endif
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

void prepare_program() {
  reserve_standard_streams();
  route_interruptions();
  // Exceeding the file size limit then gives a write error, like a full disk.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  raise_limit_on_open_files();
#ifdef __GLIBC__
  // Make malloc keep freed pages. The evaluator frees each tensor after its last use, and the next
  // tensor would otherwise page-fault them in again.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

bool standard_error_is_terminal() { return ::isatty(STDERR_FILENO) != 0; }

}  // namespace graphferry::support
