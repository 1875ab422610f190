#pragma once

#include "ir/build/builder.h"

namespace graphferry::passes {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is this layer's vocabulary.

}  // namespace graphferry::passes
