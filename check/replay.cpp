#include "check/replay.h"

#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Tensor;
using ir::Value;
using Basis = Pairing::Basis;
using Grade = Pairing::Grade;

/// The reference in the other's layouts: as it lies, or with its channels moved.
ir::Tensors arrangements(const Tensor& reference, const support::Ints& shape) {
  ir::Tensors found = {reference.reshaped(shape)};
  if (reference.rank() < 3) return found;
  const support::Ints channels_first =
      support::concatenated({0, reference.rank() - 1}, support::iota(1, reference.rank() - 1));
  for (const support::Ints& order :
       {channels_first, support::inverse_permutation(channels_first)}) {
    if (support::map(order, [&](int64_t axis) { return reference.dim(axis); }) == shape)
      found.push_back(evaluator::evaluate(ir::Op::Transpose, {{"perm", order}}, {reference})[0]);
  }
  return found;
}

/// A position of some hundred pixels is rounded far more coarsely than the values that it weighs.
bool rounds_positions(const Step& step) {
  using enum ir::Op;
  return step.node != nullptr &&
         support::contains(std::array{GridSample, Interpolate, Resize, RoiAlign}, step.node->op);
}

/// How far one rounding of a position moves a sample, if its neighbours are as unlike as in noise.
double error_of_positions(const Trace& trace, const Step& step) {
  constexpr double kSteepest = 8;  // In mean magnitudes from one pixel to the next.
  const std::optional<size_t> source = trace.step_of(step.node->inputs[0]);
  const Tensor& image = source ? trace.steps()[*source].tensor : step.node->inputs[0].constant();
  int64_t extent = 1;
  for (int axis = 2; axis < image.rank(); ++axis) extent = std::max(extent, image.dim(axis));
  return static_cast<double>(extent) * 0x1p-23 * kSteepest * step.summary.magnitude;
}

class Replayer {
 public:
  Replayer(const Trace& trace, const ConvertedModel& converted, const Tolerances& tolerances,
           Guidance guidance)
      : trace_(trace),
        converted_(converted),
        tolerances_(tolerances),
        guidance_(guidance),
        pairings_(trace.steps().size()),
        partners_(converted.graph().value_count()) {
    for (size_t step = 0; step < trace.steps().size(); ++step) {
      const ir::Node* node = trace.steps()[step].node;
      if (node != nullptr && node->outputs[0] == trace.steps()[step].value)
        by_operand_.emplace(first_operand(*node, [&](Value x) { return trace.step_of(x); }), step);
    }
  }

  Replay run(evaluator::Options options) {
    ir::Tensors inputs;
    for (Value input : converted_.inputs()) {
      partners_[input.id()] = inputs.size();
      inputs.push_back(trace_.steps()[inputs.size()].tensor);
    }
    options.observe = [&](const ir::Node& node, Value value, Tensor& tensor) {
      observe(node, value, tensor);
    };
    try {
      const ir::Tensors outputs = converted_.run("comparing operator by operator", inputs, options);
      for (size_t i = 0; i < outputs.size(); ++i) note_output(i, outputs[i]);
    } catch (const support::Error& error) {
      if (error.kind() != support::Error::Kind::BadInput) throw;
    }
    return std::move(pairings_);
  }

 private:
  /// A pairing, with the source's tensor as the converted model would hold it.
  struct Candidate {
    size_t step;
    Pairing pairing;
    Tensor reference;
  };

  template <typename Find>
  static std::optional<size_t> first_operand(const ir::Node& node, const Find& find) {
    const auto operand =
        std::ranges::find_if(node.inputs, [](Value x) { return x && !x.constant(); });
    return operand == node.inputs.end() ? std::nullopt : find(*operand);
  }

  void observe(const ir::Node& node, Value value, Tensor& tensor) {
    std::optional<Candidate> chosen;
    if (const std::optional<size_t> step = trace_.step_named(value.name()))
      chosen = hold_against(*step, Basis::Name, tensor);
    // Tools that fuse operators may leave the first one's name on the last one's result.
    if (!chosen || chosen->pairing.grade > Grade::Unstable) {
      if (std::optional<Candidate> equal = find_by_value(tensor, chosen.has_value()))
        chosen = std::move(equal);
    }
    if (const std::optional<size_t> step = chosen ? std::nullopt : find_by_structure(node, value))
      chosen = hold_against(*step, Basis::Structure, tensor);
    if (!chosen) return;

    const Pairing& pairing = chosen->pairing;
    std::optional<Pairing>& known = pairings_[chosen->step];
    if (!known || pairing.basis > known->basis) known = pairing;
    partners_[value.id()] = chosen->step;
    const bool is_guided = pairing.grade <= Grade::Unstable
                               ? guidance_ != Guidance::None
                               : guidance_ == Guidance::Full && pairing.basis == Basis::Name;
    if (is_guided && chosen->reference.shape() == tensor.shape())
      tensor = chosen->reference.cast(tensor.dtype());
  }

