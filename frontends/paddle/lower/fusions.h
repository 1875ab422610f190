#pragma once

#include "frontends/paddle/translator.h"

namespace graphferry::frontends::paddle {

/// Applies what Paddle's oneDNN passes have merged into a convolution: a bias, the sum with
/// `ResidualData`, and then an activation.
ir::Value with_fusions(Context& op, ir::Value y, int64_t channel_axis);

}  // namespace graphferry::frontends::paddle
