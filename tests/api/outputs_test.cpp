#include <future>

#include "driver/guarded.h"
#include "driver/load.h"
#include "driver/staged_model.h"
#include "graphferry/model.h"
#include "graphferry/round_trip.h"
#include "support/error.h"
#include "tests/support/platform.h"

// Tests that no output replaces a file that its command reads or writes, or separates a graph from
// its weights.
namespace graphferry::testing {
namespace {

using Contents = std::map<fs::path, std::string>;

Graph times(float factor) {
  return unary_graph(floats({32}), [&](Value x) {
    return x * x.builder().weight("w", Tensor::of(std::vector<float>(32, factor)));
  });
}

class Outputs : public ::testing::Test {
 protected:
  void SetUp() override { fs::copy(repository("examples/shapes"), shapes_); }

  Contents contents() const {
    Contents all;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(scratch_.path())) {
      if (entry.is_regular_file() && !is_staged_name(entry.path().filename().string()))
        all[entry.path()] = read_file(entry.path());
    }
    return all;
  }

  /// Expects bad input with that cause, and every file as it was.
  void expect_rejected(const std::string& cause, const std::function<void()>& work) const {
    const Contents before = contents();
    EXPECT_THAT(error_of(work), AllOf(HasSubstr("bad input"), HasSubstr(cause)));
    EXPECT_TRUE(contents() == before);
  }

  /// Expects that `write` may not write to a symbolic or a hard link to `input`.
  void expect_protected(const fs::path& input, const std::string& name,
                        const std::function<void(const fs::path&)>& write) const {
    SCOPED_TRACE(input.filename().string() + " as " + name);
    const fs::path link = scratch_ / name;
    if (has_symbolic_links()) {
      fs::create_symlink(input, link);
      expect_rejected("would replace", [&] { write(link); });
      fs::remove(link);
    }
    fs::create_hard_link(input, link);
    expect_rejected("would replace", [&] { write(link); });
    fs::remove(link);
  }

  void write_paddle(float factor, const fs::path& path) const {
    fs::create_directories(path.parent_path());
    driver::StagedModel staged(path, options_);
    staged.write(times(factor), staged.backend().passes());
    staged.commit();
  }

  static double factor_of(const fs::path& path) {
    const Tensor ones = Tensor::of(std::vector<float>(32, 1));
    return evaluator::evaluate(driver::load({path}, driver::Purpose::Use).graph, {ones})[0]
        .to_floats()[0];
  }

