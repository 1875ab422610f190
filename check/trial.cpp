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

Judge judge_by(const CheckContext& context, const Tensors& expected,
               double smallest_probability = kSmallestRecordedProbability) {
  return [&, smallest_probability](size_t i, const Tensor& actual) {
    const std::string& name = context.source.outputs[i].name;
    Tolerance tolerance = context.tolerances.of(name, context.source.body.results[i]);
    tolerance.largest_atol = std::max(tolerance.largest_atol, smallest_probability);
    return compare(name, expected[i], actual, tolerance);
  };
}

Comparisons judge_all(const Judge& judge, const Tensors& outputs) {
  return support::map(support::iota(0, std::ssize(outputs)),
                      [&](int64_t i) { return judge(i, outputs[i]); });
}

Comparisons run_converted(const CheckContext& context, const Tensors& inputs, const Judge& judge) {
  try {
    return judge_all(judge,
                     context.converted.run("running the converted model", inputs, context.limits));
  } catch (const support::Error& error) {
    if (error.kind() != support::Error::Kind::BadInput) throw;
    const std::string detail =
        fmt::format("the converted model fails where the source runs: {}", error.what());
    return support::map(context.source.outputs, [&](const ir::Output& output) {
      return Comparison{{output.name, false, 0, detail}, HUGE_VAL, 1};
    });
  }
}

Run make_run(const Tensors& inputs, const Comparisons& outputs) {
  Run run = {inputs};
  run.outputs = support::map(outputs, [](const Comparison& output) { return output.difference; });
  run.is_tested.assign(outputs.size(), true);
  if (!std::ranges::all_of(run.outputs, &Difference::matches)) run.verdict = Verdict::Mismatch;
  return run;
}

/// Runs `work` on a trace of the source and a replay of the converted model. If that exceeds a
/// limit, the verdict from the outputs stands.
void investigate(const CheckContext& context, Run& run,
                 const std::function<void(const Trace&, const Replay&)>& work) {
  try {
    const Trace trace(context.source, run.inputs, context.limits);
    work(trace,
         replay(trace, context.converted, context.tolerances, Guidance::Rounding, context.limits));
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    run.notes.push_back(fmt::format("only the outputs were compared: {}", error.what()));
  }
}

/// Whether the output depends on the inputs' values. One that depends only on their shapes is
/// expected to be constant.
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

/// Compares intermediate tensors when the outputs match. An output that is saturated, or only
/// barely matches, may hide a fault.
void look_for_hidden_faults(const CheckContext& context, const Tensors& expected,
                            const Comparisons& found, Run& run) {
  const Tolerance& asked = context.tolerances.all;
  const bool is_coarse = asked.atol || asked.rtol || asked.is_fp16;
  std::vector<size_t> doubtful;
  for (size_t i = 0; i < expected.size(); ++i) {
    const Informativeness informativeness = summarize(expected[i]).informativeness;
    run.is_tested[i] = informativeness != Informativeness::Nothing ||
                       !depends_on_data(context.source, context.source.body.results[i]);
    const bool is_clear = is_coarse || (informativeness == Informativeness::Much &&
                                        found[i].severity <= kRoundingSeverity);
    if (!run.is_tested[i] || !is_clear) doubtful.push_back(i);
  }
  if (doubtful.empty()) return;
  investigate(context, run, [&](const Trace& trace, const Replay& replayed) {
    for (size_t i : doubtful) {
      const Diagnosis diagnosis = find_hidden_fault(trace, replayed, i);
      const std::string& name = context.source.outputs[i].name;
      if (diagnosis.fault) {
        run.verdict = Verdict::Mismatch;
        run.fault = diagnosis.fault;
        run.notes = {fmt::format(
            "{} matches on these inputs, but a tensor that it is computed from doesn't", name)};
        return;
      }
      if (run.is_tested[i] || diagnosis.matching_tensors.empty() || diagnosis.has_uncompared_layer)
        continue;
      run.is_tested[i] = true;
      run.notes.push_back(
          fmt::format("{} is empty, constant or NaN, so the earlier tensor {} was compared", name,
                      diagnosis.matching_tensors[0]));
    }
  });
}

std::vector<size_t> failing_outputs(const Run& run) {
  std::vector<size_t> failing;
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    if (!run.outputs[i].matches) failing.push_back(i);
  }
  return failing;
}

const Pairing* first_of(const Replay& replayed, Pairing::Grade grade) {
  for (const std::optional<Pairing>& pairing : replayed) {
    if (pairing && pairing->grade == grade) return &*pairing;
  }
  return nullptr;
}

/// Finds the faulty operator. One that clearly differs is preferred to an earlier one that only
/// drifts.
std::optional<Fault> locate(const CheckContext& context, const Trace& trace, const Replay& replayed,
                            const Run& run) {
  const std::vector<size_t> outputs = failing_outputs(run);
  std::optional<Fault> earliest = find_cause(trace, replayed, outputs);
  if (!earliest || first_of(replayed, Pairing::Grade::Drifts) == nullptr) return earliest;
  const Replay steadied =
      replay(trace, context.converted, context.tolerances, Guidance::Tolerance, context.limits);
  return find_cause(trace, steadied, outputs).value_or(*earliest);
}

