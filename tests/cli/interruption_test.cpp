#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "tests/support/platform.h"

// Tests that outputs are written atomically, even if the program is killed or the disk is full.
namespace graphferry::testing {
namespace {

using ::testing::AnyOf;
using Files = std::map<std::string, std::string>;

Files files_in(const Scratch& folder) {
  Files files;
  for (const std::string& name : folder.listing()) files[name] = read_file(folder / name);
  return files;
}

bool renames(uint64_t call) {
#ifdef SYS_rename
  if (call == SYS_rename) return true;
#endif
  return call == SYS_renameat;
}

bool changes_a_file(uint64_t call) {
#ifdef SYS_unlink
  if (call == SYS_unlink) return true;
#endif
  return renames(call) || call == SYS_linkat || call == SYS_unlinkat;
}

/// The program, stopped before its first instruction.
class Process {
 public:
  Process(Strings arguments, const fs::path& log, rlim_t max_file_bytes = RLIM_INFINITY) {
    arguments.insert(arguments.begin(), program_path("graphferry"));
    std::vector<char*> pointers;
    for (std::string& argument : arguments) pointers.push_back(argument.data());
    pointers.push_back(nullptr);
    id_ = ::fork();
    if (id_ == 0) {
      ::dup2(::open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
      ::dup2(STDERR_FILENO, STDOUT_FILENO);
      const rlimit limit = {max_file_bytes, max_file_bytes};
      ::setrlimit(RLIMIT_FSIZE, &limit);
      static_cast<void>(std::signal(SIGINT, SIG_DFL));  // A shell's background jobs ignore it.
      ::setenv("LSAN_OPTIONS", "detect_leaks=0", 1);    // That sanitizer fails in a traced program.
      if (::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) ::execv(pointers[0], pointers.data());
      ::_exit(127);
    }
    ::waitpid(id_, &status_, 0);
    ::ptrace(PTRACE_SETOPTIONS, id_, nullptr, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
  }

  /// Runs until it is about to make a system call that `is_wanted`. False if it is about to exit.
  bool run_to(const std::function<bool(uint64_t call, uint64_t argument)>& is_wanted) {
    for (;;) {
      ::ptrace(PTRACE_SYSCALL, id_, nullptr, nullptr);
      if (::waitpid(id_, &status_, 0) < 0 || !WIFSTOPPED(status_)) return false;
      __ptrace_syscall_info call = {};
      ::ptrace(PTRACE_GET_SYSCALL_INFO, id_, sizeof call, &call);
      if (call.op != PTRACE_SYSCALL_INFO_ENTRY) continue;
      if (call.entry.nr == SYS_exit_group) return false;
      if (is_wanted(call.entry.nr, call.entry.args[0])) return true;
    }
  }

  /// Runs until it is about to change a file once more. False if it is about to exit instead.
  bool run_to_next_change() {
    return run_to([&](uint64_t call, uint64_t descriptor) {
      // The sanitizers write to pipes.
      if (call == SYS_write)
        return fs::is_regular_file(fmt::format("/proc/{}/fd/{}", id_, descriptor));
      return changes_a_file(call);
    });
  }

  /// Sends the signal, unless it is 0, and gives the status with which the program ends.
  int finish(int signal = 0) {
    ::kill(id_, signal);
    ::ptrace(PTRACE_DETACH, id_, nullptr, nullptr);
    ::waitpid(id_, &status_, 0);
    return status_;
  }

 private:
  pid_t id_;
  int status_ = 0;
};

class Interruption : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const Graph graph = make_graph({floats({4096})}, [](const Values& x) {
      std::mt19937 engine = seeded_engine();
      return Values{x[0] * x[0].builder().weight("w", random_floats({4096}, engine))};
    });
    write_onnx(graph, work_ / "source.onnx");
    old_[GetParam()] = "old graph";
    if (GetParam() == "m.pdmodel") old_["m.pdiparams"] = "old weights";
  }

