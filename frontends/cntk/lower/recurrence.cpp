// Lowers cycles through PastValue and FutureValue, and cuDNN's stacked recurrent layers.

#include "frontends/cntk/lower/cells.h"
#include "frontends/cntk/schedule.h"
#include "ir/ops/families.h"

namespace graphferry::frontends::cntk {
namespace {

using common::SourceBlock;
using common::SourceOp;

class Recurrence {
 public:
  explicit Recurrence(Context& op)
      : op_(op), translator_(op.translator()), body_(op.source().blocks[kBody]) {
    if (op.source().outputs.contains("Y")) wanted_ = op.source().outputs.at("Y");
    op.inputs("outer");
    for (const SourceOp& delay : op.source().blocks[kDelays].ops) add_delay(delay);
    for (const SourceOp& inner : body_.ops) {
      for (const auto& [slot, variables] : inner.inputs) {
        for (const std::string& variable : variables)
          capture(variable, inner.row->lowering != "reconcile" || slot == "layout");
      }
    }
    if (!axes_.time_steps) refuse("it reads no sequence that determines the number of time steps");
    find_state_shapes();
  }

  Minibatches lower() {
    Minibatches results = as_loop();
    replace_by_cell(results);
    return results;
  }

 private:
  void add_delay(const SourceOp& node) {
    if (node.inputs.contains("initial") && !op_.translator().peek(node.inputs.at("initial")[0]))
      refuse("the initial state of {} depends on the recurrence itself", node.location);
    Context view(node, translator_, op_.dtype());
    delays_.push_back(with_location(node.location, [&] { return Delay(view); }));
    require(delays_.back().looks_back == delays_[0].looks_back,
            "one recurrence can't have both PastValue and FutureValue");
  }

  /// Records a sequence that the body reads from outside. It determines the number of time steps,
  /// unless the body first reconciles it with another sequence axis.
  void capture(const std::string& variable, bool sets_length) {
    if (!translator_.peek(variable)) return;
    const Minibatch x = translator_.get(variable);
    if (!x.axes.time_steps) return;
    sequences_[variable] = x;
    if (sets_length && (!axes_.time_steps || (x.axes.lengths && !axes_.lengths))) axes_ = x.axes;
  }

  /// Returns the values of the body's variables at `time`, given the delays' outputs.
  std::map<std::string, Minibatch> bindings(Value time, const Values& delayed) const {
    std::map<std::string, Minibatch> given;
    for (const auto& [variable, x] : sequences_) {
      // A sequence of length 1 is broadcast to every time step.
      const Value index =
          x.axes.time_steps == axes_.time_steps ? time : minimum(time, x.axes.time_steps - 1);
      given[variable] = {gather(x.value, index, 1), {axes_.batch}};
    }
    for (size_t i = 0; i < delayed.size(); ++i) {
      if (delayed[i]) given[body_.arguments[i]] = {delayed[i], {axes_.batch}};
    }
    return given;
  }

  Value boundary(size_t i) const { return delays_[i].boundary(axes_.batch, to_terms(*shapes_[i])); }

  /// Infers the state shapes. A state has the shape of the value that is fed back, which may itself
  /// depend on the state. Files declare enough shapes on each cycle to resolve this, though not
  /// always at the delay.
  void find_state_shapes() {
    const Network& network = translator_.network();
    for (size_t i = 0; i < delays_.size(); ++i) {
      shapes_.push_back(declared_shape(network.variable(body_.arguments[i])));
      if (!shapes_[i]) set_state_shape(i, declared_shape(network.variable(body_.results[i])));
    }
    while (const int64_t missing = std::ranges::count(shapes_, std::optional<Ints>())) {
      Values delayed(delays_.size());
      Strings unknown;
      for (size_t i = 0; i < delays_.size(); ++i) {
        if (shapes_[i]) delayed[i] = gather(boundary(i), 0, 1);
        if (!shapes_[i]) unknown.push_back(body_.arguments[i]);
      }
      const auto found = translator_.probe_body(
          body_, bindings(scalar_like(axes_.time_steps, 0), delayed), unknown, {axes_.batch});
      for (size_t i = 0; i < delays_.size(); ++i) {
        const auto shape = found.find(body_.results[i]);
        if (!shapes_[i] && shape != found.end()) set_state_shape(i, static_shape(shape->second));
      }
      if (std::ranges::count(shapes_, std::optional<Ints>()) == missing)
        refuse("the shape of its state is dynamic, or the file doesn't give it");
    }
  }

