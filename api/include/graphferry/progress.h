#pragma once

#include <functional>
#include <string_view>

#pragma GCC visibility push(default)

namespace graphferry {

/// While it lives, it hears how far the library's calls on this thread have come.
class ProgressListener {
 public:
  /// `activity` is for a person, such as "running the source". `share` is from 0 to 1.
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