  Scratch scratch_;
  fs::path shapes_ = scratch_ / "shapes";
  ConvertOptions options_;
};

TEST_F(Outputs, NoneReplacesAFileThatIsRead) {
  const fs::path inputs = shapes_ / "inputs.npz", expected = shapes_ / "outputs.npz";
  const fs::path settings = scratch_.write("shapes/inference.yml", "Global: {}");
  const fs::path mappings = scratch_.write("my.yaml", "version: 1");
  const Source source = {.path = shapes_, .mappings = {mappings}};
  const auto checking = [&](const fs::path& report) {
    return CheckOptions{.inputs = inputs, .expect = expected, .report = report};
  };
  for (const fs::path& input :
       {shapes_ / "model.pdiparams", settings, mappings, inputs, expected}) {
    expect_protected(input, "m.onnx", [&](const fs::path& output) {
      convert(source, output, {.check = checking({})});
    });
    expect_protected(input, "m.onnx", [&](const fs::path& output) {
      load(source).convert(output, {.check = checking({})});
    });
    expect_protected(input, "r.html", [&](const fs::path& report) {
      convert(source, scratch_ / "m.onnx", {.check = checking(report)});
    });
    expect_protected(input, "r.html",
                     [&](const fs::path& report) { check(source, {shapes_}, checking(report)); });
    if (input != expected)
      expect_protected(input, "o.npz",
                       [&](const fs::path& output) { run(source, output, inputs); });
  }
}

TEST_F(Outputs, NoneReplacesWeightsInAnyLayout) {
  write_paddle(2, scratch_ / "a/m.pdmodel");
  fs::rename(scratch_ / "a/m.pdiparams", scratch_ / "a/w");
  expect_rejected("which this command reads", [&] { run({scratch_ / "a"}, scratch_ / "a/w"); });

  write_paddle(3, scratch_ / "b/m.pdmodel");
  expect_rejected("which this command reads", [&] {
    convert({scratch_ / "a", scratch_ / "b/m.pdiparams"}, scratch_ / "b/m.pdmodel");
  });
  expect_protected(scratch_ / "b/m.pdiparams", "r.html", [&](const fs::path& report) {
    check({scratch_ / "a"}, {scratch_ / "b"}, {.report = report});
  });
}

TEST_F(Outputs, NoneReplacesAnother) {
  SKIP_WITHOUT_SYMBOLIC_LINKS();
  fs::create_symlink(scratch_.write("m.onnx", "old"), scratch_ / "r.html");
  expect_rejected("which this command writes too", [&] {
    convert({shapes_}, scratch_ / "m.onnx", {.check = CheckOptions{.report = scratch_ / "r.html"}});
  });
}

TEST_F(Outputs, NoExampleReplacesItsSpec) {
  const fs::path spec = scratch_.write("relu.mod.py", R"(
x, y = Input("x", "TENSOR_FLOAT32", "{2}"), Output("y", "TENSOR_FLOAT32", "{2}")
Model().Operation("RELU", x).To(y)
Example({x: [1, -2], y: [1, 0]})
)");
  expect_protected(spec, "relu.onnx",
                   [&](const fs::path&) { convert_examples({spec}, scratch_.path()); });
  expect_protected(spec, "relu.npz",
                   [&](const fs::path&) { run_examples({spec}, scratch_.path()); });
}

TEST_F(Outputs, TheResultsOfRoundTripsReplaceNoneOfTheirFiles) {
  const std::vector<RoundTrip> results = round_trip({shapes_}, {.chain = {"onnx"}});
  for (const char* name : {"model.pdmodel", "model.pdiparams", "inputs.npz", "outputs.npz"})
    expect_rejected("which this command reads", [&] { write_junit(results, shapes_ / name); });
}

TEST_F(Outputs, AHardLinkToAGraphIsNotThatGraph) {
  fs::create_hard_link(shapes_ / "model.pdmodel", scratch_ / "m.pdmodel");
  expect_rejected("which this command reads", [&] { convert({shapes_}, scratch_ / "m.pdmodel"); });
}

TEST_F(Outputs, WeightsGoBesideTheGraphThatALinkLeadsTo) {
  SKIP_WITHOUT_SYMBOLIC_LINKS();
  for (const std::string extension : {".pdmodel", ".json"}) {
    const Scratch folder;
    const fs::path real = folder / ("real/a" + extension), link = folder / ("b" + extension);
    write_paddle(2, real);
    fs::create_symlink(real, link);
    write_paddle(3, link);
    EXPECT_THAT(folder.listing(), ElementsAre(link.filename().string(), "real"));
    EXPECT_EQ(factor_of(real), 3);
    EXPECT_EQ(factor_of(link), 3);

    fs::create_symlink(folder / "real/a.pdiparams", folder / "b.pdiparams");
    write_paddle(4, link);
    EXPECT_TRUE(fs::is_symlink(link) && fs::is_symlink(folder / "b.pdiparams"));
    EXPECT_EQ(factor_of(real), 4);
    EXPECT_EQ(convert({link}, link).check.verdict, Verdict::Match);
  }
}

TEST_F(Outputs, ALinkNeverSeparatesAGraphFromItsWeights) {
  SKIP_WITHOUT_SYMBOLIC_LINKS();
  write_paddle(2, scratch_ / "real/m.pdmodel");
  fs::create_symlink(scratch_ / "real/m.pdmodel", scratch_ / "a.pdmodel");
  fs::copy(scratch_ / "real/m.pdiparams", scratch_ / "a.pdiparams");
  expect_rejected("beside old weights", [&] { write_paddle(3, scratch_ / "a.pdmodel"); });

  fs::copy(scratch_ / "real/m.pdmodel", scratch_ / "b.pdmodel");
  fs::create_symlink(scratch_ / "real/m.pdiparams", scratch_ / "b.pdiparams");
  expect_rejected("through the link", [&] { write_paddle(3, scratch_ / "b.pdmodel"); });

  fs::create_symlink(scratch_ / "real/m.pdmodel", scratch_ / "c.json");
  expect_rejected("doesn't end in .json", [&] { write_paddle(3, scratch_ / "c.json"); });
}

TEST_F(Outputs, TwoFormatsNeverShareWeightsThoughBothWereStaged) {
  driver::StagedModel late(scratch_ / "m.json", options_);
  late.write(times(3), late.backend().passes());
  write_paddle(2, scratch_ / "m.pdmodel");
  expect_rejected("which belongs to", [&] { late.commit(); });
}

TEST_F(Outputs, ACommitWaitsForOneThatIsUnderWay) {
  const auto staged = [&](const char* name, const char* bytes) {
    StagedFile file(scratch_ / name);
    file.write(bytes);
    return file;
  };
  StagedFile first_weights = staged("weights", "first"),
             second_weights = staged("weights", "second");
  std::future<void> second;
  staged("graph", "first").commit_with(first_weights, [&] {
    second = std::async(std::launch::async,
                        [&] { staged("graph", "second").commit_with(second_weights); });
    EXPECT_EQ(second.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  });
  second.get();
  EXPECT_EQ(read_file(scratch_ / "graph"), "second");
  EXPECT_EQ(read_file(scratch_ / "weights"), "second");
  EXPECT_THAT(scratch_.listing(), ElementsAre("graph", "shapes", "weights"));
}

TEST_F(Outputs, AReaderNoticesAGraphThatIsReplacedMeanwhile) {
  write_paddle(2, scratch_ / "m.pdmodel");
  InputFiles files;
  const MappedFile graph = files.open(scratch_ / "m.pdmodel", InputFiles::Role::Graph);
  write_paddle(3, scratch_ / "m.pdmodel");
  EXPECT_THAT(error_of([&] { files.require_same_graph(); }), HasSubstr("replaced it"));
}

TEST(InternalErrors, AreWhateverNoInputShouldCause) {
  const auto message_of = [](const std::function<void()>& work) {
    return internal_error_of([&] { driver::guarded("m", work); });
  };
  EXPECT_THAT(message_of([] { internal_error("a slip"); }), HasSubstr("internal error: a slip"));
  EXPECT_THAT(message_of([] { throw std::out_of_range("at"); }),
              HasSubstr("internal error: m: at"));
  EXPECT_THAT(message_of([] { throw std::runtime_error("odd"); }), HasSubstr("m: odd"));
  const Scratch scratch;
  EXPECT_THAT(message_of([&] { driver::read_back({scratch.write("m.onnx", "\x08\x07\x3A")}); }),
              HasSubstr("can't be read back"));
}

TEST(InternalErrors, AreNotTakenForAConstantThatCannotBeFolded) {
  Graph graph;
  Builder builder(
      graph, {[](Op, const Attributes&, const Tensors&) -> Tensors { internal_error("a slip"); }});
  EXPECT_EQ(internal_error_of([&] { exp(builder.scalar(DType::Float32, 1)); }), "a slip");
}

}  // namespace
}  // namespace graphferry::testing
