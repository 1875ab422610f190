#include "frontends/nnapi/spec/spec.h"

#include "check/npz.h"
#include "frontends/nnapi/python/interpreter.h"
#include "tests/support/support.h"

// Tests the spec reader: its Python subset, its limits, its examples, and what it rejects.
namespace graphferry::testing {
namespace {

namespace python = frontends::nnapi::python;
using frontends::nnapi::Example;
using frontends::nnapi::Spec;

std::string interpret(const std::string& source) {
  python::Heap heap;
  return error_of([&] { python::interpret(source, {}, heap); });
}

/// A model, to which a test adds examples.
const char* const kSum = R"(
x = Input("x", "TENSOR_FLOAT32", "{1, 1, 2, 2}")
b = Parameter("b", "TENSOR_FLOAT32", "{1}", [1.0])
act = Int32Scalar("act", 0)
y = Output("x", ("TENSOR_FLOAT32", [1, 1, 2, 2]))
Model("sum").Operation("ADD", x, b, act).To(y)
data = {x: [-3, 0.25, 0.75, 9], y: [-2, 1.25, 1.75, 10]}
)";

std::string with_sum(const std::string& more) { return kSum + more; }

TEST(SpecPython, AgreesWithCPython) {
  const std::string source = read_file(repository("tests/nnapi/subset.py"));
  EXPECT_EQ(interpret(source), "no error");
  std::string windows = "\xEF\xBB\xBF";
  for (char letter : source) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  EXPECT_EQ(interpret(windows), "no error");
  EXPECT_THAT(interpret(source + "assert deck == []"), HasSubstr("the assertion fails"));
}

TEST(SpecPython, ReportsTheLineAndColumnOfErrors) {
  for (const auto& [source, message] : std::vector<std::pair<std::string, std::string>>{
           {"x = 1\nimport os", "line 2, column 8: specs can't import 'os'"},
           {"f = open('a', 'w')", "line 1, column 5: the name 'open' is not defined"},
           {"eval('1')", "line 1, column 1: the name 'eval'"},
           {"().__class__", "line 1, column 4: a tuple has no attribute '__class__'"},
           {"import numpy\nnumpy.load('a')", "line 2, column 7: the module numpy has no attribute"},
           {"class A:\n  pass", "line 1, column 1: 'class' is not part"},
           {"def f():\n\treturn [1][2]\nf()", "line 2, column 12: index 2 is outside 1 items"},
           {"x = [1,\n 2 3]", "line 2, column 4: expected ']', but found '3'"},
           {"x = 'abc\n", "line 1, column 5: the string never ends"},
           {"if 1:\n    x = 1\n  y = 2", "line 3, column 3: the indentation"},
           {"x = 2 ** 64", "line 1, column 7: "},
           {"x = 1 // 0", "line 1, column 7: division by zero"},
           {"sorted([1], cmp=1)", "the call can't take the argument 'cmp'"},
       }) {
    EXPECT_THAT(interpret(source), AllOf(HasSubstr("bad input"), HasSubstr(message)));
  }
}

TEST(SpecPython, RefusesSpecsThatExceedLimits) {
  std::string chain = "x = 1";
  for (int i = 0; i < 5000; ++i) chain += " + 1";
  for (const auto& [source, budget] : std::vector<std::pair<std::string, std::string>>{
           {"x = list(range(100000))\nwhile True: -1 in x", "work units"},
           {"x = [0] * 10**12", "memory"},
           {"for i in range(10**15): pass", "memory"},
           {"s = 'ab'\nwhile True: s += s", "memory"},
           {"import numpy\nnumpy.zeros([10**5, 10**5])", "memory"},
           {"def f(): return f()\nf()", "nesting"},
           {"x = []\nx.append(x)\nstr(x)", "nesting"},
           {"x = " + std::string(100'000, '['), "nesting"},
           {chain, "links"},
       }) {
    EXPECT_THAT(interpret(source), AllOf(HasSubstr("unsupported: line "), HasSubstr(budget)));
  }
  EXPECT_THAT(error_of([] {
                Spec(with_sum("e = Example(data)\nfor i in range(70): e.AddRelaxed()"), "a");
              }),
              HasSubstr("100000 examples"));
}

TEST(SpecPython, SurvivesDamagedText) {
  const std::string source = read_file(repository("tests/nnapi/cases/kit.py")) +
                             read_file(repository("tests/nnapi/cases/control.py"));
  std::mt19937 engine = seeded_engine();
  int rejected = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string damaged = source;
    damaged[engine() % source.size()] = source[engine() % source.size()];
    rejected += error_of([&] {
                  const Spec spec(damaged, "a");
                  spec.example(spec.names().back());
                }) == "no error"
                    ? 0
                    : 1;
  }
  EXPECT_GT(rejected, 100);
}

TEST(SpecExamples, HaveAndroidsNames) {
  const Spec spec(with_sum(R"(
Example(data).AddNchw(x, y).AddVariations("float16", AllOutputsAsInternalCoverter())
Example(data, name="a")
Example(data, name="b").AddVariations("int32", includeDefault=False).AddVariations(AllInputsAsInternalCoverter())
Example(data, name="a")
)"),
                  "folder/add.v2.mod.py");
  EXPECT_THAT(
      spec.names(),
      ElementsAre("add_sum_nhwc", "add_sum_nhwc_float16", "add_sum_nhwc_all_outputs_as_internal",
                  "add_sum_nchw", "add_sum_nchw_float16", "add_sum_nchw_all_outputs_as_internal",
                  "add_sum_a", "add_sum_a_2", "add_sum_b_int32"));
  EXPECT_TRUE(spec.example("add_sum_a").recording.outputs.contains("x1"));
  EXPECT_THAT(error_of([&] { spec.example("add"); }), HasSubstr("there is no example 'add'"));
}

TEST(SpecExamples, VariationsRewriteGraphAndData) {
  const Spec spec(with_sum(R"(
byte = ("TENSOR_QUANT8_ASYMM", 0.5, 4)
quant8 = DataTypeConverter().Identify({x: byte, b: byte, y: byte})
Example(data).AddNchw(x, y).AddVariations(quant8).AddAllActivations(y, act)
Example(data).AddAllDimsAndAxis(x, y)
)"),
                  "s");
  // Ties round to even, and the first value saturates.
  const Example varied = spec.example("s_sum_nchw_quant8_relu6");
  EXPECT_EQ(describe(varied.recording.inputs.at("x")), "uint8[1, 2, 1, 2]");
  EXPECT_THAT(varied.recording.inputs.at("x").to_ints(), ElementsAre(0, 6, 4, 22));
  EXPECT_THAT(varied.recording.outputs.at("x1").tensor.to_ints(), ElementsAre(4, 8, 6, 16));
  EXPECT_THAT(varied.model.operand(1).value.to_ints(), ElementsAre(6));
  EXPECT_THAT(varied.model.operand(2).value.to_ints(), ElementsAre(3));
  EXPECT_THAT(spec.example("s_sum_dim2_axis0_neg").recording.inputs.at("x").to_floats(),
              ElementsAre(-3, 0.75, 0.25, 9));
}

class SpecFile : public ::testing::Test {
 protected:
  Source spec(const std::string& text) const { return {scratch_.write("s.mod.py", text)}; }

  /// Writes a spec with one operation from x to y, which have the shapes `from` and `to`.
  Source one(const std::string& operation, const std::string& from, const std::string& to) const {
    return spec(fmt::format(R"(import numpy
x, y = Input("x", ("TENSOR_FLOAT32", {1})), Output("y", ("TENSOR_FLOAT32", {2}))
Model().Operation({0}).To(y)
Example({{x: numpy.ones({1}), y: numpy.ones({2})}}))",
                            operation, from, to));
  }

  Scratch scratch_;
};

TEST_F(SpecFile, RejectsInvalidModelsWithTheirCause) {
  const auto error = [&](const Source& source) {
    return error_of([&] { run(source, scratch_ / "out.npz"); });
  };
  EXPECT_THAT(error(one("'ABS', x", "[2]", "[3]")),
              HasSubstr("operation 0 (ABS): it gives [2], but the output 'y' is declared as [3]"));
  EXPECT_THAT(error(one("'ADD', x, x", "[2]", "[2]")),
              HasSubstr("its 2 operands don't fit (a, b, activation)"));
  EXPECT_THAT(error(one("'ADD', x, [], 0", "[2]", "[2]")),
              HasSubstr("the operand 'b' has no value"));
  EXPECT_THAT(error(one("'ADD', x, y, 0", "[2]", "[2]")), HasSubstr("the operations form a cycle"));
  EXPECT_THAT(error(one("'ADD', x, x, 4", "[2]", "[2]")), HasSubstr("there is no activation 4"));
  EXPECT_THAT(error(one("'CONCATENATION', x, 0", "[1] * 5", "[1] * 5")), HasSubstr("at most 4"));
  EXPECT_THAT(error(one("'STRIDED_SLICE', x, [0], [2], [1], 0, 0, 1", "[2]", "[1]")),
              HasSubstr("over one element"));
  EXPECT_THAT(error(one("'OEM_OPERATION', x", "[2]", "[2]")),
              AllOf(HasSubstr("unsupported"), HasSubstr("OEM_OPERATION x1")));
  EXPECT_THAT(error(spec(with_sum("data[x] = [1]\nExample(data)"))),
              HasSubstr("'x' has the shape [1, 1, 2, 2], but 1 values"));
  EXPECT_THAT(error(spec(with_sum("Example(data).ExpectFailure()"))),
              HasSubstr("Android rejects it"));
  EXPECT_THAT(scratch_.listing(), ElementsAre("s.mod.py"));
}

TEST_F(SpecFile, IsCheckedAgainstItsOwnOutputsWithinAndroidsTolerance) {
  const auto verdict = [&](const std::string& more) {
    return convert(spec(with_sum(more)), scratch_ / "m.onnx").check;
  };
  EXPECT_EQ(verdict("data[y][1] += 5e-5\nExample(data)").verdict, Verdict::Mismatch);
  const std::string bytes =
      "\nExample(data).AddVariations(DataTypeConverter('quant8', scale=0.25, zeroPoint=20), "
      "includeDefault=False)";
  const CheckResult off = verdict("data[y][1] += 0.5" + bytes);
  EXPECT_EQ(off.verdict, Verdict::Mismatch);
  EXPECT_THAT(off.outputs.at(0).detail, HasSubstr("2 quantization steps apart"));
  EXPECT_THAT(scratch_.listing(), ElementsAre("s.mod.py"));

  const CheckResult near = verdict("data[y][1] += 0.25" + bytes);
  EXPECT_EQ(near.verdict, Verdict::Match);
  EXPECT_TRUE(near.outputs.at(0).in_steps);
  EXPECT_EQ(near.outputs.at(0).largest_error, 1);
  EXPECT_EQ(verdict("data[y][1] += 5e-5\nExample(data).AddRelaxed(includeDefault=False)").verdict,
            Verdict::Match);
}

TEST_F(SpecFile, ReplacesOnlyTheInputsThatMustBeConstants) {
  const ModelInfo model = inspect(spec(R"(
x, axis, indices = Input("x", "TENSOR_FLOAT32", "{2}"), Input("axis", "INT32", "{}"), Input("i", "TENSOR_INT32", "{1}")
y = Output("y", "TENSOR_FLOAT32", "{1}")
Model().Operation("GATHER", x, axis, indices).To(y)
Example({x: [5, 6], axis: [0], indices: [1], y: [6]}))"));
  EXPECT_THAT(map(model.inputs, [](const Port& port) { return port.name; }), ElementsAre("x", "i"));
  EXPECT_THAT(model.warnings, ElementsAre(HasSubstr("the input 'axis' has to be a constant")));
}

TEST_F(SpecFile, TakesOtherShapes) {
  Source source = spec(with_sum("Example(data)"));
  source.input_shapes["x"] = {"N", "1", "2", "5"};
  const ConvertResult result = convert(source, scratch_ / "m.onnx");
  EXPECT_THAT(result.outputs.at(0).shape, ::testing::Optional(ElementsAre("N", "1", "2", "5")));
  EXPECT_EQ(result.check.verdict, Verdict::Match);
  EXPECT_EQ(result.check.recording, "");
}

TEST_F(SpecFile, WritesAllExamplesOrNone) {
  const std::string good =
      with_sum("Example(data).AddRelaxed()\nExample(data, name='bad').ExpectFailure()\n");
  const auto failed = convert_examples(
      spec(good + "Example({x: [0] * 4, y: [0] * 4}, name='wrong')"), scratch_ / "out");
  EXPECT_EQ(failed.done.back().result.check.verdict, Verdict::Mismatch);
  EXPECT_THAT(error_of([&] {
                convert_examples(spec(good + "Example(data, name='a/b')"), scratch_ / "out");
              }),
              HasSubstr("the example's name is not a valid file name"));
  EXPECT_THAT(scratch_.listing(), ElementsAre("s.mod.py"));

  EXPECT_THAT(convert_examples(spec(good), scratch_ / "out").left_out, ElementsAre("s_sum_bad"));
  EXPECT_TRUE(fs::exists(scratch_ / "out/s_sum.onnx") &&
              fs::exists(scratch_ / "out/s_sum_relaxed.onnx"));
  run_examples(spec(good), scratch_ / "out");
  EXPECT_THAT(checker::read_npz(scratch_ / "out/s_sum_relaxed.npz").at(0).tensor.to_floats(),
              ElementsAre(-2, 1.25, 1.75, 10));
}

}  // namespace
}  // namespace graphferry::testing
