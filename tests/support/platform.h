#pragma once

#include "tests/support/support.h"

// What tests must do differently on each system.
namespace graphferry::testing {

#ifdef _WIN32
constexpr bool kIsWindows = true;
#else
constexpr bool kIsWindows = false;
#endif

struct ProgramRun {
  int exit_code;
  std::string out;
  std::string err;
};

/// The path of one of our programs, which lie beside the tests.
fs::path program_path(const std::string& name);

/// Runs one of our programs in a folder, through the system's shell. In `arguments`, single quotes
/// group words. If GRAPHFERRY_EMULATOR is set, that command starts the program.
ProgramRun run_program(const std::string& name, const fs::path& folder,
                       const std::string& arguments);

/// Whether this is the name of an unfinished output. Only on Windows does that have one.
bool is_staged_name(const std::string& name);

/// Windows allows symbolic links only to some users, and Wine has none.
bool has_symbolic_links();

}  // namespace graphferry::testing

#define SKIP_WITHOUT_SYMBOLIC_LINKS() \
  if (!has_symbolic_links()) GTEST_SKIP() << "symbolic links can't be made here"
