#include "check/check.h"

#include "check/decisions.h"
#include "check/npz.h"
#include "check/ports.h"
#include "check/progress.h"
#include "check/regions.h"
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
                          const Setting& setting) {
  const bool is_fp16 = computes_in_fp16(converted) && !computes_in_fp16(source);
  Tolerances tolerances = {{options.atol, options.rtol, false, is_fp16},
                           setting.reference_data.quantized};
  for (ir::Value result : source.body.results) {
    if ((result.producer() == ir::Op::Softmax || result.producer() == ir::Op::Sigmoid) &&
        result.dtype() != ir::DType::Float16 && !is_fp16)
      tolerances.probabilities.insert(result.id());
  }
  if (is_fp16) {
    for (ir::Value result : support::concatenated(source.body.results, continuous_results(source)))
      tolerances.results[result.id()] = least_scale_of(source, result);
  }
  return {source, ConvertedModel(source, converted), tolerances,
          options.inputs.empty() ? limits_for_random_inputs() : evaluator::Options(),
          setting.effort == Effort::Thorough};
}

/// Counts the tensors of a run that have an infinite or a huge element.
int64_t count_overflows(const CheckContext& context, const Tensors& inputs) {
  constexpr double kHuge = 1e18;  // Its square is near the largest float32.
  int64_t count = 0;
  evaluator::Options options = context.limits;
  options.observe = [&](const ir::Node&, ir::Value, ir::Tensor& tensor) {
    if (!is_float(tensor.dtype())) return;
    const ir::Tensor floats = tensor.cast(ir::DType::Float32);
    if (std::ranges::any_of(floats.elements<float>(), [](float x) { return std::abs(x) > kHuge; }))
      ++count;
  };
  options.observe_nested = options.observe;
  evaluate("looking for overflow", context.source, inputs, options);
  return count;
}

bool has_layer_in_region(const Graph& graph) {
  bool found = false;
  for (const ir::Region* region : regions_of(graph))
    for_each_node(*region,
                  [&](const ir::Node& node) { found |= has_trait(node.op, ir::Trait::Weighted); });
  return found;
}

class Check {
 public:
  Check(const Graph& source, const Graph& converted, const CheckOptions& options,
        const Setting& setting)
      : options_(options),
        setting_(setting),
        context_(make_context(source, converted, options, setting)),
        unreached_(regions_of(source)) {}

  CheckResult run() {
    try {
      perform_runs();
      if (!has_failed()) compare_within_regions();
    } catch (const support::Error& error) {
      if (error.kind() != support::Error::Kind::Unsupported) throw;
      result_.reason = error.what();
    } catch (const std::bad_alloc&) {
      result_.reason = "there is not enough memory to run the model";
    }
    if (runs_.empty()) return result_;
    result_.runs = static_cast<int>(runs_.size());
    consult_runtimes();
    conclude();
    return result_;
  }

  std::string report() const {
    return render_report(setting_.title, result_, context_,
                         runs_.empty() ? nullptr : &decisive_run());
  }

 private:
  bool has_failed() const { return runs_.back().verdict == Verdict::Mismatch; }

  /// Adds a run. Returns whether the check goes on.
  bool add(Run run, bool suits_runtimes = true) {
    if (run.verdict == Verdict::Match) {
      for (const ir::Region* region : run.sample.regions) unreached_.erase(region);
    }
    // The user's inputs may tell us nothing, and still show a fault in a runtime.
    const bool is_telling = run.verdict == Verdict::Match ||
                            (run.verdict == Verdict::Unchecked && !options_.inputs.empty() &&
                             !run.converted_outputs.empty());
    if (is_telling && suits_runtimes && !run.sample.outputs.empty())
      repeatable_.push_back(runs_.size());
    runs_.push_back(std::move(run));
    return !has_failed();
  }

