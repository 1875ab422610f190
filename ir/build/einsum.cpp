#include <cctype>

#include "ir/build/layout.h"
#include "support/error.h"

namespace graphferry::ir {
namespace {

/// A tensor with a letter for each axis.
struct Labelled {
  Value value;
  std::string labels;

  Value size_of_label(char label) const {
    return dim_size(value, static_cast<int64_t>(labels.find(label)));
  }

  Value arranged(const std::string& order) const {
    return transpose(value,
                     map(order, [&](char c) { return static_cast<int64_t>(labels.find(c)); }));
  }

  void sum_over(int64_t axis) {
    value = sum(value, {axis});
    labels.erase(axis, 1);
  }

  /// Takes the diagonal of repeated labels, and sums over those that are not `needed`.
  void simplify(const std::string& needed) {
    for (int64_t axis = std::ssize(labels) - 1; axis >= 0; --axis) {
      const auto first = static_cast<int64_t>(labels.find(labels[axis]));
      if (first != axis) {
        value = where(equal(positions_along(value, first), positions_along(value, axis)), value, 0);
      }
      if (first != axis || !contains(needed, labels[axis])) sum_over(axis);
    }
  }
};

/// Replaces an ellipsis by labels for the `count` axes that it covers, aligned at the right. The
/// labels are control characters, which can't occur in an equation.
std::string expand_ellipsis(std::string labels, int64_t count) {
  const size_t dots = labels.find("...");
  if (dots == std::string::npos) return labels;
  require(count >= 0, "'{}' names more axes than its operand has", labels);
  std::string covered;
  for (int64_t i = count; i > 0; --i) covered.push_back(static_cast<char>(i));
  return labels.replace(dots, 3, covered);
}

/// Contracts two simplified operands with a matmul, over the shared labels that are not `needed`.
Labelled contract(const Labelled& a, const Labelled& b, const std::string& needed) {
  std::string batch, inner, rows, columns;
  for (char label : a.labels) {
    (!contains(b.labels, label) ? rows : contains(needed, label) ? batch : inner) += label;
  }
  for (char label : b.labels) {
    if (!contains(a.labels, label)) columns += label;
  }
  const auto matrices = [&](const Labelled& x, const std::string& down, const std::string& across) {
    const int64_t middle = std::ssize(batch) + std::ssize(down);
    const Value merged = flatten(x.arranged(batch + down + across), middle, x.value.rank());
    return flatten(merged, std::ssize(batch), middle);
  };
  // A dimension of 1 broadcasts, also along a label that is summed over.
  const auto broadcast_to = [&](Labelled x, const Labelled& other) {
    for (char label : inner) {
      const auto axis = static_cast<int64_t>(x.labels.find(label));
      if (x.value.dim(axis) != 1 ||
          other.value.dim(static_cast<int64_t>(other.labels.find(label))) == 1)
        continue;
      x.value = expand(
          x.value, concatenated({other.size_of_label(label)}, Terms(x.value.rank() - 1 - axis, 1)));
    }
    return x;
  };
  const Value result = matmul(matrices(broadcast_to(a, b), rows, inner),
                              matrices(broadcast_to(b, a), inner, columns));
  Terms shape = {shape_of(result, 0, std::ssize(batch))};
  for (char label : rows) shape.emplace_back(a.size_of_label(label));
  for (char label : columns) shape.emplace_back(b.size_of_label(label));
  return {reshape(result, shape), batch + rows + columns};
}

/// Without an arrow, the output has the ellipsis and then the labels that occur once, sorted.
std::string implied_output(const std::string& left) {
  std::string output;
  for (char label : left) {
    if (std::isalpha(static_cast<unsigned char>(label)) != 0 &&
        std::ranges::count(left, label) == 1) {
      output += label;
    }
  }
  std::ranges::sort(output);
  return "..." + output;
}

}  // namespace

Value einsum(const std::string& equation, const Values& operands) {
  std::string text = equation;
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow);
  require(std::ranges::count(left, ',') + 1 == std::ssize(operands),
          "the equation '{}' doesn't have {} operands", equation, operands.size());

  std::vector<Labelled> factors;
  int64_t covered = 0;
  size_t begin = 0;
  for (Value operand : operands) {
    const std::string labels = left.substr(begin, left.find(',', begin) - begin);
    begin += labels.size() + 1;
    const int64_t unnamed = operand.rank() - (std::ssize(labels) - 3);
    if (contains(labels, '.')) covered = std::max(covered, unnamed);
    factors.push_back({operand, expand_ellipsis(labels, unnamed)});
    require(std::ssize(factors.back().labels) == operand.rank(),
            "'{}' doesn't label an operand of rank {}", labels, operand.rank());
  }
  const std::string output = expand_ellipsis(
      arrow == std::string::npos ? implied_output(left) : text.substr(arrow + 2), covered);

  Labelled result = factors[0];
  for (size_t next = 1; next < factors.size(); ++next) {
    std::string needed = output;
    for (size_t later = next + 1; later < factors.size(); ++later) needed += factors[later].labels;
    result.simplify(needed + factors[next].labels);
    factors[next].simplify(needed + result.labels);
    result = contract(result, factors[next], needed);
  }
  result.simplify(output);
  require(std::ranges::is_permutation(result.labels, output),
          "the output of '{}' has a label that no operand has", equation);
  return result.arranged(output);
}

}  // namespace graphferry::ir
