#include "backends/onnx/onnx.h"

#include "backends/common/legalize.h"
#include "backends/onnx/runtimes/rewrites.h"
#include "backends/onnx/target.h"
#include "backends/onnx/write.h"
#include "ir/build/math.h"
#include "ir/custom_op.h"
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

/// Returns the opset of the source, if one of its standard operators is passed through.
std::optional<int64_t> opset_of_custom_nodes(const Graph& graph) {
  std::optional<int64_t> opset;
  for_each_node(graph.body, [&](const ir::Node& node) {
    if (node.op != Op::Custom) return;
    const ir::CustomOp custom = ir::CustomOp::decode(node.attributes);
    if (custom.domain.empty()) opset = custom.version;
  });
  return opset;
}

class OnnxBackend final : public common::Backend {
 public:
  explicit OnnxBackend(common::Options options)
      : options_(std::move(options)), runtime_(mappings::TargetTable::named(options_.runtime)) {}

  bool follow_source(int64_t opset) override {
    if (runtime_.runtime != mappings::TargetTable::named("").runtime) return false;
    source_opset_ = opset;
    return options_.opset.value_or(opset) == opset;
  }

  passes::Pipeline passes() override {
    const Rewrites rewrites = rewrites_for(runtime_);
    passes::Pipeline pipeline;
    for (const GraphRewrite& rewrite : rewrites.before_legalizing)
      pipeline.push_back(pass_for(rewrite));
    pipeline.push_back({"legalize", [this](Graph& graph) { graph = legalize(graph); }});
    if (options_.optimize) {
      pipeline.push_back({"legal-cse", passes::eliminate_common_subexpressions});
      if (runtime_.has(Op::Gemm))
        pipeline.push_back(pass_for({"fuse-gemm", Op::MatMul, fuse_gemm}));
    }
    for (const GraphRewrite& rewrite : rewrites.after_legalizing)
      pipeline.push_back(pass_for(rewrite));
    return pipeline;
  }

  common::Written write(const Graph& legal, const Graph& /*source*/,
                        const common::Files& files) override {
    return write_model(legal, opset_, options_, files);
  }

 private:
  passes::Pass pass_for(const GraphRewrite& rewrite) const {
    return {std::string(rewrite.name), [rewrite, this](Graph& graph) {
              if (!rewrite.needed_for || count_nodes(graph, *rewrite.needed_for) > 0)
                graph = rewrite.rebuild(graph, options_.folding);
            }};
  }

  std::string heading() const {
    return options_.runtime.empty() ? "no ONNX opset can express this model"
                                    : runtime_.runtime + " can't run this model";
  }

  /// Refuses the ports if the runtime doesn't take their types.
  void require_ports(const char* side, const ir::Values& ports, const support::Strings& names,
                     const mappings::TensorLimits& limits) const {
    common::Obstacles obstacles;
    for (size_t i = 0; i < ports.size(); ++i) {
      const std::string lack = limits.violation(ports[i].type());
      if (lack.empty()) continue;
      obstacles.push_back({fmt::format("{} '{}'", side, names[i]),
                           fmt::format("{} has no {}s {}", runtime_.runtime, side, lack),
                           {to_string(ports[i].type())}});
    }
    if (!obstacles.empty()) throw common::Blocked(heading(), obstacles);
  }

  Graph legalize(const Graph& graph) {
    require_ports("input", graph.inputs(), support::map(graph.inputs(), std::mem_fn(&Value::name)),
                  runtime_.inputs);
    Graph legal = legalize_for_some_opset(graph);
    require_ports("output", legal.body.results,
                  support::map(legal.outputs, std::mem_fn(&ir::Output::name)), runtime_.outputs);
    return legal;
  }

  int64_t requested_opset(const Graph& graph) const {
    const mappings::Range& known = runtime_.opsets;
    if (!options_.opset) {
      return std::clamp(
          opset_of_custom_nodes(graph).value_or(source_opset_.value_or(runtime_.default_opset)),
          known.lowest, known.highest);
    }
    const int64_t opset = options_.raises_opset && *options_.opset >= kMinOpset
                              ? std::max(*options_.opset, known.lowest)
                              : *options_.opset;
    support::require(kMinOpset <= opset && opset <= kMaxOpset,
                     "the opset must be from {} to {}, not {}", kMinOpset, kMaxOpset, opset);
    if (!known.contains(opset)) {
      support::refuse("graphferry writes opsets {} to {} for {}, not {}; use --opset {}",
                      known.lowest, known.highest, runtime_.runtime, opset, runtime_.default_opset);
    }
    return opset;
  }

  /// Chooses the opset and rewrites the graph for it. If the requested opset fails and can't be
  /// raised, the error names the nearest one that would work.
  Graph legalize_for_some_opset(const Graph& graph) {
    const int64_t requested = requested_opset(graph), highest = runtime_.opsets.highest;
    const bool is_pinned = options_.opset && !options_.raises_opset;
    const auto attempt = [&](int64_t opset) {
      opset_ = opset;
      return common::legalize(graph, target_for(runtime_, opset, is_pinned), options_.folding);
    };
    common::Legalized first = attempt(requested);
    if (first.obstacles.empty()) return std::move(first.graph);
    common::Obstacles last = first.obstacles;
    support::Ints others = support::iota(requested + 1, std::max(highest, requested) + 1);
    // onnxruntime lacks the newest versions of a few operators.
    for (int64_t opset = requested - 1; opset >= runtime_.default_opset; --opset)
      others.push_back(opset);
    for (int64_t opset : others) {
      common::Legalized legal = attempt(opset);
      if (legal.obstacles.empty() && !is_pinned) return std::move(legal.graph);
      if (legal.obstacles.empty()) {
        throw common::Blocked(
            fmt::format("opset {} can't express this model; the {} that can is {}", requested,
                        opset > requested ? "lowest" : "highest", opset),
            first.obstacles);
      }
      if (legal.obstacles.size() <= last.size()) last = legal.obstacles;
    }
    throw common::Blocked(heading(), last);
  }

  common::Options options_;
  const mappings::TargetTable& runtime_;
  std::optional<int64_t> source_opset_;
  /// The opset that `legalize` has chosen.
  int64_t opset_ = 0;
};

}  // namespace

std::unique_ptr<common::Backend> make_backend(const common::Options& options) {
  return std::make_unique<OnnxBackend>(options);
}

}  // namespace graphferry::backends::onnx
