#include "driver/fp16.h"

#include <deque>
#include <set>

#include "check/check.h"
#include "check/compare.h"
#include "check/decisions.h"
#include "check/progress.h"
#include "check/regions.h"
#include "check/sampler.h"
#include "passes/precision/precision.h"
#include "passes/rewrite.h"

namespace graphferry::driver {
namespace {

using ir::Graph;
using ir::Tensor;
using ir::Value;

/// Returns the inputs on which the check will run. They are looked up in the source, since the
/// graph may have new names for them.
std::vector<ir::Tensors> inputs_of_check(const Graph& graph, const Loaded& model,
                                         const CheckOptions& check) {
  std::vector<ir::Tensors> all = support::map(
      checker::samples_in(check),
      [&](const SampleFiles& files) { return checker::read_inputs(model.graph, files.inputs); });
  if (!all.empty()) return all;
  if (const std::optional<ir::Tensors> recorded =
          checker::recorded_inputs(model.graph, model.reference_data))
    return {*recorded};
  checker::Sampler sampler(graph, checker::limits_for_random_inputs());
  all.push_back(sampler.first().inputs);
  if (const std::optional<checker::Sample> other = sampler.with_other_sizes())
    all.push_back(other->inputs);
  return all;
}

/// Decides which values stay in float32, by running the model on the inputs of the check.
class Calibration {
 public:
  Calibration(const Graph& graph, const Loaded& model, const CheckOptions& check)
      : graph_(passes::rewrite(graph, {})),
        output_count_(graph.outputs.size()),
        limits_(check.inputs.empty() ? checker::limits_for_random_inputs() : evaluator::Options()),
        is_safe_(graph_.value_count()),
        unseen_(checker::regions_of(graph_)) {
    // The tensors whose precision matters become outputs, so that every run returns them.
    for (Value result : checker::continuous_results(graph_)) {
      graph_.body.results.push_back(result);
      graph_.outputs.push_back({result.name(), std::nullopt});
    }
    for (const ir::Tensors& inputs : inputs_of_check(graph, model, check))
      samples_.push_back({inputs, find_safe_values(inputs)});
  }

  /// Keeps layers in float32 until the results are precise enough. Returns how many that took.
  int64_t keep_sensitive_layers() {
    constexpr int kMaxRuns = 32;
    std::vector<const ir::Node*> nodes;
    for_each_node(graph_.body, [&](const ir::Node& node) {
      if (node.regions.empty()) nodes.push_back(&node);
    });
    const std::vector<bool> fits = is_safe_;
    const auto allow = [&](size_t begin, size_t end, bool is_allowed) {
      for (size_t i = begin; i < end; ++i) {
        for (Value y : nodes[i]->outputs) is_safe_[y.id()] = is_allowed && fits[y.id()];
      }
    };
    // Each range of nodes that loses too much is halved, and stays in float32 until it is tried.
    std::deque<std::pair<size_t, size_t>> ranges = {{0, nodes.size()}};
    for (int runs = 0; runs < kMaxRuns && !ranges.empty(); ++runs, ranges.pop_front()) {
      const auto [begin, end] = ranges.front();
      allow(begin, end, true);
      if (is_precise()) continue;
      allow(begin, end, false);
      const size_t middle = (begin + end) / 2;
      if (middle > begin) ranges.insert(ranges.end(), {{begin, middle}, {middle, end}});
    }
    return std::ranges::count_if(nodes, [&](const ir::Node* node) {
      const size_t id = node->outputs[0].id();
      return has_trait(node->op, ir::Trait::Weighted) && fits[id] && !is_safe_[id];
    });
  }

  /// Names the branches and loops that stay in float32 because they couldn't be run.
  support::Strings unseen_regions() const { return checker::describe_regions(graph_, unseen_); }

  Graph result() {
    graph_.body.results.resize(output_count_);
    graph_.outputs.resize(output_count_);
    return converted();
  }

 private:
  Graph converted() const {
    return passes::convert_to_fp16(graph_, evaluator::folding(ir::Folding::kWeights),
                                   [&](Value x) { return !is_safe_[x.id()]; });
  }

