#pragma once

#include <onnx/onnx_pb.h>

#include "tests/support/platform.h"

namespace graphferry::testing {

using Outcome = ProgramRun;

/// Runs the command-line program.
class Cli : public ::testing::Test {
 protected:
  /// Runs in the scratch folder, where `shapes` is the example model.
  Outcome graphferry(const std::string& arguments) const {
    return run_program("graphferry", scratch_.path(), arguments);
  }

  void SetUp() override { fs::copy(repository("examples/shapes"), scratch_ / "shapes"); }

  onnx::ModelProto converted(const std::string& arguments) const {
    const Outcome outcome = graphferry("convert -o m.onnx " + arguments);
    EXPECT_THAT(outcome.out, HasSubstr("\nmatch")) << outcome.err;
    onnx::ModelProto model;
    EXPECT_TRUE(model.ParseFromString(read_file(scratch_ / "m.onnx")));
    return model;
  }

  Strings node_types(const std::string& arguments) const {
    return map(converted(arguments).graph().node(),
               [](const onnx::NodeProto& node) { return node.op_type(); });
  }

  std::map<std::string, std::string> metadata(const std::string& arguments) const {
    const onnx::ModelProto model = converted(arguments);
    std::map<std::string, std::string> entries;
    for (const auto& entry : model.metadata_props()) entries[entry.key()] = entry.value();
    return entries;
  }

  /// Converts the example, and changes the result.
  void damage(const std::function<void(onnx::GraphProto&)>& change) const {
    onnx::ModelProto model = converted("shapes --no-optimize");
    change(*model.mutable_graph());
    scratch_.write("m.onnx", model.SerializeAsString());
  }

  Scratch scratch_;
};

}  // namespace graphferry::testing
