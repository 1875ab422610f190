#include "support/os/interruption.h"

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace graphferry::support {
namespace {

pthread_t main_thread;

/// Forwards a signal to the main thread, where it takes its default action once it is unblocked.
extern "C" void end_on_main_thread(int signal) {
  if (pthread_equal(pthread_self(), main_thread) != 0)
    static_cast<void>(std::signal(signal, SIG_DFL));
  pthread_kill(main_thread, signal);
}

}  // namespace

struct InterruptionBlocker::State {
  sigset_t mask_before = {};
};

InterruptionBlocker::InterruptionBlocker() : state_(std::make_unique<State>()) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &state_->mask_before);
}

InterruptionBlocker::~InterruptionBlocker() {
  pthread_sigmask(SIG_SETMASK, &state_->mask_before, nullptr);
}

void route_interruptions() {
  main_thread = pthread_self();
  for (int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, end_on_main_thread) == SIG_IGN)  // As under nohup.
      static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

}  // namespace graphferry::support
