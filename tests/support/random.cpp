#include "tests/support/support.h"

// These helpers are in a file of their own, so that the thread tests link without any format.
namespace graphferry::testing {

Tensor random_floats(const Ints& shape, std::mt19937& engine) {
  std::vector<float> values(product(shape));
  std::ranges::generate(values, [&] { return std::normal_distribution<float>()(engine); });
  return Tensor::of(values, shape);
}

std::mt19937 seeded_engine() { return std::mt19937(7); }

int64_t random_between(int64_t low, int64_t high, std::mt19937& engine) {
  return std::uniform_int_distribution<int64_t>(low, high)(engine);
}

}  // namespace graphferry::testing
