#include "check/detections.h"

#include <cmath>

#include "check/decisions.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::Node;
using ir::Op;
using ir::Tensor;
using ir::Tensors;
using support::Floats;
using Rows = std::vector<Floats>;

/// Matching takes time in proportion to the square of the number of rows.
constexpr size_t kMaxRows = 20'000;
/// How often a selection is repeated, each time without the candidates that it has already kept.
constexpr int kMaxRounds = 256;

size_t score_operand(const Node& selection) { return selection.op == Op::TopK ? 0 : 1; }

/// Describes how the rows are spread over the outputs. A row has the numbers of one detection from
/// all the outputs, such as its box, its score and its class.
class RowLayout {
 public:
  RowLayout(const Trace& trace, const Tolerances& tolerances) {
    const ir::Graph& graph = trace.graph();
    const std::vector<bool> is_selected = downstream_of(graph, is_selection);
    const Tensors own = trace.outputs();
    std::vector<Part> candidates;
    for (size_t i = 0; i < own.size(); ++i) {
      const ir::Value result = graph.body.results[i];
      const int64_t axis = is_selected[result.id()] ? row_axis(trace, result) : -1;
      if (axis >= 0)
        candidates.push_back(
            {i, axis, support::product(support::sublist(own[i].shape(), axis + 1))});
    }
    if (candidates.empty()) return;
    const auto count_of = [&](const Part& part) { return part.count_in(own[part.output]); };
    const int64_t count = count_of(*std::ranges::max_element(candidates, {}, &Part::width));
    for (const Part& part : candidates) {
      if (count_of(part) != count) continue;
      parts_.push_back(part);
      add_columns(own[part.output], part.width,
                  tolerances.of(graph.outputs[part.output].name, graph.body.results[part.output]));
    }
  }

  bool has(size_t output) const {
    return std::ranges::any_of(parts_, [&](const Part& part) { return part.output == output; });
  }

  /// Returns nothing if the outputs don't have this layout. The last number of a row is its image.
  std::optional<Rows> rows_of(const Tensors& outputs) const {
    Rows rows;
    for (const Part& part : parts_) {
      const Tensor& tensor = outputs[part.output];
      if (tensor.rank() <= part.axis) return std::nullopt;
      const auto count = static_cast<size_t>(part.count_in(tensor));
      if (&part == parts_.data()) rows.resize(std::min(count, kMaxRows));
      if (count != rows.size() || tensor.size() != std::ssize(rows) * part.width)
        return std::nullopt;
      const Floats values = tensor.to_floats();
      for (int64_t i = 0; i < std::ssize(rows); ++i)
        rows[i].insert(rows[i].end(), values.begin() + i * part.width,
                       values.begin() + (i + 1) * part.width);
    }
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      const int64_t image = i / outputs[parts_[0].output].dim(parts_[0].axis);
      rows[i].push_back(static_cast<double>(image));
    }
    return rows;
  }

  bool are_close(const Floats& a, const Floats& b, size_t column) const {
    const Bound& bound = bounds_[column];
    return a[column] == b[column] ||
           std::abs(a[column] - b[column]) <= bound.absolute + bound.relative * std::abs(a[column]);
  }

  bool are_close(const Floats& a, const Floats& b) const {
    for (size_t column = 0; column < bounds_.size(); ++column) {
      if (!are_close(a, b, column)) return false;
    }
    return a.back() == b.back();
  }

 private:
  struct Part {
    int64_t count_in(const Tensor& tensor) const {
      return support::product(support::sublist(tensor.shape(), 0, axis + 1));
    }

    size_t output;
    /// The last of the axes that number the rows.
    int64_t axis;
    int64_t width;
  };

  struct Bound {
    double absolute, relative;
  };

  /// Returns the axis whose size a selection has decided, or -1.
  static int64_t row_axis(const Trace& trace, ir::Value result) {
    const Tensor tensor = trace.tensor_of(result);
    if (!result.type().has_rank()) return tensor.rank() > 0 ? 0 : -1;
    for (int64_t axis = tensor.rank() - 1; axis >= 0; --axis) {
      const bool is_outer = axis < std::min<int64_t>(2, std::max<int64_t>(tensor.rank() - 1, 1));
      if (is_outer && result.dim(axis).involves_unknown() && (axis == 0 || tensor.dim(axis) > 1))
        return axis;
    }
    for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
      for (const TracedTensor& traced : trace.tensors()) {
        if (traced.node == nullptr || traced.node->op != Op::TopK) continue;
        const int64_t k = traced.tensor.dim(traced.node->attributes["axis"].integer());
        if (k > 1 && tensor.dim(axis) % k == 0) return axis;
      }
    }
    return -1;
  }

  /// Gives each column its own tolerance, since scores are much smaller than coordinates.
  void add_columns(const Tensor& tensor, int64_t width, Tolerance tolerance) {
    constexpr double kRelative = 1e-3;
    tolerance.fp16_error.reset();
    const Floats values = tensor.to_floats();
    for (int64_t column = 0; column < width; ++column) {
      Floats numbers;
      for (size_t i = column; i < values.size(); i += width) numbers.push_back(values[i]);
      bounds_.push_back({absolute_tolerance(Tensor::of(numbers).cast(tensor.dtype()), tolerance),
                         is_float(tensor.dtype()) ? tolerance.rtol.value_or(kRelative) : 0});
    }
  }

  std::vector<Part> parts_;
  std::vector<Bound> bounds_;
};

