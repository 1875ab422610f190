#pragma once

#include <graphferry/progress.h>

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace graphferry::cli {

/// Shows on standard error what the library is doing, once that has taken a second. It shows
/// nothing unless that is a terminal, and wipes its line when it ends.
class ProgressLine {
 public:
  ProgressLine();

 private:
  void draw_until(const std::stop_token& stop);

  std::mutex mutex_;
  std::string activity_ = "reading";
  double share_ = 0;
  ProgressListener listener_;
  /// A thread of its own keeps the seconds counting through one long operator.
  std::jthread painter_;
};

}  // namespace graphferry::cli
