#include "support/os/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "support/error.h"

#ifndef __GLIBC__
extern "C" char** environ;
#endif

namespace graphferry::support {
namespace {

std::string message_of(int error) { return std::generic_category().message(error); }

/// Opens a pipe that child processes don't inherit.
bool open_pipe(std::array<int, 2>& ends) {
#ifdef __APPLE__
  return ::pipe(ends.data()) == 0 && ::fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
         ::fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
#else
  return ::pipe2(ends.data(), O_CLOEXEC) == 0;
#endif
}

/// Starts the program in a process group of its own. Returns 0 or an error number.
int start(pid_t& child, Strings command, int input, const std::filesystem::path& log) {
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  ::posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
#ifdef __EMSCRIPTEN__  // A browser has no processes.
  child = -1;
  const int error = ENOSYS;
#else
  const int error = ::posix_spawnp(&child, words[0], &files, &attributes, words.data(), environ);
#endif
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  return error;
}

/// Whether the child has ended. It is not reaped, so that its process group still exists.
bool has_ended(pid_t child) {
  siginfo_t state = {};
  return ::waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string name =
      std::filesystem::absolute(std::filesystem::temp_directory_path() / "graphferry-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) fail("{}: {}", name, message_of(errno));
  path_ = name;
}

ProcessEnd run_process(const Strings& command, const std::filesystem::path& log,
                       std::chrono::seconds timeout) {
  std::array<int, 2> lifeline = {};
  if (!open_pipe(lifeline)) fail("{}: {}", command.at(0), message_of(errno));
  pid_t child = 0;
  const int error = start(child, command, lifeline[0], log);
  ::close(lifeline[0]);
  if (error != 0) {
    ::close(lifeline[1]);
    fail("{}: it can't be run: {}", command.at(0), message_of(error));
  }
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!has_ended(child) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const bool is_late = !has_ended(child);
  ::kill(-child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  ::close(lifeline[1]);
  // Before glibc 2.24, a failure to start the program shows only as this exit code.
  constexpr int kNotStarted = 127;
  if (WIFEXITED(status) && WEXITSTATUS(status) == kNotStarted)
    fail("{}: it can't be run", command.at(0));
  return is_late ? ProcessEnd::TimedOut : status == 0 ? ProcessEnd::Succeeded : ProcessEnd::Failed;
}

}  // namespace graphferry::support
