#include <nlohmann/json.hpp>

#include "check/npz.h"
#include "tests/cli/fixture.h"

// Tests the command-line program end to end.
namespace graphferry::testing {
namespace {

using nlohmann::json;

TEST_F(Cli, ConvertsAndSaysWhatItWrote) {
  const Outcome outcome = graphferry("convert shapes -o 'a b.onnx'");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("wrote     a b.onnx: ONNX opset 17"),
                                 HasSubstr("match     largest error")));
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(scratch_.listing(), ElementsAre("a b.onnx", "shapes"));
  EXPECT_EQ(graphferry("check shapes 'a b.onnx'").exit_code, 0);
}

TEST_F(Cli, PrintsTheIrAfterAPassAndWritesNothing) {
  EXPECT_EQ(graphferry("convert shapes -o m.onnx --stop-after import").out,
            graphferry("inspect shapes --ir").out);
  EXPECT_THAT(graphferry("convert shapes -o m.onnx --stop-after cse").out,
              HasSubstr("BatchNormalization"));
  EXPECT_THAT(graphferry("convert shapes -o m.pdmodel --stop-after fuse-linear").out,
              AllOf(HasSubstr("Conv"), Not(HasSubstr("BatchNormalization"))));
  const Outcome unknown = graphferry("convert shapes -o m.onnx --no-optimize --stop-after cse");
  EXPECT_EQ(unknown.exit_code, 2);
  EXPECT_THAT(unknown.err, HasSubstr("its passes are import, legalize"));
  EXPECT_THAT(scratch_.listing(), ElementsAre("shapes"));
}

TEST_F(Cli, OptimizesPaddleOutputUnlessToldNotTo) {
  const auto operators = [&](const char* output, const char* flags) {
    EXPECT_THAT(graphferry(fmt::format("convert shapes -o {} {}", output, flags)).out,
                HasSubstr("\nmatch"));
    return graphferry(fmt::format("inspect {}", output)).out;
  };
  EXPECT_THAT(operators("a.pdmodel", ""), Not(HasSubstr("batch_norm")));
  EXPECT_THAT(operators("a.pdmodel", "--no-optimize"), HasSubstr("batch_norm"));
  // JSON keeps its batch normalization, for training.
  const std::string optimized = operators("b.json", "");
  EXPECT_THAT(optimized, HasSubstr("batch_norm"));
  EXPECT_NE(operators("b.json", "--no-optimize"), optimized);
}

TEST_F(Cli, GivesJsonToPrograms) {
  const json result = json::parse(
      graphferry("convert shapes -o m.onnx --json --opset 11 --input-shape image=N,1,16,24").out);
  EXPECT_EQ(result["verdict"], "match");
  EXPECT_EQ(result["opset"], 11);
  EXPECT_EQ(result["inputs"][0],
            json::parse(R"({"name": "image", "type": "float32", "shape": ["N", 1, 16, 24]})"));
  EXPECT_EQ(json::parse(graphferry("check shapes m.onnx --json").out)["verdict"], "match");
  EXPECT_EQ(json::parse(graphferry("convert shapes -o m.onnx --json --no-check").out)["verdict"],
            "unchecked");
  EXPECT_EQ(json::parse(graphferry("inspect shapes --json").out)["operators"]["conv2d"], 2);
  EXPECT_EQ(json::parse(graphferry("inspect nothing --json").out)["error"], "bad-input");
}

TEST_F(Cli, IdentifiesAFileThatIsNotAModel) {
  scratch_.write("model", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n");
  const Outcome outcome = graphferry("inspect model");
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("git lfs pull"));
}

TEST_F(Cli, OptimizesUnlessToldNotTo) {
  using ::testing::Contains;
  EXPECT_THAT(node_types("shapes"), AllOf(Contains("Gemm"), Not(Contains("Add"))));
  EXPECT_THAT(node_types("shapes --no-optimize"), AllOf(Contains("MatMul"), Contains("Add")));
}

