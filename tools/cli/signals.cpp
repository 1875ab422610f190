#include "tools/cli/signals.h"

#include <pthread.h>
#include <sys/resource.h>

#include <csignal>
#include <initializer_list>

namespace graphferry::cli {
namespace {

pthread_t main_thread;

/// The library holds signals back while it renames files, but only on the thread that does so. A
/// worker that gets one passes it on, and the main thread then ends as it would have.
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
  // A limit on the size of files is then reported as a full disk is.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // Each of a spec's examples holds a file open until all have passed.
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace graphferry::cli