/// Pairs rows of the two lists for which `fit` holds, and removes them from both.
template <typename Fit>
void remove_pairs(Rows& first, Rows& second, const Fit& fit) {
  std::erase_if(first, [&](const Floats& row) {
    const auto partner =
        std::ranges::find_if(second, [&](const Floats& other) { return fit(row, other); });
    if (partner == second.end()) return false;
    second.erase(partner);
    return true;
  });
}

/// Returns the selections that no layer follows, from the last to the first.
std::vector<const Node*> final_selections(const Trace& trace) {
  std::vector<const Node*> found;
  const std::vector<Node>& nodes = trace.graph().body.nodes;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const auto is_constant = [](ir::Value x) { return x && x.constant(); };
    if (has_trait(node->op, ir::Trait::Weighted) && std::ranges::any_of(node->inputs, is_constant))
      break;
    const auto is_known = [&](ir::Value x) { return !x || trace.tensor_of(x); };
    if (is_selection(*node) && std::ranges::all_of(node->inputs, is_known) &&
        is_float(node->inputs[score_operand(*node)].dtype()))
      found.push_back(&*node);
  }
  return found;
}

/// Returns the column whose numbers are all among the scores of a selection.
std::optional<size_t> score_column(const Trace& trace, const Rows& own) {
  for (const Node* selection : final_selections(trace)) {
    Floats scores = trace.tensor_of(selection->inputs[score_operand(*selection)]).to_floats();
    std::erase_if(scores, [](double x) { return std::isnan(x); });
    std::ranges::sort(scores);
    std::optional<size_t> whole_numbers;
    for (size_t column = 0; !own.empty() && column + 1 < own[0].size(); ++column) {
      const auto is_score = [&](const Floats& row) {
        return std::ranges::binary_search(scores, row[column]);
      };
      if (!std::ranges::all_of(own, is_score)) continue;
      // Classes and clipped coordinates of 0 or 1 may equal saturated scores by chance.
      const auto is_zero = [&](const Floats& row) { return row[column] == 0; };
      const auto is_whole = [&](const Floats& row) {
        return row[column] == std::floor(row[column]);
      };
      if (!std::ranges::all_of(own, is_whole)) return column;
      if (std::ranges::none_of(own, is_zero)) whole_numbers = column;
    }
    if (whole_numbers) return whole_numbers;
  }
  return std::nullopt;
}

/// Returns the scores without those of the candidates that the selection has kept.
Tensor without_kept(const Node& selection, const Tensor& scores, const Tensors& results) {
  const bool seeks_largest = selection.op != Op::TopK || selection.attributes["largest"].flag();
  const Tensor worst =
      Tensor::of(Floats{seeks_largest ? -HUGE_VAL : HUGE_VAL}).cast(scores.dtype());
  const auto filled = [&](const support::Ints& shape) {
    return evaluator::evaluate(Op::Expand, {}, {worst, Tensor::of(shape)})[0];
  };
  if (selection.op == Op::TopK) {
    return evaluator::evaluate(Op::ScatterElements,
                               {{"axis", selection.attributes["axis"]}, {"reduction", "none"}},
                               {scores, results[1], filled(results[1].shape())})[0];
  }
  return evaluator::evaluate(Op::ScatterND, {{"reduction", "none"}},
                             {scores, results[0], filled({results[0].dim(0)})})[0];
}

