#include "backends/paddle/paddle.h"

#include "backends/common/legalize.h"
#include "backends/paddle/emit/emitter.h"
#include "backends/paddle/rewrite/patterns.h"
#include "backends/paddle/target.h"
#include "ir/tensor_memory.h"
#include "passes/optimize/optimize.h"

namespace graphferry::backends::paddle {
namespace {

int64_t count_ops(const Block& block) {
  int64_t count = std::ssize(block.ops);
  for (const Operation& op : block.ops) {
    for (const Block& inner : op.blocks) count += count_ops(inner);
  }
  return count;
}

void require_tensor(ir::Value port, const char* side, const std::string& name) {
  if (port.type().is_sequence())
    support::refuse("the {} '{}' is a sequence, which Paddle can't feed or fetch", side, name);
  if (port.dtype() == ir::DType::UInt64)
    support::refuse("the {} '{}' is uint64, which Paddle lacks", side, name);
}

void require_supported_ports(const ir::Graph& graph, Format format) {
  for (ir::Value input : graph.inputs()) {
    if (format == Format::Lite && is_float(input.dtype()) && input.dtype() != ir::DType::Float32)
      support::refuse("the input '{}' is {}, which Paddle Lite can't compute in", input.name(),
                      name_of(input.dtype()));
    require_tensor(input, "input", input.name());
    if (!input.type().has_rank())
      support::refuse("Paddle needs the rank of the input '{}'; set it with --input-shape",
                      input.name());
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const ir::Type& type = graph.body.results[i].type();
    require_tensor(graph.body.results[i], "output", graph.outputs[i].name);
    const bool is_empty = type.has_rank() && support::contains(type.shape(), 0);
    if (format == Format::Lite && (is_empty || type.dtype() == ir::DType::Float64))
      support::refuse("the output '{}' is {}, which Paddle Lite can't hold", graph.outputs[i].name,
                      to_string(type));
  }
}

class PaddleBackend final : public common::Backend {
 public:
  PaddleBackend(Format format, common::Options options)
      : format_(format), target_(target_for(format)), options_(std::move(options)) {}

  bool is_trainable() const override { return format_ == Format::Json; }
  bool has_uint8_kernels() const override { return false; }
  bool has_fp16_kernels() const override { return false; }

  passes::Pipeline passes() override {
    return {
        {"legalize", [this](ir::Graph& graph) { graph = legalize(graph); }},
        passes::rebuilding_pass("merge-casts", merge_float64_casts, options_.folding),
        // This is not optional, because the patterns compute the same dimensions many times.
        {"legal-cse", passes::eliminate_common_nodes},
    };
  }

  common::Written write(const ir::Graph& legal, const ir::Graph& source,
                        const common::Files& files) override {
    Program program = Emitter(legal, format_, options_.fp16).emit_graph();
    support::Strings warnings = name_variables(program, source, format_);
    if (!legal.metadata.empty()) warnings.emplace_back("Paddle's files can't store metadata");
    files.graph.write(format_ == Format::Json ? to_json(program) : to_protobuf(program));
    const ir::TensorMemory memory;
    write_weights(program, files.open_weights());
    return {target_.name, 0, count_ops(program.main), warnings};
  }

 private:
  ir::Graph legalize(const ir::Graph& graph) const {
    require_supported_ports(graph, format_);
    common::Legalized legal = common::legalize(graph, target_, options_.folding);
    if (!legal.obstacles.empty())
      throw common::Blocked(
          fmt::format("{} can't express these operators", Table::of(format_).runtime()),
          legal.obstacles);
    return std::move(legal.graph);
  }

  Format format_;
  common::Target target_;
  common::Options options_;
};

}  // namespace

std::unique_ptr<common::Backend> make_backend(Format format, const common::Options& options) {
  return std::make_unique<PaddleBackend>(format, options);
}

}  // namespace graphferry::backends::paddle
