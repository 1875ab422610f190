#include <unordered_map>
#include <unordered_set>

#include "evaluator/evaluator.h"
#include "evaluator/kernel.h"
#include "evaluator/work.h"
#include "ir/tensor_memory.h"

namespace graphferry::evaluator {
namespace {

/// What a value holds at run time: a tensor or a sequence of them.
struct Datum {
  Tensor tensor;
  Tensors sequence = {};
};

using Data = std::vector<Datum>;

Data to_data(Tensors tensors) {
  Data data(tensors.size());
  for (size_t i = 0; i < data.size(); ++i) data[i].tensor = std::move(tensors[i]);
  return data;
}

Tensors tensors_of(const Data& data) { return map(data, std::mem_fn(&Datum::tensor)); }

int64_t scalar_of(const Datum& datum) { return datum.tensor.to_ints().at(0); }

/// Stacks or concatenates the tensors along `axis`.
Tensor join_tensors(Tensors parts, int64_t axis, bool stack, const Options& options) {
  require(!parts.empty(), "the sequence is empty");
  if (stack) {
    for (Tensor& part : parts) {
      part = evaluate(Op::Unsqueeze, {{"axes", Ints{axis}}}, {part}, options)[0];
    }
  }
  return evaluate(Op::Concat, {{"axis", axis}}, parts, options)[0];
}

/// Marks the top-level values that depend only on constants. Such a value is usually a weight that
/// is being unpacked, so it is best computed where it is used, unless that would happen often.
std::vector<bool> find_deferrable(const Graph& graph) {
  constexpr int64_t kMaxUses = 2;
  Ints uses(graph.value_count());
  for (const Node& node : graph.body.nodes)
    for_each_use(node, [&](Value x) { uses[x.id()] += node.regions.empty() ? 1 : kMaxUses + 1; });
  for (Value result : graph.body.results) uses[result.id()] += kMaxUses + 1;
  std::vector<bool> is_deferrable(graph.value_count());
  const auto is_fixed = [&](Value x) { return !x || is_deferrable[x.id()] || x.constant(); };
  for (const Node& node : graph.body.nodes) {
    if (!node.regions.empty() || !std::ranges::all_of(node.inputs, is_fixed)) continue;
    for (Value y : node.outputs) is_deferrable[y.id()] = uses[y.id()] <= kMaxUses;
  }
  return is_deferrable;
}

class Interpreter {
 public:
  Interpreter(const Graph& graph, const Options& options)
      : graph_(graph),
        options_(options),
        memory_(options.max_live_bytes),
        processor_(options),
        work_(options.max_work + work_allowed_for_weights(graph)),
        data_(graph.value_count()),
        is_deferrable_(find_deferrable(graph)) {}

  Data run_region(const Region& region, Data arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      data_[region.arguments[i].id()] = std::move(arguments[i]);
    }
    find_last_uses(region);
    for (size_t i = 0; i < region.nodes.size(); ++i) {
      const Node& node = region.nodes[i];
      try {
        const bool is_top_level = &region == &graph_.body;
        const std::optional<Tensors> supplied =
            is_top_level && options_.supply ? options_.supply(node) : std::nullopt;
        store(node, supplied ? to_data(*supplied) : run_node(node), is_top_level);
      } catch (Error& error) {
        error.locate(node.origin ? to_string(*node.origin) : std::string(name_of(node.op)));
        throw;
      }
      release_after(node);
      if (options_.progress && &region == &graph_.body)
        options_.progress(static_cast<double>(i + 1) / static_cast<double>(region.nodes.size()));
    }
    return load(region.results);
  }

 private:
  /// Notes the node after which each value of this region is no longer needed.
  void find_last_uses(const Region& region) {
    if (!planned_.insert(&region).second) return;
    const auto is_own = [&](const Node* node) {
      return std::less_equal()(region.nodes.data(), node) &&
             std::less()(node, region.nodes.data() + region.nodes.size());
    };
    const auto postpone = [&](Value value, const Node* user) {
      const Node*& last = last_users_[value.id()];
      return is_own(last) && std::exchange(last, user) != user;
    };
    for (const Node& node : region.nodes) {
      for_each_use(node, [&](Value value) {
        if (postpone(value, &node) && !node.regions.empty()) captures_[&node].push_back(value);
      });
      for (Value output : node.outputs) last_users_[output.id()] = &node;
    }
    for (Value result : region.results) postpone(result, nullptr);
  }

