#pragma once

#include "frontends/common/frontend.h"

namespace graphferry::frontends::tflite {

const common::Frontend& frontend();

/// Returns the operator table from mappings/tflite.
const mappings::ImportTable& table();

}  // namespace graphferry::frontends::tflite
