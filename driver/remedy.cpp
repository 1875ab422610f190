#include "driver/remedy.h"

#include <set>

#include "check/progress.h"
#include "driver/pipeline.h"
#include "driver/shell.h"
#include "driver/targets.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;
using backends::common::Obstacles;
using ir::Value;

/// A changed way to read the model, and the flags that ask for it.
struct Proposal {
  Source source;
  support::Strings flags = {};

  void add_flag(const char* flag, const std::string& value) {
    flags.push_back(flag_with_value(flag, value));
  }
};

/// Loads the model, or returns nothing if it is invalid or unsupported when read in this way.
std::optional<Loaded> try_loading(const Source& source) {
  try {
    Loaded model = load(source, Purpose::Inspect);
    if (model.obstacles.empty()) return model;
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
  }
  return std::nullopt;
}

/// Fixes every dynamic dimension: the batch to 1, and the others to the first usual size that fits.
std::optional<Proposal> with_static_inputs(const Proposal& base, const ir::Graph& graph) {
  const auto is_dynamic = [](Value x) { return x.type().has_rank() && !static_shape(x.shape()); };
  if (std::ranges::none_of(graph.inputs(), is_dynamic)) return std::nullopt;
  const bool takes_images =
      std::ranges::any_of(graph.inputs(), [&](Value x) { return is_dynamic(x) && x.rank() >= 4; });
  for (int64_t size :
       takes_images ? support::Ints{320, 224, 640, 32} : support::Ints{32, 8, 2, 1}) {
    Proposal fixed = base;
    for (Value input : graph.inputs()) {
      if (!is_dynamic(input)) continue;
      support::Strings dims;
      for (const ir::Dim& dim : input.shape()) {
        const bool is_color = input.rank() == 4 && dims.size() == 1;
        dims.push_back(std::to_string(dim.is_constant() ? dim.value()
                                      : dims.empty()    ? 1
                                      : is_color        ? 3
                                                        : size));
      }
      fixed.source.input_shapes[input.name()] = dims;
      fixed.add_flag("--input-shape", input.name() + "=" + support::join(dims, ","));
    }
    if (try_loading(fixed.source)) return fixed;
  }
  return std::nullopt;
}

/// Returns the names of the last tensors that depend on the inputs' values and on no obstacle.
support::Strings tensors_before(const Obstacles& obstacles, const ir::Graph& graph) {
  std::set<std::string> locations;
  for (const backends::common::Obstacle& obstacle : obstacles)
    locations.insert(obstacle.locations.begin(), obstacle.locations.end());
  const auto is_obstacle = [&](const ir::Node& node) {
    return node.origin && locations.contains(node.origin->location);
  };
  std::vector<bool> is_blocked(graph.value_count()), is_data(graph.value_count());
  for (Value input : graph.inputs()) is_data[input.id()] = true;
  support::Strings names;
  const auto keep = [&](Value value, const std::string& name) {
    if (!is_blocked[value.id()] && is_data[value.id()] && value.producer() &&
        !value.type().is_sequence() && !name.empty() && !support::contains(names, name))
      names.push_back(name);
  };
  // A source operator may become several nodes, and only its operands have names to cut at.
  std::set<const ir::Origin*> blocked_origins;
  for (const ir::Node& node : graph.body.nodes) {
    bool blocked = is_obstacle(node), data = false;
    for (const ir::Region& region : node.regions)
      for_each_node(region, [&](const ir::Node& inner) { blocked |= is_obstacle(inner); });
    for_each_use(node, [&](Value operand) {
      blocked |= is_blocked[operand.id()];
      data |= is_data[operand.id()];
    });
    if (blocked) blocked_origins.insert(node.origin.get());
    for (Value output : node.outputs) {
      is_blocked[output.id()] = blocked;
      is_data[output.id()] = data && node.op != ir::Op::Shape;
    }
  }
  std::vector<bool> is_internal(graph.value_count());
  for (const ir::Node& node : graph.body.nodes) {
    if (!blocked_origins.contains(node.origin.get())) continue;
    for (const ir::Region& region : node.regions) {
      for_each_node(region, [&](const ir::Node& inner) {
        for (Value output : inner.outputs) is_internal[output.id()] = true;
      });
    }
    for_each_use(node, [&](Value operand) {
      if (!is_internal[operand.id()]) keep(operand, operand.name());
    });
    for (Value output : node.outputs) is_internal[output.id()] = true;
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i)
    keep(graph.body.results[i], graph.outputs[i].name);
  return names;
}

