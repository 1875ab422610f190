#include "support/suggest.h"

#include <set>

namespace graphferry::support {
namespace {

std::set<std::string> letter_pairs(const std::string& word) {
  const std::string padded = " " + word + " ";
  std::set<std::string> pairs;
  for (size_t i = 0; i + 1 < padded.size(); ++i) pairs.insert(padded.substr(i, 2));
  return pairs;
}

}  // namespace

std::string suggest(const std::string& name, Strings known) {
  constexpr size_t kMaxSuggestions = 5;
  const std::set<std::string> wanted = letter_pairs(name);
  // Dice's coefficient also finds a name of which the user typed only a part.
  std::set<std::pair<double, std::string>> ranked;
  for (std::string& candidate : known) {
    const std::set<std::string> pairs = letter_pairs(candidate);
    const double shared =
        std::ranges::count_if(pairs, [&](const auto& pair) { return wanted.contains(pair); });
    ranked.emplace(-shared / (pairs.size() + wanted.size()), std::move(candidate));
  }
  const Strings nearest = map(ranked, [](const auto& entry) { return entry.second; });
  return nearest.empty() ? "" : "; the nearest are " + join(sublist(nearest, 0, kMaxSuggestions));
}

}  // namespace graphferry::support
