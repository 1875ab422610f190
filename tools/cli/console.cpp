#include "tools/cli/console.h"

#include <cerrno>
#include <cstdio>
#include <iostream>

#include "support/os/program.h"
#include "tools/cli/present.h"

namespace graphferry::cli {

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
  support::prepare_program();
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
