#include "backends/paddle/emit/emitter.h"
#include "driver/load.h"
#include "driver/staged_model.h"
#include "tests/support/recordings.h"

namespace graphferry::testing {
namespace {

namespace paddle = backends::paddle;

driver::StagedModel::Summary write_model(const Graph& graph, const fs::path& path) {
  const ConvertOptions options;
  driver::StagedModel staged(path, options);
  driver::StagedModel::Summary summary = staged.write(graph, staged.backend().passes());
  staged.commit();
  return summary;
}

TEST(PaddleOutput, ReadsBackAnOutputWhoseRankIsDynamic) {
  const Graph graph = unary_graph(floats({2, Dim::symbol("n")}), [](Value x) {
    return emit(Op::SqueezeOnes, {x}, {{"axes", Ints{1}}});
  });
  const Scratch scratch;
  write_model(graph, scratch / "m.json");
  const Graph read = driver::load({scratch / "m.json"}, driver::Purpose::Use).graph;
  for (const Ints& shape : {Ints{2, 1}, Ints{2, 3}}) {
    const Tensors inputs = {Tensor::zeros(DType::Float32, shape)};
    EXPECT_EQ(evaluator::evaluate(read, inputs)[0].shape(),
              evaluator::evaluate(graph, inputs)[0].shape());
  }
}

TEST(PaddleOutput, PassesTheCheckWhenAFusedLayerHasAConstantResult) {
  std::mt19937 engine = seeded_engine();
  const Graph graph = unary_graph(floats({2, 3, 4, 4}), [&](Value x) {
    return emit(Op::Conv, {x, x.builder().constant(random_floats({1, 3, 1, 1}, engine))}) * 0 + 3;
  });
  const Scratch scratch;
  const Source source = {write_onnx(graph, scratch / "m.onnx")};
  EXPECT_NE(convert(source, scratch / "m.json").check.verdict, Verdict::Mismatch);
}

TEST_P(RecordedCase, SurvivesBothPaddleFormats) {
  Graph graph = load();
  for (const char* name : {"first.pdmodel", "second.json"}) {
    SCOPED_TRACE(name);
    write_model(graph, scratch_ / name);
    graph = driver::load({scratch_ / name}, driver::Purpose::Use).graph;
    recording_.expect_outputs_of(graph);
  }
}

TEST(PaddleExportTable, RowsAndEmissionsNameEachOther) {
  std::set<std::string> named;
  for (paddle::Format format : {paddle::Format::Json, paddle::Format::Protobuf}) {
    for (const auto& [key, row] : paddle::Table::of(format).rows()) named.insert(row.emission);
  }
  named.erase("");
  EXPECT_THAT(map(paddle::emissions(), [](const auto& entry) { return entry.first; }),
              ::testing::UnorderedElementsAreArray(named));
}

class PaddleWriter : public ::testing::Test {
 protected:
  /// Writes the graph as a .pdmodel, and returns its operator counts.
  std::map<std::string, int64_t> operators_of(const Graph& graph) const {
    write_model(graph, scratch_ / "m.pdmodel");
    return inspect({scratch_ / "m.pdmodel"}).operators;
  }

  static Graph scaled(double factor) {
    return make_graph({floats({2})}, [&](const Values& x) {
      return Values{x[0] *
                    x[0].builder().constant(Tensor::of(Floats{factor, 1}).cast(DType::Float32))};
    });
  }

