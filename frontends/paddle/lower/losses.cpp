#include "frontends/paddle/lower/losses.h"

#include <bit>

#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

Value cross_entropy(Context& op, Value log_probabilities, int64_t axis) {
  Value label = op.input("Label");
  const int64_t ignored = op["ignore_index"].integer();
  if (op["soft_label"].flag()) return -sum(label * log_probabilities, {axis}, true);
  label = cast(label, DType::Int64);
  if (label.rank() < log_probabilities.rank()) label = unsqueeze(label, {axis});
  const Value skipped = equal(label, ignored);
  return where(skipped, 0, -gather_elements(log_probabilities, where(skipped, 0, label), axis));
}

/// Computes log(x), with log(0) = -1e20 as in Paddle's loss functions.
Value finite_log(Value x) { return maximum(log(x), -1e20); }

Values lower_cross_entropy(Context& op) {
  return {cross_entropy(op, finite_log(op.input("X")), -1)};
}

Values lower_softmax_cross_entropy(Context& op) {
  const Value x = op.input("Logits");
  const int64_t axis = op["axis"].integer();
  if (!op["use_softmax"].flag()) return {x, cross_entropy(op, finite_log(x), axis)};
  return {emit(Op::Softmax, {x}, {{"axis", axis}}),
          cross_entropy(op, emit(Op::LogSoftmax, {x}, {{"axis", axis}}), axis)};
}

Values lower_kl_divergence(Context& op) {
  const Value x = op.input("X");
  const Value target = op.input("Target");
  const Value loss = op["log_target"].flag() ? exp(target) * (target - x)
                                             : where(target > 0, target * (log(target) - x), 0);
  const std::string reduction = op["reduction"].text();
  if (reduction == "batchmean") return {sum(loss) / cast(dim_size(x, 0), x.dtype())};
  require(contains(Strings{"none", "mean", "sum"}, reduction), "there is no reduction '{}'",
          reduction);
  return {reduction == "none" ? loss : reduction == "mean" ? mean(loss) : sum(loss)};
}

Values lower_negative_log_likelihood(Context& op) {
  const Value x = op.input("X"), weights = op.optional_input("Weight");
  const Value is_ignored = equal(op.input("Label"), op["ignore_index"].integer());
  const Value labels = where(is_ignored, 0, op.input("Label"));
  const Value shares = where(is_ignored, 0, weights ? gather(weights, labels) : scalar_like(x, 1));
  const Value picked = squeeze(gather_elements(x, unsqueeze(labels, {1}), 1), {1});
  const Value losses = where(is_ignored, 0, -picked * shares);
  const std::string reduction = op["reduction"].text();
  if (reduction == "none") return {losses};
  require(reduction == "mean" || reduction == "sum", "there is no reduction '{}'", reduction);
  const Value total = sum(shares);
  return {reduction == "sum" ? sum(losses) : sum(losses) / where(equal(total, 0), 1, total), total};
}

/// Paddle keeps each logarithm above -100 (phi/kernels/cpu/bce_loss_kernel.cc).
Values lower_binary_cross_entropy(Context& op) {
  const Value p = op.input("X"), labels = op.input("Label");
  return {(labels - 1) * maximum(log(1 - p), -100) - labels * maximum(log(p), -100)};
}

Values lower_logistic_loss(Context& op) {
  const Value x = op.input("X"), labels = op.input("Label");
  const Value weights = op.optional_input("pos_weight");
  // The weight applies to the loss of x with a label of 1, and before 3.0 to that of |x|.
  const Value weighted = logistic_loss(op["weighs_magnitude"].flag() ? abs(x) : x, 1);
  const Value plain = logistic_loss(x, labels);
  const Value losses = weights ? plain + (weights - 1) * weighted : plain;
  const Value is_ignored = equal(cast(labels, DType::Int64), op["ignore_index"].integer());
  const Value y = where(is_ignored, 0, losses);
  return {op["normalize"].flag() ? y / cast(maximum(count(~is_ignored), 1), x.dtype()) : y};
}

