#include "frontends/cntk/lower/cells.h"

namespace graphferry::frontends::cntk {
namespace {

/// Unwinds the search when the step is not of the shape that it hoped for.
struct NoMatch {};

void expect(bool condition) {
  if (!condition) throw NoMatch();
}

/// `hidden` numbers that are linear in some variables.
struct Linear {
  /// [the variable's size, hidden].
  std::map<std::string, Value> matrices;
  /// [hidden], for variables that count element by element.
  std::map<std::string, Value> diagonals;
  Value bias;

  void add(const Linear& other) {
    const auto merge = [](Value& sum, Value term) {
      sum = sum && term ? sum + term : sum ? sum : term;
    };
    for (const auto& [variable, matrix] : other.matrices) merge(matrices[variable], matrix);
    for (const auto& [variable, diagonal] : other.diagonals) merge(diagonals[variable], diagonal);
    merge(bias, other.bias);
  }

  void scale(Value factor) {
    for (auto& [variable, matrix] : matrices) matrix = matrix * factor;
    for (auto& [variable, diagonal] : diagonals) diagonal = diagonal * factor;
    if (bias) bias = bias * factor;
  }
};

/// Removes and gives an entry, which is absent if there is none.
Value take(std::map<std::string, Value>& terms, const std::string& variable) {
  const auto entry = terms.extract(variable);
  return entry ? entry.mapped() : Value();
}

class Recognizer {
 public:
  Recognizer(Translator& translator, const common::SourceBlock& step, int64_t hidden)
      : translator_(translator),
        step_(step),
        hidden_(hidden),
        inner_(step.arguments.begin(), step.arguments.end()) {
    for (const common::SourceOp& op : step.ops) inner_.insert(op.outputs.begin()->second[0]);
  }

  std::optional<Cell> run() {
    if (step_.arguments.size() == 2) {
      for (int64_t output : {0, 1}) {
        if (auto cell = attempt([&] { return lstm(output, 1 - output); })) return cell;
      }
    }
    if (step_.arguments.size() != 1) return std::nullopt;
    if (auto cell = attempt([&] { return gru(); })) return cell;
    return attempt([&] { return rnn(); });
  }

 private:
  template <typename Match>
  static auto attempt(Match match) -> std::optional<decltype(match())> {
    try {
      return match();
    } catch (const NoMatch&) {
      return std::nullopt;
    }
  }

  // The graph

  /// Looks through the nodes that compute nothing.
  std::string plain(std::string variable) const {
    for (const Node* node; (node = producer(variable)) && node->row->lowering == "identity";)
      variable = node->inputs.at(0);
    return variable;
  }

  /// Null also for the result of an earlier recurrence, whose operands are out of reach.
  const Node* producer(const std::string& uid) const {
    const Node* node = translator_.network().producer(uid);
    const auto is_in_reach = [&](const std::string& x) {
      return inner_.contains(x) || translator_.peek(x);
    };
    return node != nullptr && std::ranges::all_of(node->inputs, is_in_reach) ? node : nullptr;
  }

  /// The operands of the variable's node if that is an IR operator or a lowering of this name.
  Strings operands(const std::string& variable, std::string_view kind) const {
    const Node* node = producer(variable);
    if (node == nullptr || (node->row->op ? name_of(*node->row->op) : node->row->lowering) != kind)
      return {};
    return map(node->inputs, [&](const std::string& input) { return plain(input); });
  }

  /// An argument of the variable's node that is one number.
  int64_t setting(const std::string& variable, const char* argument, int64_t otherwise) const {
    const Node& node = *producer(variable);
    for (const std::string& source : node.row->find_argument(argument)->sources) {
      if (const Attribute* given = node.attributes.find(source)) {
        expect(given->ints().size() == 1);
        return given->ints()[0];
      }
    }
    return otherwise;
  }

  std::string argument_of(const std::string& variable, std::string_view function) const {
    const Strings found = operands(variable, function);
    expect(found.size() == 1);
    return found[0];
  }

