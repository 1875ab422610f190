#include "check/check.h"

#include "check/npz.h"
#include "check/ports.h"
#include "check/progress.h"
#include "check/report/report.h"
#include "check/sampler.h"
#include "check/trial.h"
#include "support/error.h"
#include "support/os/staged_file.h"

namespace graphferry::checker {
namespace {

using ir::Graph;
using ir::Tensors;

bool computes_in_fp16(const Graph& graph) {
  bool found = false;
  for_each_node(graph.body, [&](const ir::Node& node) {
    for (ir::Value output : node.outputs) found |= output.dtype() == ir::DType::Float16;
    found |= node.op == ir::Op::Cast && node.inputs[0].dtype() == ir::DType::Float16;
  });
  return found;
}

/// Whether the model is small enough that extra runs are cheap. This uses sizes instead of timing,
/// because a verdict must not depend on the machine.
bool is_small(const Graph& graph, const Tensors& inputs) {
  constexpr int64_t kMaxNodes = 200, kMaxElements = 50'000;
  int64_t elements = 0, nodes = 0;
  for (ir::Value constant : constants_of(graph)) elements += constant.constant().size();
  for (const ir::Tensor& input : inputs) elements += input.size();
  for_each_node(graph.body, [&](const ir::Node&) { ++nodes; });
  return nodes <= kMaxNodes && elements <= kMaxElements;
}

bool is_image(ir::Value x) {
  const auto counts_colors = [](const ir::Dim& dim) { return dim == 1 || dim == 3; };
  return is_float(x.dtype()) && x.rank() >= 4 &&
         (counts_colors(x.dim(1)) || counts_colors(x.dim(-1)));
}

std::vector<Distribution> distributions_for(const Graph& graph, Effort effort) {
  std::vector distributions = {Distribution::Unit, Distribution::Ties, Distribution::Large};
  const auto add_if = [&](Distribution distribution, bool (*suits)(ir::Value)) {
    if (effort == Effort::Thorough && std::ranges::any_of(graph.inputs(), suits))
      distributions.push_back(distribution);
  };
  add_if(Distribution::Pixels, is_image);
  add_if(Distribution::Wide, [](ir::Value x) { return widens(x.dtype(), ir::DType::Int32); });
  return distributions;
}

Tensors read_expected(const Graph& source, const std::filesystem::path& path) {
  const std::vector<NamedTensor> arrays = read_npz(path);
  const support::Strings names =
      support::map(arrays, [](const NamedTensor& array) { return array.name; });
  support::require(arrays.size() == source.outputs.size(),
                   "{}: it has the arrays {}, but the model's outputs are {}", path.string(),
                   support::join(names), support::join(output_names(source)));
  return support::map(pair_up(output_names(source), names),
                      [&](int64_t index) { return arrays[index].tensor; });
}

/// Returns the recording's outputs, or nothing if the graph was cut at tensors that were not
/// recorded.
std::optional<std::vector<ir::RecordedOutput>> recorded_outputs(const Graph& source,
                                                                const ir::Recording& recording) {
  const support::Strings names = output_names(source);
  if (!std::ranges::all_of(
          names, [&](const std::string& name) { return recording.outputs.contains(name); }))
    return std::nullopt;
  return support::map(names, [&](const std::string& name) { return recording.outputs.at(name); });
}

CheckContext make_context(const Graph& source, const Graph& converted, const CheckOptions& options,
                          const ir::ReferenceData& reference_data) {
  const bool is_fp16 = computes_in_fp16(converted) && !computes_in_fp16(source);
  Tolerances tolerances = {{options.atol, options.rtol, false, is_fp16}, reference_data.quantized};
  for (ir::Value result : source.body.results) {
    if ((result.producer() == ir::Op::Softmax || result.producer() == ir::Op::Sigmoid) &&
        result.dtype() != ir::DType::Float16 && !is_fp16)
      tolerances.probabilities.insert(result.id());
  }
  return {source, ConvertedModel(source, converted), tolerances,
          options.inputs.empty() ? limits_for_random_inputs() : evaluator::Options()};
}

class Check {
 public:
  Check(const Graph& source, const Graph& converted, const CheckOptions& options,
        const ir::ReferenceData& reference_data, Effort effort)
      : options_(options),
        reference_data_(reference_data),
        effort_(effort),
        context_(make_context(source, converted, options, reference_data)) {}

  CheckResult run() {
    try {
      perform_runs();
    } catch (const support::Error& error) {
      if (error.kind() != support::Error::Kind::Unsupported) throw;
      result_.reason = error.what();
    } catch (const std::bad_alloc&) {
      result_.reason = "there is not enough memory to run the model";
    }
    if (!runs_.empty()) conclude();
    return result_;
  }

  std::string report(const std::string& title) const {
    return render_report(title, result_, context_, runs_.empty() ? nullptr : &decisive_run());
  }