Values lower_log_loss(Context& op) {
  const Value p = op.input("Predicted"), labels = op.input("Labels");
  const double epsilon = op["epsilon"].real();
  return {(labels - 1) * log(1 - p + epsilon) - labels * log(p + epsilon)};
}

Values lower_huber_loss(Context& op) {
  const Value residuals = op.input("Y") - op.input("X"), size = abs(residuals);
  const double delta = op["delta"].real();
  return {where(size <= delta, size * size / 2, (size - delta / 2) * delta), residuals};
}

Values lower_hinge_loss(Context& op) {
  return {maximum(1 - op.input("Logits") * (op.input("Labels") * 2 - 1), 0)};
}

Values lower_identity_loss(Context& op) {
  const Value x = op.input("X");
  const int64_t reduction = op["reduction"].integer();
  require(0 <= reduction && reduction <= 2, "there is no reduction {}", reduction);
  return {reduction == 0 ? sum(x) : reduction == 1 ? mean(x) : x};
}

Values lower_label_smooth(Context& op) {
  const Value x = op.input("X"), prior = op.optional_input("PriorDist");
  const double epsilon = op["epsilon"].real();
  return {x * (1 - epsilon) +
          (prior ? flatten(prior) * epsilon : epsilon / cast(dim_size(x, -1), x.dtype()))};
}

/// The path from the root of a binary tree to each label, as [examples, depth].
struct Paths {
  /// The inner nodes. They are negative beyond the end of a path.
  Value nodes;
  /// The branch that is taken at each node, 0 or 1.
  Value branches;
};

/// Returns the paths in a complete binary tree, which is numbered like a heap.
Paths default_paths(Value labels, int64_t classes) {
  const int64_t depth = std::bit_width(static_cast<uint64_t>(classes - 1));
  const Ints powers = map(iota(0, depth), [](int64_t bit) { return int64_t{1} << bit; });
  const Value codes = (reshape(labels, {-1, 1}) + classes) / labels.builder().integers(powers);
  return {codes / 2 - 1, floored_remainder(codes, 2)};
}

/// Each place beyond the end of a path adds log 2 (phi/kernels/cpu/hsigmoid_loss_kernel.cc).
Values lower_hierarchical_sigmoid(Context& op) {
  constexpr double kMaxLogit = 40;
  const Value x = op.input("X"), labels = op.input("Label"), bias = op.optional_input("Bias");
  op.skip("num_classes");
  const Paths paths = op.optional_input("PathTable")
                          ? Paths{op.input("PathTable"), op.input("PathCode")}
                          : default_paths(labels, positive(op, "num_classes"));
  const Value has_ended = cumulative_sum(cast(paths.nodes < 0, DType::Int32), 1) > 0;
  const Value nodes = maximum(paths.nodes, 0);
  Value logits = sum(gather(op.input("W"), nodes) * unsqueeze(x, {1}), {2});
  if (bias) logits = logits + gather(flatten(bias), nodes);
  logits = where(has_ended, 0, clip(logits, -kMaxLogit, kMaxLogit));
  return {sum(logistic_loss(logits, cast(~equal(paths.branches, 0), x.dtype())), {1}, true)};
}

}  // namespace

Value logistic_loss(Value logits, Term labels) {
  return maximum(logits, 0) - logits * labels + log(exp(-abs(logits)) + 1);
}

Lowerings loss_lowerings() {
  return {
      {"binary_cross_entropy", lower_binary_cross_entropy},
      {"cross_entropy", lower_cross_entropy},
      {"hierarchical_sigmoid", lower_hierarchical_sigmoid},
      {"hinge_loss", lower_hinge_loss},
      {"huber_loss", lower_huber_loss},
      {"identity_loss", lower_identity_loss},
      {"kl_divergence", lower_kl_divergence},
      {"label_smooth", lower_label_smooth},
      {"log_loss", lower_log_loss},
      {"logistic_loss", lower_logistic_loss},
      {"negative_log_likelihood", lower_negative_log_likelihood},
      {"softmax_cross_entropy", lower_softmax_cross_entropy},
  };
}

}  // namespace graphferry::frontends::paddle
