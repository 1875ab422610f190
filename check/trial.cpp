#include "check/trial.h"

#include <cmath>

#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Tensor;
using ir::Tensors;
using Comparisons = std::vector<Comparison>;
/// Compares one output with what it should be.
using Judge = std::function<Comparison(size_t output, const Tensor& actual)>;

/// A framework's probabilities are precise only down to about this size.
constexpr double kSmallestRecordedProbability = 1e-6;

Judge judge_by(const CheckContext& bench, const Tensors& expected,
               double smallest_probability = kSmallestRecordedProbability) {
  return [&, smallest_probability](size_t i, const Tensor& actual) {
    const std::string& name = bench.source.outputs[i].name;
    Tolerance tolerance = bench.tolerances.of(name, bench.source.body.results[i]);
    tolerance.largest_atol = std::max(tolerance.largest_atol, smallest_probability);
    return compare(name, expected[i], actual, tolerance);
  };
}

Comparisons judge_all(const Judge& judge, const Tensors& outputs) {
  return support::map(support::iota(0, std::ssize(outputs)),
                      [&](int64_t i) { return judge(i, outputs[i]); });
}

Comparisons run_converted(const CheckContext& bench, const Tensors& inputs, const Judge& judge) {
  try {
    return judge_all(judge,
                     bench.converted.run("running the converted model", inputs, bench.limits));
  } catch (const support::Error& error) {
    if (error.kind() != support::Error::Kind::BadInput) throw;
    const std::string detail =
        fmt::format("the converted model fails where the source runs: {}", error.what());
    return support::map(bench.source.outputs, [&](const ir::Output& output) {
      return Comparison{{output.name, false, 0, detail}, HUGE_VAL, 1};
    });
  }
}

Trial trial_of(const Tensors& inputs, const Comparisons& outputs) {
  Trial trial = {inputs};
  trial.outputs = support::map(outputs, [](const Comparison& output) { return output.difference; });
  trial.is_tested.assign(outputs.size(), true);
  if (!std::ranges::all_of(trial.outputs, &Difference::matches)) trial.verdict = Verdict::Mismatch;
  return trial;
}

/// Runs `work` on a trace of the source. If that passes a limit, the outputs' verdict stands.
void investigate(const CheckContext& bench, Trial& trial,
                 const std::function<void(const Trace&, const Replay&)>& work) {
  try {
    const Trace trace(bench.source, trial.inputs, bench.limits);
    work(trace, replay(trace, bench.converted, bench.tolerances, Guidance::Rounding, bench.limits));
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    trial.notes.push_back(fmt::format("only the outputs were compared: {}", error.what()));
  }
}

/// An output that is a function of the inputs' shapes alone is rightly constant.
bool depends_on_data(const ir::Graph& graph, ir::Value output) {
  std::vector<bool> depends(graph.value_count());
  for (ir::Value input : graph.inputs()) depends[input.id()] = true;
  for (const ir::Node& node : graph.body.nodes) {
    bool any = false;
    for_each_use(node, [&](ir::Value operand) { any |= depends[operand.id()]; });
    for (ir::Value result : node.outputs) depends[result.id()] = any && node.op != ir::Op::Shape;
  }
  return depends[output.id()];
}

