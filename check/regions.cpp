#include "check/regions.h"

#include "check/diagnosis.h"
#include "check/progress.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Node;
using ir::Op;
using ir::Region;
using ir::Tensor;
using ir::Tensors;
using ir::Value;

/// The first iteration of a loop may start from zeros, which hide a fault.
constexpr int kIterations = 3;
constexpr int64_t kMaxBytes = int64_t{1} << 30;

/// One tensor that the source computed within a region.
struct Record {
  const Node* node;
  Value value;
  Tensor tensor;
  Summary summary;
  /// The indices of the records that it was computed from.
  std::vector<size_t> operands = {};
  /// Whether the converted model has these numbers, or others that are computed from them.
  bool is_cleared = false;
  /// How the converted model's tensor of the same name, or at the same place, differs.
  std::optional<Difference> difference = {};
};

/// The results of both branches of an If, the first time that it ran.
struct Branches {
  const Node* node;
  Tensors taken = {}, skipped = {};
  const Region* skipped_region = nullptr;
};

bool is_informative(const Record& record) {
  return record.summary.informativeness == Informativeness::Much;
}

class RegionComparer {
 public:
  RegionComparer(const ir::Graph& source, const Tolerances& tolerances, const Regions& unreached)
      : source_(source),
        tolerances_(tolerances),
        unreached_(unreached),
        latest_(source.value_count()) {
    for (const Node& outer : source.body.nodes) {
      for (const Region& region : outer.regions)
        for_each_node(region, [&](const Node& inner) { holders_[&inner] = &outer; });
    }
  }

  void run_source(const Tensors& inputs, evaluator::Options options) {
    std::vector<int> counts(source_.value_count());
    Regions tried;
    options.observe_nested = [&](const Node& node, Value value, Tensor& tensor) {
      latest_[value.id()].reset();
      if (++counts[value.id()] <= kIterations && bytes_ < kMaxBytes) record(node, value, tensor);
    };
    options.runs_anyway = [&](const Region& region) {
      return unreached_.contains(&region) && tried.insert(&region).second;
    };
    options.observe_region = [&](const Node& node, const Region& region, const Tensors& results,
                                 bool is_taken) {
      note_branch(source_branches_, node, region, results, is_taken);
      if (results_.contains(&region)) return;
      std::vector<size_t>& indices = results_[&region];
      for (Value result : region.results) {
        if (const std::optional<size_t> index = latest_[result.id()]) indices.push_back(*index);
      }
    };
    evaluate("tracing branches and loops", source_, inputs, options);
  }

  void run_converted(const ConvertedModel& converted, const Tensors& inputs,
                     evaluator::Options options) {
    std::map<std::string, size_t> counts;
    Regions tried;
    options.observe = [&](const Node&, Value value, Tensor& tensor) {
      find_by_value(tensor);
      const auto named = by_name_.find(value.name());
      if (named == by_name_.end()) return;
      if (const size_t count = counts[value.name()]++; count < named->second.size())
        note_difference(records_[named->second[count]], tensor);
    };
    options.observe_nested = options.observe;
    options.runs_anyway = [&](const Region& region) {
      return !unreached_.empty() && tried.insert(&region).second;
    };
    options.observe_region = [&](const Node& node, const Region& region, const Tensors& results,
                                 bool is_taken) {
      note_branch(converted_branches_, node, region, results, is_taken);
    };
    try {
      converted.run("comparing branches and loops", inputs, options);
    } catch (const support::Error& error) {
      if (error.kind() != support::Error::Kind::BadInput) throw;
    }
  }

  RegionFindings conclude() {
    for (size_t i = records_.size(); i-- > 0;) {
      if (!records_[i].is_cleared || !is_informative(records_[i])) continue;
      clear_upstream_of(i);
    }
    compare_skipped_branches();
    RegionFindings findings;
    for (size_t i = 0; i < records_.size(); ++i) {
      const Record& own = records_[i];
      if (own.is_cleared || own.summary.informativeness == Informativeness::Nothing) continue;
      const Node* holder = holders_.at(own.node);
      if (own.difference && !findings.fault) {
        findings.fault = blame(i);
        findings.holder = holder;
      }
      if (is_informative(own) && !findings.suspects.contains(holder))
        findings.suspects.emplace(holder, blame(i));
    }
    for (const auto& [region, results] : results_) {
      const auto is_found = [&](size_t i) {
        return records_[i].is_cleared ||
               records_[i].summary.informativeness == Informativeness::Nothing;
      };
      if (std::ranges::all_of(results, is_found)) findings.compared.insert(region);
    }
    return findings;
  }

 private:
  static void note_branch(std::vector<Branches>& all, const Node& node, const Region& region,
                          const Tensors& results, bool is_taken) {
    if (node.op != Op::If) return;
    const auto known = std::ranges::find(all, &node, &Branches::node);
    if (known == all.end()) all.push_back({&node, results});
    if (known == all.end() || is_taken) return;
    known->skipped = results;
    known->skipped_region = &region;
  }

  void record(const Node& node, Value value, const Tensor& tensor) {
    bytes_ += tensor.size() * size_of(tensor.dtype());
    Record own = {&node, value, tensor, summarize(tensor)};
    if (node.op != Op::Shape) {
      for_each_use(node, [&](Value operand) {
        if (const std::optional<size_t> index = latest_[operand.id()])
          own.operands.push_back(*index);
      });
    }
    latest_[value.id()] = records_.size();
    by_size_.emplace(tensor.size(), records_.size());
    if (!value.name().empty()) by_name_[value.name()].push_back(records_.size());
    records_.push_back(std::move(own));
  }