  void perform_runs() {
    const Graph& source = context_.source;
    for (const SampleFiles& files : samples_in(options_)) {
      const Sample sample = run_source(source, read_inputs(source, files.inputs), context_.limits);
      if (!add(files.expect.empty()
                   ? compare_with_source(context_, sample)
                   : compare_with_expected(context_, sample, read_expected(source, files.expect))))
        return;
    }
    if (!runs_.empty()) return;
    const std::optional<Tensors> given = recorded_inputs(source, setting_.reference_data);
    if (!given) return run_on_random_inputs();
    const ir::Recording& recording = setting_.reference_data.recording.value();
    const auto recorded = recorded_outputs(source, recording);
    if (!recorded) {
      add(compare_with_source(context_, run_source(source, *given, context_.limits)));
      return;
    }
    result_.recording = recording.title;
    Run run = compare_with_expected(context_, *given, *recorded);
    if (!unreached_.empty() || setting_.runtimes.converted)
      run.sample = run_source(source, *given, context_.limits);
    add(std::move(run));
  }

  /// Compares the models on a random sample. If they differ and the source overflows, smaller
  /// inputs decide instead.
  Run compare_on_random(const Sample& sample, Sampler& sampler) const {
    Run run = compare_with_source(context_, sample);
    if (run.verdict == Verdict::Match) return run;
    const int64_t overflows = count_overflows(context_, sample.inputs);
    const std::optional<Sample> tame =
        overflows > 0 ? sampler.with_distribution(Distribution::Small) : std::nullopt;
    return tame && count_overflows(context_, tame->inputs) < overflows
               ? compare_with_source(context_, *tame)
               : run;
  }

  void run_on_random_inputs() {
    Sampler sampler(context_.source, context_.limits, context_.converted.inputs());
    const auto passes = [&](const std::optional<Sample>& sample, bool suits_runtimes = true) {
      return !sample || add(compare_on_random(*sample, sampler), suits_runtimes);
    };
    if (!passes(sampler.first()) || context_.source.inputs().empty()) return;
    // A small model tries the other distributions before other sizes: the first sizes are larger,
    // so rare values are more likely to occur.
    const bool starts_small = is_small(context_.source, runs_[0].sample.inputs);
    if (!starts_small && !passes(sampler.with_other_sizes())) return;
    // Use fewer distributions for fp16, because that conversion was calibrated on ordinary values.
    const bool is_fp16 = context_.tolerances.all.is_fp16;
    const bool is_thorough = setting_.effort == Effort::Thorough && !is_fp16;
    const bool wants_more =
        is_thorough || (is_small(context_.source, runs_.back().sample.inputs) && !is_fp16);
    for (Distribution distribution : distributions_for(context_.source, setting_.effort)) {
      // Real kernels approximate their functions less well on extreme values.
      const bool is_ordinary =
          distribution == Distribution::Unit || distribution == Distribution::Ties;
      const size_t before = runs_.size();
      if ((wants_more || !untested_outputs().empty()) &&
          !passes(sampler.with_distribution(distribution), is_ordinary))
        return;
      runs_.back().has_ties |= distribution == Distribution::Ties && runs_.size() > before;
    }
    if (starts_small && !passes(sampler.with_other_sizes())) return;
    if (steer_into_branches(sampler) && is_thorough) passes(sampler.with_large_sizes(), false);
  }

  /// Tries inputs at the constants that conditions compare with. A setting that reaches a new
  /// branch is kept, since other branches may lie within that one. Returns whether the check goes
  /// on.
  bool steer_into_branches(Sampler& sampler) {
    constexpr int64_t kMaxSettings = 16;
    if (unreached_.empty()) return true;
    std::vector<Steering> kept;
    for (const Steering& steering :
         support::sublist(steerings_for(context_.source), 0, kMaxSettings)) {
      // An fp16 model is calibrated for ordinary floats, which a steered input may not have.
      if (context_.tolerances.all.is_fp16 && steering.kind != Steering::Kind::Size &&
          is_float(context_.source.inputs()[steering.input].dtype()))
        continue;
      const std::vector<Steering> settings = support::concatenated(kept, {steering});
      const std::optional<Sample> sample = sampler.with_steering(settings);
      const auto is_new = [&](const ir::Region* region) { return unreached_.contains(region); };
      if (!sample || std::ranges::none_of(sample->regions, is_new)) continue;
      if (!add(compare_on_random(*sample, sampler))) return false;
      if (unreached_.empty()) break;
      kept = settings;
    }
    return true;
  }

