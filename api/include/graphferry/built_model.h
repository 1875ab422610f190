#pragma once

#include "graphferry/model.h"

namespace graphferry {

/// The name under which nnapi.h and linalg.h first gave a `Model`.
using BuiltModel = Model;

}  // namespace graphferry
