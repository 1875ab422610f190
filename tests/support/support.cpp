#include "tests/support/support.h"

#include <fstream>

#include "backends/onnx/onnx.h"
#include "check/compare.h"
#include "driver/load.h"
#include "ir/dead_code.h"
#include "ir/verify.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite.h"
#include "support/error.h"
#include "support/os/mapped_file.h"

namespace graphferry::testing {

fs::path repository(const std::string& relative) {
  const char* moved = std::getenv("GRAPHFERRY_ROOT");  // For tests that run on another machine.
  return fs::absolute(moved == nullptr ? GRAPHFERRY_ROOT : moved) / relative;
}

std::string read_file(const fs::path& path) { return std::string(MappedFile(path).bytes()); }

Scratch::Scratch()
    : path_(fs::temp_directory_path() /
            fmt::format("graphferry-test-{:x}", std::random_device()())) {
  fs::create_directory(path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const std::string& name, std::string_view bytes) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

Strings Scratch::listing() const {
  Strings names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_))
    names.push_back(entry.path().filename().string());
  std::ranges::sort(names);
  return names;
}

std::string error_of(const std::function<void()>& work) {
  const auto describe = [](const auto& error) {
    using Kind = decltype(error.kind());
    if (error.kind() == Kind::Internal) ADD_FAILURE() << "internal error: " << error.what();
    return (error.kind() == Kind::BadInput      ? "bad input: "
            : error.kind() == Kind::Unsupported ? "unsupported: "
                                                : "internal: ") +
           std::string(error.what());
  };
  try {
    work();
  } catch (const support::Error& error) {
    return describe(error);
  } catch (const graphferry::Error& error) {
    return describe(error);
  }
  return "no error";
}

std::string internal_error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) return error.what();
  } catch (const graphferry::Error& error) {
    if (error.kind() == graphferry::Error::Kind::Internal) return error.what();
  }
  ADD_FAILURE() << "there was no internal error";
  return "";
}

Graph make_graph(const Types& inputs, const std::function<Values(const Values&)>& body) {
  Graph graph;
  {
    Builder builder(graph, evaluator::folding());
    Values arguments;
    for (const Type& type : inputs)
      arguments.push_back(builder.input(fmt::format("x{}", arguments.size()), type));
    for (Value result : body(arguments))
      builder.output(fmt::format("y{}", graph.outputs.size()), result);
  }
  remove_dead_code(graph);
  return graph;
}

Graph unary_graph(const Type& type, const std::function<Value(Value)>& body) {
  return make_graph({type}, [&](const Values& x) { return Values{body(x[0])}; });
}

Type floats(Shape shape) { return {DType::Float32, std::move(shape)}; }

Strings ops_of(const Graph& graph) {
  Strings ops;
  for_each_node(graph.body, [&](const Node& node) { ops.emplace_back(name_of(node.op)); });
  return ops;
}

Graph after_passes(const passes::Pipeline& pipeline, const Graph& graph, const Folding& folding) {
  Graph result = passes::rewrite(graph, folding);
  passes::run(pipeline, result, [](const passes::Pass& pass, const Graph& current) {
    with_location("after " + pass.name, [&] { verify(current); });
    return true;
  });
  return result;
}

Graph optimized(const Graph& graph) {
  const Folding folding = evaluator::folding(Folding::kWeights);
  return after_passes(passes::optimization_passes(folding), graph, folding);
}

void write_verified(backends::common::Backend& backend, const Graph& graph,
                    const backends::common::Files& files) {
  backend.write(after_passes(backend.passes(), graph, evaluator::folding()), graph, files);
}

fs::path write_onnx(const Graph& graph, const fs::path& path, std::optional<int64_t> opset) {
  StagedFile file(path);
  write_verified(*backends::onnx::make_backend({evaluator::folding(), "test", true, false, opset}),
                 graph, {file});
  file.commit();
  return path;
}

Graph read_onnx(const fs::path& path) { return driver::load({path}, driver::Purpose::Use).graph; }

::testing::AssertionResult close(const Tensor& expected, const Tensor& actual) {
  if (expected.shape() != actual.shape()) {
    return ::testing::AssertionFailure()
           << "is " << describe(actual) << ", expected " << describe(expected);
  }
  const Difference difference = checker::compare("", expected, actual, {.rtol = 1e-4}).difference;
  return difference.matches ? ::testing::AssertionSuccess()
                            : ::testing::AssertionFailure() << difference.detail;
}

}  // namespace graphferry::testing
