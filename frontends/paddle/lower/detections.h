#pragma once

#include "frontends/paddle/lower/lowering.h"
#include "ir/build/boxes.h"

// Helpers shared by the NMS and region proposal lowerings.
namespace graphferry::frontends::paddle {

/// Builds MulticlassNms in the form that the user asked for, exact or standard.
Values suppress(Context& op, Value boxes, Value scores, Attributes suppression);

}  // namespace graphferry::frontends::paddle
