#include <nlohmann/json.hpp>
#include <regex>

#include "driver/load.h"
#include "formats/paddle/wire.h"
#include "program.pb.h"
#include "tests/support/recordings.h"

namespace graphferry::testing {
namespace {

namespace wire = paddle_wire;
using nlohmann::json;

/// A recorded model, to be changed and read again.
class PaddleFiles : public ::testing::Test {
 protected:
  void use(const std::string& name) {
    recording_ = &recordings("paddle").at(name);
    path_ = recording_->stage(scratch_).path;
  }

  std::string bytes(const char* part) const {
    return std::string(recording_->arrays.at(part).bytes());
  }

  void edit_protobuf(const std::function<void(wire::Program&)>& change) const {
    wire::Program program;
    ASSERT_TRUE(program.ParseFromString(bytes("graph")));
    change(program);
    scratch_.write("model.pdmodel", program.SerializeAsString());
  }

  static wire::Op& first_op(wire::Program& program, const std::string& type) {
    return *std::ranges::find(*program.mutable_blocks(0)->mutable_ops(), type, &wire::Op::type);
  }

  Tensors outputs(const Source& source) const {
    const Graph graph = driver::load(source, driver::Purpose::Use).graph;
    return evaluator::evaluate(graph, map(graph.inputs(), [&](Value x) {
                                 return recording_->arrays.at("in/" + x.name());
                               }));
  }

  void expect_recorded(const Source& source) const {
    EXPECT_TRUE(close(recording_->arrays.at("out/0"), outputs(source)[0]));
  }
  std::string error() const {
    return error_of([&] { outputs({path_}); });
  }

  Scratch scratch_;
  const Recording* recording_ = nullptr;
  fs::path path_;
};

// It has one weight, a filter of [3, 2, 1, 1].
constexpr const char* kPointwise = "2.6/layers/conv_same_pointwise";

TEST_F(PaddleFiles, FindsWeightsUnderTheirUsualNames) {
  use(kPointwise);
  fs::rename(path_, scratch_ / "__model__");
  fs::path weights = scratch_ / "model.pdiparams";
  for (const char* name : {"__params__", "params", "create_parameter_0.w_0"}) {
    fs::rename(std::exchange(weights, scratch_ / name), scratch_ / name);
    expect_recorded({scratch_.path()});
  }
  fs::rename(weights, scratch_ / "elsewhere");
  EXPECT_THAT(error_of([&] { outputs({scratch_.path()}); }),
              AllOf(HasSubstr("bad input"), HasSubstr("--params")));
  expect_recorded({scratch_.path(), scratch_ / "elsewhere"});
}

TEST_F(PaddleFiles, InspectsAGraphWithoutItsWeights) {
  use(kPointwise);
  fs::remove(scratch_ / "model.pdiparams");
  const ModelInfo model = inspect({path_});
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("weights are not beside it")));
  EXPECT_THAT(*model.outputs.at(0).shape, ElementsAre("1", "3", "3", "3"));
}

TEST_F(PaddleFiles, RejectsWeightsThatAreNotTheGraphs) {
  use(kPointwise);
  const std::string weights = bytes("weights");
  for (size_t length = 0; length < weights.size(); ++length) {
    scratch_.write("model.pdiparams", weights.substr(0, length));
    EXPECT_THAT(error(), AllOf(HasSubstr("bad input"), HasSubstr("model.pdiparams: byte 0"),
                               HasSubstr("cut short")));
  }
  scratch_.write("model.pdiparams", weights + weights);
  EXPECT_THAT(error(), HasSubstr("bytes are left"));
  scratch_.write(
      "model.pdiparams",
      recordings("paddle").at("2.6/layers/transposed_same").arrays.at("weights").bytes());
  EXPECT_THAT(error(),
              HasSubstr("it is float32[2, 3, 4, 3], but the graph declares float32[3, 2, 1, 1]"));
}

TEST_F(PaddleFiles, ExpectsNoWeightsForAParameterThatIsNotSaved) {
  use("3.3/layers/conv_same_pointwise");  // paddle.jit.save adds one to every recurrent layer.
  json document = json::parse(bytes("graph"));
  json& ops = document["program"]["regions"][0]["blocks"][0]["ops"];
  json scratch_space =
      *std::find_if(ops.begin(), ops.end(), [](const json& op) { return op["#"] == "p"; });
  scratch_space["A"][3] = "a__non_persistable";
  scratch_space["O"]["%"] = 999;
  scratch_space["OA"] = {0, 1, 0};
  ops.insert(ops.begin(), scratch_space);
  expect_recorded({scratch_.write("model.json", document.dump())});
}