  Comparison compared(const Record& own, const Tensor& other) const {
    return compare(own.value.name(), own.tensor,
                   other.reshaped(own.tensor.shape()).cast(own.tensor.dtype()),
                   tolerances_.of(own.value.name(), own.value));
  }

  void find_by_value(const Tensor& tensor) {
    std::optional<double> magnitude;
    for (auto [entry, end] = by_size_.equal_range(tensor.size()); entry != end; ++entry) {
      Record& own = records_[entry->second];
      if (own.is_cleared) continue;
      if (!magnitude) magnitude = summarize(tensor).magnitude;
      own.is_cleared = std::abs(*magnitude - own.summary.magnitude) <= 0.02 * *magnitude &&
                       compared(own, tensor).difference.matches;
    }
  }

  /// Notes a difference, unless the converted model may only have rearranged the tensor.
  void note_difference(Record& own, const Tensor& other) {
    if (own.is_cleared || other.size() != own.tensor.size() || !is_float(own.tensor.dtype()))
      return;
    const auto sorted = [](const Tensor& tensor) {
      support::Floats values = tensor.to_floats();
      std::ranges::replace_if(
          values, [](double x) { return std::isnan(x); }, 0);
      std::ranges::sort(values);
      return Tensor::of(values).cast(tensor.dtype());
    };
    if (!compared({own.node, own.value, sorted(own.tensor), {}}, sorted(other)).difference.matches)
      own.difference = compared(own, other).difference;
  }

  void clear_upstream_of(size_t last) {
    std::vector<size_t> pending = records_[last].operands;
    while (!pending.empty()) {
      Record& own = records_[pending.back()];
      pending.pop_back();
      if (!std::exchange(own.is_cleared, true))
        pending = support::concatenated(pending, own.operands);
    }
  }

  /// Compares the skipped branches of each two Ifs whose other branches gave the same results. This
  /// needs no names.
  void compare_skipped_branches() {
    const auto agree = [&](const Tensor& a, const Tensor& b) {
      return a && b && compare("", a, b, tolerances_.all).difference.matches;
    };
    for (const Branches& own : source_branches_) {
      const auto is_partner = [&](const Branches& other) {
        return other.skipped_region != nullptr && !other.skipped_region->nodes.empty() &&
               std::ranges::equal(own.taken, other.taken, agree);
      };
      if (own.skipped_region == nullptr ||
          std::ranges::count_if(converted_branches_, is_partner) != 1)
        continue;
      const Tensors& others = std::ranges::find_if(converted_branches_, is_partner)->skipped;
      for (size_t i = 0; i < others.size(); ++i) {
        const auto found =
            std::ranges::find(records_, own.skipped_region->results[i], &Record::value);
        if (found != records_.end() && others[i]) note_difference(*found, others[i]);
      }
    }
  }

  /// Blames the first layer that leads to this record and was not cleared, or else the record's own
  /// operator.
  Mismatch blame(size_t symptom) const {
    std::set<size_t> span = {symptom};
    for (size_t index = symptom + 1; index-- > 0;) {
      if (!span.contains(index)) continue;
      for (size_t operand : records_[index].operands) {
        if (!records_[operand].is_cleared) span.insert(operand);
      }
    }
    const auto layer = std::ranges::find_if(
        span, [&](size_t i) { return has_trait(records_[i].node->op, ir::Trait::Weighted); });
    const Record &shown = records_[symptom],
                 &suspect = layer == span.end() ? shown : records_[*layer];
    const ir::Origin origin = suspect.node->origin ? *suspect.node->origin : ir::Origin();
    Mismatch mismatch = {
        origin.op, origin.location,
        shown.difference.value_or(
            failure(shown.value.name(), "the converted model has no such tensor").difference),
        origin.row};
    for (size_t i : span) add_to_span(mismatch, *records_[i].node);
    return mismatch;
  }

  const ir::Graph& source_;
  const Tolerances& tolerances_;
  const Regions& unreached_;
  std::vector<Record> records_;
  /// The record of each value's latest tensor, by value id.
  std::vector<std::optional<size_t>> latest_;
  std::multimap<int64_t, size_t> by_size_;
  std::map<std::string, std::vector<size_t>> by_name_;
  /// The records of each region's first results.
  std::map<const Region*, std::vector<size_t>> results_;
  std::map<const Node*, const Node*> holders_;
  std::vector<Branches> source_branches_, converted_branches_;
  int64_t bytes_ = 0;
};

}  // namespace

Regions regions_of(const ir::Graph& graph) {
  Regions all;
  for_each_node(graph.body, [&](const Node& node) {
    for (const Region& region : node.regions) {
      const auto computes = [](const Node& inner) { return inner.op != Op::Identity; };
      if (std::ranges::any_of(region.nodes, computes)) all.insert(&region);
    }
  });
  return all;
}

support::Strings describe_regions(const ir::Graph& graph, const Regions& regions) {
  support::Strings names;
  for_each_node(graph.body, [&](const Node& node) {
    for (const Region& region : node.regions) {
      if (!regions.contains(&region)) continue;
      const char* part = node.op == Op::Loop              ? "body"
                         : &region == node.regions.data() ? "then branch"
                                                          : "else branch";
      const std::string name =
          fmt::format("the {} of {}", part,
                      node.origin ? to_string(*node.origin) : std::string(name_of(node.op)));
      if (!support::contains(names, name)) names.push_back(name);
    }
  });
  return names;
}

RegionFindings compare_regions(const ir::Graph& source, const ConvertedModel& converted,
                               const Tensors& inputs, const Tolerances& tolerances,
                               const Regions& unreached, const evaluator::Options& limits) {
  RegionComparer comparer(source, tolerances, unreached);
  comparer.run_source(inputs, limits);
  comparer.run_converted(converted, inputs, limits);
  return comparer.conclude();
}

}  // namespace graphferry::checker
