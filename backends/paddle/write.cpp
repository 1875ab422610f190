#include "backends/paddle/emit/emitter.h"
#include "backends/paddle/legalize.h"
#include "ir/tensor_memory.h"
#include "ir/verify.h"

namespace graphferry::backends::paddle {
namespace {

int64_t count_ops(const Block& block) {
  int64_t count = std::ssize(block.ops);
  for (const Operation& op : block.ops) {
    for (const Block& inner : op.blocks) count += count_ops(inner);
  }
  return count;
}

}  // namespace

Written write(const ir::Graph& graph, Format format, const ir::Folding& folding,
              support::StagedFile& graph_file, support::StagedFile& weights_file) {
  const ir::Graph legal = legalize(graph, format, folding);
  verify(legal);
  Program program = Emitter(legal, format).emit_graph();
  support::Strings warnings = name_variables(program, graph, format);
  if (!graph.metadata.empty()) warnings.emplace_back("Paddle's files can't store metadata");
  graph_file.write(format == Format::Json ? to_json(program) : to_protobuf(program));
  const ir::TensorMemory memory;
  write_weights(program, weights_file);
  return {count_ops(program.main), warnings};
}

}  // namespace graphferry::backends::paddle
