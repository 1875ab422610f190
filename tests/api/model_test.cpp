#include "graphferry/model.h"

#include <future>

#include "check/npz.h"
#include "tests/support/support.h"

// Tests the library as an embedding program uses it.
namespace graphferry::testing {
namespace {

class Library : public ::testing::Test {
 protected:
  static Array recorded(const char* file) {
    const Tensor tensor = checker::read_npz(repository("examples/shapes") / file)[0].tensor;
    return {"float32", tensor.shape(), std::string(tensor.bytes())};
  }

  static ::testing::AssertionResult gives_recorded_outputs(const Model& model) {
    const auto tensor = [](const Array& x) { return Tensor::of(x.values<float>(), x.shape); };
    return close(tensor(recorded("outputs.npz")), tensor(model.run({recorded("inputs.npz")})[0]));
  }

  Scratch scratch_;
  std::string graph_ = read_file(repository("examples/shapes/model.pdmodel"));
  std::string weights_ = read_file(repository("examples/shapes/model.pdiparams"));
  Source held_ = {
      .path = "net", .params = "weights", .in_memory = {{"net", graph_}, {"weights", weights_}}};
};

TEST_F(Library, RunsAndConvertsWhatItLoaded) {
  const Model model = load({repository("examples/shapes")});
  EXPECT_EQ(model.inputs()[0].name, "image");
  EXPECT_TRUE(gives_recorded_outputs(model));
  EXPECT_EQ(model.convert(scratch_ / "m.onnx").check.verdict, Verdict::Match);
  EXPECT_TRUE(gives_recorded_outputs(load({scratch_ / "m.onnx"})));
}

TEST_F(Library, RejectsArraysThatDoNotFit) {
  const Model model = load({repository("examples/shapes")});
  const Array good = recorded("inputs.npz");
  for (const std::vector<Array>& inputs :
       std::vector<std::vector<Array>>{{},
                                       {good, good},
                                       {{"float32", good.shape, "abc"}},
                                       {{"int32", good.shape, good.bytes}},
                                       {{"real", good.shape, good.bytes}},
                                       {{"float32", {768}, good.bytes}},
                                       {{"float32", {-1}, ""}}})
    EXPECT_THAT(error_of([&] { model.run(inputs); }), HasSubstr("bad input"));
}

TEST_F(Library, KeepsItsOwnCopyOfWhatWasInMemory) {
  const Model model = load(held_);
  std::ranges::fill(graph_, 0);
  std::ranges::fill(weights_, 0);
  EXPECT_TRUE(gives_recorded_outputs(model));
}

TEST_F(Library, TakesMappingsFromMemory) {
  held_.mappings = {"rows"};
  held_.in_memory["rows"] =
      "version: 1\npaddle: [{op: relu, steps: [{onnx: Max, inputs: [X, 0]}]}]";
  const Model model = load(held_);
  EXPECT_THAT(model.warnings(), ElementsAre(HasSubstr("rows:2")));
  EXPECT_TRUE(gives_recorded_outputs(model));
}

TEST_F(Library, SeeksNothingBesideAFileInMemory) {
  const fs::path path = repository("examples/shapes/model.pdmodel");
  EXPECT_THAT(error_of([&] {
                load({.path = path, .in_memory = {{path, graph_}}});
              }),
              HasSubstr("its weights are not beside it"));
}

TEST_F(Library, ServesSeveralThreadsAtOnce) {
  const Model shared = load(held_);
  const auto work = [&](const std::string& name) {
    EXPECT_EQ(convert(held_, scratch_ / name).check.verdict, Verdict::Match);
    EXPECT_TRUE(gives_recorded_outputs(load({scratch_ / name})));
    EXPECT_TRUE(gives_recorded_outputs(shared));
  };
  std::vector<std::future<void>> threads;
  for (const char* name : {"a.onnx", "b.onnx", "c.pdmodel", "d.pdmodel", "e.json", "f.json"})
    threads.push_back(std::async(std::launch::async, work, name));
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace
}  // namespace graphferry::testing
