#pragma once

#include "graphferry/graphferry.h"

namespace graphferry::driver {

/// Rethrows the current exception as the public `Error` type. `path` is the model's path.
[[noreturn]] void rethrow_as_public_error(const std::filesystem::path& path);

/// Runs `work` on the model at `path`, and converts any exception to the public `Error` type.
template <typename Work>
auto guarded(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const std::exception&) {
    rethrow_as_public_error(path);
  }
}

}  // namespace graphferry::driver