  /// Runs the branches that no input has reached by themselves. It also looks into loops whose
  /// outputs, such as tokens, may hide a fault.
  void compare_within_regions() {
    const auto is_vague = [](const ir::Tensor& output) {
      return summarize(output).informativeness != Informativeness::Much;
    };
    Run& run = runs_[0];
    const bool may_hide =
        std::ranges::any_of(run.sample.outputs, is_vague) && has_layer_in_region(context_.source);
    const bool is_exact = std::ranges::all_of(run.outputs, &Difference::matches);
    if (!is_exact || (unreached_.empty() && !may_hide)) return;
    const RegionFindings findings =
        compare_regions(context_.source, context_.converted, run.sample.inputs, run.tolerances,
                        unreached_, context_.limits);
    const size_t before = unreached_.size();
    for (const ir::Region* region : findings.compared) unreached_.erase(region);
    if (unreached_.size() < before)
      run.notes.push_back(fmt::format(
          "no input reached {} of the source's branches and loops, so each ran by itself",
          before - unreached_.size()));
    if (!findings.fault) return;
    Run failed = run;
    failed.verdict = Verdict::Mismatch;
    failed.fault = {SIZE_MAX, *findings.fault};
    failed.notes = {
        "the outputs match on these inputs, but a tensor within a branch or a loop doesn't"};
    add(std::move(failed));
  }

