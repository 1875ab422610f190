// The segment and graph operators of paddle.geometric.

#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

Value indices_in(Context& op, std::string_view slot) {
  return cast(flatten(op.input(slot)), DType::Int64);
}

/// Reduces the rows of `messages` that have one target. A target without any gets zeros.
Value reduce_by_target(Context& op, Value messages, Value targets, Value target_count) {
  const std::string reduction = op["reduction"].text();
  const Value zeros = expand(scalar_like(messages, 0), {target_count, shape_of(messages, 1)});
  const Value rows = unsqueeze(targets, {1});
  if (reduction == "MAX" || reduction == "MIN") {
    return scatter_nd(scatter_nd(zeros, rows, messages), rows, messages,
                      reduction == "MAX" ? "max" : "min");
  }
  require(reduction == "SUM" || reduction == "MEAN", "there is no reduction '{}'", reduction);
  const Value sums = scatter_nd(zeros, rows, messages, "add");
  if (reduction == "SUM") return sums;
  const Value counts = scatter_nd(expand(scalar_like(targets, 0), {target_count}), rows,
                                  filled_like(targets, 1), "add");
  return sums / along_axis(cast(maximum(counts, 1), sums.dtype()), sums, 0);
}

Values lower_segment_pool(Context& op) {
  const Value segments = indices_in(op, "SegmentIds");
  const Value count = reduce(Op::ReduceMax, index_vector(op.builder(), {segments + 1, 0}));
  return {reduce_by_target(op, op.input("X"), segments, count)};
}

/// Combines two tensors that have a row for each edge. The rows broadcast against each other.
Value combined(Context& op, Value a, Value b) {
  const std::string message = op["message_op"].text();
  require(message == "ADD" || message == "MUL", "there is no message_op '{}'", message);
  const int64_t rank = std::max(a.rank(), b.rank());
  const auto aligned = [&](Value x) { return unsqueeze(x, iota(1, 1 + rank - x.rank())); };
  return emit(message == "ADD" ? Op::Add : Op::Mul, {aligned(a), aligned(b)});
}

Values lower_send_and_receive(Context& op) {
  const Value x = op.input("X"), size = op.scalar("out_size");
  Value messages = gather(x, indices_in(op, "Src_index"));
  if (op.has("message_op")) messages = combined(op, messages, op.input("Y"));
  const Value count =
      number_in(size).value_or(1) > 0 ? where(size > 0, size, dim_size(x, 0)) : dim_size(x, 0);
  return {reduce_by_target(op, messages, indices_in(op, "Dst_index"), count)};
}

Values lower_edge_messages(Context& op) {
  return {combined(op, gather(op.input("x"), indices_in(op, "src_index")),
                   gather(op.input("y"), indices_in(op, "dst_index")))};
}

/// Numbers the nodes of a sampled graph in the order of their first appearance. `Count` has each
/// node's number of neighbors, once for each type of edge.
Values lower_reindex_graph(Context& op) {
  const Value centers = op.input("X"), center_count = dim_size(centers, 0);
  const Values unique =
      op.builder().emit(Op::Unique, {concat({centers, op.input("Neighbors")}, 0)}, {{"sorted", 0}});
  const Value owners = floored_remainder(run_numbers(op.input("Count")), center_count);
  return {cast(slice(unique[2], 0, center_count, kToEnd), centers.dtype()),
          cast(gather(unique[2], owners), centers.dtype()), unique[0]};
}

}  // namespace

Lowerings message_passing_lowerings() {
  return {
      {"edge_messages", lower_edge_messages},
      {"reindex_graph", lower_reindex_graph},
      {"segment_pool", lower_segment_pool},
      {"send_and_receive", lower_send_and_receive},
  };
}

}  // namespace graphferry::frontends::paddle
