#pragma once

#include "frontends/tflite/program.h"

namespace graphferry::frontends::tflite {

/// Translates a program to IR. This adds temporary variables to it.
common::Imported translate(Program& program, const common::ImportOptions& options);

}  // namespace graphferry::frontends::tflite