TEST_F(Cli, WritesMetadataByteForByte) {
  const std::string bytes(
      "\xEF\xBB\xBF"
      "a\r\n\0\xC3\xA9\n",
      10);
  scratch_.write("keys.txt", bytes);
  using Entries = std::map<std::string, std::string>;
  EXPECT_EQ(metadata("shapes --metadata keys=@keys.txt --metadata 'a=b=c, d'"),
            (Entries{{"a", "b=c, d"}, {"keys", bytes}}));
  EXPECT_EQ(metadata("m.onnx --metadata a="), (Entries{{"a", ""}, {"keys", bytes}}));
  EXPECT_EQ(graphferry("convert shapes -o m.onnx --metadata a=@missing").exit_code, 2);
  EXPECT_EQ(graphferry("convert shapes -o m.json --metadata a=b").exit_code, 2);
}

TEST_F(Cli, TakesTheCharactersOfARecognizerFromItsSettings) {
  scratch_.write("shapes/inference.yml",
                 "\xEF\xBB\xBFPostProcess:\r\n  character_dict:\r\n  - ''''\r\n  - ' '\r\n  - "
                 "\"\\u4e2d\"\r\n  - 0\r\n  - \\\r\n");
  EXPECT_EQ(metadata("shapes")["character"], "'\n \n中\n0\n\\");
  scratch_.write("shapes/inference.yml", "PostProcess:\n  character_dict:\n  - a\n  - [b]\n");
  EXPECT_THAT(graphferry("convert shapes -o m.onnx").out, HasSubstr("inference.yml: line 4"));
  EXPECT_TRUE(metadata("shapes").empty());
}

TEST_F(Cli, WritesOnlyUtf8AsMetadata) {
  scratch_.write("gbk.txt", "\xD6\xD0\n");
  const Outcome outcome = graphferry("convert shapes -o m.onnx --metadata keys=@gbk.txt");
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("the metadata 'keys' is not UTF-8"));

  scratch_.write("shapes/inference.yml", "PostProcess:\n  character_dict:\n  - a\n  - \xD6\xD0\n");
  EXPECT_THAT(graphferry("convert shapes -o m.onnx").out,
              HasSubstr("inference.yml: line 4: this character is not UTF-8"));
  EXPECT_TRUE(metadata("shapes").empty());
  scratch_.write("shapes/inference.yml", R"(PostProcess: {character_dict: ["\_", "\N", "\xe9"]})");
  EXPECT_EQ(metadata("shapes")["character"], "\u00A0\n\xC2\x85\n\u00E9");
}

TEST_F(Cli, NeverReplacesAFileThatItReads) {
  const std::string weights = read_file(scratch_ / "shapes/model.pdiparams");
  const std::string graph = read_file(scratch_ / "shapes/model.pdmodel");
  scratch_.write("keys.onnx", "a");
  for (const char* command :
       {"run shapes -o shapes/model.pdiparams", "paddle2onnx -m shapes -s shapes/model.pdiparams",
        "paddle2onnx -m shapes -s shapes/model.pdmodel",
        "convert shapes -o keys.onnx --metadata keys=@keys.onnx"}) {
    const Outcome outcome = graphferry(command);
    EXPECT_EQ(outcome.exit_code, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("would replace"));
  }
  EXPECT_EQ(read_file(scratch_ / "shapes/model.pdiparams"), weights);
  EXPECT_EQ(read_file(scratch_ / "shapes/model.pdmodel"), graph);
  EXPECT_EQ(read_file(scratch_ / "keys.onnx"), "a");
}

TEST_F(Cli, FailsAndLeavesItsOutputIfItCannotPrint) {
  if (kIsWindows || !fs::exists("/dev/full")) GTEST_SKIP() << "it needs the device /dev/full";
  scratch_.write("old.onnx", "old");
  for (const char* command :
       {"convert shapes -o old.onnx", "convert shapes -o old.onnx --json", "run shapes -o old.onnx",
        "paddle2onnx -m shapes -s old.onnx", "check shapes shapes", "inspect shapes",
        "inspect shapes --ir", "ops", "--version", "paddle2onnx --help"}) {
    for (const char* redirection : {">/dev/full", ">&-"}) {
      SCOPED_TRACE(fmt::format("{} {}", command, redirection));
      const Outcome outcome = graphferry(fmt::format("{} {}", command, redirection));
      EXPECT_EQ(outcome.exit_code, 2);
      EXPECT_THAT(outcome.err, HasSubstr("standard output: can't write"));
      EXPECT_EQ(read_file(scratch_ / "old.onnx"), "old");
    }
  }
}

