#include "api/load.h"

#include <charconv>
#include <set>

#include "evaluator/evaluator.h"
#include "frontends/onnx/onnx.h"
#include "frontends/paddle/paddle.h"
#include "ir/base/error.h"
#include "ir/verify.h"

namespace graphferry::api {
namespace {

namespace fs = std::filesystem;
namespace paddle = frontends::paddle;

/// What a file is that is no model, as far as its first bytes tell.
std::string describe_foreign(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.empty()) return "the file is empty";
  if (bytes.starts_with("\0\0\0\0"sv))
    return "this looks like Paddle weights, which have no graph; give the .pdmodel or .json file";
  if (bytes.starts_with('\x80')) {
    return "this is a pickled checkpoint, such as a .pdparams file, which has weights but no "
           "graph; "
           "load it into its model, and export that with paddle.jit.save";
  }
  return "this is not a Paddle or an ONNX model";
}

fs::path find_model_in(const fs::path& folder) {
  std::set<fs::path> graphs;
  std::set<fs::path> onnx_files;
  bool has_checkpoint = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_regular_file() || entry.path().filename().string().starts_with('.')) continue;
    const ir::MappedFile file(entry.path());
    if (paddle::recognizes(file.bytes())) graphs.insert(entry.path());
    if (frontends::onnx::recognizes(file.bytes())) onnx_files.insert(entry.path());
    has_checkpoint |= entry.path().extension() == ".pdparams";
  }
  // Some exports have the same model in both of Paddle's formats.
  for (const fs::path& graph : std::set(graphs)) {
    if (graph.extension() == ".json") graphs.erase(fs::path(graph).replace_extension(".pdmodel"));
  }
  // Beside a Paddle graph, an ONNX file is most likely an earlier conversion of it.
  if (graphs.empty()) graphs = onnx_files;
  ir::require(!graphs.empty(), "{}: the folder holds no Paddle or ONNX model{}", folder.string(),
              has_checkpoint
                  ? "; a .pdparams checkpoint has no graph, so export one with paddle.jit.save"
                  : "");
  ir::require(
      graphs.size() == 1, "{}: the folder holds several models, so name one: {}", folder.string(),
      ir::join(ir::map(graphs, [](const fs::path& path) { return path.filename().string(); })));
  return *graphs.begin();
}

ir::Dim parse_extent(const std::string& text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (text == "-1" || text == "?") return ir::Dim::unknown();
  if (end == text.data() && !text.empty()) return ir::Dim::symbol(text);
  ir::require(error == std::errc() && end == text.data() + text.size() && number >= 0,
              "the extent '{}' is neither a size nor a word", text);
  return number;
}

void require_no_obstacles(const std::vector<mappings::Obstacle>& obstacles) {
  if (obstacles.empty()) return;
  const auto line = [](const mappings::Obstacle& obstacle) {
    return fmt::format("\n  {} x{} ({}): {}", obstacle.op, obstacle.count, obstacle.first_place,
                       obstacle.reason);
  };
  ir::refuse("these operators can't be converted:{}", ir::join(ir::map(obstacles, line), ""));
}

}  // namespace

mappings::Imported load(const Source& source, Purpose purpose) {
  mappings::ImportOptions options = {evaluator::folding(), {}, source.outputs};
  for (const auto& [name, extents] : source.input_shapes)
    options.input_shapes[name] = ir::map(extents, parse_extent);
  const fs::path path = fs::is_directory(source.path) ? find_model_in(source.path) : source.path;
  const ir::MappedFile file(path);
  return ir::at_place(path.string(), [&] {
    const bool is_paddle = paddle::recognizes(file.bytes());
    if (!is_paddle && !frontends::onnx::recognizes(file.bytes()))
      ir::fail("{}", describe_foreign(file.bytes()));
    ir::require(is_paddle || source.params.empty(), "an ONNX model takes no separate weights");
    mappings::Imported model =
        is_paddle ? paddle::read(file, {path, source.params, purpose == Purpose::Inspect}, options)
                  : frontends::onnx::read(file, options);
    if (purpose == Purpose::Use) require_no_obstacles(model.obstacles);
    verify(model.graph);
    return model;
  });
}

}  // namespace graphferry::api
