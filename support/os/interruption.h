#pragma once

#include <memory>

namespace graphferry::support {

/// Delays Ctrl-C and other requests to end the process, for as long as it lives. Without
/// `route_interruptions`, that holds only for signals that reach the calling thread.
class InterruptionBlocker {
 public:
  InterruptionBlocker();
  InterruptionBlocker(const InterruptionBlocker&) = delete;
  InterruptionBlocker& operator=(const InterruptionBlocker&) = delete;
  ~InterruptionBlocker();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Makes every interruption wait for the blockers of the main thread, which must call this. It
/// changes the whole process, so it is for programs and not for the library.
void route_interruptions();

}  // namespace graphferry::support
