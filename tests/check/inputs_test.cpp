#include "check/inputs.h"

#include <set>

#include "check/npz.h"
#include "check/sampler.h"
#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

using ::testing::Each;
using ::testing::Ge;
using ::testing::Le;

TEST(Npz, KeepsNamesOrderTypesAndShapes) {
  const Scratch scratch;
  const Tensor flags = Tensor::of(std::vector{true, false}, {2, 1});
  checker::write_npz(scratch / "a.npz", {{"z/图", flags},
                                         {"a", Tensor::of(Floats{0.5}, {})},
                                         {"a", Tensor::zeros(DType::Int8, {0})}});
  const std::vector<checker::NamedTensor> back = checker::read_npz(scratch / "a.npz");
  EXPECT_THAT(map(back,
                  [](const checker::NamedTensor& array) {
                    return array.name + " " + describe(array.tensor);
                  }),
              ElementsAre("z/图 bool[2, 1]", "a float64[]", "a.2 int8[0]"));
  EXPECT_THAT(back[0].tensor.to_ints(), ElementsAre(1, 0));
}

TEST(Inputs, ComeInFortranOrderAndDoublePrecisionToo) {
  // From numpy.savez_compressed(path, x0=numpy.asfortranarray([[1.0, 2, 3], [4, 5, 6]])).
  const Graph graph = make_graph({floats({2, 3})}, [](const Values& x) { return x; });
  const Tensor x = checker::read_inputs(graph, repository("tests/api/fortran.npz"))[0];
  EXPECT_EQ(describe(x), "float32[2, 3]");
  EXPECT_THAT(x.to_floats(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Inputs, MustFitTheModel) {
  const Scratch scratch;
  const Graph graph = make_graph({Type(DType::Int32, {2})}, [](const Values& x) { return x; });
  const auto error_for = [&](const checker::NamedTensor& array) {
    checker::write_npz(scratch / "in.npz", {array});
    return error_of([&] { checker::read_inputs(graph, scratch / "in.npz"); });
  };
  EXPECT_EQ(error_for({"x0", Tensor::of(Ints{1, 2})}), "no error");
  EXPECT_THAT(error_for({"x", Tensor::of(Ints{1, 2})}),
              HasSubstr("it has the arrays x, but the model's inputs are x0"));
  EXPECT_THAT(error_for({"x0", Tensor::of(Ints{1})}),
              HasSubstr("is int64[1], but the model takes int32[2]"));
  EXPECT_THAT(error_for({"x0", Tensor::of(Floats{1, 2.5})}),
              HasSubstr("is float64[2], but the model takes int32[2]"));
}

/// A graph whose inputs have these names.
Graph graph_with(const std::vector<std::pair<std::string, Type>>& inputs,
                 const std::function<Value(const Values&)>& body) {
  Graph graph;
  Builder builder(graph, evaluator::folding());
  builder.output("y", body(map(inputs, [&](const auto& input) {
                   return builder.input(input.first, input.second);
                 })));
  return graph;
}

TEST(RandomInputs, SpanEachTableThatTheyIndex) {
  const Type ids(DType::Int64, {Dim::symbol("n"), Dim::symbol("t")});
  const Graph graph =
      graph_with({{"words", ids}, {"types", ids}, {"attention_mask", ids}}, [](const Values& x) {
        const auto look_up = [&](Value indices, int64_t rows) {
          return gather(x[0].builder().constant(Tensor::zeros(DType::Float32, {rows})),
                        flatten(indices));
        };
        return look_up(x[0], 1000) + look_up(x[1], 2) * cast(flatten(x[2]), DType::Float32);
      });
  const Tensors inputs = checker::run_seeded(graph, {}).inputs;
  EXPECT_GT(std::ranges::max(inputs[0].to_ints()), 900);
  for (const Tensor& flags : sublist(inputs, 1)) {
    const Ints values = flags.to_ints();
    EXPECT_THAT(std::set(values.begin(), values.end()), ElementsAre(0, 1));
  }
}

TEST(RandomInputs, GiveLengthsAndImageSizesThatFitTheData) {
  const Dim batch = Dim::symbol("n");
  const Graph graph = graph_with({{"image", floats({batch, 3, Dim::symbol("h"), 20})},
                                  {"im_shape", floats({batch, 2})},
                                  {"seq_len", Type(DType::Int32, {batch})}},
                                 [](const Values& x) { return x[0]; });
  const Tensors inputs = checker::run_seeded(graph, {}).inputs;
  EXPECT_THAT(inputs[1].to_ints(), ElementsAre(64, 20, 64, 20));
  EXPECT_THAT(inputs[2].to_ints(), ElementsAre(3, AllOf(Ge(1), Le(3))));
}

TEST(RandomInputs, KeepClassesWithinAOneHotEncodingAndBoxesUpright) {
  const Graph graph =
      graph_with({{"classes", Type(DType::Int64, {50, 1})},
                  {"boxes", floats({1, 9, 4})},
                  {"p", floats({1, 1, 9})}},
                 [](const Values& x) {
                   emit(Op::NonMaxSuppression, {x[1], x[2]});
                   return emit(Op::Equal, {x[0], x[0].builder().integers({0, 1, 2})});
                 });
  checker::Sampler sampler(graph, {});
  sampler.first();
  const Tensors inputs = sampler.with_distribution(checker::Distribution::Ties).value().inputs;
  EXPECT_THAT(inputs[0].to_ints(), Each(AllOf(Ge(0), Le(2))));
  const Floats corners = inputs[1].to_floats();
  for (size_t i = 0; i < corners.size(); i += 4)
    EXPECT_TRUE(corners[i] < corners[i + 2] && corners[i + 1] < corners[i + 3]);
}

TEST(RandomInputs, TryTwoSizesForEveryDynamicDimension) {
  const Graph graph =
      make_graph({floats({Dim::symbol("n"), 3, Dim::symbol("h"), Dim::symbol("w")})},
                 [](const Values& x) { return x; });
  checker::Sampler sampler(graph, {});
  EXPECT_THAT(sampler.first().inputs[0].shape(), ElementsAre(2, 3, 64, 96));
  EXPECT_THAT(sampler.with_other_sizes().value().inputs[0].shape(), ElementsAre(1, 3, 29, 23));
  EXPECT_THAT(sampler.with_distribution(checker::Distribution::Unit).value().inputs[0].to_floats(),
              Each(AllOf(Ge(0), Le(1))));
}

TEST(RandomInputs, AreBounded) {
  const Graph graph = make_graph({floats({1 << 20, 1 << 20})}, [](const Values& x) { return x; });
  EXPECT_THAT(error_of([&] { checker::run_seeded(graph, {}); }),
              HasSubstr("random inputs would exceed"));
}

}  // namespace
}  // namespace graphferry::testing
