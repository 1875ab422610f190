#include <limits>
#include <map>

#include "evaluator/reference/arithmetic.h"
#include "evaluator/walk.h"

namespace graphferry::evaluator {
namespace {

/// Floats are summed in double precision, so that the order of summation hardly matters.
template <typename T>
using Accumulator = std::conditional_t<std::is_integral_v<T>, int64_t, double>;

template <typename T, typename Combine>
std::vector<Accumulator<T>> fold(const Call& call, Accumulator<T> start, Combine combine) {
  const Tensor& x = call.input(0);
  Ints kept = x.shape();
  for (int64_t axis : reduced_axes(call)) kept[axis] = 1;
  std::vector<Accumulator<T>> totals(product(kept), start);
  Walk(x.shape(), {broadcast_strides(kept, x.rank())})
      .for_each([&](int64_t i, const Walk::Offsets& at) {
        totals[at[0]] = combine(totals[at[0]], static_cast<Accumulator<T>>(x.data<T>()[i]));
      });
  return totals;
}

Tensors reduce(const Call& call) {
  Tensor y;
  with_number_type(call.input(0).dtype(), [&]<typename T>(T) {
    using Total = Accumulator<T>;
    using Limits = std::numeric_limits<Total>;
    const Total highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const Total lowest = Limits::has_infinity ? -highest : Limits::lowest();
    const Op op = call.op();
    std::vector<Total> totals = op == Op::ReduceMax || op == Op::GlobalMaxPool
                                    ? fold<T>(call, lowest, kMaximum)
                                : op == Op::ReduceMin  ? fold<T>(call, highest, kMinimum)
                                : op == Op::ReduceProd ? fold<T>(call, 1, kMultiply)
                                                       : fold<T>(call, 0, kAdd);
    if (op == Op::ReduceMean || op == Op::GlobalAveragePool) {
      for (Total& total : totals) {
        const int64_t count = call.input(0).size() / std::ssize(totals);
        if (count > 0 || Limits::has_quiet_NaN) total /= static_cast<Total>(count);
      }
    }
    y = Tensor::of(totals, call.output_shape());
  });
  return {y};
}

/// A strict order, in which NaN is the largest.
template <typename T>
bool ranks_before(T a, T b, bool largest) {
  if (!largest) std::swap(a, b);
  return a > b || (std::isnan(a) && !std::isnan(b));
}

Tensors arg_extreme(const Call& call) {
  const Tensor& x = call.input(0);
  const Lanes lanes(x.shape(), call.axis());
  Tensor y = call.output();
  require(lanes.length > 0 || y.size() == 0, "an empty axis has no minimum or maximum");
  const bool largest = call.op() == Op::ArgMax;
  with_number_type(x.dtype(), [&]<typename T>(T) {
    lanes.for_each([&](int64_t lane, int64_t first) {
      const T* values = x.data<T>() + first;
      int64_t best = 0;
      for (int64_t i = 1; i < lanes.length; ++i) {
        if (ranks_before(values[i * lanes.inner], values[best * lanes.inner], largest)) best = i;
      }
      y.mutable_data<int64_t>()[lane] = best;
    });
  });
  return {y};
}

Tensors top_k(const Call& call) {
  const Tensor& x = call.input(0);
  const Lanes lanes(x.shape(), call.axis());
  Tensor values = call.output(0);
  Tensor indices = call.output(1);
  const int64_t k = values.dim(call.axis());
  const bool largest = call["largest"].flag();
  with_number_type(x.dtype(), [&]<typename T>(T) {
    lanes.for_each([&](int64_t lane, int64_t first) {
      const auto at = [&](int64_t i) { return x.data<T>()[first + i * lanes.inner]; };
      Ints order = iota(0, lanes.length);
      std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
        return a < b ? !ranks_before(at(b), at(a), largest) : ranks_before(at(a), at(b), largest);
      });
      for (int64_t i = 0; i < k; ++i) {
        const int64_t to = (lane / lanes.inner * k + i) * lanes.inner + lane % lanes.inner;
        values.mutable_data<T>()[to] = at(order[i]);
        indices.mutable_data<int64_t>()[to] = order[i];
      }
    });
  });
  return {values, indices};
}