  void set_state_shape(size_t i, const std::optional<Ints>& fed_back) {
    if (fed_back)
      shapes_[i] = static_shape(broadcast(to_shape(*fed_back), delays_[i].initial.sample_shape()));
  }

  Minibatches as_loop() const {
    const bool forwards = delays_[0].looks_back;
    // A delay with offset n holds n time steps, starting with the next one to be read.
    Values histories;
    for (size_t i = 0; i < delays_.size(); ++i) {
      histories.push_back(delays_[i].offset == 1 ? squeeze(boundary(i), {1})
                          : forwards             ? boundary(i)
                                                 : reverse(boundary(i), 1));
    }
    const auto run_iteration = [&](Value iteration, const Values& state) -> Iteration {
      const Value time = forwards ? iteration : axes_.time_steps - 1 - iteration;
      Values next = state;
      for (size_t i = 0; i < state.size(); ++i) {
        if (delays_[i].offset > 1) next[i] = gather(state[i], 0, 1);
      }
      const Minibatches results =
          translator_.run_body(body_, bindings(time, next), concatenated(body_.results, wanted_));
      for (size_t i = 0; i < state.size(); ++i) {
        const Value fed_back = results[i].unsqueezed_to(std::ssize(*shapes_[i])).value;
        next[i] = results[i].sample_shape() == to_shape(*shapes_[i])
                      ? fed_back
                      : expand(fed_back, {1, op_.builder().integers(*shapes_[i])});
        if (delays_[i].offset > 1)
          next[i] = concat({slice(state[i], 1, 1, kToEnd), unsqueeze(next[i], {1})}, 1);
        // When running backwards, a short sequence keeps its initial state until its own last time
        // step.
        if (!forwards && axes_.lengths)
          next[i] = where(unsqueeze_back(time < axes_.lengths, next[i].rank()), next[i], state[i]);
      }
      return {next,
              map(sublist(results, std::ssize(state)), [](const Minibatch& x) { return x.value; })};
    };
    const Values results = op_.builder().loop(axes_.time_steps, {}, histories, run_iteration);
    return map(sublist(results, std::ssize(histories)), [&](Value items) -> Minibatch {
      const Value time_steps = move_axis(forwards ? items : reverse(items, 0), 0, 1);
      return {reshape(time_steps, {axes_.batch, axes_.time_steps, shape_of(time_steps, 2)}), axes_};
    });
  }

  /// Replaces the loop's results with those of an LSTM, GRU or RNN, if the body matches one. These
  /// operators return every output but only the final cell state. The loop remains for readers that
  /// need more, and is dead code otherwise.
  void replace_by_cell(Minibatches& results) const {
    const int64_t hidden = product(*shapes_[0]);
    for (size_t i = 0; i < delays_.size(); ++i) {
      if (delays_[i].offset != 1 || shapes_[i]->empty() || shapes_[i]->back() != hidden ||
          shapes_[i] != shapes_[0])
        return;
    }
    std::optional<Cell> cell =
        op_.dtype() == DType::Float32 ? recognize_cell(translator_, body_, hidden) : std::nullopt;
    if (!cell) return;
    const auto state_in = [&](const std::string& variable) {
      return std::ranges::find_if(cell->states,
                                  [&](int64_t i) { return body_.results[i] == variable; }) -
             cell->states.begin();
    };
    for (const std::string& variable : wanted_) {
      if (state_in(variable) != 0 && translator_.is_read_whole(variable, op_.source())) return;
    }

    const bool forwards = delays_[0].looks_back;
    cell->layer.attributes.set("direction", forwards ? "forward" : "reverse");
    for (int64_t i : cell->states) {
      cell->layer.initial_states.push_back(number_in(delays_[i].initial.value) == 0
                                               ? Value()
                                               : reshape(boundary(i), {1, axes_.batch, hidden}));
    }
    const Values outputs = cell->layer.run(cell->input);
    const Terms sample = to_terms(*shapes_[0]);
    for (size_t i = 0; i < wanted_.size(); ++i) {
      const int64_t state = state_in(wanted_[i]);
      if (state == 0) results[i].value = Minibatch{outputs[0], axes_}.reshaped(sample).value;
      if (state == std::ssize(cell->states)) continue;
      results[i].final_step = {
          forwards ? Hint::LastIndex : Hint::FirstIndex,
          Minibatch{squeeze(outputs[1 + state], {0}), {axes_.batch}}.reshaped(sample).value};
    }
  }