  Scratch scratch_;
};

TEST_F(PaddleWriter, GivesTheExampleBackWithItsOwnOperators) {
  const Source source = {repository("examples/shapes")};
  ASSERT_EQ(convert(source, scratch_ / "m.pdmodel").check.verdict, Verdict::Match);
  const auto written = inspect({scratch_ / "m.pdmodel"}).operators;
  for (const char* op : {"conv2d", "pool2d", "matmul_v2"})
    EXPECT_EQ(written.at(op), inspect(source).operators.at(op)) << op;
}

TEST_F(PaddleWriter, AvoidsTheKernelsThatDifferFromTheIr) {
  const auto written = operators_of(make_graph({floats({1, 2, 5, 5})}, [](const Values& x) {
    return Values{emit(Op::Round, x), equal(x[0], 1), emit(Op::LogSoftmax, x),
                  slice(x[0], 2, 3, 0, -2),
                  emit(Op::AdaptivePool, x, {{"kind", "max"}, {"sizes", Ints{2, 2}}})};
  }));
  for (const char* op : {"round", "equal", "log_softmax", "strided_slice", "pool2d"})
    EXPECT_FALSE(written.contains(op)) << op;
}

TEST_F(PaddleWriter, PadsAnExclusiveSumThatMayHaveOneElement) {
  const Graph graph = make_graph({floats({Dim::symbol("n")})}, [](const Values& x) {
    return Values{cumulative_sum(x[0], 0, true)};
  });
  EXPECT_TRUE(operators_of(graph).contains("pad"));
  const Graph written = driver::load({scratch_ / "m.pdmodel"}, driver::Purpose::Use).graph;
  EXPECT_THAT(evaluator::evaluate(written, {Tensor::of(std::vector{3.F, 4.F})})[0].to_floats(),
              ElementsAre(0, 3));
}

TEST_F(PaddleWriter, ReshapesADataDependentShapeWithoutAnEmptyTensor) {
  write_model(
      make_graph({floats({2, 2})},
                 [](const Values& x) { return Values{reshape(emit(Op::NonZero, x), {-1})}; }),
      scratch_ / "m.pdmodel");
  // The gather supplies the padding elements when the result is empty.
  EXPECT_TRUE(inspect({scratch_ / "m.pdmodel"}).operators.contains("gather"));
  const Graph written = driver::load({scratch_ / "m.pdmodel"}, driver::Purpose::Use).graph;
  const auto found_in = [&](const std::vector<float>& cells) {
    return evaluator::evaluate(written, {Tensor::of(cells, {2, 2})})[0].to_ints();
  };
  EXPECT_THAT(found_in({0, 5, 5, 5}), ElementsAre(0, 1, 1, 1, 0, 1));
  EXPECT_THAT(found_in({0, 0, 0, 0}), ElementsAre());
}

TEST_F(PaddleWriter, StillFailsToReshapeAMismatchedDataDependentShape) {
  write_model(make_graph({floats({2, 2})},
                         [](const Values& x) {
                           return Values{reshape(emit(Op::NonZero, x), {4, -1})};
                         }),
              scratch_ / "m.pdmodel");
  const Graph written = driver::load({scratch_ / "m.pdmodel"}, driver::Purpose::Use).graph;
  const auto found_in = [&](const std::vector<float>& cells) {
    return evaluator::evaluate(written, {Tensor::of(cells, {2, 2})})[0].to_ints();
  };
  EXPECT_THAT(found_in({0, 5, 5, 0}), ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(error_of([&] { found_in({0, 5, 5, 5}); }), HasSubstr("reshape"));
}

TEST_F(PaddleWriter, AddsAPaddingRowForTheArithmeticOfACast) {
  const auto pads_with_cast_to = [&](DType dtype) {
    return operators_of(make_graph({floats({2})}, [&](const Values& x) {
      return Values{cast(emit(Op::NonZero, x), dtype)};
    }))["pad"];
  };
  for (DType dtype : {DType::Float16, DType::UInt16})
    EXPECT_EQ(pads_with_cast_to(dtype), pads_with_cast_to(DType::Int32) + 1);
}

TEST_F(PaddleWriter, NamesNoVariableLikeAnEntryOfAnArray) {
  paddle::Program program;
  program.variables.push_back({Type::sequence_of(floats({}))});
  program.variables.resize(30, {floats({})});
  name_variables(program, Graph(), paddle::Format::Protobuf);
  const auto starts_alike = [&](const paddle::Variable& variable) {
    return variable.name.starts_with(program.variables[0].name);
  };
  EXPECT_EQ(std::ranges::count_if(program.variables, starts_alike), 1);
}

TEST_F(PaddleWriter, KeepsQuantizedWeightsAsBytes) {
  const auto summary = write_model(
      make_graph(
          {floats({100, 100})},
          [](const Values& x) {
            const Value bytes = x[0].builder().constant(Tensor::zeros(DType::Int8, {100, 100}));
            return Values{x[0] + emit(Op::DequantizeLinear, {bytes, scalar_like(x[0], 0.5)})};
          }),
      scratch_ / "m.pdmodel");
  EXPECT_THAT(summary.bytes, AllOf(::testing::Gt(10'000), ::testing::Lt(12'000)));
}

TEST_F(PaddleWriter, PromotesInputAndOutputTypesThatPaddleCannotFeed) {
  write_model(make_graph({{DType::Int16, {2}}, {DType::UInt32, {2}}},
                         [](const Values& x) {
                           return Values{x[0] + 1, x[1] + 1};
                         }),
              scratch_ / "m.json");
  const ModelInfo model = inspect({scratch_ / "m.json"});
  EXPECT_THAT(map(concatenated(model.inputs, model.outputs), std::mem_fn(&Port::type)),
              ElementsAre("int32", "int64", "int32", "int64"));
}

TEST_F(PaddleWriter, ListsAllUnsupportedOperators) {
  const Graph graph = make_graph({floats(Shape(7, 2))}, [](const Values& x) {
    return Values{argmax(x[0], 0), cast(cast(x[0], DType::UInt64), DType::Bool)};
  });
  EXPECT_THAT(error_of([&] { write_model(graph, scratch_ / "m.pdmodel"); }),
              AllOf(HasSubstr("unsupported"), HasSubstr("arg_max takes at most 6 axes"),
                    HasSubstr("no uint64")));
  EXPECT_THAT(scratch_.listing(), ElementsAre());
}

TEST_F(PaddleWriter, ReplacesBothFiles) {
  write_model(scaled(2), scratch_ / "m.pdmodel");
  const std::string weights = read_file(scratch_ / "m.pdiparams");
  write_model(scaled(3), scratch_ / "m.pdmodel");
  EXPECT_THAT(scratch_.listing(), ElementsAre("m.pdiparams", "m.pdmodel"));
  EXPECT_NE(read_file(scratch_ / "m.pdiparams"), weights);
}

TEST_F(PaddleWriter, LeavesTheWeightsOfAnotherGraphAlone) {
  write_model(scaled(2), scratch_ / "m.json");
  const auto attempt = [&] { convert({scratch_ / "m.json"}, scratch_ / "m.pdmodel"); };
  EXPECT_THAT(error_of(attempt), AllOf(HasSubstr("bad input"), HasSubstr("m_converted.pdmodel")));
  fs::rename(scratch_ / "m.json", scratch_ / "__model__");
  EXPECT_THAT(error_of(attempt), HasSubstr("may belong to another graph"));
  EXPECT_THAT(scratch_.listing(), ElementsAre("__model__", "m.pdiparams"));
}

TEST_F(PaddleWriter, UsesPaddlesOwnLayers) {
  std::mt19937 engine = seeded_engine();
  const auto written = operators_of(make_graph({{DType::Int64, {2, 3}}}, [&](const Values& ids) {
    const Value x = gather(ids[0].builder().constant(random_floats({7, 4}, engine)), ids[0]);
    return Values{power(1 - x * sigmoid(x), 2)};
  }));
  for (const char* op : {"lookup_table_v2", "silu", "scale", "pow"})
    EXPECT_TRUE(written.contains(op)) << op;
}

TEST_F(PaddleWriter, UsesPaddlesQuantizationOnlyAroundZero) {
  const auto quantizes_with = [&](int64_t zero_point) {
    return operators_of(
               make_graph({floats({2, 3})},
                          [&](const Values& x) {
                            const Value step = scalar_like(x[0], 0.25);
                            const Value zero = Term(zero_point).as(x[0].builder(), DType::Int8);
                            return Values{
                                emit(Op::DequantizeLinear,
                                     {emit(Op::QuantizeLinear, {x[0], step, zero}), step, zero})};
                          }))
        .contains("quantize_linear");
  };
  EXPECT_TRUE(quantizes_with(0));
  EXPECT_FALSE(quantizes_with(3));
}

TEST_F(PaddleWriter, StoresWeightsInFp16) {
  std::mt19937 engine = seeded_engine();
  const Graph graph = unary_graph(floats({1, 60}), [&](Value x) {
    return matmul(x, x.builder().constant(random_floats({60, 60}, engine)));
  });
  const Source source = {write_onnx(graph, scratch_ / "m.onnx")};
  const ConvertResult result = convert(source, scratch_ / "m.pdmodel", {.fp16 = true});
  EXPECT_EQ(result.check.verdict, Verdict::Match);
  EXPECT_THAT(fs::file_size(scratch_ / "m.pdiparams"),
              AllOf(::testing::Gt(7'200U), ::testing::Lt(7'300U)));
}

TEST_F(PaddleWriter, TrainsWeightsButNotStatisticsOrMasks) {
  const Graph graph = unary_graph(floats({1, 2}), [](Value x) {
    const auto named = [&](const char* name, float second) {
      return x.builder().weight(name, Tensor::of(std::vector{1.F, second}));
    };
    const Value y =
        emit(Op::BatchNormalization, {x - named("pixel_mean", 2), named("scale", 2),
                                      named("bias", 2), named("mean", 2), named("variance", 2)});
    return y * named("gamma", 2) + named("mask", -1e9F);
  });
  const paddle::Weights weights(graph, UseDef(graph));
  Strings trained;
  for (Value constant : constants_of(graph)) {
    if (weights.is_trainable(constant)) trained.push_back(weights.name_of(constant));
  }
  EXPECT_THAT(trained, ElementsAre("scale", "bias", "gamma"));
}

TEST_F(PaddleWriter, ListsWhatLiteCannotRun) {
  const Graph graph = make_graph({floats({3})}, [](const Values& x) {
    return Values{emit(Op::Atan, x), emit(Op::NonZero, x)};
  });
  const Source source = {write_onnx(graph, scratch_ / "m.onnx")};
  EXPECT_THAT(error_of([&] { convert(source, scratch_ / "m.pdmodel", {.target = "paddle-lite"}); }),
              AllOf(HasSubstr("unsupported"), HasSubstr("has no Atan"), HasSubstr("empty tensor")));
}

TEST_F(PaddleWriter, ChecksScalarsAndBooleansForLite) {
  const Graph graph = make_graph({floats({3}), floats({})}, [](const Values& x) {
    return Values{sum(x[0]) * x[1], x[0] < x[1], argmax(x[0], 0)};
  });
  const Source source = {write_onnx(graph, scratch_ / "m.onnx")};
  EXPECT_EQ(convert(source, scratch_ / "m.pdmodel", {.target = "paddle-lite"}).check.verdict,
            Verdict::Match);
}

TEST_F(PaddleWriter, TakesOnlyATargetThatLoadsTheFormat) {
  const auto error_for = [&](const char* target) {
    return error_of(
        [&] { convert({repository("examples/shapes")}, scratch_ / "m.json", {.target = target}); });
  };
  EXPECT_THAT(error_for("paddle-lite"), HasSubstr("must end in .pdmodel for paddle-lite"));
  EXPECT_THAT(error_for("lite"), HasSubstr("there is no target 'lite'"));
}

TEST_F(PaddleWriter, TakesNoOpset) {
  EXPECT_THAT(
      error_of([&] { convert({repository("examples/shapes")}, scratch_ / "m.json", {13}); }),
      HasSubstr("only ONNX has opsets"));
}

}  // namespace
}  // namespace graphferry::testing
