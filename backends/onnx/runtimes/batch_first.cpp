#include "backends/onnx/runtimes/batch_first.h"

#include "backends/common/obstacles.h"
#include "ir/build/layout.h"
#include "ir/dead_code.h"
#include "ir/ops/geometry.h"
#include "ir/schema.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a rewrite's vocabulary.

constexpr int64_t kMaxSampleRank = 4;

/// A tensor of the old graph, in the new one.
struct Batched {
  /// Has the batch first, and then each sample's elements in order, in any shape.
  Value value;
  /// The old tensor's axis that has the batch as its outermost factor. It means nothing for a batch
  /// of 1.
  int64_t axis = 0;
};

/// A shape for one sample, and the axis of the batched tensor to work along.
struct AxisView {
  Ints shape;
  int64_t axis;
};

Ints sizes_of(Value x) { return static_shape(x.shape()).value(); }

/// Drops a leading 1, which is where most models have their batch.
Ints usual_form(const Ints& sample) {
  return sample.empty()                        ? Ints{1}
         : sample.size() > 1 && sample[0] == 1 ? sublist(sample, 1)
                                               : sample;
}

/// Keeps the shape if ncnn can, since a Reshape there is a copy.
AxisView view_along(const Ints& sample, int64_t axis) {
  const int64_t dropped = axis > 0 && sample[0] == 1 ? 1 : 0;
  if (std::ssize(sample) - dropped < kMaxSampleRank)
    return {sublist(sample, dropped), axis - dropped + 1};
  return {{product(sublist(sample, 0, axis)), sample[axis], product(sublist(sample, axis + 1))}, 2};
}

/// Whether pnnx knows that the operator's first axis is the batch.
bool shows_the_batch(Op op) {
  return contains(
      std::array{Op::AveragePool, Op::BatchNormalization, Op::Conv, Op::ConvTranspose, Op::MaxPool},
      op);
}

[[noreturn]] void refuse_mixing() {
  refuse("it mixes the samples of a batch, and ncnn runs one at a time");
}

class Batcher {
 public:
  Batcher(const Graph& graph, Builder& builder)
      : graph_(graph), builder_(builder), batched_(graph.value_count()) {}

  void add_inputs() {
    std::vector<bool> has_layer(graph_.value_count());
    for (const Node& node : graph_.body.nodes) {
      if (shows_the_batch(node.op)) has_layer[node.inputs[0].id()] = true;
    }
    batch_ = sizes_of(graph_.inputs().at(0)).at(0);
    for (Value old : graph_.inputs()) {
      if (old.rank() < 2 || old.dim(0) != batch_)
        refuse("ncnn needs a batch as the first of two or more axes of every input, and '{}' is {}",
               old.name(), to_string(old.type()));
      const Value input = builder_.input(old.name(), old.type());
      batched_[old.id()] = {has_layer[old.id()] ? input : copy(input)};
    }
  }

  void add(const Node& node) {
    builder_.set_origin(node.origin);
    const std::vector<Batched> results = rebuild(node);
    for (size_t i = 0; i < results.size(); ++i) {
      batched_[node.outputs[i].id()] = results[i];
      if (results[i].value.shape() == node.outputs[i].shape() && batch_axis(node.outputs[i]) <= 0)
        results[i].value.name_if_unnamed(node.outputs[i].name());
    }
  }