  void release_after(const Node& node) {
    const auto release = [&](Value value) {
      if (value && last_users_[value.id()] == &node) data_[value.id()] = {};
    };
    std::ranges::for_each(node.regions.empty() ? node.inputs : captures_[&node], release);
    std::ranges::for_each(node.outputs, release);
  }

  /// Returns the largest operand whose memory nothing else refers to, and that only this node still
  /// needs, or else an absent tensor.
  Tensor spare_operand(const Node& node) const {
    constexpr int64_t kMinElements = 4096;
    const Tensor* spare = nullptr;
    for (Value x : node.inputs) {
      if (!x || last_users_[x.id()] != &node) continue;
      const Tensor& tensor = data_[x.id()].tensor;
      if (tensor.size() > (spare == nullptr ? kMinElements : spare->size()) &&
          tensor.storage().use_count() == 1)
        spare = &tensor;
    }
    return spare == nullptr ? Tensor() : *spare;
  }

  const Tensor& tensor_of(Value value) const {
    static const Tensor absent;
    return !value ? absent : value.constant() ? value.constant() : data_[value.id()].tensor;
  }

  Data load(const Values& values) const {
    return map(values, [&](Value value) -> Datum {
      if (!value) return {};
      return value.constant() ? Datum{value.constant()} : data_[value.id()];
    });
  }

  void store(const Node& node, Data results, bool is_top_level) {
    const auto& observe = is_top_level ? options_.observe : options_.observe_nested;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const Value output = node.outputs[i];
      Tensor& tensor = results[i].tensor;
      if (tensor && !fits(tensor, output.type())) {
        fail("it gives {} where the graph has {}", describe(tensor), to_string(output.type()));
      }
      if (tensor && observe) observe(node, output, tensor);
      data_[output.id()] = std::move(results[i]);
    }
  }

  Data run_node(const Node& node) {
    work_.add(Work::kWorkPerNode);
    const auto is_sequence = [](Value x) { return x && x.type().is_sequence(); };
    if (node.op == Op::SequenceEmpty) return Data(1);
    if (node.regions.empty() && node.op != Op::Identity && !is_sequence(node.inputs.at(0)))
      return run_operator(node);
    Data inputs = load(node.inputs);
    for (const Datum& input : inputs) work_.add(100 * static_cast<double>(input.sequence.size()));
    if (node.op == Op::If) return run_if(node, scalar_of(inputs[0]) != 0);
    if (node.op == Op::Loop) return run_loop(node, inputs);
    if (node.op == Op::Identity) return inputs;
    return {run_sequence_op(node, std::move(inputs))};
  }

  Data run_operator(const Node& node) {
    const Permissions permissions = {spare_operand(node),
                                     !node.outputs.empty() && is_deferrable_[node.outputs[0].id()]};
    const Tensors operands = map(node.inputs, [&](Value x) { return tensor_of(x); });
    try {
      return to_data(
          run_kernel(node.op, node.attributes, operands, options_, processor_, work_, permissions));
    } catch (const Error&) {
      if (options_.observe_failure) options_.observe_failure(operands);
      throw;
    }
  }

  Data run_nested(const Node& node, const Region& region, Data arguments, bool is_taken = true) {
    Data results = run_region(region, std::move(arguments));
    if (options_.observe_region)
      options_.observe_region(node, region, tensors_of(results), is_taken);
    return results;
  }

