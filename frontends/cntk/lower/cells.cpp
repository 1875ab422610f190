#include "frontends/cntk/lower/cells.h"

namespace graphferry::frontends::cntk {
namespace {

/// Thrown to backtrack when the recurrence body doesn't match the current pattern.
struct NoMatch {};

void expect(bool condition) {
  if (!condition) throw NoMatch();
}

/// A vector of `hidden` elements that is a linear function of some variables.
struct Linear {
  /// The [variable size, hidden] weight matrix of each variable.
  std::map<std::string, Value> matrices;
  /// The [hidden] weights of each variable that is multiplied elementwise.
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

/// Removes and returns the entry for `variable`, or returns an absent value if there is none.
Value take(std::map<std::string, Value>& terms, const std::string& variable) {
  const auto entry = terms.extract(variable);
  return entry ? entry.mapped() : Value();
}

class Recognizer {
 public:
  Recognizer(Translator& translator, const common::SourceBlock& body, int64_t hidden)
      : translator_(translator),
        body_(body),
        hidden_(hidden),
        inner_(body.arguments.begin(), body.arguments.end()) {
    for (const common::SourceOp& op : body.ops) inner_.insert(op.outputs.begin()->second[0]);
  }

  std::optional<Cell> run() {
    if (body_.arguments.size() == 2) {
      for (int64_t output : {0, 1}) {
        if (auto cell = attempt([&] { return lstm(output, 1 - output); })) return cell;
      }
    }
    if (body_.arguments.size() != 1) return std::nullopt;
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

  // Graph queries

  /// Follows a variable back through identity nodes.
  std::string skip_identities(std::string variable) const {
    for (const Node* node; (node = producer(variable)) && node->row->lowering == "identity";)
      variable = node->inputs.at(0);
    return variable;
  }

  /// Returns the variable's producer or null. It is also null for the result of an earlier
  /// recurrence, whose operands are not accessible.
  const Node* producer(const std::string& uid) const {
    const Node* node = translator_.network().producer(uid);
    const auto is_accessible = [&](const std::string& x) {
      return inner_.contains(x) || translator_.peek(x);
    };
    return node != nullptr && std::ranges::all_of(node->inputs, is_accessible) ? node : nullptr;
  }

  /// Returns the operands of the variable's producer, if that maps to the IR operator or lowering
  /// named `kind`.
  Strings operands(const std::string& variable, std::string_view kind) const {
    const Node* node = producer(variable);
    if (node == nullptr || (node->row->op ? name_of(*node->row->op) : node->row->lowering) != kind)
      return {};
    return map(node->inputs, [&](const std::string& input) { return skip_identities(input); });
  }

  /// Returns a single-integer attribute of the variable's producer.
  int64_t int_attribute(const std::string& variable, const char* argument, int64_t fallback) const {
    const Node& node = *producer(variable);
    for (const std::string& source : node.row->find_argument(argument)->sources) {
      if (const Attribute* given = node.attributes.find(source)) {
        expect(given->ints().size() == 1);
        return given->ints()[0];
      }
    }
    return fallback;
  }

  std::string argument_of(const std::string& variable, std::string_view function) const {
    const Strings found = operands(variable, function);
    expect(found.size() == 1);
    return found[0];
  }

  /// Calls `match` on the two operands, and swaps them if the first order doesn't match.
  template <typename Match>
  auto match_commutative(const std::string& variable, std::string_view kind, Match match) const {
    const Strings both = operands(variable, kind);
    expect(both.size() == 2);
    if (auto found = attempt([&] { return match(both[0], both[1]); })) return *found;
    return match(both[1], both[0]);
  }

  /// Returns the other operand of a Mul that has `factor` as one operand.
  std::string cofactor(const std::string& variable, const std::string& factor) const {
    return match_commutative(variable, "Mul", [&](const std::string& a, const std::string& b) {
      expect(b == factor);
      return a;
    });
  }

  Minibatch outer(const std::string& uid) const { return translator_.get(uid); }

  /// Returns the variable's value if it is the same for all time steps and sequences, or else an
  /// absent value.
  Value weights(const std::string& variable) const {
    if (inner_.contains(variable) || outer(variable).axes.batch) return {};
    return cast(outer(variable).value, DType::Float32);
  }

  // Linear forms

  /// Returns `count` elements of a vector, starting at `first`. A single number is broadcast.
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
    expect(x.axes.time_steps && x.value.dtype() == DType::Float32 && x.rank() > 0 &&
           size.is_constant() && x.value.dim(-1) == size);
    return size.value();
  }

  /// Returns the linear form of the variable times a matrix.
  Linear linear_matmul(const std::string& variable, Value matrix) const {
    Linear result;
    const Strings factors = operands(variable, "Mul");
    for (size_t i = 0; i < factors.size(); ++i) {
      const Value scale = weights(factors[i]);
      if (scale && (inner_.contains(variable) || element_count(scale.shape()) == 1))
        return linear_matmul(factors[1 - i],
                             matrix * unsqueeze(part(scale, 0, matrix.dim(0).value()), {1}));
    }
    if (const Strings parts = operands(variable, "splice");
        inner_.contains(variable) && !parts.empty()) {
      expect(int_attribute(variable, "axis", -1) == 0);
      int64_t first = 0;
      for (const std::string& segment : parts) {
        const int64_t end = first + width(segment);
        result.add(linear_matmul(segment, slice(matrix, 0, first, end)));
        first = end;
      }
      expect(matrix.dim(0) == first);
      return result;
    }
    expect(matrix.dim(0) == width(variable));
    result.matrices[variable] = matrix;
    return result;
  }

