#pragma once

#include "graphferry/graphferry.h"
#include "mappings/import.h"

namespace graphferry::api {

enum class Purpose { Inspect, Use };

/// Finds the model, tells its format and reads it. For use, it must have no obstacles.
mappings::Imported load(const Source& source, Purpose purpose);

}  // namespace graphferry::api
