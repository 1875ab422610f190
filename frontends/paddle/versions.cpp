#include "frontends/paddle/versions.h"

#include <fmt/core.h>

#include "frontends/paddle/aliases.h"
#include "mappings/document.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::paddle {
namespace {

using common::SourceOp;
using mappings::Document;

/// The attribute edits that upgrade an operator saved before a change to its definition.
struct Upgrade {
  explicit Upgrade(const Document& spec)
      : added(spec["add"].values()),
        renamed(spec["rename"].values()),
        dropped(spec["drop"].texts()) {}

  void apply(SourceOp& op) const {
    for (const auto& [from, to] : renamed) {
      if (const ir::Attribute* value = op.attributes.find(from))
        op.attributes.set(to.text(), *value);
      op.attributes.erase(from);
    }
    for (const auto& [name, value] : added) {
      if (op.attributes.find(name) == nullptr) op.attributes.set(name, value);
    }
    for (const std::string& name : dropped) op.attributes.erase(name);
  }

  ir::Attributes added;
  ir::Attributes renamed;
  support::Strings dropped;
};

Release release_in(const Document& spec, Release otherwise = 0) {
  if (!spec) return otherwise;
  const support::Ints parts = spec.value().ints();
  return release(parts.at(0), parts.at(1));
}

using OpVersions = std::map<std::string, int64_t>;

/// The inclusive range of releases that may have written a file.
struct ReleaseRange {
  Release earliest;
  Release latest;
};

/// Identifies a range of releases by the operator versions that they write.
struct Fingerprint {
  explicit Fingerprint(const Document& spec)
      : releases{release_in(spec["from"]), release_in(spec["to"], release_in(spec["from"]))},
        has(spec["has"].values()),
        lacks(spec["lacks"].texts()) {}

  bool matches(const OpVersions& written) const {
    const auto is_reached = [&](const auto& entry) {
      return written.contains(entry.first) && written.at(entry.first) >= entry.second.integer();
    };
    return std::all_of(has.begin(), has.end(), is_reached) &&
           std::ranges::none_of(lacks, [&](const std::string& op) { return written.contains(op); });
  }

  ReleaseRange releases;
  ir::Attributes has;
  support::Strings lacks;
};

struct History {
  History() {
    const Document file = Document::embedded("paddle/versions.yaml").at(0);
    file.allow_keys({"versions", "fingerprints", "releases"});
    for (const Document& op : file["versions"].children()) {
      for (const Document& step : op.children()) {
        step.allow_keys({"add", "rename", "drop", "note"});
        versions[op.key()].emplace_back(step);
      }
    }
    for (const Document& spec : file["fingerprints"].children()) {
      spec.allow_keys({"from", "to", "has", "lacks"});
      fingerprints.emplace_back(spec);
    }
    for (const Document& change : file["releases"].children()) {
      change.allow_keys({"op", "before", "since", "add", "drop", "rare"});
      for (const std::string& op : change["op"].texts()) {
        releases.emplace(
            op, ReleaseChange{release_in(change["since"]), release_in(change["before"], INT64_MAX),
                              Upgrade(change), change["rare"] && change["rare"].value().flag()});
      }
    }
  }

  struct ReleaseChange {
    bool applies_to(Release release) const { return since <= release && release < before; }

    Release since;
    Release before;
    Upgrade upgrade;
    bool is_rare;
  };

  std::map<std::string, std::vector<Upgrade>> versions;
  std::vector<Fingerprint> fingerprints;
  std::multimap<std::string, ReleaseChange> releases;
};

void apply_versions(const History& history, const OpVersions& written, SourceOp& op) {
  static const std::vector<Upgrade> none;
  const std::vector<Upgrade>& steps =
      history.versions.contains(op.type) ? history.versions.at(op.type) : none;
  const int64_t version = written.contains(op.type) ? written.at(op.type) : 0;
  if (version > std::ssize(steps)) {
    op.refusal = fmt::format("the file has version {} of this operator, and the newest known is {}",
                             version, steps.size());
  }
  for (int64_t step = std::max<int64_t>(version, 0); step < std::ssize(steps); ++step)
    steps[step].apply(op);
}

/// Returns the releases that may have written the file. A development build records no release, and
/// is treated as 2.0 up to here. `legacy_format=True` always records 2.4.2
/// (fluid/framework/program_converter.cc). In both cases, the operator versions say more.
ReleaseRange possible_writers(const History& history, const Program& program) {
  if (program.op_versions &&
      (program.release == release(2, 0) || program.release == release(2, 4, 2))) {
    for (const Fingerprint& fingerprint : history.fingerprints) {
      if (fingerprint.releases.earliest > program.release &&
          fingerprint.releases.earliest >= program.earliest_writer &&
          fingerprint.matches(*program.op_versions))
        return fingerprint.releases;
    }
  }
  const Release writer = std::max(program.release, program.earliest_writer);
  return {writer, writer};
}

void apply_releases(const History& history, const ReleaseRange& writers, const std::string& name,
                    SourceOp& op, Program& program) {
  for (auto [entry, end] = history.releases.equal_range(name); entry != end; ++entry) {
    const History::ReleaseChange& change = entry->second;
    for (Release boundary : {change.since, change.before}) {
      if (change.is_rare) break;
      if (boundary <= writers.earliest) program.same_since = std::max(program.same_since, boundary);
      if (boundary > writers.earliest)
        program.same_before = std::min(program.same_before, boundary);
    }
    if (change.applies_to(writers.earliest) != change.applies_to(writers.latest)) {
      op.refusal =
          "Paddle's releases compute it differently, and the file doesn't say which one wrote it. "
          "Save the model with a released version of Paddle, without legacy_format";
    }
    if (change.applies_to(writers.earliest)) change.upgrade.apply(op);
  }
}

/// Sets `widens` on a reduce_sum whose output is declared as int64. The declaration shows that it
/// was promoted, even if nothing else indicates a recent release.
void follow_declared_sum(const Program& program, SourceOp& op) {
  if (op.type != "reduce_sum" || !op.outputs.contains("Out")) return;
  const auto declared = program.declared_types.find(op.outputs.at("Out")[0]);
  if (declared != program.declared_types.end() && declared->second.dtype() == ir::DType::Int64)
    op.attributes.set("widens", true);
}

}  // namespace

void bring_up_to_date(Program& program) {
  static const History history;
  const ReleaseRange writers = possible_writers(history, program);
  program.release = writers.earliest;
  for_each_op(program.main, [&](SourceOp& op) {
    if (op.row == nullptr) return;
    if (program.op_versions) apply_versions(history, *program.op_versions, op);
    // The table lists a JSON graph's operator under the protobuf name in its row.
    const bool has_own_name = program.op_versions || op.row->names.empty();
    apply_releases(history, writers, has_own_name ? op.type : op.row->names[0], op, program);
    follow_declared_sum(program, op);
    // Later releases drop the bias that oneDNN's passes fused into a convolution.
    if (op.type == "conv2d" && op.inputs.contains("Bias") && !op.inputs.at("Bias").empty())
      program.same_before = std::min(program.same_before, release(2, 6));
  });
  propagate_writes_to_aliases(program);
}

}  // namespace graphferry::frontends::paddle
