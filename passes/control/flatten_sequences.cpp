#include <unordered_map>

#include "ir/build/layout.h"
#include "passes/control/control.h"

namespace graphferry::passes {
namespace {

/// A sequence as two tensors. Both start with an unused element, since runtimes mishandle a loop
/// whose state is empty.
struct Flat {
  Value length() const { return dim_size(table, 0) - 1; }
  /// Returns the row of the table for a position, which may count from the end.
  Value row_at(Value position) const {
    position = cast(position, DType::Int64);
    if (position.constant())
      return *number_in(position) < 0 ? position + length() + 1 : position + 1;
    return position + cast(position < 0, DType::Int64) * length() + 1;
  }

  /// The elements of every entry that was ever inserted.
  Value elements;
  /// A row for each entry: the offset of its elements, their number, and its dimensions.
  Value table;
};

class Flattener {
 public:
  explicit Flattener(int64_t largest_rank) : width_(2 + largest_rank) {}

  std::optional<Values> replace(const Node& node, const Values& in, const Inliner& inliner) {
    Builder& builder = inliner.builder;
    switch (node.op) {
      case Op::SequenceEmpty:
        return Values{hold({builder.constant(Tensor::zeros(node.outputs[0].dtype(), {1})),
                            builder.constant(Tensor::zeros(DType::Int64, {1, width_}))})};
      case Op::SequenceLength:
        return Values{flat(in[0]).length()};
      case Op::SequenceInsert:
        return Values{hold(inserted(flat(in[0]), in[1], in.size() > 2 ? in[2] : Value()))};
      case Op::SequenceErase: {
        const Flat list = flat(in[0]);
        const Value row = in.size() > 1 ? list.row_at(in[1]) : list.length();
        const Value kept = positions(list.length());
        return Values{
            hold({list.elements, gather(list.table, kept + cast(kept >= row, DType::Int64))})};
      }
      case Op::SequenceAt:
        return Values{entry(flat(in[0]), flat(in[0]).row_at(in[1]), node.outputs[0].shape())};
      case Op::ConcatFromSequence:
        return Values{joined(flat(in[0]), node)};
      case Op::Identity:
        return in;
      case Op::If:
        return packed(node.outputs,
                      builder.if_else(
                          in[0], [&] { return unpacked(inliner(node.regions[0], {})); },
                          [&] { return unpacked(inliner(node.regions[1], {})); }));
      case Op::Loop:
        return packed(node.outputs, loop(node.regions[0], in, inliner));
      default:
        return std::nullopt;
    }
  }

 private:
  /// Returns a value that stands for the sequence in the new graph. It is never used as an operand.
  Value hold(const Flat& list) {
    const Value handle = list.table.builder().emit(Op::SequenceEmpty, {})[0];
    sequences_[handle.id()] = list;
    return handle;
  }

  Flat flat(Value handle) const { return sequences_.at(handle.id()); }

  Values unpacked(const Values& values) const {
    Values tensors;
    for (Value value : values) {
      if (value.type().is_sequence()) {
        tensors.insert(tensors.end(), {flat(value).elements, flat(value).table});
      } else {
        tensors.push_back(value);
      }
    }
    return tensors;
  }

  /// Undoes `unpacked`. `originals` are the matching values of the old graph.
  Values packed(const Values& originals, const Values& tensors) {
    auto next = tensors.begin();
    return map(originals, [&](Value original) {
      if (!original.type().is_sequence()) return *next++;
      next += 2;
      return hold({next[-2], next[-1]});
    });
  }

  Values loop(const Region& body, const Values& in, const Inliner& inliner) {
    const Values arguments = sublist(body.arguments, 1);
    const auto iterate = [&](Value iteration, const Values& state) -> Iteration {
      const Values results =
          unpacked(inliner(body, concatenated({iteration}, packed(arguments, state))));
      const int64_t first_item = 1 + std::ssize(state);
      return {sublist(results, 1, first_item), sublist(results, first_item), results[0]};
    };
    return in[1].builder().loop(in[0], in[1], unpacked(sublist(in, 2)), iterate);
  }

