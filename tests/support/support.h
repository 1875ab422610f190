#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <random>
#include <string>

#include "backends/common/backend.h"
#include "evaluator/evaluator.h"
#include "graphferry/graphferry.h"
#include "ir/build/layout.h"

namespace graphferry::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using namespace ir;  // NOLINT(google-build-using-namespace): the IR is the tests' vocabulary.
namespace fs = std::filesystem;

/// A path in the repository.
fs::path repository(const std::string& relative);
std::string read_file(const fs::path& path);

/// A temporary folder, which the destructor removes with its contents.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const fs::path& path() const { return path_; }
  fs::path operator/(const std::string& name) const { return path_ / name; }
  fs::path write(const std::string& name, std::string_view bytes) const;
  /// Returns the sorted names of the folder's entries.
  Strings listing() const;

 private:
  fs::path path_;
};

/// Runs `work` and returns "bad input: ...", "unsupported: ..." or "no error". An internal error
/// fails the test.
std::string error_of(const std::function<void()>& work);
/// The message of the internal error that `work` throws, for tests that cause one on purpose.
std::string internal_error_of(const std::function<void()>& work);

/// A graph with inputs x0, x1... of these types, and outputs y0, y1...
Graph make_graph(const Types& inputs, const std::function<Values(const Values&)>& body);
Graph unary_graph(const Type& type, const std::function<Value(Value)>& body);
Type floats(Shape shape);
Tensor random_floats(const Ints& shape, std::mt19937& engine);
std::mt19937 seeded_engine();
int64_t random_between(int64_t low, int64_t high, std::mt19937& engine);
/// The operators of all the graph's nodes, in order.
Strings ops_of(const Graph& graph);

/// Runs the passes on a copy of the graph, and verifies the IR after each.
Graph after_passes(const passes::Pipeline& pipeline, const Graph& graph, const Folding& folding);
/// Runs the optimizer's passes through `after_passes`.
Graph optimized(const Graph& graph);
/// Runs the backend's passes through `after_passes`, and writes the result.
void write_verified(backends::common::Backend& backend, const Graph& graph,
                    const backends::common::Files& files);

/// Writes the graph as ONNX, and gives the path.
fs::path write_onnx(const Graph& graph, const fs::path& path,
                    std::optional<int64_t> opset = std::nullopt);
Graph read_onnx(const fs::path& path);

/// Whether two tensors have the same type and shape, and values within a relative tolerance of
/// 1e-4.
::testing::AssertionResult close(const Tensor& expected, const Tensor& actual);

}  // namespace graphferry::testing
