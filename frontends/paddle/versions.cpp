#include "frontends/paddle/versions.h"

#include <fmt/core.h>

#include "mappings/document.h"
#include "mappings/import_table.h"

namespace graphferry::frontends::paddle {
namespace {

using mappings::Document;
using mappings::SourceOp;

/// What to do to an operator that was written before some change to it.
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
  ir::Strings dropped;
};

struct History {
  History() {
    const Document file = Document::embedded("paddle/versions.yaml").at(0);
    file.allow_keys({"versions", "releases"});
    for (const Document& op : file["versions"].children()) {
      for (const Document& step : op.children()) {
        step.allow_keys({"add", "rename", "drop", "note"});
        versions[op.key()].emplace_back(step);
      }
    }
    for (const Document& change : file["releases"].children()) {
      change.allow_keys({"op", "before", "since", "add", "drop"});
      const auto bound = [&](const char* key, Release otherwise) {
        if (!change[key]) return otherwise;
        const ir::Ints parts = change[key].value().ints();
        return release(parts.at(0), parts.at(1));
      };
      for (const std::string& op : change["op"].texts()) {
        releases.emplace(
            op, ReleaseChange{bound("since", 0), bound("before", INT64_MAX), Upgrade(change)});
      }
    }
  }

  struct ReleaseChange {
    Release since;
    Release before;
    Upgrade upgrade;
  };

  std::map<std::string, std::vector<Upgrade>> versions;
  std::multimap<std::string, ReleaseChange> releases;
};

void apply_versions(const History& history, const std::map<std::string, int64_t>& written,
                    SourceOp& op) {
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

}  // namespace

void bring_up_to_date(Program& program) {
  static const History history;
  for_each_op(program.main, [&](SourceOp& op) {
    if (op.row == nullptr) return;
    if (program.op_versions) apply_versions(history, *program.op_versions, op);
    // The table knows an operator of a JSON graph by its row's protobuf name.
    const std::string& name =
        program.op_versions || op.row->names.empty() ? op.type : op.row->names[0];
    for (auto [entry, end] = history.releases.equal_range(name); entry != end; ++entry) {
      const History::ReleaseChange& change = entry->second;
      if (change.since <= program.release && program.release < change.before)
        change.upgrade.apply(op);
    }
  });
}

}  // namespace graphferry::frontends::paddle
