#include <onnx/onnx_pb.h>

#include "check/npz.h"
#include "support/archive.h"
#include "tests/support/platform.h"

// Tests input files that are of the wrong kind, unusual or malicious.
namespace graphferry::testing {
namespace {

using namespace std::string_literals;

constexpr const char* kLfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\n";

class Files : public ::testing::Test {
 protected:
  void SetUp() override { fs::copy(repository("examples/shapes"), scratch_ / "shapes"); }

  std::string error_converting(const Source& source) const {
    return error_of([&] { convert(source, scratch_ / "out.onnx", {.check = std::nullopt}); });
  }

  fs::path zipped(const std::map<std::string, std::string>& members) const {
    std::string bytes;
    support::ZipWriter archive([&](std::string_view more) { bytes += more; });
    for (const auto& [name, contents] : members) archive.add(name, contents);
    archive.finish();
    return scratch_.write("archive", bytes);
  }

  /// y = x + w, with the four bytes of w at `location`.
  fs::path model_with_data_at(const std::string& location) const {
    const Graph graph = make_graph({floats({1})}, [](const Values& x) { return Values{x[0] + 2}; });
    onnx::ModelProto model;
    EXPECT_TRUE(model.ParseFromString(read_file(write_onnx(graph, scratch_ / "plain.onnx"))));
    onnx::TensorProto& weight = *model.mutable_graph()->mutable_initializer(0);
    weight.clear_raw_data();
    weight.set_data_location(onnx::TensorProto::EXTERNAL);
    onnx::StringStringEntryProto& entry = *weight.add_external_data();
    entry.set_key("location");
    entry.set_value(location);
    return scratch_.write("onnx/m.onnx", model.SerializeAsString());
  }