  /// Returns the linear form of `hidden_` elements of a variable, starting at `first`.
  Linear linear(const std::string& variable, int64_t first = 0, int depth = 0) const {
    constexpr int kMaxDepth = 10;
    expect(depth < kMaxDepth);
    Linear result;
    if (const Value bias = weights(variable)) {
      result.bias = part(bias, first, hidden_);
      return result;
    }
    // An LSTM's new cell state is also a sum, but a peephole reads it as one variable, so it is not
    // expanded.
    const bool is_state = std::ranges::any_of(
        body_.results, [&](const auto& x) { return skip_identities(x) == variable; });
    if (const Strings terms = operands(variable, "Add"); !terms.empty() && !is_state) {
      for (const std::string& term : terms) result.add(linear(term, first, depth + 1));
      return result;
    }
    if (const Strings whole = operands(variable, "slice"); whole.size() == 1) {
      const int64_t begin = int_attribute(variable, "begins", -1);
      expect(int_attribute(variable, "axes", -1) == 0 &&
             int_attribute(variable, "strides", 1) == 1 && begin >= 0 &&
             int_attribute(variable, "ends", 0) - begin >= first + hidden_);
      return linear(whole[0], first + begin, depth + 1);
    }
    if (const Strings factors = operands(variable, "times"); factors.size() == 2) {
      const Value matrix = weights(factors[0]);
      expect(matrix && matrix.rank() == 2 && static_shape(matrix.shape()) &&
             int_attribute(variable, "outputRank", 1) == 1 &&
             int_attribute(variable, "inferInputRankToMap", 0) != kSumsOverSequence &&
             first + hidden_ <= matrix.dim(1).value());
      return linear_matmul(factors[1], slice(matrix, 1, first, first + hidden_));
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

  /// Builds a cell from `gates`, which are in ONNX's order. Their remaining terms may depend only
  /// on the previous output and on the inputs.
  Cell assemble(Op op, std::vector<Linear> gates, Ints states, Values state_biases = {}) const {
    const std::string& output = body_.arguments[states[0]];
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

  /// Matches an LSTM: c = f * c' + i * tanh(g), and h = o * tanh(c).
  Cell lstm(int64_t output, int64_t cell_state) const {
    const std::string c = skip_identities(body_.results[cell_state]);
    const std::string& old_c = body_.arguments[cell_state];
    Linear o = match_commutative(skip_identities(body_.results[output]), "Mul",
                                 [&](const auto& a, const auto& b) {
                                   expect(argument_of(b, "Tanh") == c);
                                   return gate(a, "Sigmoid");
                                 });
    return match_commutative(c, "Add", [&](const std::string& kept, const std::string& added) {
      Linear f = gate(cofactor(kept, old_c), "Sigmoid");
      auto [i, g] = match_commutative(added, "Mul", [&](const auto& a, const auto& b) {
        return std::pair(gate(a, "Sigmoid"), gate(b, "Tanh"));
      });
      Linear out = o;
      const Values peepholes = {take(i.diagonals, old_c), take(out.diagonals, c),
                                take(f.diagonals, old_c)};
      Cell cell = assemble(Op::LSTM, {i, out, f, g}, {output, cell_state});
      if (peepholes != Values(3))
        cell.layer.peepholes = unsqueeze(
            concat(map(peepholes, [&](Value p) { return or_zeros(p, {hidden_}); }), 0), {0});
      return cell;
    });
  }

  /// Matches a GRU: h = z * h' + (1 - z) * tanh(n). The reset gate r is applied either before or
  /// after the matmul of h' in n.
  Cell gru() const {
    const std::string& old_h = body_.arguments[0];
    return match_commutative(
        skip_identities(body_.results[0]), "Add",
        [&](const std::string& kept, const std::string& added) {
          const std::string share_kept = cofactor(kept, old_h);
          auto [share_added, n] = match_commutative(
              added, "Mul",
              [&](const auto& a, const auto& b) { return std::pair(a, gate(b, "Tanh")); });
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
            std::tie(r, state) = match_commutative(reset, "Mul", [&](const auto& a, const auto& b) {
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
    const std::string h = skip_identities(body_.results[0]);
    const char* activation = operands(h, "Relu").empty() ? "Tanh" : "Relu";
    Cell cell = assemble(Op::RNN, {gate(h, activation)}, {0});
    cell.layer.attributes.set("activations", Strings{activation});
    return cell;
  }

  Translator& translator_;
  const common::SourceBlock& body_;
  int64_t hidden_;
  /// The variables of the recurrence that change at each time step.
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
  const Value time_steps = results[0];
  results[0] = time_steps.dim(1) == 1 ? move_axis(squeeze(time_steps, {1}), 0, 1)
                                      : flatten(move_axis(time_steps, 2, 0), 2);
  return results;
}

std::optional<Cell> recognize_cell(Translator& translator, const common::SourceBlock& body,
                                   int64_t hidden) {
  return Recognizer(translator, body, hidden).run();
}

}  // namespace graphferry::frontends::cntk