  Context& op_;
  Translator& translator_;
  const SourceBlock& body_;
  Strings wanted_;
  std::vector<Delay> delays_;
  /// The sample shape of each delay's output.
  std::vector<std::optional<Ints>> shapes_;
  std::map<std::string, Minibatch> sequences_;
  DynamicAxes axes_;
};

Minibatches lower_recurrence(Context& op) { return Recurrence(op).lower(); }

/// Lowers OptimizedRNNStack. The weights are packed as in cuDNN: all matrices, ordered by layer and
/// then direction, followed by all biases.
Minibatches lower_rnn_stack(Context& op) {
  Minibatch x = op.operand("X");
  require(x.axes.time_steps && x.rank() == 1, "its operand must be a sequence of vectors");
  const std::string kind = op["recurrentOp"].text();
  const int64_t hidden = op["hiddenSize"].integer(), layers = op["numLayers"].integer();
  const int64_t directions = op["bidirectional"].flag() ? 2 : 1;
  Layer layer = {
      Op::RNN,
      {{"hidden_size", hidden}, {"direction", directions == 2 ? "bidirectional" : "forward"}},
      {},
      {},
      {}};
  Ints gates = {0};  // The cuDNN index of each gate, in ONNX's order.
  if (kind == "lstm") {
    layer.op = Op::LSTM;
    gates = {0, 3, 1, 2};
  } else if (kind == "gru") {
    layer.op = Op::GRU;
    layer.attributes.set("linear_before_reset", true);
    gates = {1, 0, 2};
  } else {
    require(kind == "rnnTanh" || kind == "rnnReLU", "there is no cell '{}'", kind);
    layer.attributes.set("activations", Strings(directions, kind == "rnnTanh" ? "Tanh" : "Relu"));
  }

  const Value packed = flatten(op.operand("W").value);
  const int64_t size = static_dim(packed.dim(0)),
                rows = checked_multiply(std::ssize(gates), hidden);
  require(0 < hidden && hidden <= size && 0 < layers && layers <= size, "it has {} layers of {}",
          layers, hidden);
  const int64_t first_bias = size - checked_multiply(layers * directions * 2, rows);
  int64_t next_matrix = 0, next_bias = first_bias;
  const auto take = [&](int64_t& next, int64_t columns) {
    const int64_t first = std::exchange(next, checked_add(next, checked_multiply(rows, columns)));
    require(first >= 0 && next <= size, "its {} weights are too few", size);
    const Value by_gate =
        reshape(slice(packed, 0, first, next), {std::ssize(gates), hidden, columns});
    return flatten(gather(by_gate, op.builder().integers(gates)), 0, 2);
  };
  for (int64_t i = 0; i < layers; ++i) {
    Values inputs, states, biases;
    for (int64_t direction = 0; direction < directions; ++direction) {
      inputs.push_back(take(next_matrix, static_dim(x.value.dim(2))));
      states.push_back(take(next_matrix, hidden));
      biases.push_back(flatten(concat({take(next_bias, 1), take(next_bias, 1)}, 0)));
    }
    layer.input_weights = stack(inputs, 0);
    layer.state_weights = stack(states, 0);
    layer.biases = stack(biases, 0);
    x = x.with(layer.run(x)[0]);
  }
  require(next_matrix == first_bias, "its layers take {} weights, but it has {}",
          size - first_bias + next_matrix, size);
  return {x};
}

}  // namespace

Lowerings recurrence_lowerings() {
  return {{"recurrence", lower_recurrence}, {"rnn_stack", lower_rnn_stack}};
}

}  // namespace graphferry::frontends::cntk
