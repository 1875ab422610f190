#include "check/runtimes.h"

#include <cmath>

#include "check/decisions.h"
#include "check/outputs.h"
#include "check/progress.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Tensor;
using ir::Tensors;
using Status = RuntimeAnswer::Status;
using Settings = Runtime::Settings;

/// Gives a runtime's output the element type and the shape of ours, if it differs only in how the
/// runtime stores it. Where ours is not finite, kernels may differ, so that element is copied.
Tensor like(const Tensor& ours, const Tensor& theirs) {
  const auto squeezed = [](support::Ints shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (ours.size() != theirs.size() ||
      (ours.size() > 0 && squeezed(ours.shape()) != squeezed(theirs.shape())))
    return theirs;
  if (!is_float(ours.dtype())) return theirs.reshaped(ours.shape()).cast(ours.dtype());
  const support::Floats expected = ours.to_floats();
  support::Floats values = theirs.to_floats();
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(expected[i])) values[i] = expected[i];
  }
  return Tensor::of(values, ours.shape()).cast(ours.dtype());
}

/// Returns by how many rounding errors a runtime's operators may differ from ours. Integer kernels
/// also round their biases and scales.
double roundings_for(const CheckContext& context, const Runtime& runtime) {
  constexpr double kFloat = 4, kQuantized = 4096;
  const bool is_quantized = count_nodes(context.source, ir::Op::QuantizeLinear) > 0 ||
                            count_nodes(context.converted.graph(), ir::Op::QuantizeLinear) > 0;
  return std::max(is_quantized ? kQuantized : kFloat, runtime.approximation * 0x1p20);
}

/// Says why the source's framework may give another answer than ours on these random inputs, with
/// neither at fault. Returns an empty string if it may not.
std::string why_undefined(const ir::Graph& source, const Run& run) {
  std::string reason;
  for_each_node(source.body, [&](const ir::Node& node) {
    if (node.op == ir::Op::MulticlassNms && provably_differ(node.inputs[0].dim(-1), 4))
      reason = "it differs, but the edges of random polygons cross; give real inputs with --inputs";
    if (run.has_ties && is_selection(node))
      reason = "it differs, but it may order equal elements in any way";
  });
  return reason;
}

class Asker {
 public:
  Asker(const CheckContext& context, const std::vector<const Run*>& runs, bool are_users)
      : context_(context), runs_(runs), are_users_(are_users) {}

  void ask(const Runtime& runtime, bool runs_source) {
    const char* model = runs_source ? "the source" : "the converted model";
    if (!runtime.run) {
      findings.not_checked.push_back(
          fmt::format("{} in {} ({})", model, runtime.name, runtime.obstacle));
      return;
    }
    report_progress(fmt::format("running {} in {}", model, runtime.name));
    // The source's meaning is that of its operators, whatever its framework's optimizer does.
    const RuntimeAnswer answer = answer_of(
        runtime, runs_source, runs_source ? Settings::WithoutOptimizations : Settings::Default);
    if (answer.status == Status::Missing) {
      findings.not_checked.push_back(
          fmt::format("{} in {} ({})", model, runtime.name, answer.detail));
      return;
    }
    const std::string title = runtime.name + (answer.version.empty() ? "" : " " + answer.version);
    Run worst = judge(runtime, runs_source, answer);
    if (worst.verdict == Verdict::Mismatch && !answer.caveat.empty()) {
      worst.verdict = Verdict::Unchecked;
      worst.reason = answer.caveat;
    }
    findings.results.push_back(
        {runtime.name, answer.version, runs_source, worst.verdict, worst.reason});
    if (worst.verdict == Verdict::Unchecked) {
      findings.not_checked.push_back(fmt::format("{} in {} ({})", model, title, worst.reason));
      return;
    }
    findings.checked.push_back(fmt::format("{} in {}", model, title));
    if (worst.verdict == Verdict::Mismatch && !findings.mismatch) {
      assign_blame(runtime, runs_source, title, worst);
      findings.mismatch = std::move(worst);
    }
  }

  RuntimeFindings findings;

 private:
  RuntimeAnswer answer_of(const Runtime& runtime, bool runs_source, Settings settings) const {
    return runtime.run(support::map(runs_,
                                    [&](const Run* run) {
                                      return runs_source
                                                 ? run->sample.inputs
                                                 : context_.converted.feeds_for(run->sample.inputs);
                                    }),
                       settings);
  }

