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

/// Made-up inputs can send a loop on for ever, or let every box through a detector.
evaluator::Options limits_for(const CheckOptions& options) {
  if (!options.inputs.empty()) return {};
  return {.most_loop_trips = 100'000, .most_tensor_bytes = int64_t{1} << 30};
}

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
  std::mt19937 engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must be the same.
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
  Check(const Graph& source, const Graph& converted, const CheckOptions& options)
      : source_(source), converted_(converted), options_(options), limits_(limits_for(options)) {}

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
    if (options_.inputs.empty()) {
      sample_ = run_seeded(narrower_graph(), limits_);
      if (&narrower_graph() == &source_) return;
      sample_.inputs = pick(sample_.inputs, pair_up(input_names(source_), input_names(converted_)));
    } else {
      sample_.inputs = read_inputs(source_, options_.inputs);
    }
    sample_.outputs = options_.expect.empty()
                          ? evaluator::evaluate(source_, sample_.inputs, limits_)
                          : read_expected();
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

  Tensors run_converted(const evaluator::Options& options) const {
    const Tensors inputs =
        pick(sample_.inputs, pair_up(input_names(converted_), input_names(source_)));
    return pick(evaluator::evaluate(converted_, inputs, options),
                pair_up(output_names(source_), output_names(converted_)));
  }

  std::vector<Difference> differences(const Tensors& reference, const Tensors& actual) const {
    return ir::map(ir::iota(0, std::ssize(actual)), [&](int64_t i) {
      return compare(source_.outputs[i].name, reference[i], actual[i], options_);
    });
  }

  void judge() {
    try {
      result_.outputs = differences(sample_.outputs, run_converted(limits_));
    } catch (const ir::Error& error) {
      if (error.kind() == ir::Error::Kind::Unsupported) throw;
      const std::string detail =
          fmt::format("the converted model fails where the source runs: {}", error.what());
      result_.outputs = ir::map(source_.outputs, [&](const ir::Output& output) {
        return Difference{output.name, false, 0, detail};
      });
    }
    if (std::ranges::all_of(result_.outputs, &Difference::matches)) {
      if (std::ranges::none_of(sample_.outputs, is_informative)) {
        ir::refuse(
            "every output is empty or not a number on these inputs; give real ones with --inputs");
      }
      result_.verdict = Verdict::Match;
    } else if (is_noise()) {
      ir::refuse(
          "the outputs differ, but the source's own move as much when its inputs change in their "
          "last bits");
    } else {
      result_.verdict = Verdict::Mismatch;
      result_.first_mismatch = locate();
    }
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

  /// The first tensor of the source that the converted model also has, under its name, and gets
  /// wrong.
  Mismatch locate() const {
    std::unordered_map<std::string, Tensor> theirs;
    evaluator::Options options = limits_;
    options.observe = [&](const ir::Node&, Value value, const Tensor& tensor) {
      theirs.emplace(value.name(), tensor);
    };
    try {
      run_converted(options);
    } catch (const ir::Error&) {
      // The failure is already the verdict. What it computed before that may show the cause.
    }
    theirs.erase("");

    const auto wrong = std::ranges::find(result_.outputs, false, &Difference::matches);
    const Value wrong_output = source_.body.results[wrong - result_.outputs.begin()];
    std::optional<Mismatch> first;
    options.observe = [&](const ir::Node& node, Value value, const Tensor& tensor) {
      const auto other = theirs.extract(value.name());
      if (first || (other.empty() && value != wrong_output)) return;
      const Difference difference =
          value == wrong_output ? *wrong : compare(value.name(), tensor, other.mapped(), options_);
      if (!difference.matches && node.origin)
        first = {node.origin->op, node.origin->place, difference};
    };
    evaluator::evaluate(source_, sample_.inputs, options);
    return first.value_or(Mismatch{"", "", *wrong});
  }

  const Graph& source_;
  const Graph& converted_;
  const CheckOptions& options_;
  evaluator::Options limits_;
  Sample sample_;
  CheckResult result_;
};

}  // namespace

CheckResult check_graphs(const Graph& source, const Graph& converted, const CheckOptions& options) {
  return Check(source, converted, options).run();
}

}  // namespace graphferry::api
