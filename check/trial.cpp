#include "check/trial.h"

#include <cmath>

#include "check/decisions.h"
#include "check/detections.h"
#include "check/outputs.h"
#include "check/regions.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Tensor;
using ir::Tensors;
using Grade = Pairing::Grade;

/// Whether the output depends on the inputs' values. One that depends only on their shapes is
/// expected to be constant.
bool depends_on_data(const ir::Graph& graph, ir::Value output) {
  if (output.type().has_rank() && support::contains(output.shape(), 0)) return false;
  std::vector<bool> depends(graph.value_count());
  for (ir::Value input : graph.inputs()) depends[input.id()] = true;
  for (const ir::Node& node : graph.body.nodes) {
    bool any = false;
    for_each_use(node, [&](ir::Value operand) { any |= depends[operand.id()]; });
    for (ir::Value result : node.outputs) depends[result.id()] = any && node.op != ir::Op::Shape;
  }
  return depends[output.id()];
}

/// Whether the output counts the boxes that a detector has found. It is normal for that to be the
/// same in every image.
bool counts_detections(const ir::Graph& graph, ir::Value output, const Tensor& tensor) {
  return is_integer(tensor.dtype()) && tensor.rank() <= 1 && summarize(tensor).magnitude > 0 &&
         downstream_of(graph, is_selection)[output.id()];
}

const Pairing* first_of(const Replay& replayed, Grade grade) {
  for (const std::optional<Pairing>& pairing : replayed) {
    if (pairing && pairing->grade == grade) return &*pairing;
  }
  return nullptr;
}

/// One comparison of the models. It traces the source only if the outputs leave a doubt.
class Trial {
 public:
  Trial(const CheckContext& context, const Sample& sample)
      : context_(context), source_(context.source), run_{sample, {}, context.tolerances} {
    if (is_fp16()) investigate([&] { run_.tolerances.fp16_errors = trace().fp16_errors(); });
  }

  Run against_source() {
    const Tensors& expected = run_.sample.outputs;
    compare_by([&](const Tensors& actual) {
      return compare_outputs(source_, run_.tolerances, expected, actual, 0);
    });
    if (run_.verdict == Verdict::Mismatch) {
      investigate([&] { explain_difference(); });
      return run_;
    }
    // Probabilities are compared relatively, so they are as informative as their logarithms.
    Tensors compared = expected;
    for (size_t i = 0; i < compared.size(); ++i) {
      if (run_.tolerances.probabilities.contains(source_.body.results[i].id()))
        compared[i] = evaluator::evaluate(ir::Op::Log, {}, {compared[i]})[0];
    }
    look_for_hidden_faults(compared);
    return run_;
  }

  Run against(const Tensors& expected) {
    compare_by([&](const Tensors& actual) {
      return compare_outputs(source_, run_.tolerances, expected, actual);
    });
    if (run_.verdict == Verdict::Match) {
      look_for_hidden_faults(expected);
    } else {
      investigate([&] { explain_unexpected_outputs(&expected); });
    }
    return run_;
  }

  Run against(const std::vector<ir::RecordedOutput>& expected) {
    compare_by([&](const Tensors& actual) {
      return support::map(support::iota(0, std::ssize(actual)),
                          [&](int64_t i) { return compare_recorded(i, expected[i], actual[i]); });
    });
    if (run_.verdict == Verdict::Mismatch) {
      investigate([&] { explain_unexpected_outputs(nullptr); });
    } else if (std::ranges::none_of(expected,
                                    [](const auto& output) { return bool(output.tensor); })) {
      support::refuse("the recording has no value for any output");
    }
    return run_;
  }

 private:
  bool is_fp16() const { return run_.tolerances.all.is_fp16; }

  const Trace& trace() {
    return trace_ ? *trace_ : trace_.emplace(source_, run_.sample.inputs, context_.limits);
  }

  Replay replayed(Guidance guidance) {
    return replay(trace(), context_.converted, run_.tolerances, guidance, context_.limits);
  }

  /// Runs `work`. If that exceeds a limit, the verdict from the outputs stands.
  void investigate(const std::function<void()>& work) {
    try {
      work();
    } catch (const support::Error& error) {
      if (error.kind() == support::Error::Kind::Internal) throw;
      run_.notes = {fmt::format("only the outputs were compared: {}", error.what())};
    }
  }

  void compare_by(const std::function<Comparisons(const Tensors&)>& judge) {
    try {
      run_.converted_outputs = context_.converted.run("running the converted model",
                                                      run_.sample.inputs, context_.limits);
      found_ = judge(run_.converted_outputs);
    } catch (const support::Error& error) {
      if (error.kind() != support::Error::Kind::BadInput) throw;
      const std::string detail =
          fmt::format("the converted model fails where the source runs: {}", error.what());
      found_ = support::map(source_.outputs,
                            [&](const ir::Output& output) { return failure(output.name, detail); });
    }
    run_.outputs = support::map(found_, std::mem_fn(&Comparison::difference));
    run_.is_tested.assign(found_.size(), true);
    if (!failing_outputs(found_).empty()) run_.verdict = Verdict::Mismatch;
  }