  /// Returns the first run that differs, or else one that matches, or else one that is unchecked.
  Run judge(const Runtime& runtime, bool runs_source, const RuntimeAnswer& answer) {
    if (answer.status != Status::Ran)
      return failed(*runs_[0], answer.detail, answer.status == Status::Failed && !runs_source);
    std::optional<Run> best;
    for (size_t i = 0; i < runs_.size(); ++i) {
      const RuntimeAnswer::Result& result = answer.results[i];
      if (runs_source && !result.error.empty()) rejected_.insert(i);
      // Random inputs may be invalid in a way that only real runtimes notice. So a failure counts
      // only on the first inputs or the user's, and only if the source's framework takes them.
      const bool must_run = !runs_source && (i == 0 || are_users_) && !rejected_.contains(i);
      Run run = result.error.empty() ? compared(runtime, runs_source, *runs_[i], result.outputs)
                                     : failed(*runs_[i], result.error, must_run);
      if (run.verdict == Verdict::Mismatch && runs_source && !are_users_) {
        if (const std::string reason = why_undefined(context_.source, *runs_[i]); !reason.empty())
          run = failed(*runs_[i], reason, false);
      }
      if (run.verdict == Verdict::Mismatch) return run;
      if (!best || (best->verdict == Verdict::Unchecked && run.verdict == Verdict::Match))
        best = std::move(run);
    }
    return std::move(best).value();
  }

  Run failed(const Run& ours, const std::string& detail, bool is_mismatch) const {
    Run run = {ours.sample, ours.converted_outputs, ours.tolerances,
               is_mismatch ? Verdict::Mismatch : Verdict::Unchecked, detail};
    run.outputs = {failure(context_.source.outputs.at(0).name, detail).difference};
    return run;
  }

  Run compared(const Runtime& runtime, bool runs_source, const Run& ours, Tensors theirs) const {
    const Tensors& expected = runs_source ? ours.sample.outputs : ours.converted_outputs;
    if (theirs.size() != expected.size())
      return failed(ours,
                    fmt::format("it gives {} outputs, not {}", theirs.size(), expected.size()),
                    !runs_source);
    if (!runs_source) theirs = context_.converted.in_source_order(theirs);
    for (size_t i = 0; i < theirs.size(); ++i) {
      // Frameworks are careless about the shape of an empty output, but a converted model can't be.
      const bool keeps_shape =
          !runs_source && theirs[i].size() == 0 && theirs[i].rank() == expected[i].rank();
      theirs[i] = keeps_shape ? theirs[i].cast(expected[i].dtype()) : like(expected[i], theirs[i]);
    }

    Run run = {ours.sample, ours.converted_outputs, ours.tolerances};
    run.tolerances.all.is_fp16 &= !runs_source;
    // A runtime's sigmoid is only as precise near 0 as it is near 1.
    run.tolerances.probability_error = 0x1p-22;
    run.tolerances.all.least_fraction_of_largest = runtime.approximation;
    const Comparisons found = compare_outputs(context_.source, run.tolerances, expected, theirs);
    run.outputs = support::map(found, std::mem_fn(&Comparison::difference));
    const std::vector<size_t> failing = failing_outputs(found);
    if (failing.empty()) return run;
    Explanation explanation = {Verdict::Mismatch, ""};
    try {
      const double roundings =
          run.tolerances.all.is_fp16 ? 0x1p12 : roundings_for(context_, runtime);
      explanation = explain_outputs(Trace(context_.source, run.sample.inputs, context_.limits),
                                    run.tolerances, expected, theirs, roundings);
    } catch (const support::Error& error) {
      if (error.kind() == support::Error::Kind::Internal) throw;
    }
    run.verdict = explanation.verdict;
    const Difference& first = run.outputs[failing[0]];
    run.reason = explanation.verdict == Verdict::Unchecked
                     ? "the outputs differ, but " + explanation.detail
                 : explanation.detail.empty() ? first.tensor + ": " + first.detail
                                              : explanation.detail;
    return run;
  }

  void assign_blame(const Runtime& runtime, bool runs_source, const std::string& title, Run& run) {
    if (runs_source) {
      run.blame = Blame::Reading;
      run.notes = {
          fmt::format("graphferry misreads the source: {} computes other numbers from it", title)};
      return;
    }
    run.blame = Blame::Runtime;
    run.notes = {fmt::format(
        "the converted model is right by the operators' definitions, but not in {}", title)};
    if (!runtime.can_disable_optimizations) return;
    const Run plain =
        judge(runtime, false, answer_of(runtime, false, Settings::WithoutOptimizations));
    if (plain.verdict == Verdict::Mismatch) {
      run.blame = Blame::Writing;
      run.notes = {fmt::format(
          "the converted model is written wrongly for {}, also with its optimizations off", title)};
    } else if (plain.verdict == Verdict::Match) {
      run.notes[0] += ", unless its optimizations are switched off";
    }
  }

  const CheckContext& context_;
  const std::vector<const Run*>& runs_;
  bool are_users_;
  /// The indices of the runs whose inputs the source's framework rejects.
  std::set<size_t> rejected_;
};

}  // namespace

RuntimeFindings ask_runtimes(const CheckContext& context, const Runtimes& runtimes,
                             const std::vector<const Run*>& runs, bool are_users) {
  Asker asker(context, runs, are_users);
  if (runtimes.source) asker.ask(*runtimes.source, true);
  if (runtimes.converted) asker.ask(*runtimes.converted, false);
  return std::move(asker.findings);
}

}  // namespace graphferry::checker
