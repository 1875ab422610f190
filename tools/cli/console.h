#pragma once

#include <graphferry/graphferry.h>

#include <functional>

// Printing and exit codes, shared by the command-line programs.
namespace graphferry::cli {

enum ExitCode {
  kDone = 0,
  kMismatch = 1,
  kBadInput = 2,
  kUnsupported = 3,
  kUnchecked = 4,
  kInternal = 5
};

ExitCode exit_code_of(const Error& error);

/// Writes to standard output and flushes it. Throws `Error` if that fails, as on a full disk.
void print(const std::string& text);

/// Runs the body of a program's `main`. If it throws, prints the program's name and the error to
/// standard error, and returns the error's exit code.
int run_program(const char* name, const std::function<int()>& body);

}  // namespace graphferry::cli
