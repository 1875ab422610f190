#include "check/diagnosis.h"

#include <fmt/core.h>

#include <functional>

namespace graphferry::checker {
namespace {

using ir::Op;
using Basis = Pairing::Basis;
using Grade = Pairing::Grade;
using TraceIndices = std::vector<size_t>;

/// Whether the tensor comes from an operator with weights. Converters fuse neighbouring operators
/// into such a layer, but never remove it.
bool is_layer(const TracedTensor& traced) {
  return traced.node != nullptr && has_trait(traced.node->op, ir::Trait::Weighted);
}

struct Region {
  /// Sorted in execution order.
  TraceIndices inside;
  TraceIndices border;
};

/// Collects the tensors that `starts` depend on. The search stops at tensors for which `ends` is
/// true, which form the border.
Region upstream_region(const Trace& trace, const TraceIndices& starts,
                       const std::function<bool(size_t)>& ends) {
  std::set<size_t> seen(starts.begin(), starts.end());
  Region region;
  // Values that were not traced, such as sequences, are followed through their nodes.
  std::set<size_t> untraced;
  const auto add_operands = [&](const ir::Node& node) {
    if (node.op == Op::Shape) return;
    for_each_use(node, [&](ir::Value operand) {
      if (const std::optional<size_t> trace_index = trace.index_of(operand))
        seen.insert(*trace_index);
      else
        untraced.insert(operand.id());
    });
  };
  const std::vector<ir::Node>& nodes = trace.graph().body.nodes;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    bool is_needed = false;
    for (ir::Value output : node->outputs) {
      is_needed |= untraced.contains(output.id());
      const std::optional<size_t> trace_index = trace.index_of(output);
      if (!trace_index || !seen.contains(*trace_index)) continue;
      const bool is_border = ends(*trace_index);
      (is_border ? region.border : region.inside).push_back(*trace_index);
      is_needed |= !is_border;
    }
    if (is_needed) add_operands(*node);
  }
  std::ranges::sort(region.inside);
  return region;
}

/// Returns the tensors between `symptom` and the last ones before it that match.
TraceIndices span_before(const Trace& trace, const Replay& replay, size_t symptom) {
  return upstream_region(trace, {symptom},
                         [&](size_t trace_index) {
                           return trace_index != symptom && replay[trace_index] &&
                                  replay[trace_index]->holds();
                         })
      .inside;
}

/// Returns the tensor where the difference seen at `symptom` most likely starts. This may be an
/// earlier tensor that was not compared, because a fused layer keeps only its last result.
size_t upstream_suspect(const Trace& trace, const Replay& replay, size_t symptom) {
  const TraceIndices span = span_before(trace, replay, symptom);
  const auto is_compared = [&](size_t trace_index) { return replay[trace_index].has_value(); };
  const auto first = [&](const auto& test) -> std::optional<size_t> {
    const auto found = std::ranges::find_if(span, test);
    return found == span.end() ? std::nullopt : std::optional(*found);
  };
  const std::optional<size_t> layer =
      first([&](size_t trace_index) { return is_layer(trace.tensors()[trace_index]); });
  const size_t unlike = first(is_compared).value_or(symptom);
  return layer && *layer < unlike ? *layer : unlike;
}

Fault blame(const Trace& trace, const Replay& replay, size_t symptom) {
  const size_t suspect = upstream_suspect(trace, replay, symptom);
  const TracedTensor& shown = trace.tensors()[symptom];
  Difference difference =
      replay[symptom] ? replay[symptom]->comparison.difference
                      : Difference{shown.value.name(), false, 0,
                                   "the converted model fails before computing this tensor"};
  if (difference.matches) {
    difference.detail = fmt::format("off by up to {:.2g}, which is more than rounding, and grows",
                                    difference.largest_error);
  }
  const ir::Node* node = trace.tensors()[suspect].node;
  // An intermediate value of a source operator has no name, so use the next named tensor.
  for (size_t trace_index = symptom;
       difference.tensor.empty() && trace_index < trace.tensors().size(); ++trace_index)
    difference.tensor = trace.tensors()[trace_index].value.name();
  const ir::Origin origin = node != nullptr && node->origin ? *node->origin : ir::Origin();
  Fault fault = {suspect, {origin.op, origin.location, difference, origin.row}};
  for (size_t trace_index : span_before(trace, replay, symptom)) {
    if (const ir::Node* candidate = trace.tensors()[trace_index].node)
      add_to_span(fault.mismatch, *candidate);
  }
  return fault;
}

bool is_graded(const Replay& replay, size_t trace_index, Grade grade) {
  return replay[trace_index] && replay[trace_index]->grade == grade;
}

/// Returns the first tensor that differs, or an earlier drift if the difference only magnifies it.
size_t first_symptom(const Replay& replay, const TraceIndices& indices) {
  constexpr double kMagnified = 30;
  std::optional<size_t> drift;
  double largest_drift = 0;
  for (size_t trace_index : indices) {
    if (is_graded(replay, trace_index, Grade::Differs))
      return drift && replay[trace_index]->comparison.severity() < kMagnified * largest_drift
                 ? *drift
                 : trace_index;
    if (!is_graded(replay, trace_index, Grade::Drifts)) continue;
    drift = drift.value_or(trace_index);
    largest_drift = std::max(largest_drift, replay[trace_index]->comparison.severity());
  }
  return drift.value_or(indices.front());
}

/// Whether the node returns the elements of its first operand, and no others.
bool only_rearranges(const ir::Node& node) {
  if (!has_trait(node.op, ir::Trait::MovesData)) return false;
  const ir::Value x = node.inputs[0], y = node.outputs[0];
  return x.type().has_rank() && y.type().has_rank() &&
         element_count(x.shape()) == element_count(y.shape());
}

/// Returns the ids of the values from which only constant scales, shifts and rearrangements lead to
/// a tensor that matches. A converter may have fused those into the layer that computes the value.
std::set<size_t> values_before_matching_affine(const Trace& trace, const Replay& replay) {
  std::set<size_t> found;
  const auto is_computed = [](ir::Value operand) { return operand && !operand.constant(); };
  const std::vector<ir::Node>& nodes = trace.graph().body.nodes;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    constexpr std::array kAffine = {Op::Add, Op::BatchNormalization, Op::Div, Op::Mul, Op::Sub};
    if ((!support::contains(kAffine, node->op) && !only_rearranges(*node)) ||
        std::ranges::count_if(node->inputs, is_computed) != 1)
      continue;
    const std::optional<size_t> result = trace.index_of(node->outputs[0]);
    if (found.contains(node->outputs[0].id()) ||
        (result && replay[*result] && replay[*result]->holds()))
      found.insert(std::ranges::find_if(node->inputs, is_computed)->id());
  }
  return found;
}

