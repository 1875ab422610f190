#include "support/os/interruption.h"

#include <mutex>

#include "support/os/windows/api.h"

namespace graphferry::support {
namespace {

/// It is never destroyed, since the handler's thread may hold it while the process ends.
std::recursive_mutex& blockers_mutex() {
  static auto* mutex = new std::recursive_mutex;
  return *mutex;
}

/// Runs on a thread of its own. It keeps the lock, so that nothing new starts before the default
/// handler ends the process.
BOOL WINAPI wait_for_blockers(DWORD /*event*/) {
  blockers_mutex().lock();
  return FALSE;
}

}  // namespace

struct InterruptionBlocker::State {
  std::scoped_lock<std::recursive_mutex> lock{blockers_mutex()};
};

InterruptionBlocker::InterruptionBlocker() : state_(std::make_unique<State>()) {}

InterruptionBlocker::~InterruptionBlocker() = default;

void route_interruptions() { ::SetConsoleCtrlHandler(wait_for_blockers, TRUE); }

}  // namespace graphferry::support