  /// Marks the values that stay far from the fp16 limit. Branches that the inputs skip run too.
  /// Returns the outputs.
  ir::Tensors find_safe_values(const ir::Tensors& inputs) {
    constexpr double kLarge = 65504.0 / 8;  // It leaves room for other inputs.
    const auto note = [&](Value value, const Tensor& tensor) {
      if (checker::summarize(tensor).largest_magnitude > kLarge || has_lowest_float(tensor))
        large_.insert(value.id());
      is_safe_[value.id()] = !large_.contains(value.id());
    };
    for (size_t i = 0; i < inputs.size(); ++i) note(graph_.inputs()[i], inputs[i]);
    checker::Regions tried;
    evaluator::Options options = limits_;
    options.observe = [&](const ir::Node&, Value value, Tensor& tensor) { note(value, tensor); };
    options.observe_nested = options.observe;
    options.runs_anyway = [&](const ir::Region& region) { return tried.insert(&region).second; };
    options.observe_region = [&](const ir::Node& node, const ir::Region& region,
                                 const ir::Tensors& results, bool) {
      unseen_.erase(&region);
      // A loop's state is its initial value, or a result of an earlier iteration.
      for (size_t i = 1; i < region.arguments.size(); ++i) {
        const Value initial = node.inputs[i + 1];
        if (results[i]) note(region.arguments[i], results[i]);
        if (initial.constant()) note(region.arguments[i], initial.constant());
        if (large_.contains(initial.id())) is_safe_[region.arguments[i].id()] = false;
      }
    };
    return checker::evaluate("finding values that overflow fp16", graph_, inputs, options);
  }

  /// A summary takes the lowest float for minus infinity, but fp16 would overflow on it.
  static bool has_lowest_float(const Tensor& tensor) {
    if (tensor.dtype() != ir::DType::Float32) return false;
    const Tensor aligned = tensor.aligned();
    return std::ranges::any_of(aligned.elements<float>(),
                               [](float x) { return std::isfinite(x) && std::abs(x) >= 1e38F; });
  }

  /// Whether the results have at most half the error that the check allows, which leaves room for
  /// other inputs.
  bool is_precise() const {
    const Graph half = converted();
    try {
      for (const checker::Sample& sample : samples_) {
        const ir::Tensors outputs =
            checker::evaluate("measuring the precision of fp16", half, sample.inputs, limits_);
        for (size_t i = output_count_; i < outputs.size(); ++i) {
          const checker::Tolerance tolerance = {
              .is_fp16 = true,
              .least_scale = checker::least_scale_of(graph_, graph_.body.results[i])};
          if (checker::compare("", sample.outputs[i], outputs[i], tolerance).severity() > 0.5)
            return false;
        }
      }
      return true;
    } catch (const support::Error& error) {
      if (error.kind() != support::Error::Kind::BadInput) throw;
      return false;
    }
  }

  Graph graph_;
  size_t output_count_;
  evaluator::Options limits_;
  std::vector<checker::Sample> samples_;
  /// The ids of the values that come near the fp16 limit.
  std::set<size_t> large_;
  /// Whether each value may be fp16, by its id.
  std::vector<bool> is_safe_;
  checker::Regions unseen_;
};

}  // namespace

Graph to_fp16(const Graph& graph, const Loaded& model, const ConvertOptions& options,
              support::Strings& warnings) {
  const CheckOptions check = options.check.value_or(CheckOptions());
  return support::with_location("calibrating fp16", [&] {
    Calibration calibration(graph, model, check);
    if (check.inputs.empty() && !model.reference_data.recording)
      warnings.emplace_back(
          "fp16 was calibrated on random inputs only; give real inputs with --inputs");
    if (const int64_t kept = calibration.keep_sensitive_layers(); kept > 0)
      warnings.push_back(fmt::format(
          "{} of the layers stay in float32, since fp16 would lose too much precision there",
          kept));
    for (const std::string& region : calibration.unseen_regions())
      warnings.push_back(region + " stays in float32, since it can't run on these inputs");
    return calibration.result();
  });
}

}  // namespace graphferry::driver
