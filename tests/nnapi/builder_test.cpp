#include <nlohmann/json.hpp>

#include "graphferry/linalg.h"
#include "graphferry/nnapi.h"
#include "tests/support/support.h"

// Tests graphs that are built in code, through the public headers.
namespace graphferry::testing {
namespace {

using nnapi::Model;

// Android's codes.
enum : int32_t {
  kInt32 = 1,
  kFloats = 3,
  kBytes = 5,
  kFlags = 9,
  kPerChannel = 11,
  kModel = 15,
  kInts = 4
};
enum : int32_t { kConv2d = 3, kAbs = 38, kNeg = 67, kIf = 96 };

template <typename T>
uint32_t constant(Model& model, const nnapi::OperandType& type, const std::vector<T>& values) {
  const uint32_t index = model.add_operand(type);
  model.set_operand_value(index, values.data(), values.size() * sizeof(T));
  return index;
}

Model unary(int32_t operation) {
  Model model;
  const uint32_t x = model.add_operand({kFloats, {0}});
  const uint32_t y = model.add_operand({kFloats, {0}});
  model.add_operation(operation, {x}, {y});
  model.identify_inputs_and_outputs({x}, {y});
  model.finish();
  return model;
}

/// Builds two 1x1 convolutions, each of which multiplies by a quarter.
graphferry::Model quartering() {
  Model model;
  const uint32_t filter = constant<int8_t>(model, {kPerChannel, {1, 1, 1, 1}}, {1});
  model.set_operand_symm_per_channel_quant_params(filter, 0, {0.25});
  const uint32_t bias = constant<int32_t>(model, {kInts, {1}}, {0});
  const uint32_t none = constant<int32_t>(model, {kInt32}, {0});
  const uint32_t one = constant<int32_t>(model, {kInt32}, {1});
  const nnapi::OperandType image = {kBytes, {0, 1, 4, 1}, 1, 100};
  const uint32_t x = model.add_operand(image, "image");
  const uint32_t y = model.add_operand(image);
  const uint32_t z = model.add_operand(image);
  model.add_operation(kConv2d, {y, filter, bias, one, one, one, none}, {z});
  model.add_operation(kConv2d, {x, filter, bias, one, one, one, none}, {y});
  model.identify_inputs_and_outputs({x}, {y, z});
  model.finish();
  return model.build();
}

TEST(NnapiBuilder, RequantizesAsAndroidDoes) {
  // The multiplication rounds 5 / 2 up to 3, and the shift rounds 3 / 2 up to 2. Rounding only once
  // would give 1.
  const auto outputs =
      quartering().run({Array::of<uint8_t>("uint8", {1, 1, 4, 1}, {105, 102, 98, 90})});
  EXPECT_THAT(outputs.at(0).values<uint8_t>(), ElementsAre(102, 101, 99, 97));
}

TEST(NnapiBuilder, KeepsAModelQuantizedAndTransposesItOnlyAtItsEnds) {
  const Scratch scratch;
  const ConvertResult result = quartering().convert(scratch / "m.onnx");
  EXPECT_EQ(result.check.verdict, Verdict::Match) << result.check.reason;
  EXPECT_EQ(result.check.outputs.at(0).largest_error, 1);
  EXPECT_EQ(result.inputs.at(0).name, "image");
  EXPECT_EQ(result.outputs.at(0).type, "uint8");
  const Graph written = read_onnx(scratch / "m.onnx");
  EXPECT_EQ(std::ranges::count(ops_of(written), "QuantizeLinear"), 2);
  EXPECT_EQ(std::ranges::count(ops_of(written), "Transpose"), 3);
  for_each_node(written.body, [](const Node& node) {
    EXPECT_TRUE(node.op != Op::Transpose || node.inputs[0].dtype() == DType::UInt8);
  });
  for (Value weight : constants_of(written))
    EXPECT_TRUE(weight.rank() < 4 || weight.dtype() == DType::Int8);
}

TEST(NnapiBuilder, TakesSubgraphs) {
  Model model;
  const uint32_t flag = model.add_operand({kFlags, {1}});
  const uint32_t x = model.add_operand({kFloats, {2}});
  const uint32_t y = model.add_operand({kFloats, {2}});
  const uint32_t then = model.add_operand({kModel});
  const uint32_t otherwise = model.add_operand({kModel});
  model.set_operand_value_from_model(then, unary(kAbs));
  model.set_operand_value_from_model(otherwise, unary(kNeg));
  model.add_operation(kIf, {flag, then, otherwise, x}, {y});
  model.identify_inputs_and_outputs({flag, x}, {y});
  model.finish();
  const auto result = [&](uint8_t truth) {
    return model.build()
        .run({Array::of<uint8_t>("bool", {1}, {truth}),
              Array::of<float>("float32", {2}, {-1, 2})})[0]
        .values<float>();
  };
  EXPECT_THAT(result(1), ElementsAre(1, 2));
  EXPECT_THAT(result(0), ElementsAre(1, -2));
}

TEST(NnapiBuilder, RejectsMisuse) {
  Model model;
  const uint32_t x = model.add_operand({kFloats, {2}});
  EXPECT_THAT(error_of([&] { model.add_operand({kBytes, {2}}); }), HasSubstr("the scale is 0"));
  EXPECT_THAT(error_of([&] {
                model.add_operand({kBytes, {2}, 1, 256});
              }),
              HasSubstr("the zero point 256"));
  EXPECT_THAT(error_of([&] { model.set_operand_value(x, "abc", 3); }),
              HasSubstr("3 bytes don't make a float32[2]"));
  EXPECT_THAT(error_of([&] { model.add_operation(kAbs, {x}, {7}); }),
              HasSubstr("there is no operand 7"));
  EXPECT_THAT(
      error_of([&] { model.set_operand_value_from_model(model.add_operand({kModel}), model); }),
      HasSubstr("not finished"));
  EXPECT_THAT(error_of([&] { model.build(); }), HasSubstr("not finished"));
  EXPECT_THAT(error_of([&] { model.finish(); }), HasSubstr("no outputs"));
  EXPECT_THAT(error_of([] { unary(kAbs).add_operand({kInt32}); }), HasSubstr("is finished"));
  EXPECT_THAT(error_of([] { unary(10000).build(); }),
              AllOf(HasSubstr("unsupported"), HasSubstr("operation code 10000")));
  EXPECT_THAT(error_of([] { unary(kAbs).build().run({Array::of<int32_t>("int32", {1}, {0})}); }),
              HasSubstr("the model takes float32"));
}

/// The expected outputs come from MLIR 19.
TEST(Linalg, MatchesMlirBitForBit) {
  const auto cases =
      nlohmann::json::parse(read_file(repository("tests/nnapi/zero_point_convs.json")));
  ASSERT_EQ(cases.size(), 36);
  for (const nlohmann::json& given : cases) {
    SCOPED_TRACE(given["op"]);
    const auto bytes = [&](const char* key) {
      return Array::of<int8_t>("int8", given[key]["shape"], given[key]["data"]);
    };
    const Array input = bytes("input");
    const graphferry::Model graph =
        linalg::build({given["op"], input.shape, bytes("kernel"), given["input_zero_point"],
                       given["kernel_zero_point"], given["strides"], given["dilations"]});
    const Array output = graph.run({input}).at(0);
    EXPECT_EQ(output.shape, given["output"]["shape"].get<Ints>());
    EXPECT_EQ(output.values<int32_t>(), given["output"]["data"].get<std::vector<int32_t>>());

    const Tensor tensor = Tensor::copy_of(DType::Int8, input.shape, input.bytes);
    for (int opset : {9, 17}) {  // Opset 9 has no ConvInteger.
      const Scratch scratch;
      EXPECT_EQ(graph.convert(scratch / "m.onnx", {opset}).check.verdict, Verdict::Match);
      EXPECT_EQ(evaluator::evaluate(read_onnx(scratch / "m.onnx"), {tensor}).at(0).bytes(),
                output.bytes);
    }
  }
}

TEST(Linalg, TakesAKernelAsInputAndZeroPointsBeyondAByte) {
  const graphferry::Model graph = linalg::build(
      {"depthwise_conv_2d_nhwc_hwc_q", {1, 1, 2, 1}, {"int8", {1, 2, 1}, ""}, 1000, -300});
  const auto outputs = graph.run({Array::of<int8_t>("int8", {1, 1, 2, 1}, {1, -2}),
                                  Array::of<int8_t>("int8", {1, 2, 1}, {3, 4})});
  EXPECT_THAT(outputs.at(0).values<int32_t>(), ElementsAre(-999 * 303 - 1002 * 304));
  EXPECT_THAT(error_of([] {
                linalg::build({"conv", {1}, {"int8", {1}, "a"}});
              }),
              HasSubstr("conv_2d_nhwc_hwcf_q"));
}

/// The deepest sums exceed 2^24, so a single float convolution would round them.
TEST(IntegerConvolution, DecomposesExactly) {
  std::mt19937 engine = seeded_engine();
  const auto bytes = [&](const Ints& shape, int64_t min_value, int64_t max_value) {
    return Tensor::of(map(iota(0, product(shape)),
                          [&](int64_t) { return random_between(min_value, max_value, engine); }),
                      shape)
        .cast(DType::UInt8);
  };
  const auto scales = [](const std::vector<float>& values, const Ints& shape) {
    return Tensor::of(values, shape);
  };
  for (int64_t depth : {1, 200, 3000}) {
    const Tensor x = bytes({2, 2 * depth, 5}, 200, 255);
    const Tensor filter = bytes({2, depth, 3}, 0, 60);
    const Tensor x_zero = bytes({}, 0, 9);
    const Tensor filter_zeros = Tensor::of(Ints{255, 240}).cast(DType::UInt8);
    const Tensor bias = Tensor::of(std::vector<int32_t>{1000, -77});
    const Tensor out_scale = scales({static_cast<float>(depth) * 300}, {});
    for (const auto& [op, operands] :
         std::map<Op, Tensors>{{Op::ConvInteger, {filter, x_zero, filter_zeros}},
                               {Op::QLinearConv,
                                {scales({0.5}, {}), x_zero, filter, scales({0.3F, 0.7F}, {2}),
                                 filter_zeros, out_scale, bytes({}, 250, 255), bias}}}) {
      const auto body = [&, op = op, &operands = operands](const Values& inputs) {
        const Values constants = map(
            operands, [&](const Tensor& tensor) { return inputs[0].builder().constant(tensor); });
        return Values{emit(op, concatenated(inputs, constants),
                           {{"group", 2}, {"pads", Ints{1, 0}}, {"strides", Ints{2}}})};
      };
      const Graph whole = make_graph({Facts(x).type}, body);
      const Scratch scratch;
      const Graph written = read_onnx(write_onnx(whole, scratch / "m.onnx"));
      EXPECT_THAT(ops_of(written), ::testing::Contains("Conv"));
      EXPECT_EQ(evaluator::evaluate(written, {x})[0].to_ints(),
                evaluator::evaluate(whole, {x})[0].to_ints());
    }
  }
}

}  // namespace
}  // namespace graphferry::testing
