#include "api/check.h"

#include <cmath>
#include <random>
#include <unordered_map>

#include "api/compare.h"
#include "api/inputs.h"
#include "api/npz.h"
#include "api/ports.h"
#include "ir/base/error.h"

namespace graphferry::api {
namespace {

using ir::Graph;
using ir::Tensor;
using ir::Tensors;
using ir::Value;

/// For each of `wanted`, its place in `given`: by name if they have the same ones, else in order.
ir::Ints pair_up(const ir::Strings& wanted, const ir::Strings& given) {
  if (wanted == given || !std::ranges::is_permutation(wanted, given))
    return ir::iota(0, std::ssize(wanted));
  return ir::map(wanted, [&](const std::string& name) -> int64_t {
    return std::ranges::find(given, name) - given.begin();
  });
}

ir::Strings input_names(const Graph& graph) {
  return ir::map(graph.inputs(), [](Value input) { return input.name(); });
}

ir::Strings output_names(const Graph& graph) {
  return ir::map(graph.outputs, [](const ir::Output& output) { return output.name; });
}

Tensors pick(const Tensors& tensors, const ir::Ints& places) {
  return ir::map(places, [&](int64_t place) { return tensors[place]; });
}

/// Whether comparing this output could show a fault.
bool is_informative(const Tensor& output) {
  return std::ranges::any_of(output.to_floats(), [](double value) { return std::isfinite(value); });
}

/// Moves each float by about its last two bits.
Tensors nudged(const Tensors& inputs) {
  std::mt19937 engine(1);  // Every run must be the same.
  return ir::map(inputs, [&](const Tensor& input) {
    if (!is_float(input.dtype())) return input;
    const auto nudge = [&](double value) {
      return value * (engine() % 2 == 0 ? 1 + 0x1p-22 : 1 - 0x1p-22);
    };
    return Tensor::of(ir::map(input.to_floats(), nudge), input.shape()).cast(input.dtype());
  });
}

class Check {
 public:
  Check(const Graph& source, const Graph& converted, const CheckOptions& options,
        const mappings::Evidence& evidence, bool is_halved)
      : source_(source),
        converted_(converted),
        options_(options),
        evidence_(evidence),
        is_halved_(is_halved),
        limits_(options.inputs.empty() ? limits_for_own_inputs() : evaluator::Options()) {}

  CheckResult run() {
    ir::require(options_.expect.empty() || !options_.inputs.empty(),
                "expected outputs need the inputs that gave them");
    ir::require(source_.inputs().size() == converted_.inputs().size() &&
                    source_.outputs.size() == converted_.outputs.size(),
                "the source has {} inputs and {} outputs, and the other model {} and {}",
                source_.inputs().size(), source_.outputs.size(), converted_.inputs().size(),
                converted_.outputs.size());
    try {
      take_reference();
      for (size_t i = 0; i < sample_.inputs.size(); ++i)
        result_.inputs.push_back(to_port(source_.inputs()[i].name(), sample_.inputs[i]));
      judge();
    } catch (const ir::Error& error) {
      if (error.kind() != ir::Error::Kind::Unsupported) throw;
      result_.verdict = Verdict::Unchecked;
      result_.reason = error.what();
    }
    return result_;
  }

 private:
  void take_reference() {
    if (const auto recorded =
            options_.inputs.empty() ? recorded_inputs(source_, evidence_) : std::nullopt) {
      sample_.inputs = *recorded;
      if (take_recorded_outputs()) return;
    } else if (options_.inputs.empty()) {
      sample_ = run_seeded(narrower_graph(), limits_);
      if (&narrower_graph() == &source_) return;
      sample_.inputs = pick(sample_.inputs, pair_up(input_names(source_), input_names(converted_)));
      for (size_t i = 0; i < sample_.inputs.size(); ++i) {
        const ir::DType own = source_.inputs()[i].dtype();
        if (widens(sample_.inputs[i].dtype(), own)) sample_.inputs[i] = sample_.inputs[i].cast(own);
      }
    } else {
      sample_.inputs = read_inputs(source_, options_.inputs);
    }
    sample_.outputs = options_.expect.empty()
                          ? evaluator::evaluate(source_, sample_.inputs, limits_)
                          : read_expected();
  }

  /// False if the graph was cut at tensors that the recording lacks.
  bool take_recorded_outputs() {
    if (!evidence_.recording) return false;
    const mappings::Recording& recording = *evidence_.recording;
    const ir::Strings names = output_names(source_);
    if (!std::ranges::all_of(
            names, [&](const std::string& name) { return recording.outputs.contains(name); }))
      return false;
    recorded_ = ir::map(names, [&](const std::string& name) { return recording.outputs.at(name); });
    result_.recording = recording.title;
    return true;
  }

