#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

TEST(Dim, HasANormalForm) {
  const Dim n = Dim::symbol("n");
  const Dim m = Dim::symbol("m");
  EXPECT_EQ((n + 1) * (m + 2), m * n + n * 2 + m + 2);
  EXPECT_EQ(n + 3 - n, Dim(3));
  EXPECT_EQ(floor_divide(n * 4 + 3, 2), n * 2 + 1);
  EXPECT_EQ(floor_divide(n - 1, 2) + 1, ceil_divide(n, 2));
  EXPECT_EQ(divide_exactly(n * m * 6, m * 3), n * 2);
  EXPECT_EQ((n * 2 - 1).to_string(), "2*n-1");
}

TEST(Dim, KeepsApartWhatMayDiffer) {
  const Dim n = Dim::symbol("n");
  EXPECT_NE(Dim::unknown(), Dim::unknown());
  EXPECT_NE(floor_divide(n, 2) * 2, n);
  EXPECT_FALSE(divide_exactly(n, Dim::symbol("m")).is_constant());
  EXPECT_FALSE(provably_differ(n, 3));
  EXPECT_FALSE((n - 1).is_provably_nonnegative());
}

TEST(Dim, FloorsNegativeQuotients) { EXPECT_EQ(floor_divide(Dim(-3), 2), Dim(-2)); }

TEST(Dim, StaysSmallUnderRepeatedSquaring) {
  Dim dim = Dim::symbol("n") + 1;
  for (int i = 0; i < 200; ++i) dim = dim * dim + 1;
  EXPECT_EQ(dim.to_string(), "?");
}

TEST(Dim, FailsInsteadOfOverflowing) {
  EXPECT_THAT(error_of([] { Dim(INT64_MAX) * 2; }), HasSubstr("too large"));
}

}  // namespace
}  // namespace graphferry::testing