  void consult_runtimes() {
    RuntimeFindings findings;
    if (!has_failed() && !repeatable_.empty())
      findings =
          ask_runtimes(context_, setting_.runtimes,
                       support::map(repeatable_, [&](size_t i) -> const Run* { return &runs_[i]; }),
                       !options_.inputs.empty());
    if (!setting_.runtimes.converted) {
      const bool has_recording = !result_.recording.empty() || !options_.expect.empty();
      findings.not_checked.emplace_back(
          has_recording ? "the real runtime (use --python)"
                        : "the source's framework and the real runtime (use --python)");
    }
    if (!result_.recording.empty() || !options_.expect.empty())
      findings.checked.emplace_back("the recorded outputs");
    if (!has_failed()) result_.unchecked_branches = describe_regions(context_.source, unreached_);
    if (!result_.unchecked_branches.empty())
      findings.not_checked.push_back(
          fmt::format("{} of the source's branches and loops", result_.unchecked_branches.size()));
    result_.coverage =
        support::join(support::concatenated({"both models in graphferry"}, findings.checked));
    if (!findings.not_checked.empty())
      result_.coverage += "; not " + support::join(findings.not_checked, ", nor ");
    result_.runtimes = findings.results;
    if (findings.mismatch) runs_.push_back(std::move(*findings.mismatch));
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

  /// Returns the run that failed, or else the first run that tested an output. Each of the user's
  /// own samples must match.
  const Run& decisive_run() const {
    if (has_failed()) return runs_.back();
    const auto unchecked = std::ranges::find(runs_, Verdict::Unchecked, &Run::verdict);
    if (!options_.inputs.empty() && unchecked != runs_.end()) return *unchecked;
    const auto useful = std::ranges::find_if(runs_, [](const Run& run) {
      return run.verdict == Verdict::Match && support::contains(run.is_tested, true);
    });
    return useful == runs_.end() ? runs_[0] : *useful;
  }

  void conclude() {
    const Run& run = decisive_run();
    const bool is_cut_short = std::ssize(samples_in(options_)) > result_.runs && !has_failed();
    if (is_cut_short) return;
    result_.verdict = run.verdict;
    result_.reason = run.verdict == Verdict::Unchecked ? run.reason : "";
    result_.outputs = run.outputs;
    result_.notes = run.notes;
    for (size_t i = 0; i < run.sample.inputs.size(); ++i)
      result_.inputs.push_back(to_port(context_.source.inputs()[i].name(), run.sample.inputs[i]));
    if (run.verdict == Verdict::Mismatch) {
      result_.first_mismatch =
          run.fault
              ? run.fault->mismatch
              : Mismatch{"", "", *std::ranges::find(run.outputs, false, &Difference::matches)};
      result_.first_mismatch->blame = run.blame;
    } else if (run.verdict == Verdict::Match) {
      qualify_match();
      result_.similarity = similarity_to_floats(run);
    }
  }

  void qualify_match() {
    const support::Strings untested = untested_outputs();
    if (untested.size() == context_.source.outputs.size()) {
      result_.verdict = Verdict::Unchecked;
      result_.reason =
          "every output is empty, constant or NaN on these inputs, and no intermediate tensor "
          "could be compared; give real inputs with --inputs";
    } else if (!untested.empty()) {
      result_.notes.push_back(
          "these outputs were empty, constant or NaN, so their match proves nothing: " +
          support::join(untested));
    }
  }

  std::optional<double> similarity_to_floats(const Run& run) const {
    if (run.similarity) return run.similarity;
    Tensors floats = context_.tolerances.all.is_fp16 ? run.sample.outputs : Tensors();
    try {
      if (setting_.float_model)
        floats = evaluate("running the model in floats", setting_.float_model(), run.sample.inputs,
                          context_.limits);
    } catch (const support::Error& error) {
      if (error.kind() == support::Error::Kind::Internal) throw;
    }
    const std::vector<bool> is_selected = downstream_of(context_.source, is_selection);
    std::optional<double> lowest;
    for (size_t i = 0; i < floats.size(); ++i) {
      const bool is_continuous = (is_float(floats[i].dtype()) || run.outputs[i].in_steps) &&
                                 !is_selected[context_.source.body.results[i].id()];
      if (const std::optional<double> cosine =
              is_continuous ? cosine_similarity(floats[i], run.converted_outputs[i]) : std::nullopt)
        lowest = std::min(lowest.value_or(1), *cosine);
    }
    return lowest;
  }

  const CheckOptions& options_;
  const Setting& setting_;
  CheckContext context_;
  std::vector<Run> runs_;
  /// The indices of the runs that real runtimes should repeat.
  std::vector<size_t> repeatable_;
  /// The source's branches and loop bodies that have not been compared yet.
  Regions unreached_;
  CheckResult result_;
};

}  // namespace

std::vector<SampleFiles> samples_in(const CheckOptions& options) {
  std::vector<SampleFiles> samples =
      support::concatenated({SampleFiles{options.inputs, options.expect}}, options.more_samples);
  if (options.inputs.empty() && options.expect.empty() && options.more_samples.empty()) return {};
  for (const SampleFiles& files : samples)
    support::require(!files.inputs.empty(),
                     "--expect needs --inputs, with the inputs that produced those outputs");
  return samples;
}

CheckResult check_graphs(const Graph& source, const Graph& converted, const CheckOptions& options,
                         const Setting& setting) {
  Check check(source, converted, options, setting);
  if (options.report.empty()) return check.run();

  // Check the extension, so that a typo can't overwrite a model with the report.
  support::require(options.report.extension() == ".html" || options.report.extension() == ".htm",
                   "{}: the name of a report must end in .html", options.report.string());
  support::StagedFile page(options.report);
  CheckResult result = check.run();
  page.write(check.report());
  page.commit();
  return result;
}

}  // namespace graphferry::checker
