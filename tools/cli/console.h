#pragma once

#include <graphferry/graphferry.h>

#include <functional>

// How the programs print their results and end.
namespace graphferry::cli {

enum ExitCode { kDone = 0, kMismatch = 1, kBadInput = 2, kUnsupported = 3, kInternal = 5 };

ExitCode exit_code_of(const Error& error);

/// Writes to standard output at once. Throws `Error` if that fails, as on a full disk.
void print(const std::string& text);

/// Runs the body of a program's `main`. What it throws goes to standard error, after the program's
/// name, and gives the exit code.
int run_program(const char* name, const std::function<int()>& body);

}  // namespace graphferry::cli