  /// Its errors follow a tensor's largest values, and flip the few elements that lie near a
  /// threshold.
  Difference compare_in_half_precision(const std::string& name, const Tensor& reference,
                                       const Tensor& actual) const {
    constexpr double kShareOfLargest = 0.02, kSparedShare = 0.01;
    if (options_.atol || options_.rtol) return compare(name, reference, actual, options_);
    double largest = 0;
    for (double x : reference.to_floats())
      largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : largest;
    return compare(name, reference, actual, {.atol = kShareOfLargest * largest, .rtol = 0}, false,
                   kSparedShare);
  }

  Difference compare_tensor(const std::string& name, const Tensor& reference, const Tensor& actual,
                            const CheckOptions& options) const {
    if (is_halved_ && !evidence_.quantized.contains(name))
      return compare_in_half_precision(name, reference, actual);
    return compare(name, reference, actual, options, evidence_.quantized.contains(name));
  }

  std::vector<Difference> differences_from_recording(const Tensors& actual) const {
    return ir::map(ir::iota(0, std::ssize(actual)), [&](int64_t i) -> Difference {
      const std::string& name = source_.outputs[i].name;
      const mappings::RecordedOutput& recorded = recorded_[i];
      if (!recorded.tensor) return {name, true, 0, "the recording leaves it open"};
      const bool takes_shape = recorded.tensor.size() == actual[i].size() &&
                               (!recorded.has_shape || actual[i].size() == 0);
      return compare_tensor(
          name, takes_shape ? recorded.tensor.reshaped(actual[i].shape()) : recorded.tensor,
          actual[i],
          {.atol = options_.atol.value_or(recorded.absolute_tolerance),
           .rtol = options_.rtol.value_or(recorded.relative_tolerance)});
    });
  }

  /// A conversion may have fixed extents that the source leaves open, and must be run on those.
  const Graph& narrower_graph() const {
    const auto open_extents = [](const Graph& graph) {
      int64_t count = 0;
      for (Value input : graph.inputs())
        count += std::ranges::count(input.shape(), false, &ir::Dim::is_constant);
      return count;
    };
    return open_extents(converted_) < open_extents(source_) ? converted_ : source_;
  }

  Tensors read_expected() const {
    const std::vector<NamedTensor> arrays = read_npz(options_.expect);
    const ir::Strings names = ir::map(arrays, [](const NamedTensor& array) { return array.name; });
    ir::require(arrays.size() == source_.outputs.size(),
                "{}: it has the arrays {}, but the model's outputs are {}",
                options_.expect.string(), ir::join(names), ir::join(output_names(source_)));
    return ir::map(pair_up(output_names(source_), names),
                   [&](int64_t place) { return arrays[place].tensor; });
  }

  std::vector<Difference> differences(const Tensors& reference, const Tensors& actual) const {
    return ir::map(ir::iota(0, std::ssize(actual)), [&](int64_t i) {
      // A saturated classifier shows a fault only in its tiny probabilities, which our kernels
      // compute to full relative precision. A framework's may not.
      const std::optional<ir::Op> last = source_.body.results[i].producer();
      CheckOptions options = options_;
      if ((last == ir::Op::Softmax || last == ir::Op::Sigmoid) && !options.atol &&
          options.expect.empty())
        options.atol = 1e-30;
      return compare_tensor(source_.outputs[i].name, reference[i], actual[i], options);
    });
  }

  /// Without a reference, the recording is one.
  std::vector<Difference> judge_converted(const Tensors& reference,
                                          const evaluator::Options& options) const {
    Tensors inputs = pick(sample_.inputs, pair_up(input_names(converted_), input_names(source_)));
    for (size_t i = 0; i < inputs.size(); ++i) {
      const ir::DType taken = converted_.inputs()[i].dtype();
      if (widens(taken, inputs[i].dtype())) inputs[i] = inputs[i].cast(taken);
    }
    try {
      const Tensors outputs = pick(evaluator::evaluate(converted_, inputs, options),
                                   pair_up(output_names(source_), output_names(converted_)));
      return reference.empty() ? differences_from_recording(outputs)
                               : differences(reference, outputs);
    } catch (const ir::Error& error) {
      if (error.kind() == ir::Error::Kind::Unsupported) throw;
      const std::string detail =
          fmt::format("the converted model fails where the source runs: {}", error.what());
      return ir::map(source_.outputs, [&](const ir::Output& output) {
        return Difference{output.name, false, 0, detail};
      });
    }
  }

