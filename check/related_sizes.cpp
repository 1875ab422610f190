#include "check/related_sizes.h"

#include <utility>

#include "support/limits.h"

namespace graphferry::checker {
namespace {

using support::Ints;

constexpr int64_t kMaxSize = 1 << 20;

/// Two sizes that an operator needs to be equal.
struct Conflict {
  int64_t have, need;
};

/// Returns the shapes that an operator has to reconcile. A short vector of integers may be a shape
/// too, as in Reshape and Expand.
std::vector<Ints> shapes_in(const ir::Tensors& operands) {
  std::vector<Ints> shapes;
  for (const ir::Tensor& operand : operands) {
    if (!operand) continue;
    const bool is_shape = !shapes.empty() && operand.dtype() == ir::DType::Int64 &&
                          operand.rank() == 1 && operand.size() <= support::limits::kRank;
    shapes.push_back(is_shape ? operand.to_ints() : operand.shape());
  }
  return shapes;
}

/// Returns the pairs of sizes that differ when the shapes are aligned at their last axes. With
/// `as_matmul`, it returns the inner dimensions instead.
std::vector<Conflict> conflicts_in(const ir::Tensors& operands, bool as_matmul = false) {
  std::vector<Conflict> conflicts;
  const auto add = [&](int64_t a, int64_t b) {
    if (a != b && std::min(a, b) > 0 && std::max(a, b) < kMaxSize)
      conflicts.insert(conflicts.end(), {{a, b}, {b, a}});
  };
  const std::vector<Ints> shapes = support::sublist(shapes_in(operands), 0, 4);
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (const Ints& a : std::span(shapes).first(i)) {
      const Ints& b = shapes[i];
      if (as_matmul && !a.empty() && b.size() > 1) add(a.back(), b[b.size() - 2]);
      for (size_t back = 1; !as_matmul && back <= std::min(a.size(), b.size()); ++back)
        add(a[a.size() - back], b[b.size() - back]);
    }
  }
  return conflicts;
}

/// Returns the changes that could let the operator run, with the most likely first.
std::vector<SymbolSizes> repairs(const SymbolSizes& sizes, const ir::Tensors& operands) {
  std::vector<SymbolSizes> found;
  const auto add = [&](const std::string& symbol, int64_t size) {
    SymbolSizes changed = sizes;
    changed[symbol] = size;
    if (size > 0 && size < kMaxSize && changed != sizes && !support::contains(found, changed))
      found.push_back(changed);
  };
  // A size of 1 usually broadcasts, so it is only the last resort.
  std::vector<Conflict> conflicts, with_ones;
  for (const Conflict& conflict : conflicts_in(operands))
    (std::min(conflict.have, conflict.need) > 1 ? conflicts : with_ones).push_back(conflict);
  if (conflicts.empty()) conflicts = conflicts_in(operands, true);
  // The batch is the only size of 1 or 2 at first, and other inputs never decide it.
  std::erase_if(conflicts, [](const Conflict& conflict) { return conflict.have <= 2; });
  for (const auto& [symbol, size] : sizes) {
    for (const auto& [have, need] : conflicts) {
      if (size == have) add(symbol, need);
    }
  }
  for (const auto& [symbol, size] : sizes) {
    for (const auto& [have, need] : conflicts) {
      if (size > 2 && (size % have == 0 || have % size == 0)) add(symbol, size * need / have);
    }
  }
  for (const auto& [symbol, size] : sizes) {
    if (size == 0 && !operands.empty() && operands[0].rank() > 0) add(symbol, operands[0].dim(-1));
  }
  // An index that is out of range shows no conflict, but the operands' sizes are still a hint.
  for (const Ints& shape : support::sublist(shapes_in(operands), 1, 2)) {
    for (const auto& [symbol, size] : sizes) {
      for (int64_t hint : conflicts.empty() && size > 2 ? shape : Ints()) {
        if (hint > size) add(symbol, hint);
      }
    }
  }
  for (const auto& [symbol, size] : sizes) {
    for (const auto& [have, need] : conflicts) {
      if (size > 2) add(symbol, size + need - have);
    }
    for (const auto& [have, need] : with_ones) {
      if (size == have) add(symbol, need);
    }
  }
  return found;
}

bool is_further(const Progress& next, const Progress& before) {
  return next.is_complete || next.tensors > before.tensors ||
         (next.tensors == before.tensors && conflicts_in(next.failing_operands).size() <
                                                conflicts_in(before.failing_operands).size());
}

}  // namespace

std::optional<SymbolSizes> solve_sizes(SymbolSizes sizes, int& attempts_left,
                                       const std::function<Progress(const SymbolSizes&)>& attempt) {
  Progress reached = attempt(sizes);
  for (bool has_advanced = true; !reached.is_complete && std::exchange(has_advanced, false);) {
    for (const SymbolSizes& changed : repairs(sizes, reached.failing_operands)) {
      if (attempts_left-- <= 0) return std::nullopt;
      Progress next = attempt(changed);
      if (!is_further(next, reached)) continue;
      sizes = changed;
      reached = std::move(next);
      has_advanced = true;
      break;
    }
  }
  return reached.is_complete ? std::optional(sizes) : std::nullopt;
}

}  // namespace graphferry::checker