  Comparison compare_recorded(size_t i, const ir::RecordedOutput& recorded,
                              const Tensor& actual) const {
    const std::string& name = source_.outputs[i].name;
    if (!recorded.tensor) return {{name, true, 0, "the recording has no value for this output"}};
    Tolerance tolerance = run_.tolerances.of(name, source_.body.results[i]);
    if (!tolerance.is_fp16 || tolerance.in_steps) {
      tolerance.atol = tolerance.atol.value_or(recorded.absolute_tolerance);
      tolerance.rtol = tolerance.rtol.value_or(recorded.relative_tolerance);
    }
    const bool takes_shape =
        recorded.tensor.size() == actual.size() && (!recorded.has_shape || actual.size() == 0);
    return compare(name, takes_shape ? recorded.tensor.reshaped(actual.shape()) : recorded.tensor,
                   actual, tolerance);
  }

  void set_verdict(Verdict verdict, const std::string& why) {
    run_.verdict = verdict;
    if (verdict == Verdict::Unchecked) {
      run_.reason = why;
    } else if (!why.empty()) {
      run_.notes.push_back(why);
    }
  }

  void report_hidden(const Fault& fault) {
    run_.fault = within_regions(fault);
    run_.notes.clear();
    set_verdict(
        Verdict::Mismatch,
        "the outputs match on these inputs, but a tensor that they are computed from doesn't");
  }

  /// Compares intermediate tensors when the outputs match. An output that is saturated, or only
  /// barely matches, may hide a fault. So may any output within the wide tolerances of fp16.
  void look_for_hidden_faults(const Tensors& expected) {
    const bool is_coarse = run_.tolerances.all.atol || run_.tolerances.all.rtol;
    std::vector<size_t> doubtful;
    for (size_t i = 0; i < expected.size(); ++i) {
      const ir::Value result = source_.body.results[i];
      const Informativeness informativeness = summarize(expected[i]).informativeness;
      run_.is_tested[i] = informativeness != Informativeness::Nothing ||
                          !depends_on_data(source_, result) ||
                          counts_detections(source_, result, expected[i]);
      const bool is_clear = is_coarse || (informativeness == Informativeness::Much &&
                                          found_[i].severity() <= kRoundingSeverity && !is_fp16());
      if (!run_.is_tested[i] || !is_clear) doubtful.push_back(i);
    }
    if (!doubtful.empty()) investigate([&] { look_behind(doubtful); });
  }

  void look_behind(const std::vector<size_t>& outputs) {
    const Replay pairings = replayed(Guidance::Rounding);
    if (const std::optional<Fault> fault =
            is_fp16() ? find_any_fault(trace(), pairings) : std::nullopt)
      return report_hidden(*fault);
    if (const std::optional<Fault> fault = find_hidden_fault(trace(), pairings, outputs).fault)
      return report_hidden(*fault);
    for (size_t i : outputs) {
      if (run_.is_tested[i]) continue;
      const Diagnosis diagnosis = find_hidden_fault(trace(), pairings, {i});
      if (diagnosis.matching_tensors.empty() || diagnosis.has_uncompared_layer) continue;
      run_.is_tested[i] = true;
      run_.notes.push_back(
          fmt::format("{} is empty, constant or NaN, so the earlier tensor {} was compared",
                      source_.outputs[i].name, diagnosis.matching_tensors[0]));
    }
  }

  /// If the fault is in a branch or a loop, finds the operator there.
  Fault within_regions(Fault fault) {
    const ir::Node* holder = trace().tensors()[fault.trace_index].node;
    if (holder == nullptr || holder->regions.empty()) return fault;
    const RegionFindings inner = compare_regions(source_, context_.converted, run_.sample.inputs,
                                                 run_.tolerances, {}, context_.limits);
    if (inner.fault && inner.holder == holder) {
      fault.mismatch = *inner.fault;
    } else if (inner.suspects.contains(holder)) {
      const Difference seen = fault.mismatch.difference;
      fault.mismatch = inner.suspects.at(holder);
      fault.mismatch.difference = seen;
    }
    return fault;
  }

  /// Finds the faulty operator. One that clearly differs is preferred to an earlier one that only
  /// drifts.
  std::optional<Fault> locate(const Replay& pairings) {
    const std::vector<size_t> outputs = failing_outputs(found_);
    std::optional<Fault> fault = find_cause(trace(), pairings, outputs);
    if (!fault && is_fp16()) fault = find_any_fault(trace(), pairings);
    if (!fault) return std::nullopt;
    if (first_of(pairings, Grade::Drifts) != nullptr)
      fault = find_cause(trace(), replayed(Guidance::Tolerance), outputs).value_or(*fault);
    return within_regions(*fault);
  }

