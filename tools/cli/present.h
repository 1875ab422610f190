#pragma once

#include <graphferry/graphferry.h>

#include <algorithm>

// Formats each kind of result as text or as JSON.
namespace graphferry::cli {

struct Conversion {
  std::string output;
  ConvertResult result;
};

std::string to_text(const Conversion& conversion);
std::string to_text(const CheckResult& result);
std::string to_text(const RunResult& result);
std::string to_text(const ExampleResults<ConvertResult>& results);
std::string to_text(const ExampleResults<RunResult>& results);
std::string to_text(const ModelInfo& model);
std::string to_text(const std::vector<TensorInfo>& tensors);
std::string to_text(const std::vector<OperatorInfo>& operators);

std::string to_json(const Conversion& conversion);
std::string to_json(const CheckResult& result);
std::string to_json(const RunResult& result);
std::string to_json(const ExampleResults<ConvertResult>& results);
std::string to_json(const ExampleResults<RunResult>& results);
std::string to_json(const ModelInfo& model);
std::string to_json(const std::vector<TensorInfo>& tensors);
std::string to_json(const std::vector<OperatorInfo>& operators);
std::string to_json(const Error& error);

/// Escapes all control characters except the line feed, and bytes that are not UTF-8, so that a
/// name in a model can't send commands to the terminal.
std::string printable(const std::string& text);

/// The worst of the examples' verdicts.
inline Verdict verdict_of(const ExampleResults<ConvertResult>& results) {
  Verdict worst = results.done.empty() ? Verdict::Unchecked : Verdict::Match;
  for (const auto& entry : results.done) {
    const Verdict verdict = entry.result.check.verdict;
    if (verdict != Verdict::Match && worst != Verdict::Mismatch) worst = verdict;
  }
  return worst;
}

inline bool are_written(const ExampleResults<ConvertResult>& results) {
  return std::ranges::all_of(results.done,
                             [](const auto& entry) { return entry.result.is_accepted; });
}

inline const char* name_of(Blame blame) {
  return blame == Blame::Reading ? "reading" : blame == Blame::Writing ? "writing" : "runtime";
}

inline const char* name_of(Verdict verdict) {
  return verdict == Verdict::Match      ? "match"
         : verdict == Verdict::Mismatch ? "mismatch"
                                        : "unchecked";
}

}  // namespace graphferry::cli
