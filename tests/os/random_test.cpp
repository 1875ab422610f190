#include "support/random.h"

#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

// These numbers are what makes the check's inputs the same on every platform.
TEST(Random, DrawsTheSameNumbersEverywhere) {
  support::Random random(7);
  EXPECT_EQ(random.integer(-128, 127), -109);
  EXPECT_EQ(random.integer(INT64_MIN, INT64_MAX), -5029706300004974055);
  EXPECT_EQ(random.uniform(0.05, 0.95), 0x1.c73ce9bf25f6ep-2);
  double sum = 0;
  for (int i = 0; i < 1000; ++i) sum += random.normal();
  EXPECT_EQ(sum, -0x1.d8409f244affcp+4);
}

TEST(Random, HasTheRightMoments) {
  constexpr int kCount = 100'000;
  support::Random random(1);
  double sum = 0, squares = 0;
  std::map<int64_t, int> faces;
  for (int i = 0; i < kCount; ++i) {
    const double x = random.normal();
    sum += x;
    squares += x * x;
    ++faces[random.integer(-1, 2)];
  }
  EXPECT_NEAR(sum / kCount, 0, 0.01);
  EXPECT_NEAR(squares / kCount, 1, 0.02);
  EXPECT_EQ(faces.size(), 4);
  for (int64_t face = -1; face <= 2; ++face) EXPECT_NEAR(faces[face], kCount / 4.0, 500) << face;
}

}  // namespace
}  // namespace graphferry::testing
