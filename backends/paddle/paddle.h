#pragma once

#include "backends/common/backend.h"
#include "backends/paddle/format.h"

namespace graphferry::backends::paddle {

std::unique_ptr<common::Backend> make_backend(Format format, const common::Options& options);

}  // namespace graphferry::backends::paddle
