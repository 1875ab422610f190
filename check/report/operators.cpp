#include "check/report/operators.h"

namespace graphferry::checker {

const char* OperatorFinding::status() const {
  constexpr std::array kWords = {"agrees", "near-ties", "unstable", "drifts", "differs"};
  return is_first_fault ? "first fault"
         : own          ? kWords.at(static_cast<size_t>(own->grade))
                        : "not compared";
}

std::vector<OperatorFinding> survey_operators(const CheckContext& bench, const Trial& trial) {
  const Trace trace(bench.source, trial.inputs, bench.limits);
  const auto replayed = [&](Guidance guidance) {
    Replay pairings = replay(trace, bench.converted, bench.tolerances, guidance, bench.limits);
    // A fused layer has the structure of its first operator, and the values of its last.
    for (std::optional<Pairing>& pairing : pairings) {
      if (pairing && pairing->basis == Pairing::Basis::Structure) pairing.reset();
    }
    return pairings;
  };
  const Replay own = replayed(Guidance::Full), carried = replayed(Guidance::None);

  std::vector<OperatorFinding> findings;
  std::unordered_map<const ir::Origin*, size_t> by_origin;
  for (size_t i = 0; i < trace.steps().size(); ++i) {
    const Step& step = trace.steps()[i];
    if (step.node == nullptr || !step.node->origin) continue;
    const auto [entry, is_new] = by_origin.emplace(step.node->origin.get(), findings.size());
    if (is_new) findings.push_back({*step.node->origin, "", ""});
    OperatorFinding& finding = findings[entry->second];
    finding.is_first_fault |= trial.fault && trial.fault->step == i;
    for_each_use(*step.node, [&, own_place = entry->second](ir::Value operand) {
      const std::optional<size_t> from = trace.step_of(operand);
      const ir::Node* producer = from ? trace.steps()[*from].node : nullptr;
      const auto found =
          producer == nullptr ? by_origin.end() : by_origin.find(producer->origin.get());
      if (found != by_origin.end() && found->second < own_place)
        finding.operands.insert(found->second);
    });
    const bool is_worse =
        own[i] && (!finding.own || own[i]->comparison.severity >= finding.own->comparison.severity);
    if (step.value.name().empty() ? finding.tensor.empty()
                                  : is_worse || !finding.own || finding.tensor.empty()) {
      finding.tensor = step.value.name();
      finding.type = describe(step.tensor);
      finding.own = own[i];
      finding.carried = carried[i];
    }
  }
  return findings;
}

}  // namespace graphferry::checker