  /// Calls `match` on the two operands, in whichever order suits it.
  template <typename Match>
  auto either_way(const std::string& variable, std::string_view kind, Match match) const {
    const Strings both = operands(variable, kind);
    expect(both.size() == 2);
    if (auto found = attempt([&] { return match(both[0], both[1]); })) return *found;
    return match(both[1], both[0]);
  }

  /// The other operand of a product with `factor`.
  std::string cofactor(const std::string& variable, const std::string& factor) const {
    return either_way(variable, "Mul", [&](const std::string& a, const std::string& b) {
      expect(b == factor);
      return a;
    });
  }

  Minibatch outer(const std::string& uid) const { return translator_.get(uid); }

  /// Absent unless the variable is the same at every step of every sequence.
  Value weights(const std::string& variable) const {
    if (inner_.contains(variable) || outer(variable).axes.batch) return {};
    return cast(outer(variable).value, DType::Float32);
  }

  // Linear forms

  /// `count` elements of a vector from `first` on, where a single number stands for any.
  static Value part(Value vector, int64_t first, int64_t count) {
    const Dim size = element_count(vector.shape());
    expect(size.is_constant() && (vector.rank() == 0 || vector.dim(-1) == size));
    if (size == 1) return expand(flatten(vector), {count});
    expect(first + count <= size.value());
    return size == count ? flatten(vector) : slice(flatten(vector), 0, first, first + count);
  }

  int64_t width(const std::string& variable) const {
    if (inner_.contains(variable)) return hidden_;
    const Minibatch x = outer(variable);
    const Dim size = element_count(x.sample_shape());
    expect(x.axes.steps && x.value.dtype() == DType::Float32 && x.rank() > 0 &&
           size.is_constant() && x.value.dim(-1) == size);
    return size.value();
  }

  /// The variable times a matrix.
  Linear product(const std::string& variable, Value matrix) const {
    Linear result;
    const Strings factors = operands(variable, "Mul");
    for (size_t i = 0; i < factors.size(); ++i) {
      const Value scale = weights(factors[i]);
      if (scale && (inner_.contains(variable) || element_count(scale.shape()) == 1))
        return product(factors[1 - i],
                       matrix * unsqueeze(part(scale, 0, matrix.dim(0).value()), {1}));
    }
    if (const Strings parts = operands(variable, "splice");
        inner_.contains(variable) && !parts.empty()) {
      expect(setting(variable, "axis", -1) == 0);
      int64_t first = 0;
      for (const std::string& chunk : parts) {
        const int64_t end = first + width(chunk);
        result.add(product(chunk, slice(matrix, 0, first, end)));
        first = end;
      }
      expect(matrix.dim(0) == first);
      return result;
    }
    expect(matrix.dim(0) == width(variable));
    result.matrices[variable] = matrix;
    return result;
  }

  /// The `hidden_` elements of a variable from `first` on.
  Linear linear(const std::string& variable, int64_t first = 0, int depth = 0) const {
    constexpr int kDeepest = 10;
    expect(depth < kDeepest);
    Linear result;
    if (const Value bias = weights(variable)) {
      result.bias = part(bias, first, hidden_);
      return result;
    }
    // An LSTM's new memory is a sum too, but one that a peephole takes whole.
    const bool is_state =
        std::ranges::any_of(step_.results, [&](const auto& x) { return plain(x) == variable; });
    if (const Strings terms = operands(variable, "Add"); !terms.empty() && !is_state) {
      for (const std::string& term : terms) result.add(linear(term, first, depth + 1));
      return result;
    }
    if (const Strings whole = operands(variable, "slice"); whole.size() == 1) {
      const int64_t begin = setting(variable, "begins", -1);
      expect(setting(variable, "axes", -1) == 0 && setting(variable, "strides", 1) == 1 &&
             begin >= 0 && setting(variable, "ends", 0) - begin >= first + hidden_);
      return linear(whole[0], first + begin, depth + 1);
    }
    if (const Strings factors = operands(variable, "times"); factors.size() == 2) {
      const Value matrix = weights(factors[0]);
      expect(matrix && matrix.rank() == 2 && static_shape(matrix.shape()) &&
             setting(variable, "outputRank", 1) == 1 &&
             setting(variable, "inferInputRankToMap", 0) != kSumsOverSequence &&
             first + hidden_ <= matrix.dim(1).value());
      return product(factors[1], slice(matrix, 1, first, first + hidden_));
    }
    const Strings factors = operands(variable, "Mul");
    for (size_t i = 0; i < factors.size(); ++i) {
      if (const Value scale = weights(factors[i])) {
        result = linear(factors[1 - i], first, depth + 1);
        result.scale(part(scale, first, hidden_));
        return result;
      }
    }
    expect(first == 0 && inner_.contains(variable));
    result.diagonals[variable] = filled(1, {hidden_});
    return result;
  }

