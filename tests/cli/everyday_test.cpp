#include <nlohmann/json.hpp>

#include "support/archive.h"
#include "tests/cli/fixture.h"

// Tests the conveniences of the command line: archives, prefixes, new folders, names and cuts.
namespace graphferry::testing {
namespace {

using nlohmann::json;

class Archives : public Cli {
 protected:
  using Members = std::vector<std::pair<std::string, std::string>>;

  static bool has_gnu_tar() { return std::system("tar --version | grep -q GNU") == 0; }

  void shell(const std::string& command) const {
    ASSERT_EQ(std::system(fmt::format("cd '{}' && {}", scratch_.path().string(), command).c_str()),
              0);
  }

  Members example_in(const std::string& folder) const {
    return {{folder + "model.pdmodel", read_file(scratch_ / "shapes/model.pdmodel")},
            {folder + "model.pdiparams", read_file(scratch_ / "shapes/model.pdiparams")}};
  }

  void zip(const std::string& name, const Members& members) const {
    std::string bytes;
    support::ZipWriter archive([&](std::string_view more) { bytes += more; });
    for (const auto& [member, contents] : members) archive.add(member, contents);
    archive.finish();
    scratch_.write(name, bytes);
  }

  /// Expects bad input, and that nothing is left behind.
  std::string error_converting(const std::string& arguments) const {
    const Strings before = scratch_.listing();
    const Outcome outcome = graphferry("convert -o new/m.onnx " + arguments);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_EQ(scratch_.listing(), before);
    return outcome.err;
  }
};

TEST_F(Archives, GiveTheSameModelAsTheirFolder) {
  if (!has_gnu_tar()) GTEST_SKIP() << "it packs its archives with GNU tar";
  scratch_.write("shapes/inference.yml", "PostProcess: {character_dict: [a, 字]}");
  scratch_.write("shapes/._model.pdmodel", read_file(scratch_ / "shapes/model.pdmodel"));
  const std::string expected = converted("shapes").SerializeAsString();
  EXPECT_THAT(expected, HasSubstr("a\n字"));
  shell(
      "tar cf a.tar ./shapes && mv shapes 模型 && tar czf b.tar.gz --format=pax 模型 && mv 模型 "
      "shapes");
  Members members = example_in("\xC4\xA3\xD0\xCD\\");  // GBK, as Windows may write it.
  members.emplace_back("\xC4\xA3\xD0\xCD\\inference.yml",
                       read_file(scratch_ / "shapes/inference.yml"));
  zip("c.zip", members);
  for (const char* path :
       {"a.tar", "a.tar/shapes/", "b.tar.gz", "b.tar.gz/模型/model.pdmodel", "c.zip"})
    EXPECT_EQ(converted(path).SerializeAsString(), expected) << path;
  EXPECT_THAT(graphferry("convert a.tar -o m.onnx --python python3").out,
              HasSubstr("not the source in Paddle (the model is in an archive"));
}

TEST_F(Archives, WithSeveralModelsNeedAPath) {
  zip("two.zip", support::concatenated(example_in("det/"), example_in("rec/")));
  EXPECT_THAT(
      error_converting("two.zip"),
      ::testing::ContainsRegex("name one: two.zip.det.model.pdmodel, two.zip.rec.model.pdmodel"));
  EXPECT_THAT(error_converting("two.zip/cls"), HasSubstr("no model at this path"));
  EXPECT_GT(converted("two.zip/rec").graph().node_size(), 0);
}

TEST_F(Archives, CannotReachOtherFiles) {
  if (!has_gnu_tar()) GTEST_SKIP() << "it packs its archives with GNU tar";
  zip("up.zip", example_in("../shapes/"));
  EXPECT_THAT(error_converting("up.zip"), HasSubstr("leads out of the archive"));
  shell(
      "mkdir linked && cp shapes/model.pdmodel linked && "
      "ln -s \"$PWD/shapes/model.pdiparams\" linked && tar cf link.tar linked");
  EXPECT_THAT(error_converting("link.tar"), HasSubstr("its weights are not beside it"));
}

TEST_F(Archives, AreNeverReplaced) {
  zip("m.onnx", example_in(""));
  const std::string before = read_file(scratch_ / "m.onnx");
  for (const char* command : {"convert m.onnx -o m.onnx", "run m.onnx/model.pdmodel -o m.onnx"})
    EXPECT_THAT(graphferry(command).err, HasSubstr("would replace"));
  EXPECT_EQ(read_file(scratch_ / "m.onnx"), before);
}

TEST_F(Archives, ThatAreDamagedOrTooLargeAreRejected) {
  if (!has_gnu_tar()) GTEST_SKIP() << "it packs its archives with GNU tar";
  shell("tar cf a.tar shapes/model.* && gzip -k a.tar");
  zip("a.zip", example_in(""));
  for (const std::string name : {"a.tar", "a.tar.gz", "a.zip"}) {
    scratch_.write("cut", read_file(scratch_ / name).substr(0, 2000));
    EXPECT_THAT(error_converting("cut"), ::testing::ContainsRegex("cut short|damaged"));
  }
  std::string gzip = read_file(scratch_ / "a.tar.gz"), flipped = read_file(scratch_ / "a.zip");
  gzip[gzip.size() - 8] ^= 1;                  // The checksum.
  flipped[flipped.find("PK\1\2") - 100] ^= 1;  // A weight.
  for (const std::string& bytes : {gzip, flipped}) {
    scratch_.write("wrong", bytes);
    EXPECT_THAT(error_converting("wrong"), HasSubstr("damaged"));
  }
  shell("truncate -s 70M zeros && tar cSf sparse.tar zeros && tar cf - zeros | gzip -6 >bomb.tgz");
  for (const char* name : {"sparse.tar", "bomb.tgz"})
    EXPECT_THAT(error_converting(name), HasSubstr("unpacks to more than 64 MiB"));
  zip("many.zip", Members(20'001, {"a/", ""}));
  EXPECT_THAT(error_converting("many.zip"), HasSubstr("more than 20000 members"));
}

TEST_F(Cli, TakesThePrefixOfAPaddleModelAndMakesFolders) {
  EXPECT_EQ(graphferry("convert shapes/model -o a/b/m.json --report c/r.html").exit_code, 0);
  EXPECT_EQ(graphferry("run a/b/m -o d/e/out.npz").exit_code, 0);
  EXPECT_EQ(graphferry("check shapes a/b/m --report f/r.html").exit_code, 0);
  EXPECT_EQ(graphferry("convert missing -o g/h/m.onnx").exit_code, 2);
  EXPECT_THAT(scratch_.listing(), ElementsAre("a", "c", "d", "f", "shapes"));
}

TEST_F(Cli, ListsTheTensorsThatOutputsTakes) {
  for (const fs::path& model : {repository("examples/shapes"), repository("examples/detector"),
                                repository("examples/quadrants/model.dnn"),
                                repository("tests/tflite/files/residual_int8.tflite")}) {
    const std::string command = fmt::format("inspect '{}' --json ", model.string());
    json tensors = json::parse(graphferry(command + "--tensors").out)["tensors"];
    ASSERT_GT(tensors.size(), 1);
    Strings names;
    for (json& tensor : tensors) {
      names.push_back(tensor["name"]);
      EXPECT_EQ(tensor.erase("op"), 1);
    }
    const Outcome cut = graphferry(command + "--outputs '" + support::join(names, ",") + "'");
    EXPECT_EQ(json::parse(cut.out)["outputs"], tensors) << model;
  }
}

TEST_F(Cli, SuggestsACutOnlyBeforeAnUnsupportedTail) {
  const auto make_unknown = [&](const char* type) {
    damage([&](onnx::GraphProto& graph) {
      for (onnx::NodeProto& node : *graph.mutable_node()) {
        if (node.op_type() == type) node.set_op_type("Unknown");
      }
    });
  };
  make_unknown("Softmax");
  EXPECT_THAT(graphferry("inspect m.onnx").out, HasSubstr("remedy    --outputs linear_0.tmp_1\n"));
  EXPECT_THAT(graphferry("convert m.onnx -o m.json").err,
              HasSubstr("add: --outputs linear_0.tmp_1"));
  EXPECT_EQ(graphferry("convert m.onnx -o m.json --outputs linear_0.tmp_1").exit_code, 0);
  make_unknown("BatchNormalization");
  EXPECT_THAT(graphferry("inspect m.onnx").out,
              AllOf(HasSubstr("blocked"), Not(HasSubstr("remedy"))));
}

TEST_F(Cli, NamesTheWhitespaceThatBreaksAMappingFile) {
  const auto error_for = [&](const std::string& text) {
    scratch_.write("my.yaml", "version: 1\npaddle:\n" + text);
    return graphferry("inspect shapes --mappings my.yaml").err;
  };
  EXPECT_THAT(error_for("  - op: relu\n\tsteps: [{onnx: Relu}]"),
              HasSubstr("my.yaml:4: this line is indented with a tab"));
  EXPECT_THAT(error_for("  - op:\xC2\xA0relu"),
              HasSubstr("my.yaml:3: this line has a non-breaking"));
  EXPECT_THAT(error_for("\xE3\x80\x80- op: relu"), HasSubstr("full-width space"));
  EXPECT_EQ(error_for("  - {op: relu,\n   \tsteps: [{onnx: Relu}]}  # \xC2\xA0"), "");
}

TEST_F(Cli, KeepsNamesFromControllingTheTerminal) {
  damage([](onnx::GraphProto& graph) {
    const std::string name = "图\x1b\x9b\xC2\x9B\r\nmatch";
    graph.mutable_input(0)->set_name(name);
    graph.mutable_node(0)->set_input(0, name);
  });
  EXPECT_THAT(graphferry("inspect m.onnx").out,
              HasSubstr("图\\x1b\\x9b\\xc2\\x9b\\x0d\n          match"));
  EXPECT_THAT(graphferry("inspect m.onnx '\x1b[2J'").err, HasSubstr("\\x1b[2J"));
}

}  // namespace
}  // namespace graphferry::testing