TEST_F(Cli, ConvertsWeightsToFp16AndKeepsFloat32InputsAndOutputs) {
  const onnx::ModelProto model = converted("shapes --fp16");
  EXPECT_EQ(model.graph().input(0).type().tensor_type().elem_type(), onnx::TensorProto::FLOAT);
  EXPECT_EQ(model.graph().output(0).type().tensor_type().elem_type(), onnx::TensorProto::FLOAT);
  for (const onnx::TensorProto& weights : model.graph().initializer())
    EXPECT_NE(weights.data_type(), onnx::TensorProto::FLOAT);
  EXPECT_EQ(graphferry("convert shapes -o m.onnx --fp16 --atol 1e-9").exit_code, 1);
}

TEST_F(Cli, StartsAfterAnOperatorThatItCannotConvert) {
  std::string middle;
  damage([&](onnx::GraphProto& graph) {
    graph.mutable_node(0)->set_op_type("Strange");
    middle = graph.node(0).output(0);
  });
  EXPECT_EQ(graphferry("convert m.onnx -o cut.pdmodel").exit_code, 3);
  EXPECT_THAT(graphferry("convert m.onnx -o cut.onnx --start-at " + middle).err,
              HasSubstr("give it with --input-shape"));
  const json from_paddle =
      json::parse(graphferry("convert shapes -o cut.onnx --json --start-at " + middle).out);
  EXPECT_EQ(from_paddle["verdict"], "match");
  ASSERT_EQ(from_paddle["inputs"].size(), 1);
  EXPECT_EQ(from_paddle["inputs"][0]["name"], middle);
  const std::string shape =
      fmt::format("{}=N,{},8,8", middle, from_paddle["inputs"][0]["shape"][1].dump());
  EXPECT_EQ(
      graphferry(fmt::format("check m.onnx cut.onnx --start-at {} --input-shape {}", middle, shape))
          .exit_code,
      0);
}

TEST_F(Cli, CheckFindsADamagedWeight) {
  damage([](onnx::GraphProto& graph) {
    std::string& bytes =
        *std::ranges::find(*graph.mutable_initializer(), "conv2d_1.w_0", &onnx::TensorProto::name)
             ->mutable_raw_data();
    bytes[3] = static_cast<char>(bytes[3] ^ 0x80);  // The sign of one number.
  });
  const Outcome outcome = graphferry("check shapes m.onnx --json");
  EXPECT_EQ(outcome.exit_code, 1);
  const json result = json::parse(outcome.out);
  EXPECT_EQ(result["verdict"], "mismatch");
  EXPECT_EQ(result["first_mismatch"]["source_op"], "conv2d");
  EXPECT_THAT(result["first_mismatch"]["tensor"].get<std::string>(),
              ::testing::StartsWith("conv2d_"));
  EXPECT_EQ(graphferry("check shapes m.onnx --atol 10").exit_code, 0);
}

TEST_F(Cli, CheckFindsAWrongOperator) {
  damage([](onnx::GraphProto& graph) {
    std::ranges::find(*graph.mutable_node(), "MaxPool", &onnx::NodeProto::op_type)
        ->set_op_type("AveragePool");
  });
  const Outcome outcome = graphferry("check shapes m.onnx");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("first at +block 0, op .+ \\(pool2d\\)"));
}

TEST_F(Cli, RunsAsPaddleDid) {
  ASSERT_EQ(graphferry("run shapes --inputs shapes/inputs.npz -o out.npz").exit_code, 0);
  const checker::NamedTensor expected = checker::read_npz(scratch_ / "shapes/outputs.npz").at(0);
  const checker::NamedTensor found = checker::read_npz(scratch_ / "out.npz").at(0);
  EXPECT_EQ(found.name, expected.name);
  EXPECT_TRUE(close(expected.tensor, found.tensor));
  EXPECT_EQ(
      graphferry("convert shapes -o m.onnx --inputs shapes/inputs.npz --expect shapes/outputs.npz")
          .exit_code,
      0);
}