/// The outputs match. But one that is saturated, or only just matches, may hide a fault.
void look_for_hidden_faults(const CheckContext& bench, const Tensors& expected,
                            const Comparisons& found, Trial& trial) {
  const Tolerance& asked = bench.tolerances.all;
  const bool is_coarse = asked.atol || asked.rtol || asked.is_fp16;
  std::vector<size_t> doubtful;
  for (size_t i = 0; i < expected.size(); ++i) {
    const Informativeness worth = summarize(expected[i]).worth;
    trial.is_tested[i] = worth != Informativeness::Nothing ||
                         !depends_on_data(bench.source, bench.source.body.results[i]);
    const bool is_clear =
        is_coarse || (worth == Informativeness::Much && found[i].severity <= kPlainRounding);
    if (!trial.is_tested[i] || !is_clear) doubtful.push_back(i);
  }
  if (doubtful.empty()) return;
  investigate(bench, trial, [&](const Trace& trace, const Replay& replayed) {
    for (size_t i : doubtful) {
      const Diagnosis diagnosis = look_behind(trace, replayed, i);
      const std::string& name = bench.source.outputs[i].name;
      if (diagnosis.fault) {
        trial.verdict = Verdict::Mismatch;
        trial.fault = diagnosis.fault;
        trial.notes = {fmt::format(
            "{} matches on these inputs, but a tensor that it is computed from doesn't", name)};
        return;
      }
      if (trial.is_tested[i] || diagnosis.witnesses.empty() || diagnosis.has_blind_spot) continue;
      trial.is_tested[i] = true;
      trial.notes.push_back(
          fmt::format("{} is empty, constant or not a number, so {} was compared before it", name,
                      diagnosis.witnesses[0]));
    }
  });
}

std::vector<size_t> failing_outputs(const Trial& trial) {
  std::vector<size_t> failing;
  for (size_t i = 0; i < trial.outputs.size(); ++i) {
    if (!trial.outputs[i].matches) failing.push_back(i);
  }
  return failing;
}

const Pairing* first_of(const Replay& replayed, Pairing::Grade grade) {
  for (const std::optional<Pairing>& pairing : replayed) {
    if (pairing && pairing->grade == grade) return &*pairing;
  }
  return nullptr;
}

/// An operator that differs outright goes before an earlier one that only drifts.
std::optional<Fault> locate(const CheckContext& bench, const Trace& trace, const Replay& replayed,
                            const Trial& trial) {
  const std::vector<size_t> outputs = failing_outputs(trial);
  std::optional<Fault> earliest = find_cause(trace, replayed, outputs);
  if (!earliest || first_of(replayed, Pairing::Grade::Drifts) == nullptr) return earliest;
  const Replay steadied =
      replay(trace, bench.converted, bench.tolerances, Guidance::Tolerance, bench.limits);
  return find_cause(trace, steadied, outputs).value_or(*earliest);
}

/// The outputs differ. That is a fault only if some operator differs by itself.
void explain_difference(const CheckContext& bench, Trial& trial) {
  investigate(bench, trial, [&](const Trace& trace, const Replay& replayed) {
    trial.fault = locate(bench, trace, replayed, trial);
    // What half precision loses on the way is lost to the user too.
    if (trial.fault || bench.tolerances.all.is_fp16) return;
    const Pairing* unstable = first_of(replayed, Pairing::Grade::Unstable);
    const auto is_namesake_unlike = [](const std::optional<Pairing>& pairing) {
      return pairing && pairing->basis == Pairing::Basis::Name &&
             pairing->grade == Pairing::Grade::Differs;
    };
    if (const auto unlike = std::ranges::find_if(replayed, is_namesake_unlike);
        unlike != replayed.end()) {
      trial.verdict = Verdict::Unchecked;
      trial.reason = fmt::format("the outputs differ, perhaps by rounding, but so does {}",
                                 (*unlike)->comparison.difference.tensor);
    } else if (unstable == nullptr) {
      trial.verdict = Verdict::Match;
      trial.notes.emplace_back(
          "the outputs differ, but only by rounding that the model magnifies: each operator agrees "
          "when it is given the source's operands");
    } else {
      trial.verdict = Verdict::Unchecked;
      trial.reason = fmt::format(
          "{} differs, but the source's own moves as much when its operands change in their last "
          "bits",
          unstable->comparison.difference.tensor);
    }
  });
}

