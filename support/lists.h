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

/// Arithmetic for sizes that come from a file. These functions fail instead of overflowing.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);
int64_t product(const Ints& factors);
/// Validates and returns a count from a file, before that many values or operators are created.
int64_t checked_count(int64_t count, std::string_view what);

/// Converts a negative axis to a non-negative one. Fails if it is out of range for `rank`.
int64_t normalize_axis(int64_t axis, int64_t rank);
/// Normalizes several axes, which must be distinct.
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