  void judge() {
    result_.outputs = judge_converted(sample_.outputs, limits_);
    if (std::ranges::all_of(result_.outputs, &Difference::matches)) {
      if (!recorded_.empty() &&
          std::ranges::none_of(recorded_, [](const auto& output) { return bool(output.tensor); }))
        ir::refuse("the recording leaves every output open");
      if (recorded_.empty() && std::ranges::none_of(sample_.outputs, is_informative)) {
        ir::refuse(
            "every output is empty or not a number on these inputs; give real ones with --inputs");
      }
      result_.verdict = Verdict::Match;
      return;
    }
    const std::optional<Mismatch> fault = replay();
    if (!fault && options_.expect.empty() && recorded_.empty() && !is_halved_) {
      ir::refuse(
          "the outputs differ, but only by rounding that adds up: each operator agrees when it is "
          "given the source's operands");
    }
    if (recorded_.empty() && is_noise()) {
      ir::refuse(
          "the outputs differ, but the source's own move as much when its inputs change in their "
          "last bits");
    }
    result_.verdict = Verdict::Mismatch;
    result_.first_mismatch = fault.value_or(
        Mismatch{"", "", *std::ranges::find(result_.outputs, false, &Difference::matches)});
  }

  /// Quantized networks and near-ties magnify rounding. An output that differs no more than
  /// rounding alone makes it differ shows no fault, but nor does it show that there is none.
  bool is_noise() const {
    constexpr double kMargin = 4;
    const auto noise = differences(evaluator::evaluate(source_, sample_.inputs, limits_),
                                   evaluator::evaluate(source_, nudged(sample_.inputs), limits_));
    for (size_t i = 0; i < noise.size(); ++i) {
      const Difference& output = result_.outputs[i];
      const bool comparable = (output.largest_error == 0) == (noise[i].largest_error == 0);
      const bool explained = !noise[i].matches && comparable &&
                             output.largest_error <= kMargin * noise[i].largest_error;
      if (!output.matches && !explained) return false;
    }
    return true;
  }

  /// Runs the converted model again, and wherever it has a tensor under a name from the source,
  /// goes on from the source's value. Rounding then can't add up, so the first tensor that differs
  /// is a fault.
  std::optional<Mismatch> replay() const {
    struct Step {
      Tensor tensor;
      std::shared_ptr<const ir::Origin> origin;
    };
    std::unordered_multimap<std::string, Step> steps;
    std::unordered_map<size_t, std::shared_ptr<const ir::Origin>> origins;
    evaluator::Options options = limits_;
    options.observe = [&](const ir::Node& node, Value value, Tensor& tensor) {
      origins[value.id()] = node.origin;
      if (!value.name().empty()) steps.emplace(value.name(), Step{tensor, node.origin});
    };
    const Tensors reference = evaluator::evaluate(source_, sample_.inputs, options);

    std::optional<Mismatch> first;
    const auto note = [&](const Difference& difference,
                          const std::shared_ptr<const ir::Origin>& origin) {
      if (!first && !difference.matches)
        first = {origin ? origin->op : "", origin ? origin->place : "", difference};
    };
    options.observe = [&](const ir::Node&, Value value, Tensor& tensor) {
      if (steps.count(value.name()) != 1)
        return;  // A variable that is written twice has no one value.
      const Step& step = steps.find(value.name())->second;
      note(compare_tensor(value.name(), step.tensor, tensor, options_), step.origin);
      if (!first) tensor = step.tensor.cast(tensor.dtype()).reshaped(tensor.shape());
    };
    const std::vector<Difference> outputs = judge_converted(reference, options);
    for (size_t i = 0; i < outputs.size(); ++i)
      note(outputs[i], origins[source_.body.results[i].id()]);
    return first;
  }

  const Graph& source_;
  const Graph& converted_;
  const CheckOptions& options_;
  const mappings::Evidence& evidence_;
  bool is_halved_;
  evaluator::Options limits_;
  Sample sample_;
  /// For each output, if these stand in for those of the sample.
  std::vector<mappings::RecordedOutput> recorded_;
  CheckResult result_;
};

}  // namespace

CheckResult check_graphs(const Graph& source, const Graph& converted, const CheckOptions& options,
                         const mappings::Evidence& evidence, const std::string& /*title*/) {
  const bool is_halved = std::ranges::any_of(converted.body.nodes,
                                             [](const ir::Node& node) {
                                               return node.op == ir::Op::Cast &&
                                                      node.outputs[0].dtype() == ir::DType::Float16;
                                             }) &&
                         std::ranges::none_of(source.body.nodes, [](const ir::Node& node) {
                           return node.outputs[0].dtype() == ir::DType::Float16;
                         });
  return Check(source, converted, options, evidence, is_halved).run();
}

}  // namespace graphferry::api