  /// Makes the verdict a match if the outputs are the same set of detections.
  bool accept_same_detections() {
    if (run_.converted_outputs.empty()) return false;
    const std::optional<RowComparison> rows =
        compare_detections(trace(), run_.tolerances, run_.sample.outputs, run_.converted_outputs,
                           failing_outputs(found_));
    if (rows && rows->matches) set_verdict(Verdict::Match, rows->detail);
    return rows && rows->matches;
  }

  /// With fp16, accumulated error is a real loss. It is excused only in decisions, and only if the
  /// tensors that they are made from are still precise.
  void judge_fp16_decisions() {
    const std::vector<bool> is_decided = downstream_of_decisions(source_);
    const auto follows_decision = [&](size_t i) {
      return is_decided[source_.body.results[i].id()];
    };
    if (!std::ranges::all_of(failing_outputs(found_), follows_decision)) return;
    const Replay unguided = replayed(Guidance::None);
    for (ir::Value result : continuous_results(source_)) {
      const std::optional<size_t> index = trace().index_of(result);
      if (!index || !unguided[*index] || unguided[*index]->basis == Pairing::Basis::Structure)
        continue;
      const Pairing& pairing = unguided[*index].value();
      if (!pairing.holds()) {
        run_.notes.push_back(fmt::format("fp16 loses too much precision in {}: {}", result.name(),
                                         pairing.comparison.difference.detail));
        return;
      }
      if (pairing.similarity)
        run_.similarity = std::min(run_.similarity.value_or(1), *pairing.similarity);
    }
    set_verdict(Verdict::Match,
                "the outputs differ where fp16 rounding decides a near-tie or a threshold; the "
                "tensors before those decisions agree");
  }

  /// Decides the verdict when the outputs differ. It is a mismatch only if some operator differs on
  /// its own.
  void explain_difference() {
    if (context_.allows_any_order && !is_fp16() && accept_same_detections()) return;
    const Replay pairings = replayed(Guidance::Rounding);
    run_.fault = locate(pairings);
    if (run_.fault) return;
    if (is_fp16()) return judge_fp16_decisions();
    const Pairing* unstable = first_of(pairings, Grade::Unstable);
    const auto unlike = std::ranges::find_if(pairings, [](const std::optional<Pairing>& pairing) {
      return pairing && pairing->basis == Pairing::Basis::Name && pairing->grade == Grade::Differs;
    });
    if (unlike == pairings.end() && unstable == nullptr) {
      set_verdict(
          Verdict::Match,
          "the outputs differ, but only by rounding that the model magnifies: each operator agrees "
          "when it is given the source's operands");
    } else if (!accept_same_detections()) {
      set_verdict(Verdict::Unchecked,
                  unlike != pairings.end()
                      ? fmt::format("the outputs differ, perhaps by rounding, but so does {}",
                                    (*unlike)->comparison.difference.tensor)
                      : fmt::format("{} differs, but it varies as much in the source when its "
                                    "operands change in their last bits",
                                    unstable->comparison.difference.tensor));
    }
  }

  /// Explains outputs that differ from the framework's: either the conversion is wrong, or we
  /// misread the source. Rounding is excused only if the outputs are given.
  void explain_unexpected_outputs(const Tensors* expected) {
    constexpr double kRoundings = 2;
    const bool is_explained = expected != nullptr && !run_.converted_outputs.empty();
    // An fp16 model is compared with the source, and the source with the framework.
    const Tensors actual = is_fp16() ? trace().outputs() : run_.converted_outputs;
    Explanation explanation = {Verdict::Mismatch, ""};
    if (is_explained)
      explanation = explain_outputs(trace(), run_.tolerances, *expected, actual, kRoundings);
    if (explanation.verdict == Verdict::Match && !is_fp16())
      return set_verdict(Verdict::Match, explanation.detail);
    run_.fault = locate(replayed(Guidance::Rounding));
    if (run_.fault) return;
    if (is_fp16())
      return explanation.verdict == Verdict::Mismatch ? void() : judge_fp16_decisions();
    if (explanation.verdict == Verdict::Unchecked)
      return set_verdict(Verdict::Unchecked,
                         "the outputs differ from the expected ones, but " + explanation.detail);
    run_.blame = Blame::Reading;
    set_verdict(Verdict::Mismatch, explanation.detail);
    run_.notes.emplace_back(
        "the two models agree with each other. Either the expected outputs were recorded for other "
        "inputs, or graphferry misreads the source");
  }

  const CheckContext& context_;
  const ir::Graph& source_;
  Run run_;
  Comparisons found_;
  std::optional<Trace> trace_;
};

}  // namespace

Run compare_with_source(const CheckContext& context, const Sample& sample) {
  return Trial(context, sample).against_source();
}

Run compare_with_expected(const CheckContext& context, const Sample& sample,
                          const Tensors& expected) {
  return Trial(context, sample).against(expected);
}

Run compare_with_expected(const CheckContext& context, const Tensors& inputs,
                          const std::vector<ir::RecordedOutput>& expected) {
  return Trial(context, {inputs, {}}).against(expected);
}

}  // namespace graphferry::checker