TEST_F(PaddleFiles, ReportsATruncatedGraph) {
  for (const char* name : {kPointwise, "3.3/layers/conv_same_pointwise"}) {
    use(name);
    scratch_.write(path_.filename().string(), bytes("graph").substr(0, 300));
    EXPECT_THAT(error(), AllOf(HasSubstr("bad input: " + path_.string()),
                               HasSubstr("cut short or damaged")));
  }
}

TEST_F(PaddleFiles, NamesTheOperatorThatIsWrong) {
  use(kPointwise);
  edit_protobuf([](wire::Program& program) {
    std::ranges::find(*first_op(program, "conv2d").mutable_attributes(), "groups",
                      &wire::Attribute::name)
        ->set_int32_value(2);
  });
  EXPECT_EQ(error(), "bad input: " + path_.string() +
                         ": block 0, op 1 (conv2d): 2 groups don't divide 3 channels");
}

TEST_F(PaddleFiles, RefusesAnOperatorVersionFromTheFuture) {
  use(kPointwise);
  edit_protobuf([](wire::Program& program) {
    std::ranges::find(*program.mutable_op_versions()->mutable_entries(), "conv2d",
                      &wire::OpVersions::Entry::op)
        ->mutable_version()
        ->set_number(9);
  });
  EXPECT_THAT(error(),
              AllOf(HasSubstr("unsupported"), HasSubstr("conv2d x1"), HasSubstr("version 9")));
}

TEST_F(PaddleFiles, RefusesAdaptiveMaximaWhichPaddleDoesNotCompute) {
  use("2.6/layers/adaptive");
  edit_protobuf([](wire::Program& program) {
    auto& attributes = *first_op(program, "pool2d").mutable_attributes();
    std::ranges::find(attributes, "pooling_type", &wire::Attribute::name)->set_text("max");
  });
  EXPECT_THAT(error(), AllOf(HasSubstr("unsupported"), HasSubstr("adaptive maxima")));
}

TEST_F(PaddleFiles, RefusesTrainingWithAdvice) {
  use(kPointwise);
  edit_protobuf([](wire::Program& program) {
    first_op(program, "conv2d").set_type("adam");
    first_op(program, "scale").set_type("relu_grad");
  });
  EXPECT_THAT(error(), AllOf(HasSubstr("adam x1 (block 0, op 1): it only serves training"),
                             HasSubstr("relu_grad x1 (block 0, op 2): it only serves training"),
                             HasSubstr("paddle.jit.save")));
  EXPECT_THAT(error_of([&] { outputs({scratch_.write("best.pdparams", "\x80\x04\x95")}); }),
              AllOf(HasSubstr("bad input"), HasSubstr("no graph")));
}

TEST_F(PaddleFiles, FollowsTheReleaseThatWroteTheFile) {
  use("2.6/elementwise/binary_int32");  // Its last output starts with -7 // 2.
  EXPECT_EQ(outputs({path_}).back().to_ints()[0], -4);
  edit_protobuf([](wire::Program& program) { program.mutable_release()->set_number(2004001); });
  EXPECT_EQ(outputs({path_}).back().to_ints()[0], -3);

  use("3.3/elementwise/rounding");  // Element 9 of its last output is round(2.5).
  json document = json::parse(bytes("graph"));
  for (const auto& [version, rounded] : {std::pair(1, 3), std::pair(2, 2)}) {
    document["base_code"]["version"] = version;
    EXPECT_EQ(outputs({scratch_.write("model.json", document.dump())}).back().to_ints()[9],
              rounded);
  }
  document["base_code"]["version"] = 5;
  scratch_.write("model.json", document.dump());
  EXPECT_THAT(error(), AllOf(HasSubstr("unsupported"), HasSubstr("version 5")));
}

