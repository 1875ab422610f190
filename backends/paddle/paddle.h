#pragma once

#include "ir/build/builder.h"
#include "support/os/staged_file.h"

namespace graphferry::backends::paddle {

enum class Format {
  Protobuf,  ///< A .pdmodel, for Paddle 2.6 and later.
  Json,      ///< For Paddle 3.
};

struct Written {
  int64_t op_count;
  support::Strings warnings;
};

/// Legalizes the graph, and writes it as a Paddle graph file and a weights file.
Written write(const ir::Graph& graph, Format format, const ir::Folding& folding,
              support::StagedFile& graph_file, support::StagedFile& weights_file);

}  // namespace graphferry::backends::paddle