/// Whether rounding alone moves the source's outputs as far as they are from the framework's.
bool is_noise(const CheckContext& bench, const Trace& trace, const Trial& trial) {
  constexpr double kMargin = 4;
  const Tensors own = support::map(bench.source.body.results, [&](ir::Value result) {
    return trace.steps()[trace.step_of(result).value()].tensor;
  });
  const Comparisons noise = judge_all(judge_by(bench, own), trace.outputs_after_other_rounding());
  return std::ranges::all_of(failing_outputs(trial), [&](size_t i) {
    const Difference &output = trial.outputs[i], &moved = noise[i].difference;
    return !moved.matches && output.worst.has_value() == moved.worst.has_value() &&
           output.largest_error <= kMargin * moved.largest_error;
  });
}

/// The outputs differ from the framework's. Either the conversion is wrong, or our reading is.
void explain_departure(const CheckContext& bench, bool excuses_noise, Trial& trial) {
  investigate(bench, trial, [&](const Trace& trace, const Replay& replayed) {
    trial.fault = locate(bench, trace, replayed, trial);
    if (trial.fault || bench.tolerances.all.is_fp16) return;
    if (excuses_noise && is_noise(bench, trace, trial)) {
      trial.verdict = Verdict::Unchecked;
      trial.reason =
          "the outputs differ from the expected ones, but the source's own move as much by "
          "rounding";
      return;
    }
    trial.notes.emplace_back(
        "the two models agree with each other. Either the expected outputs are not those of these "
        "inputs, or graphferry misreads the source");
  });
}

}  // namespace

Trial try_on(const CheckContext& bench, const Sample& sample) {
  const Comparisons found = run_converted(bench, sample.inputs, judge_by(bench, sample.outputs, 0));
  Trial trial = trial_of(sample.inputs, found);
  if (trial.verdict == Verdict::Match) {
    // Compared relatively, probabilities say as much as their logarithms.
    Tensors compared = sample.outputs;
    for (size_t i = 0; i < compared.size(); ++i) {
      if (bench.tolerances.probabilities.contains(bench.source.body.results[i].id()))
        compared[i] = evaluator::evaluate(ir::Op::Log, {}, {compared[i]})[0];
    }
    look_for_hidden_faults(bench, compared, found, trial);
  } else {
    explain_difference(bench, trial);
  }
  return trial;
}

Trial try_against(const CheckContext& bench, const Tensors& inputs, const Tensors& expected) {
  const Comparisons found = run_converted(bench, inputs, judge_by(bench, expected));
  Trial trial = trial_of(inputs, found);
  if (trial.verdict == Verdict::Match) {
    look_for_hidden_faults(bench, expected, found, trial);
  } else {
    explain_departure(bench, true, trial);
  }
  return trial;
}

Trial try_against(const CheckContext& bench, const Tensors& inputs,
                  const std::vector<ir::RecordedOutput>& expected) {
  const Judge judge = [&](size_t i, const Tensor& actual) -> Comparison {
    const std::string& name = bench.source.outputs[i].name;
    const ir::RecordedOutput& recorded = expected[i];
    if (!recorded.tensor) return {{name, true, 0, "the recording leaves it open"}};
    Tolerance tolerance = bench.tolerances.of(name, bench.source.body.results[i]);
    if (!tolerance.is_fp16 || tolerance.in_steps) {
      tolerance.atol = tolerance.atol.value_or(recorded.absolute_tolerance);
      tolerance.rtol = tolerance.rtol.value_or(recorded.relative_tolerance);
    }
    const bool takes_shape =
        recorded.tensor.size() == actual.size() && (!recorded.has_shape || actual.size() == 0);
    return compare(name, takes_shape ? recorded.tensor.reshaped(actual.shape()) : recorded.tensor,
                   actual, tolerance);
  };
  Trial trial = trial_of(inputs, run_converted(bench, inputs, judge));
  if (trial.verdict == Verdict::Mismatch) {
    explain_departure(bench, false, trial);
  } else if (std::ranges::none_of(expected,
                                  [](const auto& output) { return bool(output.tensor); })) {
    support::refuse("the recording leaves every output open");
  }
  return trial;
}

}  // namespace graphferry::checker