  Linear gate(const std::string& variable, std::string_view activation) const {
    return linear(argument_of(variable, activation));
  }

  Value filled(double number, const Terms& shape) const {
    return expand(translator_.builder().scalar(DType::Float32, number), shape);
  }

  Value or_zeros(Value value, const Terms& shape) const { return value ? value : filled(0, shape); }

  /// `gates` are in ONNX's order, and must be left with no terms but in `output` and the inputs.
  Cell assemble(Op op, std::vector<Linear> gates, Ints states, Values state_biases = {}) const {
    const std::string& output = step_.arguments[states[0]];
    std::set<std::string> inputs;
    Values state_weights, input_weights, biases;
    for (Linear& gate : gates) {
      state_weights.push_back(or_zeros(take(gate.matrices, output), {hidden_, hidden_}));
      expect(gate.diagonals.empty());
      for (const auto& [variable, matrix] : gate.matrices) {
        expect(!inner_.contains(variable));
        inputs.insert(variable);
      }
    }
    expect(!inputs.empty());
    for (Linear& gate : gates) {
      const auto rows = [&](const std::string& x) {
        return or_zeros(take(gate.matrices, x), {width(x), hidden_});
      };
      input_weights.push_back(concat(map(inputs, rows), 0));
      biases.push_back(or_zeros(gate.bias, {hidden_}));
    }
    state_biases.resize(gates.size());
    for (Value bias : state_biases) biases.push_back(or_zeros(bias, {hidden_}));
    const auto stacked = [](const Values& parts) {
      return unsqueeze(transpose(concat(parts, 1), {1, 0}), {0});
    };
    const Minibatches x =
        map(inputs, [&](const std::string& input) { return outer(input).flattened(); });
    return {{op,
             {{"hidden_size", hidden_}},
             stacked(input_weights),
             stacked(state_weights),
             unsqueeze(concat(biases, 0), {0})},
            {concat(aligned(x), 2), common_axes(x)},
            std::move(states)};
  }

  // Cells

  /// c = f * c' + i * tanh(g), and h = o * tanh(c).
  Cell lstm(int64_t output, int64_t memory) const {
    const std::string c = plain(step_.results[memory]);
    const std::string& old_c = step_.arguments[memory];
    Linear o = either_way(plain(step_.results[output]), "Mul", [&](const auto& a, const auto& b) {
      expect(argument_of(b, "Tanh") == c);
      return gate(a, "Sigmoid");
    });
    return either_way(c, "Add", [&](const std::string& kept, const std::string& added) {
      Linear f = gate(cofactor(kept, old_c), "Sigmoid");
      auto [i, g] = either_way(added, "Mul", [&](const auto& a, const auto& b) {
        return std::pair(gate(a, "Sigmoid"), gate(b, "Tanh"));
      });
      Linear out = o;
      const Values peepholes = {take(i.diagonals, old_c), take(out.diagonals, c),
                                take(f.diagonals, old_c)};
      Cell cell = assemble(Op::LSTM, {i, out, f, g}, {output, memory});
      if (peepholes != Values(3))
        cell.layer.peepholes = unsqueeze(
            concat(map(peepholes, [&](Value p) { return or_zeros(p, {hidden_}); }), 0), {0});
      return cell;
    });
  }

