#include "tools/cli/progress_line.h"

#include <fmt/core.h>

#include <iostream>

#include "support/os/program.h"

namespace graphferry::cli {

using std::chrono::milliseconds;

ProgressLine::ProgressLine()
    : listener_([this](std::string_view activity, double share) {
        const std::scoped_lock lock(mutex_);
        activity_ = activity;
        share_ = share;
      }) {
  if (support::standard_error_is_terminal())
    draw_thread_ = std::jthread([this](const std::stop_token& stop) { draw_until(stop); });
}

void ProgressLine::draw_until(const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  std::condition_variable_any alarm;
  std::unique_lock lock(mutex_);
  size_t width = 0;
  for (milliseconds pause(1000);
       !alarm.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = milliseconds(100)) {
    const std::string text = fmt::format(
        "{}{}, {} s", activity_, share_ > 0 ? fmt::format(" {:.0f}%", 100 * share_) : "",
        (std::chrono::steady_clock::now() - start) / std::chrono::seconds(1));
    width = std::max(width, text.size());
    std::cerr << fmt::format("\r{:<{}}", text, width);
  }
  if (width > 0) std::cerr << fmt::format("\r{:<{}}\r", "", width);
}

}  // namespace graphferry::cli