  void note_output(size_t index, const Tensor& actual) {
    const ir::Graph& source = trace_.graph();
    const size_t step = trace_.step_of(source.body.results[index]).value();
    Pairing output =
        grade(step, Basis::Output, source.outputs[index].name, trace_.steps()[step].tensor, actual);
    // Where guidance has put the source's tensor in place, what was seen before it is the truth.
    std::optional<Pairing>& known = pairings_[step];
    if (known && known->basis == Basis::Name) output.basis = Basis::Name;
    if (!known || known->basis == Basis::Structure || output.grade > Grade::Agrees) known = output;
  }

  std::optional<Candidate> find_by_value(const Tensor& tensor, bool must_be_new) const {
    const Summary summary = summarize(tensor);
    if (summary.worth == Informativeness::Nothing) return std::nullopt;
    std::optional<Candidate> taken;
    for (size_t step : trace_.steps_like(tensor.size(), summary.magnitude)) {
      const bool is_new =
          trace_.steps()[step].node != nullptr && !(pairings_[step] && pairings_[step]->holds());
      if (!is_new && (must_be_new || taken)) continue;
      for (const Tensor& reference : arrangements(trace_.steps()[step].tensor, tensor.shape())) {
        Candidate candidate = hold_against(step, Basis::Value, tensor, reference);
        if (!candidate.pairing.holds()) continue;
        if (is_new) return candidate;
        taken = std::move(candidate);
      }
    }
    return taken;
  }

  std::optional<size_t> find_by_structure(const ir::Node& node, Value value) const {
    const std::optional<size_t> operand =
        first_operand(node, [&](Value x) { return partners_[x.id()]; });
    if (!operand || node.outputs[0] != value) return std::nullopt;
    for (auto [entry, end] = by_operand_.equal_range(operand); entry != end; ++entry) {
      if (trace_.steps()[entry->second].node->op == node.op && !pairings_[entry->second])
        return entry->second;
    }
    return std::nullopt;
  }

  /// Within a model, tools are free to choose another element type or to drop an axis of one.
  Candidate hold_against(size_t step, Basis basis, const Tensor& actual,
                         Tensor reference = {}) const {
    const Step& own = trace_.steps()[step];
    const auto squeezed = [](support::Ints shape) {
      std::erase(shape, 1);
      return shape;
    };
    if (!reference) {
      const bool fits = squeezed(own.tensor.shape()) == squeezed(actual.shape());
      reference = fits ? own.tensor.reshaped(actual.shape()) : own.tensor;
    }
    const ir::DType common = reference.dtype() == actual.dtype() || is_float(reference.dtype())
                                 ? reference.dtype()
                                 : ir::DType::Float64;
    return {step, grade(step, basis, own.value.name(), reference.cast(common), actual.cast(common)),
            reference};
  }

  Pairing grade(size_t step, Basis basis, const std::string& name, const Tensor& reference,
                const Tensor& actual) const {
    const Tolerance tolerance = tolerances_.of(name, trace_.steps()[step].value);
    Pairing pairing = {basis, Grade::Agrees, compare(name, reference, actual, tolerance)};
    const Comparison& found = pairing.comparison;
    const bool is_coarse =
        tolerance.in_steps || tolerance.is_fp16 || tolerance.atol || tolerance.rtol;
    if (found.difference.matches) {
      // The noise is that of 128 roundings, and an operator may well make 16.
      if (!is_coarse && guidance_ != Guidance::Tolerance && found.severity > kPlainRounding &&
          !rounds_positions(trace_.steps()[step]) &&
          found.severity > trace_.noise_at(step).severity / 8)
        pairing.grade = Grade::Drifts;
    } else {
      pairing.grade = tolerance.is_fp16 ? Grade::Differs : excuse(step, found, basis);
    }
    return pairing;
  }

  /// Whether the source itself moves as much by rounding.
  Grade excuse(size_t step, const Comparison& found, Basis basis) const {
    constexpr double kFew = 0.01;
    const auto size = static_cast<double>(trace_.steps()[step].tensor.size());
    const bool is_few = found.failing_share <= kFew;
    if (!found.difference.worst || (basis == Basis::Value && !is_few)) return Grade::Differs;
    if (const Step& own = trace_.steps()[step];
        rounds_positions(own) && found.difference.largest_error <= error_of_positions(trace_, own))
      return Grade::NearTies;
    const Comparison& noise = trace_.noise_at(step);
    const bool is_explained =
        noise.difference.worst &&
        found.difference.largest_error <= 2 * noise.difference.largest_error &&
        found.failing_share <= 2 * noise.failing_share + 1 / size;
    return !is_explained ? Grade::Differs : is_few ? Grade::NearTies : Grade::Unstable;
  }

  const Trace& trace_;
  const ConvertedModel& converted_;
  const Tolerances& tolerances_;
  Guidance guidance_;
  Replay pairings_;
  /// For each value of the converted model, the step that it stands for.
  std::vector<std::optional<size_t>> partners_;
  /// The source's nodes, by the step of their first computed operand.
  std::multimap<std::optional<size_t>, size_t> by_operand_;
};

}  // namespace

Replay replay(const Trace& trace, const ConvertedModel& converted, const Tolerances& tolerances,
              Guidance guidance, const evaluator::Options& limits) {
  return Replayer(trace, converted, tolerances, guidance).run(limits);
}

}  // namespace graphferry::checker
