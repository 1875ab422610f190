// The loss of YOLOv3, as in phi/kernels/cpu/yolo_loss_kernel.cc. Where that uses the grid's height
// for both axes, so do we.

#include "frontends/paddle/lower/losses.h"
#include "frontends/paddle/lower/lowering.h"
#include "ir/build/boxes.h"

namespace graphferry::frontends::paddle {
namespace {

Boxes centered(Value x, Value y, Value width, Value height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

class YoloLoss {
 public:
  explicit YoloLoss(Context& op)
      : op_(op), mask_(op["anchor_mask"].ints()), classes_(positive(op, "class_num")) {
    const Value x = op.input("X");
    require(x.rank() == 4, "the input is {}, but must have 4 axes", to_string(x.shape()));
    rows_ = dim_size(x, 2);
    columns_ = dim_size(x, 3);
    const Terms shape = {dim_size(x, 0), std::ssize(mask_), classes_ + 5, rows_ * columns_};
    cells_ = flatten(move_axis(reshape(x, shape), 2, 3), 1, 3);
    const Value anchors = reshape(op.vector("anchors", x.dtype()), {-1, 2});
    anchors_ = anchors / real(rows_ * positive(op, "downsample_ratio"));
    truth_ = unstack(op.input("GTBox"), 4, 2);
    is_valid_ = (truth_[2] >= kMinSize) & (truth_[3] >= kMinSize);
    scores_ = op.optional_input("GTScore") ? op.input("GTScore") : filled_like(truth_[0], 1);
    match_anchors();
  }

  Value total() const { return sum(matched_losses(), {1}) + sum(objectness_losses(), {1}); }

 private:
  static constexpr double kMinSize = 1e-6;
  static constexpr double kMinScore = 1e-5;

  Value real(Value x) const { return cast(x, cells_.dtype()); }
  Value anchor_size(Value anchor, int64_t side) const {
    return gather(gather(anchors_, side, 1), anchor);
  }

  /// Finds the anchor whose shape fits each true box best, and the cell that should predict it.
  void match_anchors() {
    const Value zero = scalar_like(cells_, 0);
    const Boxes shapes = centered(zero, zero, unsqueeze(truth_[2], {2}), unsqueeze(truth_[3], {2}));
    const Boxes priors = centered(zero, zero, gather(anchors_, 0, 1), gather(anchors_, 1, 1));
    best_anchor_ = argmax(overlap(shapes, priors, false), 2);
    const Value is_listed = equal(unsqueeze(best_anchor_, {2}), op_.builder().integers(mask_));
    is_matched_ = is_valid_ & any(is_listed, {2});
    column_ = cast(truth_[0] * real(columns_), DType::Int64);
    row_ = cast(truth_[1] * real(rows_), DType::Int64);
    const Value slot = argmax(cast(is_listed, DType::Int32), 2);
    cell_ = where(is_matched_, (slot * rows_ + row_) * columns_ + column_, 0);
  }

  /// Returns the loss of the position, the size and the class of each true box.
  Value matched_losses() const {
    const Value index = expand(unsqueeze(cell_, {2}), {1, 1, classes_ + 5});
    const Value predicted = gather_elements(cells_, index, 1);
    const auto field = [&](int64_t number) { return gather(predicted, number, 2); };
    const Value box = logistic_loss(field(0), truth_[0] * real(rows_) - real(column_)) +
                      logistic_loss(field(1), truth_[1] * real(rows_) - real(row_)) +
                      abs(field(2) - log(truth_[2] / anchor_size(best_anchor_, 0))) +
                      abs(field(3) - log(truth_[3] / anchor_size(best_anchor_, 1)));
    const double smoothing =
        op_["use_label_smooth"].flag() ? 1 / std::max(static_cast<double>(classes_), 40.0) : 0;
    const Value targets = where(one_hot(op_.input("GTLabel"), classes_),
                                scalar_like(cells_, 1 - smoothing), smoothing);
    const Value label = sum(logistic_loss(slice(predicted, 2, 5, kToEnd), targets), {2});
    return where(is_matched_, (box * (2 - truth_[2] * truth_[3]) + label) * scores_, 0);
  }

  /// Returns whether each cell's box overlaps a true one so much that it is no negative example.
  Value is_near_truth() const {
    const Value cell = positions_along(cells_, 1), area = rows_ * columns_;
    const Value anchor = gather(op_.builder().integers(mask_), cell / area);
    const Values fields = split(slice(cells_, 2, 0, 4), {1, 1, 1, 1}, 2);
    const double scale = op_["scale_x_y"].real();
    const auto center = [&](Value logit, Value corner) {
      return (real(corner) + sigmoid(logit) * scale + (1 - scale) / 2) / real(rows_);
    };
    const Boxes predicted =
        centered(center(fields[0], floored_remainder(cell, columns_)),
                 center(fields[1], floored_remainder(cell, area) / columns_),
                 exp(fields[2]) * anchor_size(anchor, 0), exp(fields[3]) * anchor_size(anchor, 1));
    const Values truth = map(truth_, [](Value field) { return unsqueeze(field, {1}); });
    const Value overlaps =
        overlap(predicted, centered(truth[0], truth[1], truth[2], truth[3]), false);
    return any(unsqueeze(is_valid_, {1}) & (overlaps > op_["ignore_thresh"].real()), {2});
  }

  /// Of the true boxes that fall in one cell, the last gives the score.
  Value objectness_losses() const {
    const Value is_here =
        unsqueeze(is_matched_, {1}) & equal(unsqueeze(cell_, {1}), positions_along(cells_, 1));
    const Value last = reduce(Op::ReduceMax, where(is_here, positions_along(is_here, 2), -1), {2});
    const Value score =
        where(last >= 0, gather_elements(scores_, maximum(last, 0), 1), -real(is_near_truth()));
    const Value logits = gather(cells_, 4, 2);
    return where(score > kMinScore, logistic_loss(logits, 1) * score,
                 where(score > -0.5, logistic_loss(logits, 0), 0));
  }

  Context& op_;
  Ints mask_;
  int64_t classes_;
  Value rows_, columns_;
  /// The predictions, as [images, anchors * rows * columns, 5 + classes].
  Value cells_;
  /// The width and the height of each anchor, as fractions of the image.
  Value anchors_;
  /// The center's x and y, the width and the height. These and the rest are [images, true boxes].
  Values truth_;
  Value is_valid_, scores_;
  Value best_anchor_, is_matched_, row_, column_, cell_;
};

Values lower_yolo_loss(Context& op) { return {YoloLoss(op).total()}; }

}  // namespace

Lowerings yolo_loss_lowerings() { return {{"yolo_loss", lower_yolo_loss}}; }

}  // namespace graphferry::frontends::paddle