class Search {
 public:
  Search(fs::path output, ConvertOptions options)
      : output_(std::move(output)), options_(std::move(options)) {
    options_.fp16 = false;  // It would run the model, and changes no operator.
  }

  /// Tries the changes that lose the least first.
  std::optional<Proposal> run(const Source& source) const {
    std::vector<Proposal> shapes = {{source}};
    const std::optional<Loaded> model = try_loading(source);
    if (!model) return std::nullopt;
    if (std::optional<Proposal> fixed = with_static_inputs(shapes[0], model->graph)) {
      if (works(*fixed)) return fixed;
      shapes.push_back(*fixed);
    }
    for (const char* nms : {"standard", "exact", "none"}) {
      for (Proposal proposal :
           nms == source.nms || !has_nms(*model) ? std::vector<Proposal>() : shapes) {
        proposal.source.nms = nms;
        proposal.add_flag("--nms", nms);
        if (works(proposal)) return proposal;
      }
    }
    for (const Proposal& proposal : shapes) {
      if (std::optional<Proposal> cut = cut_before_obstacles(proposal)) return cut;
    }
    return std::nullopt;
  }

 private:
  static bool has_nms(const Loaded& model) {
    return std::ranges::any_of(model.op_counts, [](const auto& entry) {
      return entry.first.find("nms") != std::string::npos ||
             entry.first.starts_with("generate_proposals") || entry.first == "NonMaxSuppression";
    });
  }

  bool works(const Proposal& proposal) const {
    const std::optional<Loaded> model = try_loading(proposal.source);
    return model && obstacles_for(*model, output_, options_).empty();
  }

  /// Cuts repeatedly, since a shorter model may show new obstacles, such as an output's type.
  std::optional<Proposal> cut_before_obstacles(Proposal proposal) const {
    constexpr int kMaxCuts = 4;
    for (int cuts = 0; cuts <= kMaxCuts; ++cuts) {
      const std::optional<Loaded> model = try_loading(proposal.source);
      if (!model) break;
      const Obstacles obstacles = obstacles_for(*model, output_, options_);
      if (obstacles.empty()) {
        proposal.add_flag("--outputs", support::join(proposal.source.outputs, ","));
        return proposal;
      }
      const support::Strings names = tensors_before(obstacles, model->graph);
      if (outputs_flag(names).empty() || names == proposal.source.outputs) break;
      proposal.source.outputs = names;
    }
    return std::nullopt;
  }

  fs::path output_;
  ConvertOptions options_;
};

}  // namespace

Obstacles obstacles_for(const Loaded& model, const fs::path& output,
                        const ConvertOptions& options) {
  const std::unique_ptr<backends::common::Backend> backend = backend_for(output, options);
  support::Strings warnings;
  const std::optional<ir::Graph> reference = reference_for(model, options.target, warnings);
  ir::Graph graph = working_copy(reference ? *reference : model.graph);
  try {
    passes::run(conversion_passes(model, options, *backend, warnings), graph);
  } catch (const backends::common::Blocked& blocked) {
    return blocked.obstacles();
  } catch (const support::Error& error) {
    if (error.kind() != support::Error::Kind::Unsupported) throw;
    return {{"model", error.what(), {"its graph"}}};
  }
  return {};
}

std::string find_remedy(const Source& source, const fs::path& output,
                        const ConvertOptions& options) {
  checker::report_progress("looking for a remedy");
  const std::optional<Proposal> found = Search(output, options).run(source);
  return found ? support::join(found->flags, " ") : "";
}

}  // namespace graphferry::driver
