#include "backends/common/legalize.h"

#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

using backends::common::Legalized;
using backends::common::Match;
using backends::common::Patterns;
using enum backends::common::Stage::Repeat;

Graph exp_of_log() {
  return unary_graph(floats({2}), [](Value x) {
    x.builder().set_origin(std::make_shared<Origin>(Origin{"log", "op 0"}));
    const Value y = log(x);
    x.builder().set_origin(std::make_shared<Origin>(Origin{"exp", "op 1"}));
    return exp(y);
  });
}

auto replace_by(Op op) {
  return [op](const Match& match) { return Values{emit(op, match.inputs)}; };
}

TEST(Legalizer, RewritesWhatPatternsBuildUntilNothingChanges) {
  const Patterns patterns = {{"first", {Op::Exp}, replace_by(Op::Sin)},
                             {"second", {Op::Sin}, replace_by(Op::Cos)},
                             {"older-versions", {Op::Log}, replace_by(Op::Tan), 0, 4}};
  EXPECT_THAT(ops_of(legalize(exp_of_log(),
                              backends::common::Target{"test", 5, {{UntilStable, patterns}}}, {})
                         .graph),
              ElementsAre("Log", "Cos"));
  EXPECT_THAT(
      ops_of(legalize(exp_of_log(), backends::common::Target{"test", 4, {{Once, patterns}}}, {})
                 .graph),
      ElementsAre("Tan", "Sin"));
}

TEST(Legalizer, NamesAPatternThatNeverConverges) {
  const backends::common::Target target = {
      "test", 1, {{UntilStable, {{"endless", {Op::Exp}, replace_by(Op::Exp)}}}}};
  EXPECT_THAT(internal_error_of([&] { legalize(exp_of_log(), target, {}); }),
              HasSubstr("'endless'"));
}

TEST(Legalizer, CollectsTheObstaclesOfAllStages) {
  const auto refusing = [](const Match&) -> Values { refuse("no kernel"); };
  const backends::common::Target target = {
      "test",
      1,
      {{UntilStable, {{"first", {Op::Log}, refusing}}}, {Once, {{"second", {}, refusing}}}}};
  const Legalized result = legalize(exp_of_log(), target, {});
  EXPECT_STREQ(backends::common::Blocked("both", result.obstacles).what(),
               "both:\n  exp x1: no kernel\n  log x1: no kernel");
  EXPECT_THAT(result.obstacles[0].locations, ElementsAre("op 1"));
}

}  // namespace
}  // namespace graphferry::testing
