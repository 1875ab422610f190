#include "check/diagnosis.h"

#include <fmt/core.h>

#include <functional>

namespace graphferry::checker {
namespace {

using ir::Op;
using Basis = Pairing::Basis;
using Grade = Pairing::Grade;
using Steps = std::vector<size_t>;

/// Operators with weights. Tools fold their neighbours into them, but never drop them.
bool is_layer(const Step& step) {
  return step.node != nullptr &&
         support::contains(std::array{Op::Conv, Op::ConvInteger, Op::ConvTranspose, Op::GRU,
                                      Op::LSTM, Op::MatMul, Op::QLinearConv, Op::RNN},
                           step.node->op);
}

struct Region {
  /// In the order of the run.
  Steps inside;
  Steps border;
};

/// All that the values of `starts` depend on, back to the steps at which it `ends`.
Region region_behind(const Trace& trace, const Steps& starts,
                     const std::function<bool(size_t)>& ends) {
  std::set<size_t> seen(starts.begin(), starts.end());
  Region region;
  // Sequences aren't traced, so the way leads through the nodes that make them.
  std::set<size_t> sequences;
  const auto add_operands = [&](const ir::Node& node) {
    if (node.op == Op::Shape) return;
    for_each_use(node, [&](ir::Value operand) {
      if (const std::optional<size_t> step = trace.step_of(operand)) seen.insert(*step);
      if (operand.type().is_sequence()) sequences.insert(operand.id());
    });
  };
  const std::vector<ir::Node>& nodes = trace.graph().body.nodes;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    bool is_needed = false;
    for (ir::Value output : node->outputs) {
      is_needed |= sequences.contains(output.id());
      const std::optional<size_t> step = trace.step_of(output);
      if (!step || !seen.contains(*step)) continue;
      const bool is_border = ends(*step);
      (is_border ? region.border : region.inside).push_back(*step);
      is_needed |= !is_border;
    }
    if (is_needed) add_operands(*node);
  }
  std::ranges::sort(region.inside);
  return region;
}

/// The steps that went into `symptom` and were not compared, may be where it went wrong: a fused
/// layer has only its last result.
size_t suspect_behind(const Trace& trace, const Replay& replay, size_t symptom) {
  const Steps span = region_behind(trace, {symptom}, [&](size_t step) {
                       return step != symptom && replay[step] && replay[step]->holds();
                     }).inside;
  const auto is_unlike = [&](size_t step) { return replay[step].has_value(); };
  const auto first = [&](const auto& test) -> std::optional<size_t> {
    const auto found = std::ranges::find_if(span, test);
    return found == span.end() ? std::nullopt : std::optional(*found);
  };
  const std::optional<size_t> layer =
      first([&](size_t step) { return is_layer(trace.steps()[step]); });
  const size_t unlike = first(is_unlike).value_or(symptom);
  return layer && *layer < unlike ? *layer : unlike;
}

Fault blame(const Trace& trace, const Replay& replay, size_t symptom) {
  const size_t suspect = suspect_behind(trace, replay, symptom);
  const Step& shown = trace.steps()[symptom];
  Difference difference = replay[symptom] ? replay[symptom]->comparison.difference
                                          : Difference{shown.value.name(), false, 0,
                                                       "the converted model fails before it"};
  if (difference.matches) {
    difference.detail = fmt::format("off by up to {:.2g}, which is more than rounding, and grows",
                                    difference.largest_error);
  }
  const ir::Node* node = trace.steps()[suspect].node;
  // A node within a source operator has no name of its own.
  for (size_t step = symptom; difference.tensor.empty() && step < trace.steps().size(); ++step)
    difference.tensor = trace.steps()[step].value.name();
  const ir::Origin origin = node != nullptr && node->origin ? *node->origin : ir::Origin();
  return {suspect, {origin.op, origin.location, difference, origin.row}};
}

bool is_graded(const Replay& replay, size_t step, Grade grade) {
  return replay[step] && replay[step]->grade == grade;
}

/// A difference that only magnifies an earlier drift is not the cause.
size_t first_symptom(const Replay& replay, const Steps& steps) {
  constexpr double kMagnified = 30;
  std::optional<size_t> drift;
  double largest_drift = 0;
  for (size_t step : steps) {
    if (is_graded(replay, step, Grade::Differs))
      return drift && replay[step]->comparison.severity < kMagnified * largest_drift ? *drift
                                                                                     : step;
    if (!is_graded(replay, step, Grade::Drifts)) continue;
    drift = drift.value_or(step);
    largest_drift = std::max(largest_drift, replay[step]->comparison.severity);
  }
  return drift.value_or(steps.front());
}

size_t step_of_output(const Trace& trace, size_t output) {
  return trace.step_of(trace.graph().body.results[output]).value();
}

}  // namespace

std::optional<Fault> find_cause(const Trace& trace, const Replay& replay,
                                const std::vector<size_t>& outputs) {
  const auto is_excused = [&](size_t step) {
    return replay[step] && replay[step]->grade <= Grade::Unstable;
  };
  Steps starts =
      support::map(outputs, [&](size_t output) { return step_of_output(trace, output); });
  std::erase_if(starts, is_excused);
  if (starts.empty()) return std::nullopt;
  Steps inside = region_behind(trace, starts, is_excused).inside;
  // A name or an output is better evidence than a likeness of structure.
  Steps certain = inside;
  std::erase_if(certain, [&](size_t step) {
    return !replay[step] || replay[step]->basis == Basis::Structure;
  });
  if (certain.empty()) certain = inside.empty() ? starts : inside;
  size_t symptom = first_symptom(replay, certain);
  if (replay[symptom] && replay[symptom]->basis == Basis::Output) {
    const size_t suspect = suspect_behind(trace, replay, symptom);
    if (replay[suspect] && trace.steps()[suspect].node != nullptr &&
        trace.steps()[suspect].node->origin != trace.steps()[symptom].node->origin)
      symptom = suspect;
  }
  return blame(trace, replay, symptom);
}

Diagnosis look_behind(const Trace& trace, const Replay& replay, size_t output) {
  const Region region = region_behind(trace, {step_of_output(trace, output)}, [&](size_t step) {
    return replay[step] && replay[step]->holds() &&
           trace.steps()[step].summary.worth == Informativeness::Much;
  });
  Diagnosis diagnosis;
  for (size_t step : region.inside) {
    const Step& own = trace.steps()[step];
    diagnosis.has_blind_spot |= is_layer(own) && own.node->outputs[0] == own.value && !replay[step];
    // The outputs match, so it takes good evidence that the two tensors are meant to be the same.
    const bool is_fault = is_graded(replay, step, Grade::Differs) &&
                          replay[step]->comparison.difference.worst &&
                          (replay[step]->basis != Basis::Structure || is_layer(own));
    if (is_fault && !diagnosis.fault) diagnosis.fault = blame(trace, replay, step);
  }
  for (size_t step : support::concatenated(region.border, region.inside)) {
    const Step& own = trace.steps()[step];
    if (replay[step] && replay[step]->holds() && own.summary.worth != Informativeness::Nothing)
      diagnosis.witnesses.push_back(own.value.name().empty() && own.node->origin
                                        ? to_string(*own.node->origin)
                                        : own.value.name());
  }
  return diagnosis;
}

}  // namespace graphferry::checker
