#include <set>

#include "check/npz.h"
#include "driver/load.h"
#include "driver/staged_model.h"
#include "tests/round_trip/random_graph.h"

// Random graphs go through every writer and reader, and must evaluate the same. GRAPHFERRY_SEEDS
// sets how many. With GRAPHFERRY_KEEP, they stay in that folder for run_in_paddle.py.
namespace graphferry::testing {
namespace {

uint32_t seed_count() {
  const char* given = std::getenv("GRAPHFERRY_SEEDS");
  return given == nullptr ? 4 * num_generators() : std::stoul(given);
}

Graph through(const Graph& graph, const fs::path& path, const Strings& input_shape = {}) {
  const ConvertOptions options;
  fs::create_directories(path.parent_path());
  driver::StagedModel staged(path, options);
  staged.write(graph, staged.backend().passes());
  staged.commit();
  Source source = {path};
  if (!input_shape.empty()) source.input_shapes["x"] = input_shape;
  return driver::load(source, driver::Purpose::Use).graph;
}

class Property : public ::testing::TestWithParam<uint32_t> {
 protected:
  void expect_same(const Graph& converted) const {
    const Tensors outputs = evaluator::evaluate(converted, sample_.inputs);
    ASSERT_EQ(outputs.size(), expected_.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_EQ(converted.outputs[i].name, sample_.graph.outputs[i].name);
      EXPECT_TRUE(close(expected_[i], outputs[i])) << "output " << i;
    }
  }

  /// A folder for a model, with the inputs and what it should give for them.
  fs::path folder(const std::string& variant) const {
    const char* kept = std::getenv("GRAPHFERRY_KEEP");
    if (kept == nullptr) return scratch_ / variant;
    fs::path path = fs::path(kept) / fmt::format("{}-{}", GetParam(), variant);
    fs::create_directories(path);
    checker::write_npz(path / "inputs.npz",
                       {{"zero", sample_.inputs[0]}, {"x", sample_.inputs[1]}});
    checker::write_npz(path / "outputs.npz", map(iota(0, std::ssize(expected_)), [&](int64_t i) {
                         return checker::NamedTensor{sample_.graph.outputs[i].name, expected_[i]};
                       }));
    return path;
  }

  Scratch scratch_;
  RandomGraph sample_ = random_graph(GetParam());
  Tensors expected_ = evaluator::evaluate(sample_.graph, sample_.inputs);
};

TEST_P(Property, SurvivesEachFormat) {
  for (const std::string format : {"onnx", "pdmodel", "json"}) {
    SCOPED_TRACE(format);
    expect_same(through(sample_.graph, folder(format) / ("model." + format)));
  }
}

TEST_P(Property, SurvivesAChainOfFormatsWithDynamicShapes) {
  const Strings dynamic_shape(sample_.inputs[1].rank(), "?");
  const Graph dynamic = through(sample_.graph, scratch_ / "start.onnx", dynamic_shape);
  const Graph protobuf = through(dynamic, folder("dynamic-pdmodel") / "model.pdmodel");
  EXPECT_FALSE(protobuf.inputs()[1].dim(0).is_constant());
  expect_same(protobuf);
  const Graph json = through(protobuf, folder("dynamic-json") / "model.json");
  expect_same(json);
  expect_same(through(json, scratch_ / "end.onnx"));
}

INSTANTIATE_TEST_SUITE_P(Seeded, Property, ::testing::Range(0U, seed_count()));

}  // namespace
}  // namespace graphferry::testing