Tensors cumulative_sum(const Call& call) {
  const Lanes lanes(call.input(0).shape(), call.axis());
  const bool exclusive = call["exclusive"].flag();
  const bool reverse = call["reverse"].flag();
  Tensor y = call.output();
  with_number_type(y.dtype(), [&]<typename T>(T) {
    lanes.for_each([&](int64_t, int64_t first) {
      T total = 0;
      for (int64_t i = 0; i < lanes.length; ++i) {
        const int64_t at = first + (reverse ? lanes.length - 1 - i : i) * lanes.inner;
        const T before = std::exchange(total, kAdd(total, call.input(0).data<T>()[at]));
        y.mutable_data<T>()[at] = exclusive ? before : total;
      }
    });
  });
  return {y};
}

Tensors softmax(const Call& call) {
  const Lanes lanes(call.input(0).shape(), call.axis());
  const int64_t end = lanes.length * lanes.inner;
  Tensor output = call.output();
  with_float_type(output.dtype(), [&]<typename T>(T) {
    lanes.for_each([&](int64_t, int64_t first) {
      const T* x = call.input(0).data<T>() + first;
      T* y = output.mutable_data<T>() + first;
      T peak = -std::numeric_limits<T>::infinity();
      for (int64_t i = 0; i < end; i += lanes.inner) peak = std::max(peak, x[i]);
      double total = 0;
      for (int64_t i = 0; i < end; i += lanes.inner) total += y[i] = std::exp(x[i] - peak);
      const auto log_total = static_cast<T>(std::log(total));
      for (int64_t i = 0; i < end; i += lanes.inner) {
        y[i] = call.op() == Op::Softmax ? y[i] / static_cast<T>(total) : x[i] - peak - log_total;
      }
    });
  });
  return {output};
}

/// Groups the indices along the axis that hold equal slices. The groups are sorted by slice value.
template <typename T>
std::vector<Ints> equal_slices(const Tensor& x, int64_t axis) {
  const auto ascending = [](const Tensor& a, const Tensor& b) {
    return std::ranges::lexicographical_compare(a.elements<T>(), b.elements<T>(),
                                                [](T p, T q) { return ranks_before(p, q, false); });
  };
  std::map<Tensor, Ints, decltype(ascending)> groups;
  for (int64_t i = 0; i < x.dim(axis); ++i) groups[take(x, {i}, axis)].push_back(i);
  return map(groups, [](const auto& group) { return group.second; });
}

Tensors unique(const Call& call) {
  const bool flat = call.attributes().find("axis") == nullptr;
  const Tensor x = flat ? call.input(0).reshaped({call.input(0).size()}) : call.input(0);
  const int64_t axis = flat ? 0 : call.axis();
  std::vector<Ints> groups;
  with_number_type(x.dtype(), [&]<typename T>(T) { groups = equal_slices<T>(x, axis); });
  if (!call["sorted"].flag()) std::sort(groups.begin(), groups.end());
  Ints inverse(x.dim(axis));
  for (int64_t group = 0; group < std::ssize(groups); ++group) {
    for (int64_t position : groups[group]) inverse[position] = group;
  }
  const Ints firsts = map(groups, [](const Ints& group) { return group[0]; });
  const Ints counts = map(groups, [](const Ints& group) -> int64_t { return std::ssize(group); });
  return {take(x, firsts, axis), Tensor::of(firsts), Tensor::of(inverse), Tensor::of(counts)};
}

}  // namespace

Ints reduced_axes(const Call& call) {
  const int64_t rank = call.input(0).rank();
  if (call.op() == Op::GlobalAveragePool || call.op() == Op::GlobalMaxPool) return iota(2, rank);
  return call["axes"].is_empty_list() ? iota(0, rank) : normalize_axes(call["axes"].ints(), rank);
}

Kernels reduction_kernels() {
  Kernels kernels = {
      {Op::ArgMax, Domain::Numbers, arg_extreme},    {Op::ArgMin, Domain::Numbers, arg_extreme},
      {Op::CumSum, Domain::Numbers, cumulative_sum}, {Op::LogSoftmax, Domain::Numbers, softmax},
      {Op::Softmax, Domain::Numbers, softmax},       {Op::TopK, Domain::Numbers, top_k},
      {Op::Unique, Domain::Numbers, unique},
  };
  for (Op op : {Op::GlobalAveragePool, Op::GlobalMaxPool, Op::ReduceMax, Op::ReduceMean,
                Op::ReduceMin, Op::ReduceProd, Op::ReduceSum}) {
    kernels.push_back({op, Domain::Numbers, reduce});
  }
  return kernels;
}

}  // namespace graphferry::evaluator