/// Removes the rows that the source has as candidates. It finds those by repeating each selection.
void remove_candidates(const Trace& trace, const RowLayout& layout, Rows& rows) {
  for (const Node* selection : final_selections(trace)) {
    const std::vector<bool> is_affected =
        downstream_of(trace.graph(), [&](const Node& node) { return &node == selection; });
    Tensors operands =
        support::map(selection->inputs, [&](ir::Value x) { return trace.tensor_of(x); });
    Tensor& scores = operands[score_operand(*selection)];
    for (int round = 0; round < kMaxRounds && !rows.empty(); ++round) {
      const Tensors kept = evaluator::evaluate(selection->op, selection->attributes, operands);
      if (kept[0].size() == 0) break;
      const Tensors outputs = trace.rerun(is_affected, [&](const Node& node) {
        return &node == selection ? std::optional(kept) : std::nullopt;
      });
      for (const Floats& candidate : layout.rows_of(outputs).value_or(Rows()))
        std::erase_if(rows, [&](const Floats& row) { return layout.are_close(candidate, row); });
      const Tensor rest = without_kept(*selection, scores, kept);
      if (rest.bytes() == scores.bytes()) break;
      scores = rest;
    }
  }
}

bool are_unique_in(const Rows& rows, const Rows& all) {
  return std::ranges::all_of(rows,
                             [&](const Floats& row) { return std::ranges::count(all, row) == 1; });
}

/// Whether rounding explains the rows that only one side has.
bool are_near_ties(const Trace& trace, const RowLayout& layout, size_t scores, const Rows& missing,
                   const Rows& extra) {
  Rows lost = missing, gained = extra;
  remove_pairs(lost, gained,
               [&](const Floats& a, const Floats& b) { return layout.are_close(a, b, scores); });
  // A box that wins a tie suppresses other neighbours, which may change the count a little.
  if (10 * (lost.size() + gained.size()) > missing.size() + extra.size()) return false;
  Rows unknown = support::concatenated(missing, extra);
  try {
    remove_candidates(trace, layout, unknown);
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
  }
  return unknown.empty();
}

/// Whether an output that has no rows, such as a count for each image, differs by at most `rows`.
bool is_count_within(const Tensor& expected, const Tensor& actual, size_t rows) {
  const Comparison counts = compare("", expected, actual, {});
  return is_integer(expected.dtype()) && counts.difference.worst &&
         counts.difference.largest_error <= static_cast<double>(rows);
}

}  // namespace

std::optional<RowComparison> compare_detections(const Trace& trace, const Tolerances& tolerances,
                                                const Tensors& expected, const Tensors& actual,
                                                const std::vector<size_t>& failing) {
  const RowLayout layout(trace, tolerances);
  const std::vector<bool> is_selected = downstream_of(trace.graph(), is_selection);
  const auto has_rows = [&](size_t i) { return layout.has(i); };
  const auto follows_selection = [&](size_t i) {
    return is_selected[trace.graph().body.results[i].id()] && expected[i] && actual[i] &&
           is_float(expected[i].dtype()) == is_float(actual[i].dtype());
  };
  if (std::ranges::none_of(failing, has_rows) || !std::ranges::all_of(failing, follows_selection))
    return std::nullopt;
  const std::optional<Rows> wanted = layout.rows_of(expected), given = layout.rows_of(actual);
  if (!wanted || !given) return std::nullopt;

  Rows missing = *wanted, extra = *given;
  remove_pairs(missing, extra,
               [&](const Floats& a, const Floats& b) { return layout.are_close(a, b); });
  const size_t unmatched = std::max(missing.size(), extra.size()),
               total = std::max(wanted->size(), given->size());
  const std::optional<size_t> scores =
      score_column(trace, layout.rows_of(trace.outputs()).value_or(Rows()));
  // The order of NMS's results is a convention, but TopK promises that its results are sorted.
  const auto is_nms = [](const Node& node) { return is_selection(node) && node.op != Op::TopK; };
  const bool is_unordered = downstream_of(
      trace.graph(),
      is_nms)[trace.graph().body.results[*std::ranges::find_if(failing, has_rows)].id()];
  const auto ties = [&](const Floats& a, const Floats& b) {
    return scores && layout.are_close(a, b, *scores);
  };

  RowComparison result;
  result.unmatched_fraction =
      static_cast<double>(unmatched) / static_cast<double>(std::max<size_t>(total, 1));
  result.matches = std::ranges::all_of(failing,
                                       [&](size_t i) {
                                         return has_rows(i) ||
                                                is_count_within(expected[i], actual[i], unmatched);
                                       }) &&
                   (is_unordered || std::ranges::equal(*wanted, *given, ties)) &&
                   (unmatched == 0 ||
                    (scores && are_unique_in(missing, *wanted) && are_unique_in(extra, *given) &&
                     are_near_ties(trace, layout, *scores, missing, extra)));
  result.detail = !result.matches
                      ? fmt::format("{} of {} detections have no counterpart", unmatched, total)
                  : unmatched == 0 ? "the detections are the same, in another order"
                                   : fmt::format(
                                         "the detections are the same, except for {} of {} whose "
                                         "scores tie with those of other candidates",
                                         unmatched, total);
  return result;
}

}  // namespace graphferry::checker