  Values results() {
    Values all;
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      const Value old = graph_.body.results[i];
      const bool is_one_number = element_count(old.shape()) == 1;
      if (!is_one_number && (old.rank() < 2 || old.dim(0) != batch_ || batch_axis(old) > 0))
        refuse(
            "ncnn needs a batch of {} as the first of two or more axes of every output, and '{}' "
            "is {}",
            batch_, graph_.outputs[i].name, to_string(old.type()));
      Value result = batched_[old.id()].value;
      if (!result.producer() || contains(all, result)) result = copy(result);
      all.push_back(reshape(result, to_terms(sizes_of(old))));
    }
    return all;
  }

 private:
  /// Copies a tensor with an operator that pnnx neither removes nor takes for one without a batch.
  Value copy(Value x) {
    const auto filled = [&](float number) {
      return builder_.constant(Tensor::of(std::vector(x.dim(1).value(), number)));
    };
    return emit(Op::BatchNormalization, {x, filled(1), filled(0), filled(0), filled(0.5)},
                {{"epsilon", 0.5}});
  }

  /// Returns -1 if there is nothing to keep apart.
  int64_t batch_axis(Value old) const {
    return batch_ == 1 || old.constant() ? -1 : batched_[old.id()].axis;
  }

  Ints sample_shape(Value old) const { return sample_shape(old, batch_axis(old)); }
  Ints sample_shape(Value old, int64_t axis) const {
    Ints sizes = sizes_of(old);
    if (axis >= 0 && sizes[axis] > 1) sizes[axis] /= batch_;
    return sizes;
  }

  Value shaped(Value x, const Ints& sample) const {
    if (std::ssize(sample) > kMaxSampleRank)
      refuse("ncnn has no tensors of more than {} axes besides the batch", kMaxSampleRank);
    return reshape(x, to_terms(concatenated({x.constant() ? 1 : batch_}, sample)));
  }
  Value view(Value old, const Ints& sample) const {
    return shaped(batched_[old.id()].value, sample);
  }

  Value constant(Value old) const {
    return !old                 ? old
           : old.name().empty() ? builder_.constant(old.constant())
                                : builder_.weight(old.name(), old.constant());
  }

  /// Returns the part of a constant for one sample. All parts along `axis` must be equal.
  Value constant_for_a_sample(Value old, int64_t axis) const {
    if (axis < 0 || old.dim(axis) == 1) return constant(old);
    const Values parts = split(constant(old), Terms(batch_, old.dim(axis).value() / batch_), axis);
    for (Value part : parts) {
      if (!part.constant() || part.constant().bytes() != parts[0].constant().bytes())
        refuse_mixing();
    }
    return parts[0];
  }

  /// Returns the batch axis that the computed operands share when they broadcast to `rank` axes.
  int64_t shared_batch_axis(const Values& operands, int64_t rank) const {
    int64_t shared = -1;
    for (Value old : operands) {
      if (batch_axis(old) < 0) continue;
      const int64_t axis = batch_axis(old) + rank - old.rank();
      if (shared >= 0 && axis != shared) refuse_mixing();
      shared = axis;
    }
    return shared;
  }

  /// Returns an operand's data, and its shape for one sample with `rank` axes.
  std::pair<Value, Ints> aligned(Value old, int64_t rank, int64_t axis) const {
    const Value x = old.constant() ? constant_for_a_sample(old, axis - (rank - old.rank()))
                                   : batched_[old.id()].value;
    return {x, concatenated(Ints(rank - old.rank(), 1),
                            old.constant() ? sizes_of(x) : sample_shape(old))};
  }

  int64_t working_axis(Value old, int64_t axis) const {
    axis = normalize_axis(axis, old.rank());
    if (axis == batch_axis(old)) refuse_mixing();
    return axis;
  }

  std::vector<Batched> rebuild(const Node& node) {
    const Value old = node.inputs.at(0);
    if (has_trait(node.op, Trait::Reshapes)) return {reshaped(old, node.outputs[0])};
    if (has_trait(node.op, Trait::Reduction)) return {reduced(node)};
    switch (node.op) {
      case Op::Concat:
        return {concatenated_parts(node)};
      case Op::LayerNormalization:
        return {normalized(node)};
      case Op::MatMul:
        return {multiplied(node)};
      case Op::Pad:
        return {padded(node)};
      case Op::Slice:
        return {sliced(node)};
      case Op::Softmax:
      case Op::Split: {
        const AxisView along =
            view_along(sample_shape(old), working_axis(old, node.attributes["axis"].integer()));
        const Values operands =
            concatenated({view(old, along.shape)},
                         map(sublist(node.inputs, 1), [&](Value x) { return constant(x); }));
        return map(builder_.emit(node.op, operands, {{"axis", along.axis}}), [&](Value y) {
          return Batched{y, batch_axis(old)};
        });
      }
      case Op::Transpose:
        return {transposed(old, node.attributes["perm"].ints())};
      default:
        if (has_trait(node.op, Trait::Elementwise) && node.op != Op::PRelu)
          return {elementwise(node)};
        return as_it_is(node);
    }
  }

  std::vector<Batched> as_it_is(const Node& node) {
    const Values operands = map(node.inputs, [&](Value old) {
      if (!old || old.constant()) return constant(old);
      if (old.rank() < 2 || old.dim(0) != batch_ || batch_axis(old) > 0)
        refuse("it works on several images for each sample, and ncnn on one");
      return view(old, sublist(sizes_of(old), 1));
    });
    return map(builder_.emit(node.op, operands, node.attributes),
               [](Value y) { return Batched{y}; });
  }

  Batched reshaped(Value old, Value result) const {
    const Value x = batched_[old.id()].value;
    if (batch_axis(old) < 0) return {x};
    const Ints before = sizes_of(old), after = sizes_of(result);
    for (int64_t axis = 0; axis < result.rank(); ++axis) {
      if (product(sublist(after, 0, axis)) == product(sublist(before, 0, batch_axis(old))) &&
          after[axis] % batch_ == 0)
        return {x, axis};
    }
    refuse_mixing();
  }

  Batched elementwise(const Node& node) {
    const int64_t rank = node.outputs[0].rank();
    const auto is_number = [](Value old) {
      return !old || (old.constant() && old.constant().size() == 1);
    };
    Values tensors = node.inputs;
    std::erase_if(tensors, is_number);
    const int64_t axis = shared_batch_axis(tensors, rank);
    const Ints result = sample_shape(node.outputs[0], axis);
    const auto operands = map(tensors, [&](Value old) { return aligned(old, rank, axis); });
    // Neighbouring axes that broadcast alike are merged if there are too many.
    std::vector<Ints> shapes =
        map(operands, [](const auto& operand) { return usual_form(operand.second); });
    if (usual_form(result).size() >= kMaxSampleRank || (rank > 1 && result[0] != 1)) {
      shapes.assign(operands.size(), {});
      std::vector<bool> previous;
      for (int64_t i = 0; i < rank; ++i) {
        if (result[i] == 1) continue;
        const std::vector<bool> spreads =
            map(operands, [&](const auto& operand) { return operand.second[i] == 1; });
        for (size_t k = 0; k < operands.size(); ++k) {
          if (spreads != previous) shapes[k].push_back(1);
          shapes[k].back() *= operands[k].second[i];
        }
        previous = spreads;
      }
    }
    size_t next = 0;
    const Values inputs = map(node.inputs, [&](Value old) {
      if (is_number(old)) return old ? builder_.constant(old.constant().reshaped({})) : old;
      const size_t k = next++;
      return operands.size() == 1 ? operands[k].first : shaped(operands[k].first, shapes[k]);
    });
    return {emit(node.op, inputs, node.attributes), axis};
  }

  Batched reduced(const Node& node) {
    const Value old = node.inputs[0];
    const Ints given = node.attributes["axes"].ints();
    Ints sample = sample_shape(old);
    Value x = batched_[old.id()].value;
    int64_t axis = batch_axis(old);
    for (int64_t each : given.empty() ? iota(0, old.rank()) : given) {
      each = working_axis(old, each);
      if (!node.attributes["keepdims"].flag() && each < batch_axis(old)) --axis;
      if (sample[each] == 1) continue;
      const AxisView along = view_along(sample, each);
      x = reduce(node.op, shaped(x, along.shape), {along.axis}, true);
      sample[each] = 1;
    }
    return {x, axis};
  }

  Batched concatenated_parts(const Node& node) {
    const int64_t rank = node.outputs[0].rank(), batch = shared_batch_axis(node.inputs, rank);
    const int64_t axis = normalize_axis(node.attributes["axis"].integer(), rank);
    if (axis == batch) refuse_mixing();
    int64_t new_axis = 0;
    const Values parts = map(node.inputs, [&](Value old) {
      if (old.constant() && batch_ > 1)
        refuse("ncnn can concatenate a constant only to a batch of 1");
      const auto [x, sample] = aligned(old, rank, batch);
      const AxisView along = view_along(sample, axis);
      new_axis = along.axis;
      return shaped(x, along.shape);
    });
    return {concat(parts, new_axis), batch};
  }

  Batched sliced(const Node& node) {
    const Value old = node.inputs[0];
    const Ints axes = node.attributes["axes"].ints(), starts = node.inputs[1].constant().to_ints(),
               ends = node.inputs[2].constant().to_ints();
    Ints sample = sample_shape(old);
    Value x = batched_[old.id()].value;
    for (size_t i = 0; i < axes.size(); ++i) {
      const SliceRange range = slice_range(starts[i], ends[i], 1, old.dim(axes[i]).value());
      if (range.count == old.dim(axes[i])) continue;
      const int64_t axis = working_axis(old, axes[i]);
      const AxisView along = view_along(sample, axis);
      x = slice(shaped(x, along.shape), along.axis, range.first, range.first + range.count);
      sample[axis] = range.count;
    }
    return {x, batch_axis(old)};
  }

  Batched padded(const Node& node) {
    if (node.attributes["mode"].text() != "constant") return as_it_is(node)[0];
    const Value old = node.inputs[0];
    const Ints pads = node.inputs[1].constant().to_ints();
    const double fill = node.inputs.size() > 2 ? number_in(node.inputs[2]).value() : 0;
    Ints sample = sample_shape(old);
    Value x = batched_[old.id()].value;
    // pnnx crashes on two Pads before a convolution, so an image is padded at once.
    if (old.rank() == 4 && batch_axis(old) < 2 &&
        all_equal({pads[0], pads[1], pads[4], pads[5]}, 0))
      return {pad(shaped(x, {sample[0] * sample[1], sample[2], sample[3]}), to_terms(pads), fill),
              batch_axis(old)};
    for (int64_t axis = 0; axis < old.rank(); ++axis) {
      const int64_t before = pads[axis], after = pads[old.rank() + axis];
      if (before == 0 && after == 0) continue;
      const AxisView along = view_along(sample, working_axis(old, axis));
      x = pad_axis(shaped(x, along.shape), along.axis, before, after, fill);
      sample[axis] += before + after;
    }
    return {x, batch_axis(old)};
  }

  Batched normalized(const Node& node) {
    const Value old = node.inputs[0];
    const int64_t axis = normalize_axis(node.attributes["axis"].integer(), old.rank());
    if (batch_axis(old) >= axis) refuse_mixing();
    const Ints sample = sample_shape(old), inner = sublist(sample, axis);
    const auto per_feature = [&](Value x) {
      return flatten(
          expand(reshape(x, {shape_of(x, std::max<int64_t>(x.rank() - std::ssize(inner), 0))}),
                 to_terms(inner)));
    };
    const Value bias =
        node.inputs.size() > 2 ? constant(node.inputs[2]) : builder_.scalar(old.dtype(), 0);
    const Value x = view(old, {product(sublist(sample, 0, axis)), product(inner)});
    return {emit(node.op, {x, per_feature(constant(node.inputs[1])), per_feature(bias)},
                 {{"epsilon", node.attributes["epsilon"]}}),
            batch_axis(old)};
  }

  Batched multiplied(const Node& node) {
    const Value a = node.inputs[0], b = node.inputs[1];
    const int64_t rank = node.outputs[0].rank(), axis = shared_batch_axis(node.inputs, rank);
    if (axis == rank - 1 || (axis == rank - 2 && !b.constant())) refuse_mixing();
    const int64_t depth = a.dim(-1).value();
    if (b.constant() && b.rank() == 2) {
      const int64_t rows = product(sample_shape(a)) / depth;
      return {matmul(view(a, rows == 1 ? Ints{depth} : Ints{rows, depth}), constant(b)), axis};
    }
    if (axis == rank - 2) refuse_mixing();
    const int64_t count = product(sublist(sample_shape(node.outputs[0], axis), 0, rank - 2));
    const auto matrices = [&](Value old) {
      const auto [x, sample] = aligned(old, rank, axis);
      const int64_t own = product(sublist(sample, 0, rank - 2));
      if (own != 1 && own != count)
        refuse("ncnn has no MatMul that broadcasts only some of its leading axes");
      return shaped(x, concatenated(count == 1 ? Ints() : Ints{own}, sublist(sample, rank - 2)));
    };
    return {matmul(matrices(a), matrices(b)), axis};
  }

  Batched transposed(Value old, const Ints& permutation) {
    const Ints sample = sample_shape(old);
    const int64_t axis = std::ranges::find(permutation, batch_axis(old)) - permutation.begin();
    // Find the runs of axes that stay together, in the result's order. Axes of size 1 don't count.
    Ints places(sample.size()), firsts, sizes;
    for (size_t i = 1; i < sample.size(); ++i)
      places[i] = places[i - 1] + (sample[i - 1] > 1 ? 1 : 0);
    int64_t previous = -2;
    for (int64_t source : permutation) {
      if (sample[source] == 1) continue;
      if (places[source] != previous + 1) {
        firsts.push_back(source);
        sizes.push_back(1);
      }
      sizes.back() *= sample[source];
      previous = places[source];
    }
    // `order` lists the runs as they lie in memory.
    Ints order = iota(0, std::ssize(firsts));
    std::ranges::sort(order, {}, [&](int64_t run) { return firsts[run]; });
    const auto sizes_in = [&](const Ints& runs) {
      return map(runs, [&](int64_t run) { return sizes[run]; });
    };
    Value x = batched_[old.id()].value;
    if (order.size() <= 1) return {x, axis};
    if (std::ssize(order) <= kMaxSampleRank) {
      const Ints moves = map(inverse_permutation(order), [](int64_t from) { return from + 1; });
      return {transpose(shaped(x, sizes_in(order)), concatenated({0}, moves)), axis};
    }
    for (int64_t run = 0; run < std::ssize(order); ++run) {
      const int64_t from = std::ranges::find(order, run) - order.begin();
      if (from == run) continue;
      const auto span = [&](int64_t begin, int64_t end) {
        return product(sizes_in(sublist(order, begin, end)));
      };
      x = transpose(
          shaped(x, {span(0, run), span(run, from), sizes[run], span(from + 1, INT64_MAX)}),
          {0, 1, 3, 2, 4});
      std::rotate(order.begin() + run, order.begin() + from, order.begin() + from + 1);
    }
    return {x, axis};
  }

  const Graph& graph_;
  Builder& builder_;
  int64_t batch_ = 1;
  std::vector<Batched> batched_;
};

}  // namespace

Graph with_batch_first(const Graph& graph, const Folding& folding) {
  Graph result;
  {
    Builder builder(result, folding);
    Batcher batcher(graph, builder);
    // Reports a refusal as an obstacle, for which the driver can then look for a remedy.
    const auto attempt = [](const Origin& origin, const std::function<void()>& work) {
      try {
        work();
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::Unsupported) throw;
        throw common::Blocked("ncnn can't run this model",
                              {{origin.op, error.what(), {origin.location}}});
      }
    };
    attempt({"input", "the graph"}, [&] { batcher.add_inputs(); });
    for (const Node& node : graph.body.nodes)
      attempt(node.origin ? *node.origin : Origin(), [&] { batcher.add(node); });
    attempt({"output", "the graph"}, [&] { result.body.results = batcher.results(); });
  }
  result.outputs = graph.outputs;
  result.metadata = graph.metadata;
  remove_dead_code(result);
  return result;
}

}  // namespace graphferry::backends::onnx
