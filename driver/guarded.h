#pragma once

#include "graphferry/graphferry.h"

namespace graphferry::driver {

/// Throws the exception that is being handled as the public error type. `path` is the model's.
[[noreturn]] void rethrow_as_public_error(const std::filesystem::path& path);

/// Runs `work` on the model at `path`, and lets only the public error type out.
template <typename Work>
auto guarded(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const std::exception&) {
    rethrow_as_public_error(path);
  }
}

}  // namespace graphferry::driver
