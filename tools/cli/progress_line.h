#pragma once

#include <graphferry/progress.h>

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace graphferry::cli {

/// Shows the library's progress on standard error, starting after one second. It shows nothing
/// unless standard error is a terminal. The destructor clears the line.
class ProgressLine {
 public:
  ProgressLine();

 private:
  void draw_until(const std::stop_token& stop);

  std::mutex mutex_;
  std::string activity_ = "reading";
  double share_ = 0;
  ProgressListener listener_;
  /// A separate thread draws the line, so that the timer keeps running during a slow operator.
  std::jthread draw_thread_;
};

}  // namespace graphferry::cli
