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

bool computes_in_half_precision(const Graph& graph) {
  bool found = false;
  for_each_node(graph.body, [&](const ir::Node& node) {
    for (ir::Value output : node.outputs) found |= output.dtype() == ir::DType::Float16;
  });
  return found;
}

/// Whether a few more runs would go unnoticed. It goes by size, since a verdict mustn't depend on
/// the machine.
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

std::vector<Distribution> flavors_for(const Graph& graph, Effort effort) {
  std::vector flavors = {Distribution::Unit, Distribution::Ties, Distribution::Large};
  const auto add_if = [&](Distribution distribution, bool (*suits)(ir::Value)) {
    if (effort == Effort::Thorough && std::ranges::any_of(graph.inputs(), suits))
      flavors.push_back(distribution);
  };
  add_if(Distribution::Pixels, is_image);
  add_if(Distribution::Wide, [](ir::Value x) { return widens(x.dtype(), ir::DType::Int32); });
  return flavors;
}

Tensors read_expected(const Graph& source, const std::filesystem::path& path) {
  const std::vector<NamedTensor> arrays = read_npz(path);
  const support::Strings names =
      support::map(arrays, [](const NamedTensor& array) { return array.name; });
  support::require(arrays.size() == source.outputs.size(),
                   "{}: it has the arrays {}, but the model's outputs are {}", path.string(),
                   support::join(names), support::join(output_names(source)));
  return support::map(pair_up(output_names(source), names),
                      [&](int64_t location) { return arrays[location].tensor; });
}

/// Nothing if the graph was cut at tensors that the recording lacks.
std::optional<std::vector<ir::RecordedOutput>> recorded_outputs(const Graph& source,
                                                                const ir::Recording& recording) {
  const support::Strings names = output_names(source);
  if (!std::ranges::all_of(
          names, [&](const std::string& name) { return recording.outputs.contains(name); }))
    return std::nullopt;
  return support::map(names, [&](const std::string& name) { return recording.outputs.at(name); });
}

