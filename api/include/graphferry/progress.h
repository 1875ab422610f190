#pragma once

#include <functional>
#include <string_view>

#pragma GCC visibility push(default)

namespace graphferry {

/// Receives progress reports from the library's calls on this thread, for as long as it exists.
class ProgressListener {
 public:
  /// `activity` is human-readable, such as "running the source". `share` is the fraction done, from
  /// 0 to 1.
  using Callback = std::function<void(std::string_view activity, double share)>;

  explicit ProgressListener(Callback callback);
  ProgressListener(const ProgressListener&) = delete;
  ProgressListener& operator=(const ProgressListener&) = delete;
  ~ProgressListener();

 private:
  Callback callback_;
  const Callback* outer_;
};

}  // namespace graphferry

#pragma GCC visibility pop
