#include "support/lists.h"

#include "support/error.h"
#include "support/limits.h"

namespace graphferry::support {

Ints iota(int64_t begin, int64_t end) {
  Ints values;
  for (int64_t value = begin; value < end; ++value) values.push_back(value);
  return values;
}

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "the size {} + {} is too large", a, b);
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result), "the size {} x {} is too large", a, b);
  return result;
}

int64_t product(const Ints& factors) {
  int64_t result = 1;
  for (int64_t factor : factors) result = checked_multiply(result, factor);
  return result;
}

int64_t checked_count(int64_t count, std::string_view what) {
  require(count >= 0, "it has {} {}", count, what);
  if (count > limits::kParts) refuse("it has {} {}; the limit is {}", count, what, limits::kParts);
  return count;
}

int64_t normalize_axis(int64_t axis, int64_t rank) {
  require(-rank <= axis && axis < rank, "a tensor of rank {} has no axis {}", rank, axis);
  return axis < 0 ? axis + rank : axis;
}

Ints normalize_axes(const Ints& axes, int64_t rank) {
  Ints result;
  for (int64_t given : axes) {
    const int64_t axis = normalize_axis(given, rank);
    require(!contains(result, axis), "axis {} is listed twice", axis);
    result.push_back(axis);
  }
  return result;
}

Ints inverse_permutation(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i > 0 ? separator : "").append(parts[i]);
  return text;
}

std::string to_string(const Ints& values) {
  return "[" + join(map(values, [](int64_t value) { return std::to_string(value); })) + "]";
}

}  // namespace graphferry::support
