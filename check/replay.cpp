#include "check/replay.h"

#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Tensor;
using ir::Value;
using Basis = Pairing::Basis;
using Grade = Pairing::Grade;

/// The largest fraction of a tensor's elements that can be near-ties.
constexpr double kFew = 0.01;

/// Returns the reference in each layout that could give `shape`: reshaped, or with its channel axis
/// moved.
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

/// Returns int8 levels as the uint8 ones that a converter may store in their place.
Tensor as_unsigned(const Tensor& levels) {
  Tensor shifted = Tensor::uninitialized(ir::DType::UInt8, levels.shape());
  std::ranges::transform(levels.elements<int8_t>(), shifted.mutable_data<uint8_t>(),
                         [](int8_t level) { return static_cast<uint8_t>(level + 128); });
  return shifted;
}

/// Whether the operator samples an image at computed coordinates. A coordinate of several hundred
/// pixels has a much larger rounding error than the sampled values.
bool rounds_positions(const TracedTensor& traced) {
  return traced.node != nullptr && has_trait(traced.node->op, ir::Trait::Resamples);
}

/// Estimates the error that one rounding of a coordinate causes, if neighbouring pixels differ as
/// much as in random noise.
double error_of_positions(const Trace& trace, const TracedTensor& traced) {
  constexpr double kSteepest = 8;  // In mean magnitudes from one pixel to the next.
  const Tensor image = trace.tensor_of(traced.node->inputs[0]);
  int64_t max_size = 1;
  for (int axis = 2; axis < image.rank(); ++axis) max_size = std::max(max_size, image.dim(axis));
  return static_cast<double>(max_size) * 0x1p-23 * kSteepest * traced.summary.magnitude;
}

class Replayer {
 public:
  Replayer(const Trace& trace, const ConvertedModel& converted, const Tolerances& tolerances,
           Guidance guidance)
      : trace_(trace),
        converted_(converted),
        tolerances_(tolerances),
        guidance_(guidance),
        pairings_(trace.tensors().size()),
        partners_(converted.graph().value_count()) {
    for (size_t trace_index = 0; trace_index < trace.tensors().size(); ++trace_index) {
      const ir::Node* node = trace.tensors()[trace_index].node;
      if (node != nullptr && node->outputs[0] == trace.tensors()[trace_index].value)
        by_operand_.emplace(
            before_reshapes(first_operand(*node, [&](Value x) { return trace.index_of(x); })),
            trace_index);
    }
  }

