#include "tests/support/platform.h"

#include <cstdlib>

#ifndef _WIN32
#include <sys/wait.h>
#endif

namespace graphferry::testing {

fs::path program_path(const std::string& name) {
  const fs::path tests = ::testing::internal::GetArgvs().at(0);
  return (fs::absolute(tests).parent_path() / name).make_preferred();
}

ProgramRun run_program(const std::string& name, const fs::path& folder,
                       const std::string& arguments) {
  const Scratch streams;
  const char* emulator = std::getenv("GRAPHFERRY_EMULATOR");
  const std::string call = fmt::format("{} '{}' {}", emulator == nullptr ? "" : emulator,
                                       program_path(name).string(), arguments);
  const std::string redirections =
      fmt::format(">'{}' 2>'{}'", (streams / "out").string(), (streams / "err").string());
#ifdef _WIN32
  std::string command = fmt::format("cd /d '{}' && {} {}", folder.string(), call, redirections);
  for (size_t at = command.find('"'); at != std::string::npos; at = command.find('"', at + 2))
    command.insert(at, "\\");
  std::ranges::replace(command, '\'', '"');
  const int exit_code = std::system(command.c_str());
#else
  const int status = std::system(
      fmt::format("cd '{}' && {{ {}; }} {}", folder.string(), call, redirections).c_str());
  const int exit_code = WEXITSTATUS(status);
#endif
  return {exit_code, read_file(streams / "out"), read_file(streams / "err")};
}

bool is_staged_name(const std::string& name) {
  return kIsWindows && name.starts_with(".graphferry-");
}

bool has_symbolic_links() {
  const Scratch scratch;
  std::error_code error;
  fs::create_symlink("target", scratch / "link", error);
  return fs::is_symlink(scratch / "link", error);
}

}  // namespace graphferry::testing
