#include "frontends/onnx/onnx.h"

#include <onnx/onnx_pb.h>

#include <set>

#include "backends/onnx/onnx.h"
#include "driver/load.h"
#include "frontends/onnx/lower/lowering.h"
#include "tests/support/recordings.h"

namespace graphferry::testing {
namespace {

namespace pb = ::onnx;

pb::ModelProto written(const Graph& graph, std::optional<int64_t> opset = std::nullopt) {
  const Scratch scratch;
  pb::ModelProto model;
  EXPECT_TRUE(model.ParseFromString(read_file(write_onnx(graph, scratch / "m.onnx", opset))));
  return model;
}

Strings node_types(const pb::ModelProto& model) {
  return map(model.graph().node(), [](const pb::NodeProto& node) { return node.op_type(); });
}

TEST(OnnxWriter, GivesEachInt8WeightAZeroPointOfItsOwn) {
  const pb::ModelProto model = written(unary_graph(floats({2}), [](Value x) {
    const auto weight = [&](const Ints& values) {
      return emit(Op::DequantizeLinear, {x.builder().constant(Tensor::of(values).cast(DType::Int8)),
                                         scalar_like(x, 0.5), x.builder().scalar(DType::Int8, 0)});
    };
    return x * weight({1, 2}) + weight({3, 4});
  }));
  std::set<std::string> zero_points;
  for (const pb::NodeProto& node : model.graph().node()) {
    if (node.op_type() == "DequantizeLinear") zero_points.insert(node.input(2));
  }
  EXPECT_EQ(zero_points.size(), 2);
}

TEST(OnnxWriter, PutsTheWeightsOfALargeModelInAFileOfTheirOwn) {
  std::mt19937 engine = seeded_engine();
  const Graph graph = unary_graph(floats({3, 50}), [&](Value x) {
    const auto weight = [&](const Ints& shape) {
      return x.builder().constant(random_floats(shape, engine));
    };
    return matmul(matmul(x, weight({50, 99})) + weight({99}), transpose(weight({70, 99}), {1, 0}));
  });
  const Scratch scratch;
  const auto write = [&](int64_t max_bytes) {
    StagedFile file(scratch / "m.onnx");
    std::optional<StagedFile> data;
    const auto backend = backends::onnx::make_backend(
        {evaluator::folding(Folding::kWeights), "test", true, false, {}, false, max_bytes});
    write_verified(*backend, graph, {file, "m.data", [&]() -> StagedFile& {
                                       return data.emplace(scratch / "m.data");
                                     }});
    data ? file.commit_with(*data) : file.commit();
  };
  write(INT32_MAX);
  const auto whole = static_cast<int64_t>(fs::file_size(scratch / "m.onnx"));
  write(whole);
  EXPECT_THAT(scratch.listing(), ElementsAre("m.onnx"));
  write(whole - 1);
  EXPECT_LT(fs::file_size(scratch / "m.onnx"), 2000);
  EXPECT_EQ(fs::file_size(scratch / "m.data"), 5 * 4096 + 70 * 99 * 4);
  const Tensor x = random_floats({3, 50}, engine);
  EXPECT_TRUE(close(evaluator::evaluate(graph, {x})[0],
                    evaluator::evaluate(read_onnx(scratch / "m.onnx"), {x})[0]));
  EXPECT_THAT(error_of([&] { write(100); }), HasSubstr("a single ONNX file holds at most"));

  // The check reads a model before its data file has its final name.
  fs::rename(scratch / "m.data", scratch / "elsewhere");
  const Source moved = {scratch / "m.onnx", scratch / "elsewhere"};
  EXPECT_TRUE(close(evaluator::evaluate(graph, {x})[0],
                    evaluator::evaluate(driver::load(moved, driver::Purpose::Use).graph, {x})[0]));
  write(whole);
  EXPECT_THAT(error_of([&] { driver::load(moved, driver::Purpose::Use); }),
              HasSubstr("this model has 0"));
}

TEST(OnnxWriter, KeepsNamesAndDynamicDimensions) {
  const pb::ModelProto model =
      written(unary_graph(floats({Dim::symbol("batch"), 3}), [](Value x) { return exp(x); }));
  const pb::ValueInfoProto& output = model.graph().output(0);
  EXPECT_EQ(model.graph().input(0).name(), "x0");
  EXPECT_EQ(output.name(), "y0");
  EXPECT_EQ(output.type().tensor_type().shape().dim(0).dim_param(), "batch");
  EXPECT_EQ(output.type().tensor_type().shape().dim(1).dim_value(), 3);
  EXPECT_EQ(model.opset_import(0).version(), 17);
  EXPECT_EQ(model.ir_version(), 8);
}

TEST(OnnxWriter, StreamsLargeWeightsWhole) {
  std::mt19937 engine = seeded_engine();
  const Tensor weights = random_floats({70, 70}, engine);
  const pb::ModelProto model = written(unary_graph(
      floats({70}), [&](Value x) { return matmul(x, x.builder().weight("w", weights)); }));
  ASSERT_EQ(model.graph().initializer_size(), 1);
  EXPECT_EQ(model.graph().initializer(0).name(), "w");
  EXPECT_EQ(model.graph().initializer(0).raw_data(), weights.bytes());
}

TEST(OnnxWriter, DecomposesWhatTheOpsetLacks) {
  const Graph graph = unary_graph(floats({3}), [](Value x) { return emit(Op::HardSwish, {x}); });
  EXPECT_THAT(node_types(written(graph)), ElementsAre("HardSwish"));
  EXPECT_THAT(node_types(written(graph, 11)), ElementsAre("HardSigmoid", "Mul"));
}

TEST(OnnxWriter, RaisesOnlyAnOpsetThatWasNotAskedFor) {
  const Graph graph = unary_graph(Type(DType::Int32, {3}), [](Value x) {
    return emit(Op::BitwiseAnd, {x, x});
  });
  EXPECT_EQ(written(graph).opset_import(0).version(), 18);
  EXPECT_THAT(error_of([&] { written(graph, 13); }),
              AllOf(HasSubstr("unsupported: opset 13"), HasSubstr("the lowest that can is 18"),
                    HasSubstr("BitwiseAnd")));
}

TEST(OnnxWriter, WidensTypesThatRuntimesLack) {
  const Graph graph = unary_graph(Type(DType::Bool, {3}), [](Value x) { return where(x, x, x); });
  EXPECT_THAT(node_types(written(graph)), ::testing::IsSupersetOf({"Cast", "Where"}));
}

TEST(OnnxWriter, GivesEachOutputItsNameEvenWhenValuesRepeat) {
  const Graph graph = make_graph({floats({2})}, [](const Values& x) {
    return Values{x[0], x[0], scalar_like(x[0], 5)};
  });
  const Scratch scratch;
  const Graph back = read_onnx(write_onnx(graph, scratch / "m.onnx"));
  EXPECT_THAT(map(back.outputs, [](const Output& output) { return output.name; }),
              ElementsAre("y0", "y1", "y2"));
  EXPECT_THAT(evaluator::evaluate(back, {Tensor::zeros(DType::Float32, {2})})[2].to_floats(),
              ElementsAre(5));
}

/// Runs one node of an opset on x = [[1, 2, 3], [4, 5, 6]]. Its other operands are x too, or
/// `shape`.
Tensor run_foreign(const std::string& type, const Strings& inputs,
                   const std::map<std::string, int64_t>& attributes, int64_t opset) {
  pb::ModelProto model = written(unary_graph(floats({2, 3}), [](Value x) {
    return reshape(x, {3, 2});
  }));
  model.mutable_opset_import(0)->set_version(opset);
  pb::NodeProto& node = *model.mutable_graph()->mutable_node(0);
  const std::string shape = node.input(1);
  node.set_op_type(type);
  node.clear_input();
  for (const std::string& input : inputs) node.add_input(input == "shape" ? shape : "x0");
  for (const auto& [name, value] : attributes) {
    pb::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(pb::AttributeProto::INT);
    attribute.set_i(value);
  }
  const Scratch scratch;
  const Tensor x = Tensor::of(std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3});
  return evaluator::evaluate(read_onnx(scratch.write("m.onnx", model.SerializeAsString())), {x})[0];
}

TEST(OnnxReader, ReadsOperatorsThatOnlyOtherToolsWrite) {
  EXPECT_THAT(run_foreign("Gemm", {"x", "x"}, {{"transB", 1}}, 13).to_floats(),
              ElementsAre(14, 32, 32, 77));
  EXPECT_THAT(run_foreign("Flatten", {"x"}, {{"axis", 2}}, 13).shape(), ElementsAre(6, 1));
  EXPECT_THAT(run_foreign("Transpose", {"x"}, {}, 13).to_floats(), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(run_foreign("ConstantOfShape", {"shape"}, {}, 13).to_floats(),
              ElementsAre(0, 0, 0, 0, 0, 0));
}

TEST(OnnxReader, GivesSoftmaxTheMeaningOfItsOpset) {
  EXPECT_NEAR(run_foreign("Softmax", {"x"}, {{"axis", 0}}, 11).to_floats()[5], 0.63369, 1e-5);
  EXPECT_NEAR(run_foreign("Softmax", {"x"}, {{"axis", 0}}, 13).to_floats()[5], 0.95257, 1e-5);
}

TEST(OnnxReader, RefusesAnAttributeThatItWouldMisread) {
  EXPECT_THAT(error_of([] {
                run_foreign("ArgMax", {"x"}, {{"select_any_index", 1}}, 13);
              }),
              AllOf(HasSubstr("unsupported"), HasSubstr("select_any_index = 1")));
}

TEST(OnnxReader, ReportsEveryTruncationOfAFile) {
  const std::string bytes =
      written(unary_graph(floats({2}), [](Value x) { return x + 1; })).SerializeAsString();
  const Scratch scratch;
  for (size_t length = 0; length < bytes.size(); ++length) {
    const fs::path path = scratch.write("cut.onnx", bytes.substr(0, length));
    EXPECT_THAT(error_of([&] { read_onnx(path); }),
                AllOf(HasSubstr("bad input"), HasSubstr("cut.onnx")))
        << length;
  }
}

TEST(OnnxReader, TakesWeightsFromAFileBesideTheModelAndNowhereElse) {
  const Tensor weights = Tensor::of(std::vector<float>(40, 1.5));
  pb::ModelProto model = written(
      unary_graph(floats({40}), [&](Value x) { return x + x.builder().weight("w", weights); }));
  pb::TensorProto& stored = *model.mutable_graph()->mutable_initializer(0);
  stored.clear_raw_data();
  stored.set_data_location(pb::TensorProto::EXTERNAL);
  const Scratch scratch;
  scratch.write("data", "abc" + std::string(weights.bytes()));
  const auto read_from = [&](const char* location, const char* offset) {
    stored.clear_external_data();
    for (const auto& [key, value] :
         {std::pair("location", location), std::pair("offset", offset)}) {
      pb::StringStringEntryProto& entry = *stored.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    return read_onnx(scratch.write("m.onnx", model.SerializeAsString()));
  };
  EXPECT_TRUE(close(weights, evaluator::evaluate(read_from("data", "3"),
                                                 {Tensor::zeros(DType::Float32, {40})})[0]));
  EXPECT_THAT(error_of([&] { read_from("data", "4"); }), HasSubstr("may be cut short"));
  EXPECT_THAT(error_of([&] { read_from("missing", "0"); }), HasSubstr("missing: No such file"));
  EXPECT_THAT(error_of([&] { read_from("../data", "3"); }), HasSubstr("leads out of"));
}

TEST(OnnxReader, RefusesAFunctionThatCallsItself) {
  pb::ModelProto model = written(unary_graph(floats({2}), [](Value x) { return exp(x); }));
  pb::NodeProto& call = *model.mutable_graph()->mutable_node(0);
  call.set_domain("own");
  pb::FunctionProto& function = *model.add_functions();
  function.set_domain("own");
  function.set_name("Exp");
  function.add_input(call.input(0));
  function.add_output(call.output(0));
  *function.add_node() = call;
  const Scratch scratch;
  EXPECT_THAT(error_of([&] { read_onnx(scratch.write("m.onnx", model.SerializeAsString())); }),
              HasSubstr("nest more than 64 deep"));
}

TEST(OnnxReader, ADynamicBatchPassesAReshapeWithAConstantBatchSize) {
  const Scratch scratch;
  const fs::path path = write_onnx(unary_graph(floats({1, 2, 3}),
                                               [](Value x) {
                                                 return reshape(x, {1, -1});
                                               }),
                                   scratch / "m.onnx");
  const ModelInfo model = inspect({.path = path, .input_shapes = {{"x0", {"N", "2", "3"}}}});
  EXPECT_THAT(*model.outputs[0].shape, ElementsAre("N", "6"));
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("follows the batch")));
}

TEST(OnnxReader, OutputsCutsAroundWhatIsNotSupported) {
  pb::ModelProto model = written(make_graph({floats({2}), floats({2})}, [](const Values& x) {
    const Value kept = exp(x[0]);
    kept.name_if_unnamed("kept");
    return Values{kept + x[1]};
  }));
  model.mutable_graph()->mutable_node(1)->set_op_type("Strange");
  const Scratch scratch;
  Source source = {.path = scratch.write("m.onnx", model.SerializeAsString()), .outputs = {"kept"}};
  const ModelInfo cut = inspect(source);
  EXPECT_TRUE(cut.obstacles.empty());
  EXPECT_THAT(
      map(concatenated(cut.inputs, cut.outputs), [](const Port& port) { return port.name; }),
      ElementsAre("x0", "kept"));
  source.outputs = {"kpt"};
  EXPECT_THAT(error_of([&] { inspect(source); }), HasSubstr("the nearest are kept"));
}

TEST(OnnxTable, EveryLoweringHasARecordedCase) {
  std::set<std::string> covered;
  for (const auto& [name, recording] : recordings("onnx")) {
    const Scratch scratch;
    for (const auto& [op, count] : inspect(recording.stage(scratch)).operators)
      covered.insert(frontends::onnx::table()
                         .find(op, op == "Upsample" ? 7 : frontends::onnx::kHighestOpset)
                         ->lowering);
  }
  for (const std::string& name : frontends::onnx::lowerings().names())
    EXPECT_TRUE(covered.contains(name)) << name;
}

TEST(OnnxTable, RowsAndLoweringsNameEachOther) {
  std::set<std::string> named;
  for (const mappings::ImportRow& row : frontends::onnx::table().rows()) named.insert(row.lowering);
  named.erase("");
  EXPECT_THAT(frontends::onnx::lowerings().names(), ::testing::UnorderedElementsAreArray(named));
}

}  // namespace
}  // namespace graphferry::testing
