#pragma once

#include "backends/common/backend.h"

namespace graphferry::backends::onnx {

inline constexpr int64_t kMinOpset = 7;
inline constexpr int64_t kMaxOpset = 27;

std::unique_ptr<common::Backend> make_backend(const common::Options& options);

}  // namespace graphferry::backends::onnx