TEST_F(Cli, LeavesTheOutputAloneAfterAnyFailure) {
  scratch_.write("m.onnx", "old");
  scratch_.write("page.pdmodel", "<html>");
  scratch_.write("cut.pdmodel", read_file(scratch_ / "shapes/model.pdmodel").substr(0, 999));
  checker::write_npz(scratch_ / "wrong.npz", {{"y", Tensor::zeros(DType::Float32, {3, 3})}});
  const Strings before = scratch_.listing();
  const std::vector<std::tuple<std::string, int, std::string>> failures = {
      {"missing", 2, "missing: No such file"},
      {"page.pdmodel", 2, "page.pdmodel: this is a web page"},
      {"cut.pdmodel", 2, "cut.pdmodel: it starts like a Paddle graph, but is cut short"},
      {"shapes/model.pdiparams", 2, "looks like Paddle weights"},
      {"shapes --input-shape x=1", 2, "there is no input 'x'; the inputs are image"},
      {"shapes --inputs cut.pdmodel", 2, "cut.pdmodel: this is not an .npz file"},
      {"shapes --opset 3", 2, "--opset"},
      {"shapes --inputs shapes/inputs.npz --expect wrong.npz", 1, ""},
  };
  for (const auto& [arguments, exit_code, message] : failures) {
    const Outcome outcome = graphferry("convert -o m.onnx " + arguments);
    EXPECT_EQ(outcome.exit_code, exit_code) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(read_file(scratch_ / "m.onnx"), "old");
    EXPECT_EQ(scratch_.listing(), before);
  }
}

TEST_F(Cli, ListsAllUnsupportedOperatorsAsPlainText) {
  damage([](onnx::GraphProto& graph) {
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      if (node.op_type() == "Conv") node.set_op_type("Odd\x1b[2J");
      if (node.op_type() == "Softmax") node.set_op_type("Other");
    }
  });
  scratch_.write("out.onnx", "old");
  const Outcome outcome = graphferry("convert m.onnx -o out.onnx --target openvino");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("Odd\\x1b[2J x2"), HasSubstr("Other x1")));
  EXPECT_EQ(read_file(scratch_ / "out.onnx"), "old");
  EXPECT_THAT(graphferry("inspect m.onnx").out, HasSubstr("blocked   Other x1"));
}

TEST_F(Cli, ConvertsOntoItsOwnInput) {
  ASSERT_EQ(graphferry("convert shapes -o m.onnx").exit_code, 0);
  EXPECT_EQ(graphferry("convert m.onnx -o m.onnx --opset 13").exit_code, 0);
  EXPECT_EQ(graphferry("check shapes m.onnx").exit_code, 0);
}

TEST_F(Cli, ExplainsItself) {
  EXPECT_EQ(graphferry("--version").out, "graphferry " + version() + "\n");
  EXPECT_THAT(graphferry("--help").out, AllOf(HasSubstr("convert"), HasSubstr("Exit codes")));
  EXPECT_THAT(graphferry("inspect shapes --ir").out, HasSubstr("= Conv($0, @conv2d_0.w_0"));
  EXPECT_THAT(graphferry("ops").out, ::testing::ContainsRegex("paddle +conv2d +supported"));
  EXPECT_EQ(graphferry("").exit_code, 2);
  EXPECT_EQ(graphferry("convert shapes -o m.txt").exit_code, 2);
}

TEST_F(Cli, ListsAndChoosesTheExamplesOfASpec) {
  scratch_.write("relu.txt",
                 R"(x, y = Input("x", "TENSOR_FLOAT32", "{1}"), Output("y", "TENSOR_FLOAT32", "{1}")
Model().Operation("RELU1", x).To(y)
Example({x: [3], y: [1]}).AddVariations(DataTypeConverter("quant8", scale=0.5, zeroPoint=9)))");
  EXPECT_EQ(json::parse(graphferry("inspect relu.txt --json").out)["examples"],
            json({"relu", "relu_quant8"}));
  EXPECT_THAT(graphferry("convert relu.txt --example relu_quant8 -o m.onnx").out,
              AllOf(HasSubstr("identical outputs"), HasSubstr("example relu_quant8")));
  const json all = json::parse(graphferry("convert relu.txt --all-examples -o all --json").out);
  EXPECT_EQ(all["verdict"], "match");
  EXPECT_EQ(all["examples"][1]["written"], (fs::path("all") / "relu_quant8.onnx").string());
  EXPECT_EQ(graphferry("check relu.txt all/relu.onnx").exit_code, 0);
  EXPECT_EQ(graphferry("check relu.txt all/relu_quant8.onnx").exit_code, 1);
  EXPECT_THAT(graphferry("run shapes --example a -o out.npz").err,
              HasSubstr("only an NNAPI spec has examples"));
}

}  // namespace
}  // namespace graphferry::testing