TEST_F(PaddleFiles, RefusesAResultThatContradictsItsDeclaration) {
  use("3.3/layers/conv_same_pointwise");
  const auto error_with = [&](size_t part, const json& declared, const Source& source) {
    json document = json::parse(bytes("graph"));
    for (json& op : document["program"]["regions"][0]["blocks"][0]["ops"]) {
      if (op["#"] == "1.conv2d") op["O"][0]["TT"]["D"][part] = declared;
    }
    scratch_.write("model.json", document.dump());
    return error_of([&] { driver::load(source, driver::Purpose::Use); });
  };
  EXPECT_THAT(
      error_with(1, {1, 3, 3, 4}, {path_}),
      AllOf(HasSubstr("unsupported"), HasSubstr("conv2d x1"),
            HasSubstr("as float32[1, 3, 3, 4], but graphferry computes float32[1, 3, 3, 3]")));
  EXPECT_THAT(error_with(1, {3, 3, 3}, {path_}), HasSubstr("as float32[3, 3, 3], but"));
  EXPECT_THAT(error_with(0, {{"#", "0.t_f64"}}, {path_}), HasSubstr("as float64[1, 3, 3, 3], but"));
  EXPECT_EQ(error_with(1, {-1, 3, -1, 3}, {path_}), "no error");
  EXPECT_EQ(error_with(1, {1, 3, 3, 3}, {path_, {}, {{"x0", {"5", "2", "9", "9"}}}}), "no error");
}

TEST_F(PaddleFiles, CutsAtTheTensorThatTheIrShowsUnderThatName) {
  const std::regex named(R"((%\d+)[^:,)]*: float32(\[[^?\]]*\]))");
  int count = 0;
  for (const auto& entry : recordings("paddle")) {
    if (!entry.first.starts_with("3.3/layers/conv")) continue;
    use(entry.first);
    const std::string text = dump({path_});
    for (std::sregex_iterator match(text.begin(), text.end(), named), end; match != end; ++match) {
      EXPECT_EQ(to_string(outputs({.path = path_, .outputs = {match->str(1)}})[0].shape()),
                match->str(2));
      ++count;
    }
  }
  EXPECT_GT(count, 0);
}

TEST_F(PaddleFiles, TellsTheReleaseOfADevelopmentBuildByItsOperatorVersions) {
  use("2.6/elementwise/binary_int32");  // Its last output starts with -7 // 2.
  edit_protobuf([](wire::Program& program) { program.clear_release(); });
  EXPECT_EQ(outputs({path_}).back().to_ints()[0], -4);
}

TEST_F(PaddleFiles, TellsTheReleaseOfALegacyFormatFileByItsCallStacks) {
  use("2.6/elementwise/binary_int32");
  edit_protobuf([](wire::Program& program) {
    program.mutable_release()->set_number(2'004'002);
    program.mutable_op_versions()->clear_entries();
  });
  EXPECT_EQ(outputs({path_}).back().to_ints()[0], -3);
  edit_protobuf([](wire::Program& program) {
    wire::Attribute& stack = *program.mutable_blocks(0)->mutable_ops(0)->add_attributes();
    stack.set_name("op_callstack");
    stack.set_kind(static_cast<int>(wire::AttributeKind::Texts));
    stack.add_texts(R"(  File "C:\env\paddle\base\framework.py", line 3016, in __init__)");
  });
  EXPECT_EQ(outputs({path_}).back().to_ints()[0], -4);
}

TEST_F(PaddleFiles, RefusesWhatDependsOnAReleaseThatTheFileDoesNotName) {
  use("2.6/image/grid_ties_zeros");
  edit_protobuf([](wire::Program& program) {  // As the releases from 3.1 on all have them.
    program.clear_release();
    auto& entries = *program.mutable_op_versions()->mutable_entries();
    std::ranges::find(entries, "data_norm", &wire::OpVersions::Entry::op)->set_op("assign_value");
  });
  EXPECT_THAT(error(), AllOf(HasSubstr("unsupported"), HasSubstr("which one wrote it")));
}

TEST_F(PaddleFiles, WidensASumThatIsDeclaredAsInt64) {
  use("2.6/reduction/of_integers");
  edit_protobuf([](wire::Program& program) {
    program.clear_release();
    program.clear_op_versions();
  });
  EXPECT_EQ(outputs({path_})[0].dtype(), DType::Int64);
}

TEST_F(PaddleFiles, RefusesAnOperatorThatIsMarkedForTraining) {
  use("2.6/elementwise/dropout");
  edit_protobuf([](wire::Program& program) {
    auto& attributes = *first_op(program, "dropout").mutable_attributes();
    std::ranges::find(attributes, "is_test", &wire::Attribute::name)->set_flag(false);
  });
  EXPECT_THAT(error(), AllOf(HasSubstr("unsupported"), HasSubstr("marked for training")));
}

TEST_F(PaddleFiles, RefusesAWriteToSharedMemoryThatMayChangeItsShape) {
  use("2.6/control/assigned_through_view");
  edit_protobuf([](wire::Program& program) { first_op(program, "assign").set_type("relu"); });
  EXPECT_THAT(error(), AllOf(HasSubstr("unsupported"), HasSubstr("shares its memory")));
}

