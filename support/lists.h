#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace graphferry::support {

using Ints = std::vector<int64_t>;
using Floats = std::vector<double>;
using Strings = std::vector<std::string>;

/// `begin`, `begin + 1`, ... up to but excluding `end`.
Ints iota(int64_t begin, int64_t end);

/// The arithmetic of sizes, which a file controls: it fails instead of overflowing.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);
int64_t product(const Ints& factors);
/// A number that a file gave, which is about to become that many values or operators.
int64_t checked_count(int64_t count, std::string_view what);

/// `axis` counted from the front, where -1 is the last of `rank` axes. Fails if there is none such.
int64_t normalize_axis(int64_t axis, int64_t rank);
/// The same for several axes, which must be distinct.
Ints normalize_axes(const Ints& axes, int64_t rank);
Ints inverse_permutation(const Ints& permutation);

std::string join(const Strings& parts, std::string_view separator = ", ");
std::string to_string(const Ints& values);

template <typename List, typename Item>
bool contains(const List& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

inline bool all_equal(const Ints& values, int64_t value) {
  return std::count(values.begin(), values.end(), value) == std::ssize(values);
}

template <typename List, typename Function>
auto map(const List& list, Function&& function) {
  std::vector<std::decay_t<decltype(function(*list.begin()))>> result;
  result.reserve(list.size());
  for (const auto& item : list) result.push_back(function(item));
  return result;
}

template <typename T>
std::vector<T> concatenated(std::vector<T> head, const std::vector<T>& tail) {
  for (const T& item : tail) head.push_back(item);
  return head;
}

/// The items from `begin` up to `end`, which is clamped to the list's size.
template <typename T>
std::vector<T> sublist(const std::vector<T>& list, int64_t begin, int64_t end = INT64_MAX) {
  end = std::min<int64_t>(end, std::ssize(list));
  return {list.begin() + std::min(begin, end), list.begin() + end};
}

}  // namespace graphferry::support