  void skip(const Node& node, const Region& region, const Data& arguments) {
    if (!options_.runs_anyway || !options_.runs_anyway(region)) return;
    try {
      run_nested(node, region, arguments, false);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::Internal) throw;
    }
  }

  Data run_if(const Node& node, bool condition) {
    Data results = run_nested(node, node.regions[condition ? 0 : 1], {});
    skip(node, node.regions[condition ? 1 : 0], {});
    return results;
  }

  Data run_loop(const Node& node, const Data& inputs) {
    const int64_t limit = node.inputs[0] ? scalar_of(inputs[0]) : INT64_MAX;
    bool go_on = scalar_of(inputs[1]) != 0;
    Data state = sublist(inputs, 2);
    const size_t state_size = state.size();
    std::vector<Tensors> items(node.outputs.size() - state_size);
    if (!go_on || limit <= 0)
      skip(node, node.regions[0], concatenated(to_data({Tensor::of(Ints{0}, {})}), state));
    for (int64_t iteration = 0; go_on && iteration < limit; ++iteration) {
      if (++iterations_ > options_.max_loop_iterations) {
        refuse("loops ran for more than {} iterations", options_.max_loop_iterations);
      }
      state.insert(state.begin(), {Tensor::of(Ints{iteration}, {})});
      const Data results = run_nested(node, node.regions[0], std::move(state));
      go_on = scalar_of(results[0]) != 0;
      state = sublist(results, 1, 1 + static_cast<int64_t>(state_size));
      for (size_t i = 0; i < items.size(); ++i)
        items[i].push_back(results[1 + state_size + i].tensor);
    }
    for (size_t i = 0; i < items.size(); ++i) {
      const Value output = node.outputs[state_size + i];
      const Ints empty =
          map(output.shape(), [](const Dim& dim) { return dim.is_constant() ? dim.value() : 0; });
      state.push_back({items[i].empty() ? Tensor::zeros(output.dtype(), empty)
                                        : join_tensors(items[i], 0, true, options_)});
    }
    return state;
  }

  Datum run_sequence_op(const Node& node, Data inputs) const {
    Tensors& sequence = inputs[0].sequence;
    const int64_t length = std::ssize(sequence);
    const auto position = [&](size_t input, int64_t last) {
      const int64_t given = input < inputs.size() ? scalar_of(inputs[input]) : last;
      require(-length <= given && given <= last && last >= 0,
              "position {} is outside a sequence of {}", given, length);
      return sequence.begin() + (given < 0 ? given + length : given);
    };
    switch (node.op) {
      case Op::SequenceLength:
        return {Tensor::of(Ints{length}, {})};
      case Op::SequenceAt:
        return {*position(1, length - 1)};
      case Op::SequenceInsert:
        sequence.insert(position(2, length), inputs[1].tensor);
        return std::move(inputs[0]);
      case Op::SequenceErase:
        sequence.erase(position(1, length - 1));
        return std::move(inputs[0]);
      default:
        return {join_tensors(sequence, node.attributes["axis"].integer(),
                             node.attributes["new_axis"].flag(), options_)};
    }
  }

  const Graph& graph_;
  const Options& options_;
  TensorMemory memory_;
  Processor processor_;
  Work work_;
  Data data_;
  std::vector<bool> is_deferrable_;
  /// By value id. It is null for a value that must stay until its region ends.
  std::vector<const Node*> last_users_ = std::vector<const Node*>(graph_.value_count());
  /// For a node with regions, the values of its own region that it uses.
  std::unordered_map<const Node*, Values> captures_;
  /// The regions that `last_users_` covers so far.
  std::unordered_set<const Region*> planned_;
  int64_t iterations_ = 0;
};

}  // namespace

Tensors evaluate(const Graph& graph, const Tensors& inputs, const Options& options) {
  require(inputs.size() == graph.inputs().size(), "the model takes {} inputs, not {}",
          graph.inputs().size(), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value input = graph.inputs()[i];
    if (input.type().is_sequence()) refuse("the input '{}' is a sequence", input.name());
    require(fits(inputs[i], input.type()), "the input '{}' is {}, but the model takes {}",
            input.name(), describe(inputs[i]), to_string(input.type()));
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    if (graph.body.results[i].type().is_sequence()) {
      refuse("the output '{}' is a sequence", graph.outputs[i].name);
    }
  }
  const Data results = Interpreter(graph, options).run_region(graph.body, to_data(inputs));
  return map(results, [](const Datum& datum) { return datum.tensor.aligned(); });
}

}  // namespace graphferry::evaluator
