#include "check/npz.h"
#include "tests/check/fixture.h"

namespace graphferry::testing {
namespace {

/// Five separate boxes, of which the best three are kept. All but the first have the same score.
class Detections : public ::testing::Test {
 protected:
  static Floats row(int box, double score = 0.5) {
    return {0, score, 10.0 * box + 1, 1, 10.0 * box + 6, 6};
  }

  Verdict verdict_for(const std::vector<Floats>& rows) const {
    Floats boxes, expected;
    for (int box = 0; box < 5; ++box) boxes = concatenated(boxes, sublist(row(box), 2));
    for (const Floats& each : rows) expected = concatenated(expected, each);
    const auto tensor = [](const Floats& values, const Ints& shape) {
      return Tensor::of(values, shape).cast(DType::Float32);
    };
    checker::write_npz(scratch_ / "in.npz", {{"x0", tensor(boxes, {1, 5, 4})},
                                             {"x1", tensor({0.9, 0.5, 0.5, 0.5, 0.5}, {1, 1, 5})}});
    checker::write_npz(scratch_ / "out.npz", {{"y0", tensor(expected, {std::ssize(rows), 6})}});
    const Graph graph = make_graph({floats({1, 5, 4}), floats({1, 1, 5})}, [](const Values& x) {
      return Values{
          x[0].builder().emit(Op::MulticlassNms, x, {{"iou_threshold", 0.5}, {"survivors", 3}})[1]};
    });
    return checker::check_graphs(graph, graph, {scratch_ / "in.npz", scratch_ / "out.npz"}).verdict;
  }

  Scratch scratch_;
};

TEST_F(Detections, MatchInAnyOrderAndWithOtherWinnersOfATie) {
  EXPECT_EQ(verdict_for({row(2), row(0, 0.9), row(1)}), Verdict::Match);
  EXPECT_EQ(verdict_for({row(0, 0.9), row(4), row(3)}), Verdict::Match);
}

TEST_F(Detections, DifferIfABoxIsInventedRepeatedOrLost) {
  EXPECT_EQ(verdict_for({row(0, 0.9), row(1), row(7)}), Verdict::Mismatch);
  EXPECT_EQ(verdict_for({row(0, 0.9), row(3), row(3)}), Verdict::Mismatch);
  EXPECT_EQ(verdict_for({row(0, 0.9), row(1), row(1)}), Verdict::Mismatch);
  EXPECT_EQ(verdict_for({row(1), row(2), row(3)}), Verdict::Mismatch);
  EXPECT_EQ(verdict_for({row(0, 0.9), row(1)}), Verdict::Mismatch);
  EXPECT_EQ(verdict_for({Floats(6), Floats(6), Floats(6)}), Verdict::Mismatch);
}

TEST(TopK, MustStaySorted) {
  const Function best = [](Value x) {
    return x.builder().emit(Op::TopK, {x, x.builder().integers({4})})[0];
  };
  EXPECT_EQ(check_functions(
                floats({20}), best, [&](Value x) { return reverse(best(x), 0); },
                checker::Effort::Thorough)
                .verdict,
            Verdict::Mismatch);
}

}  // namespace
}  // namespace graphferry::testing