  Replay run(evaluator::Options options) {
    ir::Tensors inputs;
    for (Value input : converted_.inputs()) {
      partners_[input.id()] = inputs.size();
      inputs.push_back(trace_.tensors()[inputs.size()].tensor);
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
    size_t trace_index;
    Pairing pairing;
    Tensor reference;
  };

  template <typename Find>
  static std::optional<size_t> first_operand(const ir::Node& node, const Find& find) {
    const auto operand =
        std::ranges::find_if(node.inputs, [](Value x) { return x && !x.constant(); });
    return operand == node.inputs.end() ? std::nullopt : find(*operand);
  }

  /// Returns the first of the traced tensors that differ from this one only in shape. Converters
  /// add and drop reshapes freely.
  std::optional<size_t> before_reshapes(std::optional<size_t> trace_index) const {
    while (trace_index) {
      const ir::Node* node = trace_.tensors()[*trace_index].node;
      if (node == nullptr || !has_trait(node->op, ir::Trait::Reshapes) ||
          !trace_.index_of(node->inputs[0]))
        break;
      trace_index = trace_.index_of(node->inputs[0]);
    }
    return trace_index;
  }

  void observe(const ir::Node& node, Value value, Tensor& tensor) {
    std::optional<Candidate> chosen;
    if (const std::optional<size_t> trace_index = trace_.index_by_name(value.name()))
      chosen = compare_with_traced(*trace_index, Basis::Name, tensor);
    // Tools that fuse operators may leave the first one's name on the last one's result.
    if (!chosen || chosen->pairing.grade > Grade::Unstable) {
      if (std::optional<Candidate> equal = find_by_value(tensor, chosen.has_value()))
        chosen = std::move(equal);
    }
    if (const std::optional<size_t> trace_index =
            chosen ? std::nullopt : find_by_structure(node, value))
      chosen = compare_with_traced(*trace_index, Basis::Structure, tensor);
    if (!chosen) return;

    const Pairing& pairing = chosen->pairing;
    std::optional<Pairing>& known = pairings_[chosen->trace_index];
    if (!known || pairing.basis > known->basis) known = pairing;
    partners_[value.id()] = chosen->trace_index;
    const bool is_guided = pairing.grade <= Grade::Unstable
                               ? guidance_ != Guidance::None
                               : guidance_ == Guidance::Full && pairing.basis == Basis::Name;
    // The tolerances of fp16 are so wide that small unrelated tensors may seem to be equal.
    constexpr int64_t kDistinctive = 64;
    if (tolerances_.all.is_fp16 && pairing.basis != Basis::Name && tensor.size() < kDistinctive)
      return;
    if (is_guided && chosen->reference.shape() == tensor.shape())
      tensor = chosen->reference.cast(tensor.dtype());
  }

  void note_output(size_t index, const Tensor& actual) {
    const ir::Graph& source = trace_.graph();
    const size_t trace_index = trace_.index_of(source.body.results[index]).value();
    Pairing output = grade(trace_index, Basis::Output, source.outputs[index].name,
                           trace_.tensors()[trace_index].tensor, actual);
    // If guidance replaced this tensor with the source's, keep the comparison made before that.
    std::optional<Pairing>& known = pairings_[trace_index];
    if (known && known->basis == Basis::Name) output.basis = Basis::Name;
    if (!known || known->basis == Basis::Structure || output.grade > Grade::Agrees) known = output;
  }

  /// Finds a traced tensor with these values. One that has no partner yet is preferred, unless only
  /// a paired one is identical: then this is a copy of that, such as a cast, and must stay one.
  std::optional<Candidate> find_by_value(const Tensor& tensor, bool must_be_new) const {
    const Summary summary = summarize(tensor);
    if (summary.informativeness == Informativeness::Nothing) return std::nullopt;
    const auto is_identical = [](const std::optional<Candidate>& candidate) {
      return candidate && candidate->pairing.comparison.difference.largest_error == 0;
    };
    std::optional<Candidate> unpaired, paired;
    for (size_t trace_index : trace_.find_similar(tensor.size(), summary.magnitude)) {
      const bool is_new = trace_.tensors()[trace_index].node != nullptr &&
                          !(pairings_[trace_index] && pairings_[trace_index]->holds());
      if (is_new ? unpaired.has_value() : must_be_new || is_identical(paired)) continue;
      std::optional<Candidate> candidate = agreeing_arrangement(trace_index, tensor);
      if (is_new && is_identical(candidate)) return candidate;
      std::optional<Candidate>& best = is_new ? unpaired : paired;
      if (!best || is_identical(candidate)) best = std::move(candidate);
    }
    return unpaired && !is_identical(paired) ? unpaired : paired;
  }

  std::optional<Candidate> agreeing_arrangement(size_t trace_index, const Tensor& tensor) const {
    for (const Tensor& reference :
         arrangements(trace_.tensors()[trace_index].tensor, tensor.shape())) {
      Candidate candidate = compare_with_traced(trace_index, Basis::Value, tensor, reference);
      if (candidate.pairing.holds()) return candidate;
    }
    return std::nullopt;
  }

  std::optional<size_t> find_by_structure(const ir::Node& node, Value value) const {
    const std::optional<size_t> operand =
        first_operand(node, [&](Value x) { return partners_[x.id()]; });
    if (!operand || node.outputs[0] != value) return std::nullopt;
    for (auto [entry, end] = by_operand_.equal_range(before_reshapes(operand)); entry != end;
         ++entry) {
      if (trace_.tensors()[entry->second].node->op == node.op && !pairings_[entry->second])
        return entry->second;
    }
    return std::nullopt;
  }

  /// Compares a tensor with a traced one. Converters may change the element type of an intermediate
  /// tensor or drop its axes of size 1, so neither counts as a difference.
  Candidate compare_with_traced(size_t trace_index, Basis basis, const Tensor& actual,
                                Tensor reference = {}) const {
    const TracedTensor& own = trace_.tensors()[trace_index];
    const auto squeezed = [](support::Ints shape) {
      std::erase(shape, 1);
      return shape;
    };
    if (!reference) {
      const bool fits = squeezed(own.tensor.shape()) == squeezed(actual.shape());
      reference = fits ? own.tensor.reshaped(actual.shape()) : own.tensor;
    }
    if (basis == Basis::Structure && own.node->op == ir::Op::QuantizeLinear &&
        reference.dtype() == ir::DType::Int8 && actual.dtype() == ir::DType::UInt8)
      reference = as_unsigned(reference);
    const ir::DType common = reference.dtype() == actual.dtype() || is_float(reference.dtype())
                                 ? reference.dtype()
                                 : ir::DType::Float64;
    return {
        trace_index,
        grade(trace_index, basis, own.value.name(), reference.cast(common), actual.cast(common)),
        reference};
  }

  Pairing grade(size_t trace_index, Basis basis, const std::string& name, const Tensor& reference,
                const Tensor& actual) const {
    Tolerance tolerance = tolerances_.of(name, trace_.tensors()[trace_index].value);
    const bool is_result = tolerance.is_result;
    tolerance.is_result |= basis == Basis::Value;
    // Levels minus a zero point of 1 are within a step of the levels, but are another tensor.
    tolerance.in_steps &= basis != Basis::Value;
    Pairing pairing = {basis, Grade::Agrees, compare(name, reference, actual, tolerance)};
    if (tolerance.is_fp16 && is_result) pairing.similarity = cosine_similarity(reference, actual);
    const Comparison& found = pairing.comparison;
    const bool is_coarse =
        tolerance.in_steps || tolerance.is_fp16 || tolerance.atol || tolerance.rtol;
    if (found.difference.matches) {
      // The noise was measured for 128 roundings, and one operator may well make 16.
      if (!is_coarse && guidance_ != Guidance::Tolerance && found.severity() > kRoundingSeverity &&
          !rounds_positions(trace_.tensors()[trace_index]) &&
          found.severity() > trace_.noise_at(trace_index).severity() / 8)
        pairing.grade = Grade::Drifts;
    } else if (tolerance.is_fp16) {
      // A model that makes its decisions in fp16 may get a few of them the other way.
      const bool flips =
          basis != Basis::Value && !is_float(reference.dtype()) && found.failing_fraction <= kFew;
      pairing.grade = flips ? Grade::NearTies : Grade::Differs;
    } else {
      pairing.grade = excuse(trace_index, found, basis);
    }
    return pairing;
  }

  /// Grades a difference by whether rounding alone changes the source's tensor as much.
  Grade excuse(size_t trace_index, const Comparison& found, Basis basis) const {
    const auto size = static_cast<double>(trace_.tensors()[trace_index].tensor.size());
    const bool is_few = found.failing_fraction <= kFew;
    if (!found.difference.worst || (basis == Basis::Value && !is_few)) return Grade::Differs;
    if (const TracedTensor& own = trace_.tensors()[trace_index];
        rounds_positions(own) && found.difference.largest_error <= error_of_positions(trace_, own))
      return Grade::NearTies;
    const Comparison& noise = trace_.noise_at(trace_index);
    const bool is_explained =
        noise.difference.worst &&
        found.difference.largest_error <= 2 * noise.difference.largest_error &&
        found.failing_fraction <= 2 * noise.failing_fraction + 1 / size;
    return !is_explained ? Grade::Differs : is_few ? Grade::NearTies : Grade::Unstable;
  }

  const Trace& trace_;
  const ConvertedModel& converted_;
  const Tolerances& tolerances_;
  Guidance guidance_;
  Replay pairings_;
  /// Maps each value of the converted model to the trace index of the matching source tensor.
  std::vector<std::optional<size_t>> partners_;
  /// The source's nodes, keyed by the trace index of their first non-constant operand.
  std::multimap<std::optional<size_t>, size_t> by_operand_;
};

}  // namespace

Replay replay(const Trace& trace, const ConvertedModel& converted, const Tolerances& tolerances,
              Guidance guidance, const evaluator::Options& limits) {
  return Replayer(trace, converted, tolerances, guidance).run(limits);
}

}  // namespace graphferry::checker
