#include "frontends/common/narrow_types.h"

#include "ir/lazy_tensor.h"
#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

using frontends::common::NarrowType;

TEST(NarrowTypes, NibblesComeLowFirstAndKeepTheirSign) {
  const Tensor bytes = Tensor::of(Ints{0xF1, 0x78, 0x09}).cast(DType::UInt8);
  EXPECT_THAT(NarrowType::find(21)->unpack(bytes, {5}).to_ints(), ElementsAre(1, 15, 8, 7, 9));
  EXPECT_THAT(NarrowType::find(22)->unpack(bytes, {5}).to_ints(), ElementsAre(1, -1, -8, 7, -7));
}

TEST(NarrowTypes, ASliceMayStartAndEndWithinAByte) {
  const Ints shape = {5, 31, 33};
  const std::vector<TensorSlice> slices = {
      {{1, 2, 3}, {2, 5, 7}}, {{0, 0, 1}, {5, 31, 1}}, {{3, 1, 0}, {2, 3, 33}}};
  for (int64_t number : {16, 17, 21, 22, 23, 25, 26}) {
    const NarrowType& type = *NarrowType::find(number);
    const Ints bytes = map(iota(0, type.byte_size(shape)), [](int64_t i) { return i * i % 251; });
    const Tensor lazy = type.unpack(Tensor::of(bytes).cast(DType::UInt8), shape);
    for (const TensorSlice& slice : slices)
      EXPECT_EQ(read_slice(lazy, slice).bytes(), read_slice(lazy.aligned(), slice).bytes());
  }
}

}  // namespace
}  // namespace graphferry::testing