  /// h = z * h' + (1 - z) * tanh(n), where a gate r resets h' before its product in n, or after.
  Cell gru() const {
    const std::string& old_h = step_.arguments[0];
    return either_way(
        plain(step_.results[0]), "Add", [&](const std::string& kept, const std::string& added) {
          const std::string share_kept = cofactor(kept, old_h);
          auto [share_added, n] = either_way(added, "Mul", [&](const auto& a, const auto& b) {
            return std::pair(a, gate(b, "Tanh"));
          });
          const auto is_complement = [&](const std::string& a, const std::string& b) {
            const Strings terms = operands(a, "Sub");
            return terms.size() == 2 && terms[1] == b && weights(terms[0]) &&
                   number_in(weights(terms[0])) == 1;
          };
          const bool is_mirrored = is_complement(share_kept, share_added);
          expect(is_mirrored || is_complement(share_added, share_kept));
          Linear z = gate(is_mirrored ? share_added : share_kept, "Sigmoid");
          if (is_mirrored) z.scale(filled(-1, {}));

          expect(!n.matrices.contains(old_h));
          const bool resets_after = !n.diagonals.empty();
          Linear r, state;
          if (resets_after) {
            const auto [reset, scale] = *n.diagonals.begin();
            expect(scale.constant() && scale.constant().to_floats() == Floats(hidden_, 1));
            n.diagonals.erase(reset);
            std::tie(r, state) = either_way(reset, "Mul", [&](const auto& a, const auto& b) {
              return std::pair(gate(a, "Sigmoid"), linear(b));
            });
            expect(state.diagonals.empty() && state.matrices.size() == 1 &&
                   state.matrices.contains(old_h));
          } else {
            const auto reset = std::ranges::find_if(
                n.matrices, [&](const auto& term) { return inner_.contains(term.first); });
            expect(reset != n.matrices.end());
            r = gate(cofactor(reset->first, old_h), "Sigmoid");
            state.matrices[old_h] = reset->second;
            n.matrices.erase(reset);
          }
          n.matrices[old_h] = state.matrices[old_h];
          Cell cell = assemble(Op::GRU, {z, r, n}, {0}, {{}, {}, state.bias});
          cell.layer.attributes.set("linear_before_reset", resets_after);
          return cell;
        });
  }

  Cell rnn() const {
    const std::string h = plain(step_.results[0]);
    const char* activation = operands(h, "Relu").empty() ? "Tanh" : "Relu";
    Cell cell = assemble(Op::RNN, {gate(h, activation)}, {0});
    cell.layer.attributes.set("activations", Strings{activation});
    return cell;
  }

  Translator& translator_;
  const common::SourceBlock& step_;
  int64_t hidden_;
  /// The variables that change from step to step within the recurrence.
  std::set<std::string> inner_;
};

}  // namespace

Values Layer::run(const Minibatch& x) const {
  Values states = initial_states;
  states.resize(op == Op::LSTM ? 2 : 1);
  const Value lengths = x.axes.lengths ? cast(x.axes.lengths, DType::Int32) : Value();
  Values operands = concatenated(
      {move_axis(x.value, 1, 0), input_weights, state_weights, biases, lengths}, states);
  if (peepholes) operands.push_back(peepholes);
  Values results = x.value.builder().emit(op, operands, attributes);
  const Value steps = results[0];
  results[0] =
      steps.dim(1) == 1 ? move_axis(squeeze(steps, {1}), 0, 1) : flatten(move_axis(steps, 2, 0), 2);
  return results;
}

std::optional<Cell> recognize_cell(Translator& translator, const common::SourceBlock& step,
                                   int64_t hidden) {
  return Recognizer(translator, step, hidden).run();
}

}  // namespace graphferry::frontends::cntk
