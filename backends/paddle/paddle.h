#pragma once

#include "ir/base/staged_file.h"
#include "ir/build/builder.h"

namespace graphferry::backends::paddle {

enum class Format {
  Protobuf,  ///< A .pdmodel, for Paddle 2.6 and later.
  Json,      ///< For Paddle 3.
};

struct Written {
  int64_t op_count;
  ir::Strings warnings;
};

Written write(const ir::Graph& graph, Format format, const ir::Folding& folding,
              ir::StagedFile& graph_file, ir::StagedFile& weights_file);

}  // namespace graphferry::backends::paddle
