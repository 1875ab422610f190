#include "tools/cli/signals.h"

#include <pthread.h>
#include <sys/resource.h>

#include <csignal>
#include <initializer_list>

namespace graphferry::cli {
namespace {

pthread_t main_thread;

/// Forwards a signal to the main thread, where it takes its default action. The library blocks
/// signals while it renames files, but only on the renaming thread, so a worker thread could still
/// receive one.
extern "C" void end_on_main_thread(int signal) {
  if (pthread_equal(pthread_self(), main_thread) != 0)
    static_cast<void>(std::signal(signal, SIG_DFL));
  pthread_kill(main_thread, signal);
}

}  // namespace

void protect_outputs() {
  main_thread = pthread_self();
  for (int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, end_on_main_thread) == SIG_IGN)  // As under nohup.
      static_cast<void>(std::signal(signal, SIG_IGN));
  }
  // Exceeding the file size limit then gives a write error, like a full disk.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // Raise the limit on open files. Each example of an NNAPI spec keeps a file open until all
  // examples have passed.
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace graphferry::cli