CheckContext bench_for(const Graph& source, const Graph& converted, const CheckOptions& options,
                       const ir::ReferenceData& reference_data) {
  const bool is_fp16 = computes_in_half_precision(converted) && !computes_in_half_precision(source);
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
        bench_(bench_for(source, converted, options, reference_data)) {}

  CheckResult run() {
    try {
      run_trials();
    } catch (const support::Error& error) {
      if (error.kind() != support::Error::Kind::Unsupported) throw;
      result_.reason = error.what();
    } catch (const std::bad_alloc&) {
      result_.reason = "there is not enough memory to run the model";
    }
    if (!trials_.empty()) conclude();
    return result_;
  }

  std::string report(const std::string& title) const {
    return render_report(title, result_, bench_, trials_.empty() ? nullptr : &decisive_trial());
  }

 private:
  void run_trials() {
    const Graph& source = bench_.source;
    const std::optional<Tensors> given = options_.inputs.empty()
                                             ? recorded_inputs(source, reference_data_)
                                             : read_inputs(source, options_.inputs);
    if (!given) return run_on_made_up_inputs();
    const auto recorded = options_.inputs.empty()
                              ? recorded_outputs(source, reference_data_.recording.value())
                              : std::nullopt;
    if (recorded) {
      result_.recording = reference_data_.recording.value().title;
      trials_.push_back(try_against(bench_, *given, *recorded));
    } else if (!options_.expect.empty()) {
      trials_.push_back(try_against(bench_, *given, read_expected(source, options_.expect)));
    } else {
      trials_.push_back(
          try_on(bench_, {*given, evaluate("running the source", source, *given, bench_.limits)}));
    }
  }

  void run_on_made_up_inputs() {
    Sampler sampler(bench_.source, bench_.limits, bench_.converted.inputs());
    const auto passes = [&](const std::optional<Sample>& sample) {
      if (sample) trials_.push_back(try_on(bench_, *sample));
      return trials_.back().verdict != Verdict::Mismatch;
    };
    if (!passes(sampler.first()) || bench_.source.inputs().empty()) return;
    // Rare values are likelier in the first sizes, which are the larger.
    const bool starts_small = is_small(bench_.source, trials_[0].inputs);
    if (!starts_small && !passes(sampler.with_other_sizes())) return;
    // Half precision was fitted to ordinary numbers.
    const bool is_fp16 = bench_.tolerances.all.is_fp16;
    const bool is_thorough = effort_ == Effort::Thorough && !is_fp16;
    const bool wants_more =
        is_thorough || (is_small(bench_.source, trials_.back().inputs) && !is_fp16);
    for (Distribution distribution : flavors_for(bench_.source, effort_)) {
      if ((wants_more || !untested_outputs().empty()) &&
          !passes(sampler.with_distribution(distribution)))
        return;
    }
    if (starts_small && !passes(sampler.with_other_sizes())) return;
    if (is_thorough) passes(sampler.with_large_sizes());
  }

  support::Strings untested_outputs() const {
    support::Strings names;
    for (size_t i = 0; i < bench_.source.outputs.size(); ++i) {
      const auto tests_it = [&](const Trial& trial) {
        return trial.verdict == Verdict::Match && trial.is_tested[i];
      };
      if (std::ranges::none_of(trials_, tests_it)) names.push_back(bench_.source.outputs[i].name);
    }
    return names;
  }

  /// The one that failed, or else the first that tested something.
  const Trial& decisive_trial() const {
    if (trials_.back().verdict == Verdict::Mismatch) return trials_.back();
    const auto useful = std::ranges::find_if(trials_, [](const Trial& trial) {
      return trial.verdict == Verdict::Match && support::contains(trial.is_tested, true);
    });
    return useful == trials_.end() ? trials_[0] : *useful;
  }

  void conclude() {
    const Trial& trial = decisive_trial();
    result_.verdict = trial.verdict;
    result_.reason = trial.reason;
    result_.outputs = trial.outputs;
    result_.notes = trial.notes;
    result_.runs = static_cast<int>(trials_.size());
    for (size_t i = 0; i < trial.inputs.size(); ++i)
      result_.inputs.push_back(to_port(bench_.source.inputs()[i].name(), trial.inputs[i]));
    if (trial.verdict == Verdict::Mismatch) {
      result_.first_mismatch =
          trial.fault
              ? trial.fault->mismatch
              : Mismatch{"", "", *std::ranges::find(trial.outputs, false, &Difference::matches)};
    } else if (trial.verdict == Verdict::Match) {
      qualify_match();
    }
  }

  void qualify_match() {
    const support::Strings untested = untested_outputs();
    if (untested.size() == bench_.source.outputs.size()) {
      result_.verdict = Verdict::Unchecked;
      result_.reason =
          "every output is empty, constant or not a number on these inputs, and nothing before "
          "them could be compared; give real ones with --inputs";
      return;
    }
    if (!untested.empty())
      result_.notes.push_back(
          "these were empty, constant or not a number, so their match shows nothing: " +
          support::join(untested));
    if (bench_.tolerances.all.is_fp16)
      result_.notes.emplace_back("the tolerances are those of half precision");
    if (result_.recording.empty() && options_.expect.empty())
      result_.notes.emplace_back(
          "graphferry ran both models, so it can't see a misreading of the source; --inputs and "
          "--expect can");
  }

  const CheckOptions& options_;
  const ir::ReferenceData& reference_data_;
  Effort effort_;
  CheckContext bench_;
  std::vector<Trial> trials_;
  CheckResult result_;
};

}  // namespace

CheckResult check_graphs(const Graph& source, const Graph& converted, const CheckOptions& options,
                         const ir::ReferenceData& reference_data, const std::string& title,
                         Effort effort) {
  support::require(options.expect.empty() || !options.inputs.empty(),
                   "expected outputs need the inputs that gave them");
  Check check(source, converted, options, reference_data, effort);
  if (options.report.empty()) return check.run();

  // A slip of the hand must not put a page in place of a model.
  support::require(options.report.extension() == ".html" || options.report.extension() == ".htm",
                   "{}: the name of a report must end in .html", options.report.string());
  support::StagedFile page(options.report);
  CheckResult result = check.run();
  page.write(check.report(title));
  page.commit();
  return result;
}

}  // namespace graphferry::checker
