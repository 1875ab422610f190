#include "backends/onnx/onnx.h"

#include "backends/common/legalize.h"
#include "backends/onnx/patterns.h"
#include "backends/onnx/target.h"
#include "backends/onnx/write.h"
#include "ir/build/math.h"
#include "passes/formula.h"
#include "passes/optimize/optimize.h"

namespace graphferry::backends::onnx {
namespace {

using ir::Graph;
using ir::Op;
using ir::Value;

/// Fuses a 2-D MatMul by constant weights and its bias.
Graph fuse_gemm(const Graph& graph, const ir::Folding& folding) {
  using passes::Formula;
  const Formula x = passes::any_value(), weights = passes::any_constant(),
                bias = passes::any_constant();
  const Formula product = passes::result_of(Op::MatMul, {x, weights}).with_one_use();
  const auto build = [&](const passes::Bindings& found) {
    if (!is_float(found[x].dtype()) || found[x].rank() != 2 || found[weights].rank() != 2 ||
        found[bias].shape() != ir::Shape{found[weights].dim(1)}) {
      return Value();
    }
    found[x].builder().set_origin(found.node(product).origin);
    return emit(Op::Gemm, {found[x], found[weights], found[bias]});
  };
  return passes::fuse(graph, folding, {{product + bias, build}});
}

class OnnxBackend final : public common::Backend {
 public:
  explicit OnnxBackend(common::Options options) : options_(std::move(options)) {}

  passes::Pipeline passes() override {
    passes::Pipeline pipeline = {{"legalize", [this](Graph& graph) { graph = legalize(graph); }}};
    if (options_.optimize) {
      pipeline.push_back({"legal-cse", passes::eliminate_common_subexpressions});
      pipeline.push_back(pass_for(Op::MatMul, "fuse-gemm", fuse_gemm));
    }
    pipeline.push_back(pass_for(Op::DequantizeLinear, "unshare-zero-points", unshare_zero_points));
    return pipeline;
  }

  common::Written write(const Graph& legal, const Graph& /*source*/,
                        const common::Files& files) override {
    return write_model(legal, opset_, options_, files);
  }

 private:
  /// Returns a pass that rebuilds the graph only if it has an `op`.
  passes::Pass pass_for(Op op, const char* name,
                        Graph (*rebuild)(const Graph&, const ir::Folding&)) const {
    return {name, [op, rebuild, this](Graph& graph) {
              if (count_nodes(graph, op) > 0) graph = rebuild(graph, options_.folding);
            }};
  }

  /// Chooses the opset and rewrites the graph for it. If the requested opset fails and can't be
  /// raised, the error names the lowest one that would work.
  Graph legalize(const Graph& graph) {
    const int64_t requested = options_.opset.value_or(kDefaultOpset);
    support::require(kMinOpset <= requested && requested <= kMaxOpset,
                     "the opset must be from {} to {}, not {}", kMinOpset, kMaxOpset, requested);
    const bool is_pinned = options_.opset && !options_.raises_opset;
    std::string first_obstacles;
    for (opset_ = requested;; ++opset_) {
      common::Legalized legal =
          common::legalize(graph, target_for(opset_, is_pinned), options_.folding);
      if (legal.obstacles.empty() && (opset_ == requested || !is_pinned))
        return std::move(legal.graph);
      if (legal.obstacles.empty()) {
        support::refuse("opset {} can't express this model; the lowest that can is {}:{}",
                        requested, opset_, first_obstacles);
      }
      if (opset_ == kMaxOpset)
        support::refuse("no ONNX opset can express this model:{}", legal.obstacles);
      if (opset_ == requested) first_obstacles = legal.obstacles;
    }
  }

  common::Options options_;
  /// The opset that `legalize` has chosen.
  int64_t opset_ = 0;
};

}  // namespace

std::unique_ptr<common::Backend> make_backend(const common::Options& options) {
  return std::make_unique<OnnxBackend>(options);
}

}  // namespace graphferry::backends::onnx
