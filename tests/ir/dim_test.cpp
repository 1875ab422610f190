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

TEST(Dim, DistinguishesDimsThatMayDiffer) {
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

TEST(Dim, InputsThatShareANameMayStillDiffer) {
  const Dim a = Dim::distinct_symbol("n"), b = Dim::distinct_symbol("n");
  EXPECT_NE(a, b);
  EXPECT_NE(floor_divide(a, 2), floor_divide(b, 2));
  EXPECT_EQ(a.name(), "n");
  EXPECT_EQ(floor_divide(b, 2).to_string(), "((n)/2)");
}

TEST(Dim, BroadcastDependsOnlyOnTheSetOfOperands) {
  const Dim a = Dim::symbol("a"), b = Dim::symbol("b") + 1, c = Dim::unknown();
  EXPECT_EQ(broadcast(broadcast(a, b), a), broadcast(b, a));
  EXPECT_EQ(broadcast(broadcast(a, b), c), broadcast(a, broadcast(c, b)));
  EXPECT_NE(broadcast(a, b), a);
  EXPECT_NE(broadcast(a, b), broadcast(a, c));
}

TEST(Dim, KeepsASizeWhoseFallbackIsZeroWithIt) {
  const Dim n = Dim::symbol("n"), m = Dim::symbol("m");
  for (const Dim& fallback : {n, n * m * 3, broadcast(n, m), Dim(0)})
    EXPECT_EQ(nonzero_or(n * 2, fallback), n * 2) << fallback.to_string();
  for (const Dim& fallback : {m, n + m, Dim(4)})
    EXPECT_NE(nonzero_or(n, fallback), n) << fallback.to_string();
  EXPECT_EQ(nonzero_or(n, m), nonzero_or(n, m));
  EXPECT_EQ(nonzero_or(n + 1, m), n + 1);
  EXPECT_EQ(nonzero_or(0, m), m);
}

TEST(Dim, LowerBoundAssumesThatNoInputIsEmpty) {
  const Dim n = Dim::symbol("n");
  EXPECT_EQ((n * 2 + 1).lower_bound(), 3);
  EXPECT_EQ(floor_divide(n, 2).lower_bound(), 0);
  EXPECT_EQ(ceil_divide(n, 2).lower_bound(), 1);
  EXPECT_EQ(broadcast(n, Dim::unknown()).lower_bound(), 0);
  EXPECT_EQ((Dim(5) - n).lower_bound(), INT64_MIN);
}

}  // namespace
}  // namespace graphferry::testing