/// Decides the verdict when the outputs differ. It is a mismatch only if some operator differs on
/// its own.
void explain_difference(const CheckContext& context, Run& run) {
  investigate(context, run, [&](const Trace& trace, const Replay& replayed) {
    run.fault = locate(context, trace, replayed, run);
    // With fp16, accumulated error is a real loss for the user, so it is not excused.
    if (run.fault || context.tolerances.all.is_fp16) return;
    const Pairing* unstable = first_of(replayed, Pairing::Grade::Unstable);
    const auto same_name_differs = [](const std::optional<Pairing>& pairing) {
      return pairing && pairing->basis == Pairing::Basis::Name &&
             pairing->grade == Pairing::Grade::Differs;
    };
    if (const auto unlike = std::ranges::find_if(replayed, same_name_differs);
        unlike != replayed.end()) {
      run.verdict = Verdict::Unchecked;
      run.reason = fmt::format("the outputs differ, perhaps by rounding, but so does {}",
                               (*unlike)->comparison.difference.tensor);
    } else if (unstable == nullptr) {
      run.verdict = Verdict::Match;
      run.notes.emplace_back(
          "the outputs differ, but only by rounding that the model magnifies: each operator agrees "
          "when it is given the source's operands");
    } else {
      run.verdict = Verdict::Unchecked;
      run.reason = fmt::format(
          "{} differs, but it varies as much in the source when its operands change in their last "
          "bits",
          unstable->comparison.difference.tensor);
    }
  });
}

/// Whether rounding alone moves the source's outputs as far as they are from the framework's.
bool is_noise(const CheckContext& context, const Trace& trace, const Run& run) {
  constexpr double kMargin = 4;
  const Tensors own = support::map(context.source.body.results, [&](ir::Value result) {
    return trace.tensors()[trace.index_of(result).value()].tensor;
  });
  const Comparisons noise = judge_all(judge_by(context, own), trace.outputs_after_other_rounding());
  return std::ranges::all_of(failing_outputs(run), [&](size_t i) {
    const Difference &output = run.outputs[i], &moved = noise[i].difference;
    return !moved.matches && output.worst.has_value() == moved.worst.has_value() &&
           output.largest_error <= kMargin * moved.largest_error;
  });
}

/// Explains outputs that differ from the framework's: either the conversion is wrong, or we misread
/// the source.
void explain_unexpected_outputs(const CheckContext& context, bool excuses_noise, Run& run) {
  investigate(context, run, [&](const Trace& trace, const Replay& replayed) {
    run.fault = locate(context, trace, replayed, run);
    if (run.fault || context.tolerances.all.is_fp16) return;
    if (excuses_noise && is_noise(context, trace, run)) {
      run.verdict = Verdict::Unchecked;
      run.reason =
          "the outputs differ from the expected ones, but the source's outputs vary as much from "
          "rounding";
      return;
    }
    run.notes.emplace_back(
        "the two models agree with each other. Either the expected outputs were recorded for other "
        "inputs, or graphferry misreads the source");
  });
}

}  // namespace

Run compare_with_source(const CheckContext& context, const Sample& sample) {
  const Comparisons found =
      run_converted(context, sample.inputs, judge_by(context, sample.outputs, 0));
  Run run = make_run(sample.inputs, found);
  if (run.verdict == Verdict::Match) {
    // Probabilities are compared relatively, so they are as informative as their logarithms.
    Tensors compared = sample.outputs;
    for (size_t i = 0; i < compared.size(); ++i) {
      if (context.tolerances.probabilities.contains(context.source.body.results[i].id()))
        compared[i] = evaluator::evaluate(ir::Op::Log, {}, {compared[i]})[0];
    }
    look_for_hidden_faults(context, compared, found, run);
  } else {
    explain_difference(context, run);
  }
  return run;
}

Run compare_with_expected(const CheckContext& context, const Tensors& inputs,
                          const Tensors& expected) {
  const Comparisons found = run_converted(context, inputs, judge_by(context, expected));
  Run run = make_run(inputs, found);
  if (run.verdict == Verdict::Match) {
    look_for_hidden_faults(context, expected, found, run);
  } else {
    explain_unexpected_outputs(context, true, run);
  }
  return run;
}

Run compare_with_expected(const CheckContext& context, const Tensors& inputs,
                          const std::vector<ir::RecordedOutput>& expected) {
  const Judge judge = [&](size_t i, const Tensor& actual) -> Comparison {
    const std::string& name = context.source.outputs[i].name;
    const ir::RecordedOutput& recorded = expected[i];
    if (!recorded.tensor) return {{name, true, 0, "the recording has no value for this output"}};
    Tolerance tolerance = context.tolerances.of(name, context.source.body.results[i]);
    if (!tolerance.is_fp16 || tolerance.in_steps) {
      tolerance.atol = tolerance.atol.value_or(recorded.absolute_tolerance);
      tolerance.rtol = tolerance.rtol.value_or(recorded.relative_tolerance);
    }
    const bool takes_shape =
        recorded.tensor.size() == actual.size() && (!recorded.has_shape || actual.size() == 0);
    return compare(name, takes_shape ? recorded.tensor.reshaped(actual.shape()) : recorded.tensor,
                   actual, tolerance);
  };
  Run run = make_run(inputs, run_converted(context, inputs, judge));
  if (run.verdict == Verdict::Mismatch) {
    explain_unexpected_outputs(context, false, run);
  } else if (std::ranges::none_of(expected,
                                  [](const auto& output) { return bool(output.tensor); })) {
    support::refuse("the recording has no value for any output");
  }
  return run;
}

}  // namespace graphferry::checker