TEST_F(PaddleFiles, ReadsJsonAsEditorsSaveIt) {
  use("3.3/layers/conv_same_pointwise");
  std::string text = "\xEF\xBB\xBF\r\n";
  for (char c : json::parse(bytes("graph")).dump(2)) text += c == '\n' ? "\r\n" : std::string(1, c);
  fs::remove(path_);
  expect_recorded({scratch_.write("model.txt", text)});
}

TEST_F(PaddleFiles, KeepsQuantizedWeightsAsIntegers) {
  for (const char* name : {"2.6/quantization/product", "2.6/quantization/frozen_conv"}) {
    use(name);
    convert({path_}, scratch_ / "m.onnx");
    const Graph graph = read_onnx(scratch_ / "m.onnx");
    EXPECT_THAT(ops_of(graph), ::testing::IsSupersetOf({"QuantizeLinear", "DequantizeLinear"}));
    const Values constants = constants_of(graph);
    EXPECT_EQ(std::ranges::max(constants, {}, [](Value value) { return value.constant().size(); })
                  .dtype(),
              DType::UInt8)  // Signed weights would saturate in OpenVINO.
        << name;
  }
}

// Its second operator makes the value %2 complex, and its first output is the sum of that.
constexpr const char* kComplexSum = "3.3/complex_numbers/reductions";

TEST_F(PaddleFiles, GivesComplexInputsAndOutputsAnAxisForTheirParts) {
  use(kComplexSum);
  json document = json::parse(bytes("graph"));
  json& ops = document["program"]["regions"][0]["blocks"][0]["ops"];
  ops[0]["O"] = ops[1]["O"];
  ops.erase(1);
  scratch_.write("model.json", document.dump());
  const Source source = {.path = path_, .outputs = {"%4"}};
  expect_recorded(source);
  EXPECT_THAT(inspect(source).warnings, ::testing::IsSupersetOf({HasSubstr("'x0' is complex"),
                                                                 HasSubstr("'%4' is complex")}));
}

TEST_F(PaddleFiles, KeepsATensorComplexWhenTheModelStartsAtIt) {
  use(kComplexSum);
  const Graph graph = driver::load({.path = path_, .start_at = {"%2"}}, driver::Purpose::Use).graph;
  EXPECT_TRUE(close(recording_->arrays.at("out/0"),
                    evaluator::evaluate(graph, {recording_->arrays.at("in/x0")})[0]));
}

TEST_F(PaddleFiles, RefusesAComplexOperandOfAnOperatorForRealNumbers) {
  use(kComplexSum);
  scratch_.write("model.json", std::regex_replace(bytes("graph"), std::regex("1.mean"), "1.max"));
  EXPECT_THAT(error(), AllOf(HasSubstr("unsupported"), HasSubstr("not supported for complex")));
}

TEST_F(PaddleFiles, RefusesWhatDependsOnTheSignsOfSingularVectors) {
  use("3.3/factorizations/nearest_rotation");
  const auto is_refusal = AllOf(HasSubstr("unsupported"), HasSubstr("signs of singular vectors"));
  EXPECT_THAT(error_of([&] { outputs({.path = path_, .outputs = {"%2"}}); }), is_refusal);
  // The signs cancel in U Vh, but not in U V.
  scratch_.write("model.json",
                 std::regex_replace(bytes("graph"), std::regex(R"(false\},"N":"transpose_y)"),
                                    R"(true},"N":"transpose_y)"));
  EXPECT_THAT(error(), is_refusal);
}

TEST_F(PaddleFiles, NeverUnrollsALoop) {
  use("2.6/control/nested_often");
  EXPECT_EQ(std::ranges::count(ops_of(driver::load({path_}, driver::Purpose::Use).graph), "Loop"),
            2);
}

TEST_F(PaddleFiles, LetsTheRankOfAnOutputFollowItsInput) {
  use("2.6/layout/squeeze");
  const Source dynamic = {path_, {}, {{"x0", {"a", "b", "c"}}}};
  EXPECT_THAT(convert(dynamic, scratch_ / "m.onnx").warnings,
              ::testing::Contains(HasSubstr("depends on the input; it is declared as 3")));
  const Graph graph = read_onnx(scratch_ / "m.onnx");
  EXPECT_THAT(evaluator::evaluate(graph, {Tensor::zeros(DType::Float32, {2, 1, 4})})[0].shape(),
              ElementsAre(2, 4));
}

}  // namespace
}  // namespace graphferry::testing
