#include <cmath>

#include "support/os/mapped_file.h"
#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

TEST(Tensor, CastsTruncateAndWrap) {
  const Tensor x = Tensor::of(Floats{-2.7, 0.4, 300});
  EXPECT_THAT(x.cast(DType::Int32).to_ints(), ElementsAre(-2, 0, 300));
  EXPECT_THAT(x.cast(DType::UInt8).to_ints(), ElementsAre(254, 0, 44));
  EXPECT_THAT(x.cast(DType::Bool).to_ints(), ElementsAre(1, 1, 1));
  EXPECT_THAT(Tensor::of(Floats{2049, 1e6}).cast(DType::Float16).to_floats(),
              ElementsAre(2048, HUGE_VAL));
}

TEST(Tensor, ViewsAFileEvenWhereItIsUnaligned) {
  const Scratch scratch;
  const fs::path path = scratch.write("data", "x" + std::string(Tensor::of(Ints{7, -9}).bytes()));
  Tensor view;
  {
    const MappedFile file(path);
    view = Tensor::view(DType::Int64, {2}, file.share(file.bytes().data() + 1));
    EXPECT_EQ(view.bytes().data(), file.bytes().data() + 1);
  }
  EXPECT_THAT(view.to_ints(), ElementsAre(7, -9));
}

TEST(Tensor, RefusesImpossibleSizesBeforeAllocating) {
  EXPECT_THAT(error_of([] {
                Tensor::zeros(DType::Float32, {1 << 20, 1 << 20});
              }),
              HasSubstr("exceeds the limit"));
  EXPECT_THAT(error_of([] {
                Tensor::zeros(DType::Float32, {INT64_MAX, 2});
              }),
              HasSubstr("too large"));
  EXPECT_THAT(error_of([] { Tensor::zeros(DType::Float32, {-1}); }),
              HasSubstr("negative dimension"));
}

}  // namespace
}  // namespace graphferry::testing