  Scratch scratch_;
};

std::string npy(const std::string& type, const std::string& shape, const std::string& data) {
  const std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}\n", type, shape);
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST_F(Files, AFileThatIsNotAModelIsIdentified) {
  const std::vector<std::pair<std::string, std::string>> bytes_and_advice = {
      {"", "is empty"},
      {std::string(100, '\0'), "unfinished download"},
      {"\xEF\xBB\xBF<!DOCTYPE HTML PUBLIC>", "web page"},
      {"<?xml version=\"1.0\"?>\n<Error><Code>AccessDenied</Code>", "web page"},
      {"\xFD"
       "7zXZ",
       "unpack it"},
      {read_file(zipped({{"model.pdmodel", "a"}})), "holds no model"},
      {read_file(zipped({{"a/data/0", std::string(9999, 'a')}, {"a/data.pkl", ""}})), "PyTorch"},
      {"\x80\x02\x8A\x0A\x6C\xFC\x9C\x46\xF9", "PyTorch"},
      {read_file(zipped({{"config.json", "{}"}, {"model.weights.h5", ""}})), "Keras"},
      {"\x08\x01\x12\x09\x0A\x07\x22\x05serve", "TensorFlow"},
      {"\x0A\x10\x0A\x01x\x12\x0BPlaceholder", "TensorFlow"},
      {"\x30\0\0\0\0\0\0\0{\"w\":{\"data_offsets\":[0,4]}}"s, "safetensors"},
      {std::string(257, 'a') + "ustar", "unpack it"},
      {"\n\n<!DOCTYPE html>\n<html>", "web page"},
      {"\xFF\xFE{\0"s, "UTF-16"},
      {read_file(scratch_ / "shapes/inputs.npz"), "after --inputs"},
      {read_file(scratch_ / "shapes/model.pdiparams"), "Paddle weights"},
      {"hello", "not a Paddle, CNTK, NNAPI, TFLite or ONNX model"},
  };
  for (const auto& [bytes, advice] : bytes_and_advice) {
    const fs::path path = scratch_.write("model.onnx", bytes);
    EXPECT_THAT(error_converting({path}),
                AllOf(HasSubstr("bad input: " + path.string()), HasSubstr(advice)));
  }
}

TEST_F(Files, APlaceholderFileIsReportedForAnyInput) {
  const auto is_told = [](const char* name) {
    return AllOf(HasSubstr("bad input"), HasSubstr(name + ": this is a Git LFS pointer"s));
  };
  scratch_.write("shapes/model.pdiparams", kLfsPointer);
  EXPECT_THAT(error_converting({scratch_ / "shapes"}), is_told("model.pdiparams"));
  scratch_.write("shapes/model.pdmodel", kLfsPointer);
  EXPECT_THAT(error_converting({scratch_ / "shapes"}), is_told("model.pdmodel"));
  scratch_.write("onnx/data", kLfsPointer);  // It is long enough to pass for the weights.
  EXPECT_THAT(error_converting({model_with_data_at("data")}), is_told("data"));
  EXPECT_THAT(error_of([&] { checker::read_npz(scratch_ / "onnx/data"); }), is_told("data"));
}

TEST_F(Files, AFolderMustHoldJustOneModel) {
  EXPECT_THAT(error_converting({scratch_.path()}),
              AllOf(HasSubstr("holds no model"), HasSubstr("shapes: this is a folder")));
  fs::copy(repository("tests/cntk/files/checkpoint"), scratch_ / "shapes/other");
  EXPECT_THAT(error_converting({scratch_ / "shapes"}),
              ::testing::ContainsRegex("several models, so name one: .*model.pdmodel, .*other"));
}

TEST_F(Files, NamesMayBeInAnyScriptAndPathsMayBeLinks) {
  const std::string name = "вход 图/x:0";
  Graph graph;
  {
    Builder builder(graph, evaluator::folding());
    builder.output(name + "'", builder.input(name, floats({2})) * 2);
  }
  fs::create_directory(scratch_ / "мои 模型");
  fs::path model = write_onnx(graph, scratch_ / "мои 模型/a b.onnx");
  if (has_symbolic_links())
    fs::create_symlink(std::exchange(model, scratch_ / "link"), scratch_ / "link");
  checker::write_npz(scratch_ / "é.npz", {{name, Tensor::of(Floats{1, 2})}});
  for (const char* output : {"出 1.onnx", "出 2.pdmodel", "出 3.json"}) {
    EXPECT_EQ(convert({model}, scratch_ / output).check.verdict, Verdict::Match);
    run({scratch_ / output}, scratch_ / "ü.npz", scratch_ / "é.npz");
    const checker::NamedTensor result = checker::read_npz(scratch_ / "ü.npz").at(0);
    EXPECT_EQ(result.name, name + "'");
    EXPECT_THAT(result.tensor.to_floats(), ElementsAre(2, 4));
  }
}

TEST_F(Files, APaddleModelMayReplaceItself) {
  const fs::path graph = scratch_ / "shapes/model.pdmodel";
  EXPECT_EQ(convert({graph}, graph).check.verdict, Verdict::Match);
  EXPECT_EQ(check({repository("examples/shapes")}, {graph}).verdict, Verdict::Match);
}

TEST_F(Files, ARunNeverReplacesAModel) {
  const fs::path graph = scratch_ / "shapes/model.pdmodel";
  const std::string before = read_file(graph);
  EXPECT_THAT(error_of([&] { run({graph}, graph); }), HasSubstr("it is a model"));
  EXPECT_EQ(read_file(graph), before);
}

TEST_F(Files, ARunNeverReplacesExternalData) {
  const fs::path data = scratch_.write("onnx/m.onnx.data", "1234");
  EXPECT_THAT(error_of([&] { run({model_with_data_at("m.onnx.data")}, data); }),
              HasSubstr("which this command reads"));
  EXPECT_EQ(read_file(data), "1234");
}

TEST_F(Files, ExternalDataMayLieBesideTheModelThatALinkLeadsTo) {
  SKIP_WITHOUT_SYMBOLIC_LINKS();
  scratch_.write("onnx/data", "1234");
  fs::create_symlink(model_with_data_at("data"), scratch_ / "link.onnx");
  EXPECT_EQ(error_converting({scratch_ / "link.onnx"}), "no error");
}

TEST_F(Files, AModelReadsNothingOutsideItsFolder) {
  SKIP_WITHOUT_SYMBOLIC_LINKS();
  const fs::path outside = scratch_.write("outside/secret", "1234");
  scratch_.write("onnx/inner/data", "1234");
  fs::create_symlink(outside, scratch_ / "onnx/link");
  fs::create_symlink(outside.parent_path(), scratch_ / "onnx/door");
  fs::create_symlink("inner/data", scratch_ / "onnx/near");
  const std::string absolute = outside.string();
  for (const char* location : {absolute.c_str(), "../outside/secret", "inner/../../outside/secret",
                               "link", "door/secret"}) {
    EXPECT_THAT(error_converting({model_with_data_at(location)}),
                HasSubstr("leads out of the model's folder"));
  }
  for (const char* location : {"inner/data", "./inner/../inner/data", "near"})
    EXPECT_EQ(error_converting({model_with_data_at(location)}), "no error");
}

TEST_F(Files, TheLinksOfADownloadCacheAreFollowed) {
  SKIP_WITHOUT_SYMBOLIC_LINKS();
  fs::create_directory(scratch_ / "snapshot");
  fs::create_symlink(model_with_data_at("data"), scratch_ / "snapshot/model.onnx");
  fs::create_symlink(scratch_.write("onnx/0a1b", "1234"), scratch_ / "snapshot/data");
  EXPECT_EQ(error_converting({scratch_ / "snapshot"}), "no error");
}

TEST_F(Files, AParameterNamesNoFileOutsideItsFolder) {
  std::string graph = read_file(scratch_ / "shapes/model.pdmodel");
  const std::string name = "conv2d_0.b_0", escape = "../secret.b0";  // Both are as long.
  for (size_t at = 0; (at = graph.find(name, at)) != std::string::npos;)
    graph.replace(at, name.size(), escape);
  fs::rename(scratch_ / "shapes/model.pdiparams", scratch_ / "secret.b0");
  EXPECT_THAT(error_converting({scratch_.write("shapes/model.pdmodel", graph)}),
              HasSubstr("'../secret.b0' leads out of the model's folder"));
}

TEST_F(Files, ArraysMayComeFromOtherMachinesAndArchivers) {
  const std::vector<checker::NamedTensor> arrays = checker::read_npz(
      zipped({{"x.npy", npy("'>i2'", "(2L,)", "\1\2\xFF\xFE")}, {"__MACOSX/._x.npy", "junk"}}));
  ASSERT_EQ(arrays.size(), 1);
  EXPECT_THAT(arrays[0].tensor.to_ints(), ElementsAre(258, -2));
  checker::write_npz(scratch_ / "none.npz", {});
  EXPECT_TRUE(checker::read_npz(scratch_ / "none.npz").empty());
}

TEST_F(Files, ArraysKeepTheirNamesInTheCLocale) {
  const ir::Tensor one = checker::read_npz(scratch_ / "shapes/inputs.npz")[0].tensor;
  const support::Strings names = {"图像", "e\xCC\x81", "a\\b/c", "\xE9"};
  checker::write_npz(scratch_ / "x.npz", support::map(names, [&](const std::string& name) {
                       return checker::NamedTensor{name, one};
                     }));
  EXPECT_EQ(
      support::map(checker::read_npz(scratch_ / "x.npz"), std::mem_fn(&checker::NamedTensor::name)),
      names);
}

TEST_F(Files, WrongArraysAreExplained) {
  const auto error_in = [](const fs::path& path) {
    return error_of([&] { checker::read_npz(path); });
  };
  const std::vector<std::pair<std::string, std::string>> arrays_and_causes = {
      {npy("'|O'", "()", ""), "Python objects"},
      {npy("'<c8'", "(1,)", "12345678"), "its type 'c8'"},
      {npy("[('a', '<f4')]", "(1,)", "1234"), "records"},
      {npy("'<f4'", "(4000000000,)", "1234"), "4 bytes don't make a float32[4000000000] array"},
      {npy("'<f4'", "(99999999999999999999, 1)", "1234"), "its shape is damaged"},
      {"\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "its header has 4294967295 bytes"},
  };
  for (const auto& [array, cause] : arrays_and_causes) {
    EXPECT_THAT(error_in(zipped({{"x.npy", array}})),
                AllOf(HasSubstr("archive: array 'x'"), HasSubstr(cause)));
  }
  const std::string array = npy("'<f4'", "(1,)", "1234");
  EXPECT_THAT(error_in(scratch_.write("x.npy", array)), HasSubstr("one array, without a name"));
  std::string archive = read_file(zipped({{"x.npy", array}}));
  EXPECT_THAT(error_in(scratch_.write("cut", archive.substr(0, 99))), HasSubstr("cut short"));
  std::string flipped = archive;
  flipped[flipped.find("1234")] = '0';
  EXPECT_THAT(error_in(scratch_.write("flipped", flipped)), HasSubstr("it is damaged"));
  archive[25] = archive[archive.find("PK\1\2") + 27] = '\x7F';  // The top byte of its size.
  EXPECT_THAT(error_in(scratch_.write("large", archive)), HasSubstr("more than the file can hold"));
}

}  // namespace
}  // namespace graphferry::testing