size_t index_of_output(const Trace& trace, size_t output) {
  return trace.index_of(trace.graph().body.results[output]).value();
}

}  // namespace

void add_to_span(Mismatch& mismatch, const ir::Node& node) {
  if (node.origin && !support::contains(mismatch.span, to_string(*node.origin)))
    mismatch.span.push_back(to_string(*node.origin));
}

std::optional<Fault> find_cause(const Trace& trace, const Replay& replay,
                                const std::vector<size_t>& outputs) {
  const auto is_excused = [&](size_t trace_index) {
    return replay[trace_index] && replay[trace_index]->grade <= Grade::Unstable;
  };
  TraceIndices starts =
      support::map(outputs, [&](size_t output) { return index_of_output(trace, output); });
  std::erase_if(starts, is_excused);
  if (starts.empty()) return std::nullopt;
  TraceIndices inside = upstream_region(trace, starts, is_excused).inside;
  // Prefer tensors paired by name, value or as outputs, which is more reliable than by structure.
  TraceIndices certain = inside;
  std::erase_if(certain, [&](size_t trace_index) {
    return !replay[trace_index] || replay[trace_index]->basis == Basis::Structure;
  });
  if (certain.empty()) certain = inside.empty() ? starts : inside;
  size_t symptom = first_symptom(replay, certain);
  if (replay[symptom] && support::contains(starts, symptom)) {
    const size_t suspect = upstream_suspect(trace, replay, symptom);
    if (replay[suspect] && trace.tensors()[suspect].node != nullptr &&
        trace.tensors()[suspect].node->origin != trace.tensors()[symptom].node->origin)
      symptom = suspect;
  }
  return blame(trace, replay, symptom);
}

std::optional<Fault> find_any_fault(const Trace& trace, const Replay& replay) {
  const std::set<size_t> maybe_fused = values_before_matching_affine(trace, replay);
  for (size_t i = 0; i < replay.size(); ++i) {
    if (is_graded(replay, i, Grade::Differs) && replay[i]->basis == Basis::Name &&
        replay[i]->comparison.difference.worst && is_float(trace.tensors()[i].tensor.dtype()) &&
        !maybe_fused.contains(trace.tensors()[i].value.id()))
      return blame(trace, replay, i);
  }
  return std::nullopt;
}

Diagnosis find_hidden_fault(const Trace& trace, const Replay& replay,
                            const std::vector<size_t>& outputs) {
  const TraceIndices starts =
      support::map(outputs, [&](size_t output) { return index_of_output(trace, output); });
  const Region region = upstream_region(trace, starts, [&](size_t trace_index) {
    return replay[trace_index] && replay[trace_index]->holds() &&
           trace.tensors()[trace_index].summary.informativeness == Informativeness::Much;
  });
  const std::set<size_t> maybe_fused = values_before_matching_affine(trace, replay);
  Diagnosis diagnosis;
  for (size_t trace_index : region.inside) {
    const TracedTensor& own = trace.tensors()[trace_index];
    diagnosis.has_uncompared_layer |=
        is_layer(own) && own.node->outputs[0] == own.value && !replay[trace_index];
    // The outputs match, so report a fault only if the two tensors are reliably paired.
    const bool is_fault = is_graded(replay, trace_index, Grade::Differs) &&
                          replay[trace_index]->comparison.difference.worst &&
                          (replay[trace_index]->basis != Basis::Structure ||
                           (is_layer(own) && !maybe_fused.contains(own.value.id())));
    if (is_fault && !diagnosis.fault) diagnosis.fault = blame(trace, replay, trace_index);
  }
  for (size_t trace_index : support::concatenated(region.border, region.inside)) {
    const TracedTensor& own = trace.tensors()[trace_index];
    if (replay[trace_index] && replay[trace_index]->holds() &&
        own.summary.informativeness != Informativeness::Nothing)
      diagnosis.matching_tensors.push_back(own.value.name().empty() && own.node->origin
                                               ? to_string(*own.node->origin)
                                               : own.value.name());
  }
  return diagnosis;
}

}  // namespace graphferry::checker