  /// Resets the output folder to just the old files, and starts the program.
  Process start(rlim_t max_file_bytes = RLIM_INFINITY) {
    for (const std::string& name : out_.listing()) fs::remove(out_ / name);
    for (const auto& [name, bytes] : old_) out_.write(name, bytes);
    Strings arguments = {"run", work_ / "source.onnx", "-o", out_ / GetParam()};
    if (GetParam() != "m.npz") {
      arguments[0] = "convert";
      arguments.emplace_back("--no-check");
    }
    return {arguments, work_ / "log", max_file_bytes};
  }

  /// Returns the folder's contents after sending the signal before the first file change, before
  /// the second, and so on.
  std::vector<Files> outcomes_of(int signal) {
    std::vector<Files> outcomes;
    for (bool goes_on = true; goes_on;) {
      Process process = start();
      for (size_t i = 0; i <= outcomes.size() && goes_on; ++i)
        goes_on = process.run_to_next_change();
      const int status = process.finish(signal);
      const bool is_stopped = WIFSIGNALED(status) && WTERMSIG(status) == signal;
      EXPECT_TRUE(is_stopped || (!goes_on && status == 0)) << read_file(work_ / "log");
      outcomes.push_back(files_in(out_));
      if (outcomes.back().contains("m.npz") && outcomes.back()["m.npz"].starts_with("PK"))
        outcomes.back()["m.npz"] =
            std::to_string(outcomes.back()["m.npz"].size());  // Has timestamps.
    }
    EXPECT_GT(outcomes.size(), 3);
    Files first = outcomes.front();
    first.erase(".graphferry-lock");  // A kill leaves it, for the next conversion to remove.
    EXPECT_EQ(first, old_);
    EXPECT_NE(outcomes.back(), old_);
    EXPECT_EQ(outcomes.back().size(), old_.size());
    return outcomes;
  }

  Scratch work_;
  Scratch out_;
  Files old_;
};

TEST_P(Interruption, CtrlCLeavesTheOldFilesOrTheNewAndNoOthers) {
  const std::vector<Files> outcomes = outcomes_of(SIGINT);
  EXPECT_THAT(outcomes, ::testing::Each(AnyOf(old_, outcomes.back())));
}

TEST_P(Interruption, AKillLosesNothingAndMixesNothing) {
  const std::vector<Files> outcomes = outcomes_of(SIGKILL);
  for (Files files : outcomes) {
    if (!files.contains(GetParam())) {  // Only between the renames of a pair.
      EXPECT_EQ(old_.size(), 2);
      for (const auto& [name, bytes] : old_)
        EXPECT_THAT(files, ::testing::Contains(::testing::Pair(::testing::_, bytes)));
      continue;
    }
    std::erase_if(files, [](const auto& file) { return file.first.starts_with(".graphferry-"); });
    EXPECT_THAT(files, AnyOf(old_, outcomes.back()));
  }
}

TEST_P(Interruption, AFullDiskLeavesTheOldFiles) {
  for (rlim_t room : {300, 9000, 16384}) {
    const int status = start(room).finish();
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 2) << status;
    EXPECT_THAT(read_file(work_ / "log"),
                AllOf(HasSubstr(out_ / "m."), HasSubstr("can't write: File too large")));
    EXPECT_EQ(files_in(out_), old_);
  }
}

TEST_P(Interruption, APowerCutCannotLoseBothTheOldFilesAndTheNew) {
  Process process = start();
  size_t synced = 0;
  EXPECT_TRUE(process.run_to([&](uint64_t call, uint64_t /*argument*/) {
    synced += call == SYS_fsync ? 1 : 0;
    return renames(call);
  }));
  EXPECT_GE(synced, old_.size());
  EXPECT_EQ(process.finish(), 0);
}

INSTANTIATE_TEST_SUITE_P(All, Interruption, ::testing::Values("m.onnx", "m.pdmodel", "m.npz"),
                         [](const auto& info) { return info.param.substr(2); });

}  // namespace
}  // namespace graphferry::testing
