#include "support/os/process.h"

#include <array>

#include "support/error.h"
#include "support/os/file.h"
#include "support/os/windows/api.h"

namespace graphferry::support {
namespace {

namespace fs = std::filesystem;

/// Quotes a word so that the C runtime of the child splits the command line back into the same
/// words. Backslashes are special only before a quotation mark.
std::wstring quoted(const std::wstring& word) {
  std::wstring text = L"\"";
  size_t backslashes = 0;
  for (const wchar_t character : word) {
    if (character == L'"') text.append(backslashes + 1, L'\\');
    backslashes = character == L'\\' ? backslashes + 1 : 0;
    text += character;
  }
  return text.append(backslashes, L'\\') + L'"';
}

/// Starts the program within the job. It inherits only its standard streams.
Handle start(const Strings& command, HANDLE job, HANDLE input, HANDLE output) {
  std::wstring line;
  for (const std::string& word : command) line += quoted(fs::path(word).wstring()) + L' ';

  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> storage(size);
  STARTUPINFOEXW startup = {};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = input;
  startup.StartupInfo.hStdOutput = startup.StartupInfo.hStdError = output;
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  require_success(::InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) != 0);
  const std::shared_ptr<_PROC_THREAD_ATTRIBUTE_LIST> attributes(startup.lpAttributeList,
                                                                ::DeleteProcThreadAttributeList);
  std::array inherited = {input, output};
  for (HANDLE handle : inherited)
    ::SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  require_success(::UpdateProcThreadAttribute(attributes.get(), 0,
                                              PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                              static_cast<void*>(inherited.data()),
                                              sizeof inherited, nullptr, nullptr) != 0);

  // It is suspended until it is in the job, so that its own children are too. In a process group of
  // its own, Ctrl-C doesn't reach it.
  constexpr DWORD kFlags =
      CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP | EXTENDED_STARTUPINFO_PRESENT;
  PROCESS_INFORMATION child = {};
  require_success(::CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, kFlags, nullptr,
                                   nullptr, &startup.StartupInfo, &child) != 0);
  const Handle thread(child.hThread);
  ::AssignProcessToJobObject(job, child.hProcess);
  ::ResumeThread(thread.get());
  return Handle(child.hProcess);
}

ProcessEnd run_in_job(const Strings& command, const fs::path& log,
                      std::chrono::milliseconds timeout) {
  HANDLE reading = nullptr, writing = nullptr;
  require_success(::CreatePipe(&reading, &writing, nullptr, 0) != 0);
  const Handle input(reading), lifeline(writing);
  const Handle output(
      ::CreateFileW(log.c_str(), GENERIC_WRITE, kShareAll, nullptr, CREATE_ALWAYS, 0, nullptr));
  require_success(output.get() != INVALID_HANDLE_VALUE);
  const Handle job(::CreateJobObjectW(nullptr, nullptr));
  require_success(job != nullptr);
  // Otherwise, a crash would wait for the user to close a dialog box.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);

  const Handle child = start(command, job.get(), input.get(), output.get());
  const bool is_late =
      ::WaitForSingleObject(child.get(), static_cast<DWORD>(timeout.count())) != WAIT_OBJECT_0;
  DWORD status = 1;
  ::GetExitCodeProcess(child.get(), &status);
  ::TerminateJobObject(job.get(), 1);
  ::TerminateProcess(child.get(), 1);  // It may have been kept from joining the job.
  ::WaitForSingleObject(child.get(), INFINITE);
  return is_late ? ProcessEnd::TimedOut : status == 0 ? ProcessEnd::Succeeded : ProcessEnd::Failed;
}

}  // namespace

// The folder for temporary files is the user's own, so what is made in it is private.
TemporaryFolder::TemporaryFolder()
    : path_(fs::absolute(fs::temp_directory_path() / hidden_name().substr(1))) {
  if (::CreateDirectoryW(path_.c_str(), nullptr) != 0) return;
  const std::string cause = describe(last_error());
  fail("{}: {}", path_.string(), cause);
}

ProcessEnd run_process(const Strings& command, const fs::path& log, std::chrono::seconds timeout) {
  try {
    return run_in_job(command, log, timeout);
  } catch (const std::system_error& error) {
    fail("{}: it can't be run: {}", command.at(0), describe(error.code()));
  }
}

}  // namespace graphferry::support
