#include "check/report/operators.h"

namespace graphferry::checker {

const char* OperatorFinding::status() const {
  constexpr std::array kWords = {"agrees", "near-ties", "unstable", "drifts", "differs"};
  return is_first_fault ? "first fault"
         : own          ? kWords.at(static_cast<size_t>(own->grade))
                        : "not compared";
}

std::vector<OperatorFinding> survey_operators(const CheckContext& context, const Run& run) {
  const Trace trace(context.source, run.sample.inputs, context.limits);
  const auto replayed = [&](Guidance guidance) {
    Replay pairings = replay(trace, context.converted, run.tolerances, guidance, context.limits);
    // A fused layer has the structure of its first operator, and the values of its last.
    for (std::optional<Pairing>& pairing : pairings) {
      if (pairing && pairing->basis == Pairing::Basis::Structure) pairing.reset();
    }
    return pairings;
  };
  const Replay own = replayed(Guidance::Full), carried = replayed(Guidance::None);

  std::vector<OperatorFinding> findings;
  std::unordered_map<const ir::Origin*, size_t> by_origin;
  for (size_t i = 0; i < trace.tensors().size(); ++i) {
    const TracedTensor& traced = trace.tensors()[i];
    if (traced.node == nullptr || !traced.node->origin) continue;
    const auto [entry, is_new] = by_origin.emplace(traced.node->origin.get(), findings.size());
    if (is_new) findings.push_back({*traced.node->origin, "", ""});
    OperatorFinding& finding = findings[entry->second];
    finding.is_first_fault |= run.fault && run.fault->trace_index == i;
    for_each_use(*traced.node, [&, own_index = entry->second](ir::Value operand) {
      const std::optional<size_t> from = trace.index_of(operand);
      const ir::Node* producer = from ? trace.tensors()[*from].node : nullptr;
      const auto found =
          producer == nullptr ? by_origin.end() : by_origin.find(producer->origin.get());
      if (found != by_origin.end() && found->second < own_index)
        finding.operands.insert(found->second);
    });
    const bool is_worse = own[i] && (!finding.own || own[i]->comparison.severity() >=
                                                         finding.own->comparison.severity());
    if (traced.value.name().empty() ? finding.tensor.empty()
                                    : is_worse || !finding.own || finding.tensor.empty()) {
      finding.tensor = traced.value.name();
      finding.type = describe(traced.tensor);
      finding.own = own[i];
      finding.carried = carried[i];
    }
  }
  return findings;
}

}  // namespace graphferry::checker
