#include "ir/schema.h"
#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

TEST(Reductions, OfNoElementsGiveTheLimitsOfTheirOwnType) {
  const auto reduced = [](Op op, DType dtype) {
    return evaluator::evaluate(op, complete_attributes(op, {}), {Tensor::zeros(dtype, {0})})[0]
        .to_ints();
  };
  EXPECT_THAT(reduced(Op::ReduceMax, DType::Int8), ElementsAre(-128));
  EXPECT_THAT(reduced(Op::ReduceMax, DType::Int32), ElementsAre(INT32_MIN));
  EXPECT_THAT(reduced(Op::ReduceMin, DType::Int32), ElementsAre(INT32_MAX));
  EXPECT_THAT(reduced(Op::ReduceMin, DType::UInt8), ElementsAre(255));
}

}  // namespace
}  // namespace graphferry::testing
