#include "tools/cli/console.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <iostream>

#include "tools/cli/present.h"

namespace graphferry::cli {
namespace {

/// Opens a read-only file on each standard stream that the caller has closed. Otherwise an output
/// file could get that descriptor, and everything printed would go into it.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

}  // namespace

ExitCode exit_code_of(const Error& error) {
  if (error.kind() == Error::Kind::BadInput) return kBadInput;
  return error.kind() == Error::Kind::Unsupported ? kUnsupported : kInternal;
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  const std::string cause = std::generic_category().message(errno);
  throw Error(Error::Kind::BadInput, "standard output: can't write: " + cause);
}

int run_program(const char* name, const std::function<int()>& body) {
  reserve_standard_streams();
  try {
    return body();
  } catch (const Error& error) {
    std::cerr << name << ": " << printable(error.what()) << '\n';
    return exit_code_of(error);
  } catch (const std::exception& error) {
    std::cerr << name << ": internal error: " << printable(error.what()) << '\n';
    return kInternal;
  }
}

}  // namespace graphferry::cli