  Flat inserted(const Flat& list, Value x, Value position) const {
    const Terms row = {dim_size(list.elements, 0), num_elements(x), shape_of(x),
                       x.builder().integers(Ints(width_ - 2 - x.rank(), 0))};
    Value table = concat({list.table, unsqueeze(index_vector(x.builder(), row), {0})}, 0);
    if (position) {
      const Value rows = positions(dim_size(table, 0)), place = list.row_at(position);
      table = gather(table, where(equal(rows, place), dim_size(list.table, 0),
                                  rows - cast(rows > place, DType::Int64)));
    }
    return {concat({list.elements, flatten(x)}, 0), table};
  }

  static Terms sizes_in(Value row, const Shape& shape) {
    return map(iota(0, std::ssize(shape)), [&](int64_t axis) {
      return shape[axis].is_constant() ? Term(shape[axis].value()) : Term(gather(row, 2 + axis));
    });
  }

  static Value entry(const Flat& list, Value row_number, const Shape& shape) {
    const Value row = gather(list.table, row_number), offset = gather(row, 0);
    return reshape(slice(list.elements, 0, offset, offset + gather(row, 1)), sizes_in(row, shape));
  }

  static Value joined(const Flat& list, const Node& node) {
    const Shape shape = node.inputs[0].shape();
    const bool stacks = node.attributes["new_axis"].flag();
    const int64_t axis = normalize_axis(node.attributes["axis"].integer(), node.outputs[0].rank());
    const Value length = list.length();
    if (!stacks && !shape[axis].is_constant()) {
      const auto append = [&](Value iteration, const Values& state) -> Iteration {
        const Value next = entry(list, minimum(iteration + 2, length), shape);
        return {{concat({state[0], next}, axis)}};
      };
      return length.builder().loop(length - 1, {}, {entry(list, scalar_like(length, 1), shape)},
                                   append)[0];
    }
    // All entries have the shape of the last.
    const Value last = gather(list.table, length);
    const Value offsets = slice(slice(list.table, 0, 1, kToEnd), 1, 0, 1);
    const Value elements = gather(list.elements, offsets + positions(gather(last, 1)));
    const Value stacked =
        move_axis(reshape(elements, concatenated({length}, sizes_in(last, shape))), 0, axis);
    return stacks ? stacked : flatten(stacked, axis, axis + 2);
  }

  int64_t width_;
  std::unordered_map<size_t, Flat> sequences_;
};

/// Returns the largest rank of an entry, or nothing if the graph's sequences can't be flattened.
std::optional<int64_t> largest_entry_rank(const Graph& graph) {
  const auto is_sequence = [](Value value) { return value.type().is_sequence(); };
  bool is_possible = std::ranges::none_of(graph.body.results, is_sequence);
  int64_t largest = 0;
  for_each_node(graph.body, [&](const Node& node) {
    const bool reads = node.op == Op::SequenceAt || node.op == Op::ConcatFromSequence;
    if (!reads && node.op != Op::SequenceInsert) return;
    const Type& entry = node.inputs[reads ? 0 : 1].type();
    is_possible &= entry.has_rank();
    if (entry.has_rank()) largest = std::max(largest, entry.rank());
  });
  return is_possible ? std::optional(largest) : std::nullopt;
}

}  // namespace

Graph flatten_sequences(const Graph& graph, const Folding& folding) {
  const std::optional<int64_t> rank = largest_entry_rank(graph);
  if (!rank) return rewrite(graph, folding);
  Flattener flattener(*rank);
  return rewrite(graph, folding,
                 [&](const Node& node, const Values& inputs, const Inliner& inliner) {
                   return flattener.replace(node, inputs, inliner);
                 });
}

}  // namespace graphferry::passes
