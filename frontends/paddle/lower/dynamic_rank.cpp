#include "frontends/paddle/lower/dynamic_rank.h"

#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

using common::SourceOp;

/// Marks the rank in a case that can't occur, because Paddle would fail at an earlier operator.
constexpr int64_t kImpossible = -1;
constexpr int64_t kMaxCases = 16;
constexpr const char* kRemedy =
    "give the squeeze before it its axes, or make the input's shape static with --input-shape";

/// Translates one operator in each combination of its inputs' ranks.
class Cases {
 public:
  Cases(Translator& translator, const SourceOp& op, const std::map<std::string, Value>& operands,
        const std::function<void()>& lower)
      : translator_(translator), operands_(operands), lower_(lower) {
    for (const std::string& slot : op.row->outputs) {
      if (op.outputs.contains(slot)) outputs_ = concatenated(outputs_, op.outputs.at(slot));
    }
    // A case's index is a mixed-radix number with one digit for each distinct selector.
    for (const auto& [variable, value] : operands) {
      const Notes& notes = translator.notes(value);
      if (!strides_.emplace(notes.rank_selector.id(), count_).second) continue;
      selector_ = selector_ ? selector_ + notes.rank_selector * count_ : notes.rank_selector;
      count_ *= std::ssize(notes.ranks);
      if (count_ > kMaxCases) refuse("its inputs can have too many different ranks; {}", kRemedy);
    }
  }

  void build() {
    find_result_ranks();
    const Values results = branch_from(0);
    for (const auto& [variable, value] : operands_) translator_.write(variable, value);
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      const auto is_largest = [&](int64_t each) {
        return result_ranks_[i][each] == results[i].rank();
      };
      translator_.write(outputs_[i], std::ranges::all_of(possible_, is_largest)
                                         ? results[i]
                                         : with_dynamic_rank(translator_, results[i], selector_,
                                                             result_ranks_[i]));
    }
  }

 private:
  int64_t rank_in(int64_t each, Value operand) const {
    const Notes& notes = translator_.notes(operand);
    return notes.ranks[each / strides_.at(notes.rank_selector.id()) % std::ssize(notes.ranks)];
  }

  Values results_in(int64_t each) const {
    for (const auto& [variable, value] : operands_) {
      const Ints padding = iota(0, value.rank() - rank_in(each, value));
      translator_.write(variable, padding.empty() ? distinct(value) : squeeze(value, padding));
    }
    lower_();
    return map(outputs_, [&](const std::string& variable) { return translator_.peek(variable); });
  }

  /// Finds the result ranks by translating each case once, as dead code. A case that raises
  /// BadInput is one that Paddle fails on too.
  void find_result_ranks() {
    result_ranks_.assign(outputs_.size(), Ints(count_, kImpossible));
    std::exception_ptr failure;
    for (int64_t each = 0; each < count_; ++each) {
      const auto is_ruled_out = [&](const auto& operand) {
        return rank_in(each, operand.second) == kImpossible;
      };
      if (std::ranges::any_of(operands_, is_ruled_out)) continue;
      try {
        note_ranks(each, results_in(each));
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput) throw;
        failure = std::current_exception();
      }
    }
    if (possible_.empty() && failure) std::rethrow_exception(failure);
  }

  void note_ranks(int64_t each, const Values& results) {
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      const Notes& notes = translator_.notes(results[i]);
      if (results[i].type().is_sequence() || notes.parts.real || notes.signs.decomposition ||
          notes.lengths || notes.rank_selector) {
        refuse("it is not supported for a tensor whose rank depends on the input; {}", kRemedy);
      }
      result_ranks_[i][each] = results[i].rank();
    }
    possible_.push_back(each);
  }

  Values branch_from(size_t position) const {
    const auto padded_results = [&] {
      Values results = results_in(possible_.at(position));
      for (size_t i = 0; i < results.size(); ++i) {
        if (results[i])
          results[i] = unsqueeze_front(results[i], std::ranges::max(result_ranks_[i]));
      }
      return results;
    };
    if (position + 1 >= possible_.size()) return padded_results();
    return translator_.builder().if_else(equal(selector_, possible_[position]), padded_results,
                                         [&] { return branch_from(position + 1); });
  }

  Translator& translator_;
  const std::map<std::string, Value>& operands_;
  const std::function<void()>& lower_;
  Strings outputs_;
  /// The index of the case that applies at run time.
  Value selector_;
  int64_t count_ = 1;
  /// Maps the id of each operand's selector to its stride in the case index.
  std::map<size_t, int64_t> strides_;
  Ints possible_;
  /// For each output, its rank in each case.
  std::vector<Ints> result_ranks_;
};

}  // namespace

Value with_dynamic_rank(Translator& translator, Value padded, Value selector, const Ints& ranks) {
  const Value marked = distinct(padded);
  translator.notes(marked).rank_selector = selector;
  translator.notes(marked).ranks = ranks;
  return marked;
}

Value squeeze_at_run_time(Translator& translator, Value x) {
  Ints dynamic = iota(0, x.rank());
  std::erase_if(dynamic, [&](int64_t axis) { return x.dim(axis).is_constant(); });
  const int64_t end = dynamic.back() + 1;
  const Value sizes = shape_of(x, 0, end);
  const Value is_one = equal(sizes, 1);
  const Value ones_first = top_k(cast(is_one, DType::Int64), end, 0).indices;
  const Value padded = end == 1 ? x : reshape(x, {gather(sizes, ones_first), shape_of(x, end)});
  const Ints ranks = map(iota(0, std::ssize(dynamic) + 1), [&](int64_t n) { return x.rank() - n; });
  return with_dynamic_rank(translator, padded, count(is_one), ranks);
}

bool lower_for_each_rank(Translator& translator, const SourceOp& op,
                         const std::function<void()>& lower) {
  std::map<std::string, Value> operands;
  for (const auto& [slot, variables] : op.inputs) {
    if (!op.blocks.empty() && contains(op.row->ignored, slot)) continue;
    for (const std::string& variable : variables) {
      const Value value = translator.peek(variable);
      if (!op.blocks.empty()) require_static_rank(translator, value);
      if (value && translator.notes(value).rank_selector) operands[variable] = value;
    }
  }
  if (operands.empty()) return false;
  Cases(translator, op, operands, lower).build();
  return true;
}

Value with_true_rank(Translator& translator, Value x) {
  const Notes& notes = translator.notes(x);
  if (!notes.rank_selector) return x;
  const Value rank = gather(x.builder().integers(notes.ranks), notes.rank_selector);
  Value result = x;
  for (int64_t lower = 0; lower < x.rank(); ++lower) {
    if (!contains(notes.ranks, lower)) continue;
    result = x.builder().if_else(
        equal(rank, lower), [&] { return Values{squeeze(x, iota(0, x.rank() - lower))}; },
        [&] { return Values{result}; })[0];
  }
  return result;
}

void require_static_rank(Translator& translator, Value x) {
  if (x && translator.notes(x).rank_selector)
    refuse("it passes on a tensor whose rank depends on the input; {}", kRemedy);
}

}  // namespace graphferry::frontends::paddle
