#include "evaluator/work.h"

#include <cmath>

#include "evaluator/kernel.h"

namespace graphferry::evaluator {
namespace {

/// The number of float multiply-accumulates that a matmul does in one work unit.
constexpr double kMacsPerWorkUnit = 32;

/// Matmuls of int32 are as fast as those of floats only if they hold small numbers, as they usually
/// do.
double macs_per_work_unit(DType dtype) {
  if (dtype == DType::Float32 || dtype == DType::Float16) return kMacsPerWorkUnit;
  return dtype == DType::Int32 ? 8 : 1;
}

/// Counts a shape's elements. An empty axis counts as 1, because a kernel may still loop over the
/// others.
double cells(const Shape& shape) {
  double count = 1;
  for (const Dim& dim : shape)
    count *= dim.is_constant() ? std::max<double>(static_cast<double>(dim.value()), 1) : 1;
  return count;
}

/// The points at which all the regions are sampled, in one channel.
double region_samples(const Signature& in, double bins) {
  const double ratio = in["sampling_ratio"].real();
  if (ratio > 0) return bins * ratio * ratio;
  const Floats corners = in.facts(1).constant.to_floats();
  const auto length = [&](size_t start) {
    const double cells = (corners[start + 2] - corners[start]) * in["spatial_scale"].real();
    return std::isfinite(cells) ? std::abs(cells) + 1 : 1;
  };
  double samples = bins;
  for (size_t box = 0; box < corners.size(); box += 4) samples += length(box) * length(box + 1);
  return samples;
}

/// Estimates the work of NMS, which compares each candidate with the boxes kept before it.
double nms_work(const Signature& in) {
  const auto bounded = [](double count, double limit) {
    return limit < 0 ? count : std::min(count, limit);
  };
  const double boxes = cells({in.shape(1)[2]});
  const double lists = cells(in.shape(1)) / boxes;
  if (in.op() == Op::NonMaxSuppression)
    return lists * boxes * bounded(boxes, in.has(2) ? in.facts(2).constant.to_floats()[0] : 0);
  const double candidates = bounded(boxes, in["candidates"].real());
  return lists * candidates * bounded(candidates, in["survivors"].real());
}

/// Estimates an operator's work beyond reading its operands and writing its results.
double extra_work(const Signature& in, const Shape& result) {
  const double size = cells(result);
  const auto per_filter = [&](size_t input) { return cells(sublist(in.shape(input), 1)); };
  const auto sorting = [&] { return 4 * cells(in.shape(0)) * std::log2(cells(in.shape(0))); };
  switch (in.op()) {
    case Op::Conv:  // The windows are unfolded once for all filters.
      return size * per_filter(1) *
             (1 / kMacsPerWorkUnit + 0.25 * in["group"].real() / cells({result[1]}));
    case Op::ConvInteger:
      return size * per_filter(1) / 4;
    case Op::QLinearConv:
      return size * per_filter(3) / 4;
    case Op::ConvTranspose:
      return cells(in.shape(0)) * per_filter(1) *
             (1 / kMacsPerWorkUnit + 1 / cells({in.shape(0)[1]}));
    case Op::Gemm:
    case Op::MatMul:
      return size * cells({in.shape(0).back()}) / macs_per_work_unit(in.dtype(0));
    case Op::GRU:
    case Op::LSTM:
    case Op::RNN:
      return size / cells({result[3]}) * (Work::kWorkPerNode + (per_filter(1) + per_filter(2)) / 8);
    case Op::AveragePool:
    case Op::MaxPool:
      return (size + 16) * cells(to_shape(in["kernel_shape"].ints()));
    case Op::AdaptivePool:
      return 200 * size;
    case Op::LRN:
      return size * (20 + std::min(in["size"].real(), cells({result[1]})));
    case Op::RoiAlign:
      return region_samples(in, size / cells({result[1]})) * (20 + cells({result[1]}));
    case Op::MulticlassNms:
    case Op::NonMaxSuppression:
      return nms_work(in);
    case Op::TopK:
    case Op::Unique:
      return sorting();
    case Op::NonZero:
      return cells(in.shape(0)) * static_cast<double>(in.type(0).rank());
    case Op::Fingerprint:
      return cells(in.shape(0)) * cells(in.shape(1));
    default:
      return has_trait(in.op(), Trait::Resamples) || has_trait(in.op(), Trait::Random) ? 10 * size
                                                                                       : 0;
  }
}

}  // namespace

double work_allowed_for_weights(const Graph& graph) {
  constexpr double kWorkPerByte = 64;
  double bytes = 0;
  for (Value weight : constants_of(graph))
    bytes += static_cast<double>(weight.constant().size() * size_of(weight.dtype()));
  return kWorkPerByte * bytes;
}

void Work::add(double units) {
  units_ += units;
  if (units_ > max_work_) refuse("the run would exceed its limit of {:.2g} work units", max_work_);
}

void Work::add(const Signature& in, const Inferred& results) {
  const Op op = in.op();
  if (results.empty() || op == Op::Shape || has_trait(op, Trait::Reshapes)) return;
  // These read no more of their first operand than they write.
  const bool picks = op == Op::Gather || op == Op::GatherND || op == Op::Slice;
  double work = 0;
  for (size_t input = picks ? 1 : 0; input < in.input_count(); ++input)
    work += in.has(input) ? cells(in.shape(input)) : 0;
  for (const Facts& result : results) work += cells(result.type.shape());
  add(work + extra_work(in, results[0].type.shape()));
}

}  // namespace graphferry::evaluator