 private:
  void perform_runs() {
    const Graph& source = context_.source;
    const std::optional<Tensors> given = options_.inputs.empty()
                                             ? recorded_inputs(source, reference_data_)
                                             : read_inputs(source, options_.inputs);
    if (!given) return run_on_random_inputs();
    const auto recorded = options_.inputs.empty()
                              ? recorded_outputs(source, reference_data_.recording.value())
                              : std::nullopt;
    if (recorded) {
      result_.recording = reference_data_.recording.value().title;
      runs_.push_back(compare_with_expected(context_, *given, *recorded));
    } else if (!options_.expect.empty()) {
      runs_.push_back(
          compare_with_expected(context_, *given, read_expected(source, options_.expect)));
    } else {
      runs_.push_back(compare_with_source(
          context_, {*given, evaluate("running the source", source, *given, context_.limits)}));
    }
  }

  void run_on_random_inputs() {
    Sampler sampler(context_.source, context_.limits, context_.converted.inputs());
    const auto passes = [&](const std::optional<Sample>& sample) {
      if (sample) runs_.push_back(compare_with_source(context_, *sample));
      return runs_.back().verdict != Verdict::Mismatch;
    };
    if (!passes(sampler.first()) || context_.source.inputs().empty()) return;
    // A small model tries the other distributions before other sizes: the first sizes are larger,
    // so rare values are more likely to occur.
    const bool starts_small = is_small(context_.source, runs_[0].inputs);
    if (!starts_small && !passes(sampler.with_other_sizes())) return;
    // Use fewer distributions for fp16, because that conversion was calibrated on ordinary values.
    const bool is_fp16 = context_.tolerances.all.is_fp16;
    const bool is_thorough = effort_ == Effort::Thorough && !is_fp16;
    const bool wants_more =
        is_thorough || (is_small(context_.source, runs_.back().inputs) && !is_fp16);
    for (Distribution distribution : distributions_for(context_.source, effort_)) {
      if ((wants_more || !untested_outputs().empty()) &&
          !passes(sampler.with_distribution(distribution)))
        return;
    }
    if (starts_small && !passes(sampler.with_other_sizes())) return;
    if (is_thorough) passes(sampler.with_large_sizes());
  }

  support::Strings untested_outputs() const {
    support::Strings names;
    for (size_t i = 0; i < context_.source.outputs.size(); ++i) {
      const auto tests_it = [&](const Run& run) {
        return run.verdict == Verdict::Match && run.is_tested[i];
      };
      if (std::ranges::none_of(runs_, tests_it)) names.push_back(context_.source.outputs[i].name);
    }
    return names;
  }

  /// Returns the run that failed, or else the first run that tested an output.
  const Run& decisive_run() const {
    if (runs_.back().verdict == Verdict::Mismatch) return runs_.back();
    const auto useful = std::ranges::find_if(runs_, [](const Run& run) {
      return run.verdict == Verdict::Match && support::contains(run.is_tested, true);
    });
    return useful == runs_.end() ? runs_[0] : *useful;
  }

  void conclude() {
    const Run& run = decisive_run();
    result_.verdict = run.verdict;
    result_.reason = run.reason;
    result_.outputs = run.outputs;
    result_.notes = run.notes;
    result_.runs = static_cast<int>(runs_.size());
    for (size_t i = 0; i < run.inputs.size(); ++i)
      result_.inputs.push_back(to_port(context_.source.inputs()[i].name(), run.inputs[i]));
    if (run.verdict == Verdict::Mismatch) {
      result_.first_mismatch =
          run.fault
              ? run.fault->mismatch
              : Mismatch{"", "", *std::ranges::find(run.outputs, false, &Difference::matches)};
    } else if (run.verdict == Verdict::Match) {
      qualify_match();
    }
  }

  void qualify_match() {
    const support::Strings untested = untested_outputs();
    if (untested.size() == context_.source.outputs.size()) {
      result_.verdict = Verdict::Unchecked;
      result_.reason =
          "every output is empty, constant or NaN on these inputs, and no intermediate tensor "
          "could be compared; give real inputs with --inputs";
      return;
    }
    if (!untested.empty())
      result_.notes.push_back(
          "these outputs were empty, constant or NaN, so their match proves nothing: " +
          support::join(untested));
    if (context_.tolerances.all.is_fp16) result_.notes.emplace_back("fp16 tolerances were used");
    if (result_.recording.empty() && options_.expect.empty())
      result_.notes.emplace_back(
          "graphferry ran both models, so it can't detect its own misreading of the source; use "
          "--inputs and --expect to check that");
  }

  const CheckOptions& options_;
  const ir::ReferenceData& reference_data_;
  Effort effort_;
  CheckContext context_;
  std::vector<Run> runs_;
  CheckResult result_;
};

}  // namespace

CheckResult check_graphs(const Graph& source, const Graph& converted, const CheckOptions& options,
                         const ir::ReferenceData& reference_data, const std::string& title,
                         Effort effort) {
  support::require(options.expect.empty() || !options.inputs.empty(),
                   "--expect needs --inputs, with the inputs that produced those outputs");
  Check check(source, converted, options, reference_data, effort);
  if (options.report.empty()) return check.run();

  // Check the extension, so that a typo can't overwrite a model with the report.
  support::require(options.report.extension() == ".html" || options.report.extension() == ".htm",
                   "{}: the name of a report must end in .html", options.report.string());
  support::StagedFile page(options.report);
  CheckResult result = check.run();
  page.write(check.report(title));
  page.commit();
  return result;
}

}  // namespace graphferry::checker
