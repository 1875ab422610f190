#include "driver/load.h"

#include <charconv>
#include <set>

#include "driver/coverage.h"
#include "driver/foreign.h"
#include "driver/pipeline.h"
#include "evaluator/evaluator.h"
#include "frontends/cntk/cntk.h"
#include "frontends/nnapi/nnapi.h"
#include "frontends/nnapi/spec/spec.h"
#include "frontends/nnapi/table.h"
#include "frontends/onnx/onnx.h"
#include "frontends/paddle/paddle.h"
#include "frontends/user/mapping_file.h"
#include "ir/verify.h"
#include "support/error.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;
namespace cntk = frontends::cntk;
namespace nnapi = frontends::nnapi;
namespace onnx = frontends::onnx;
namespace paddle = frontends::paddle;
using Role = support::InputFiles::Role;

struct Request {
  const Source& source;
  const fs::path& path;
  const support::MappedFile& file;
  const frontends::common::ImportOptions& options;
  Purpose purpose;
  support::InputFiles& files;
};

/// Returns the file if the caller supplied it in memory. Its path is in a folder that doesn't
/// exist, so that the model can't refer to files in the working directory.
std::optional<support::MappedFile> in_memory_file(const Source& source, const fs::path& path) {
  const auto found = source.in_memory.find(path);
  if (found == source.in_memory.end()) return std::nullopt;
  return support::MappedFile("(memory)" / path.filename(), found->second);
}

support::MappedFile open_file(const Source& source, const fs::path& path, Role role,
                              support::InputFiles& files) {
  const std::optional<support::MappedFile> held = in_memory_file(source, path);
  return held ? *held : files.open(path, role);
}

Loaded read_example(const nnapi::Example& example,
                    const frontends::common::ImportOptions& options) {
  ir::ReferenceData reference_data = {{}, example.recording};
  frontends::common::Imported model = support::with_location(
      example.recording.title, [&] { return nnapi::read(example.model, options, reference_data); });
  model.format += " spec, " + example.recording.title;
  return {std::move(model), std::move(reference_data)};
}

Loaded read_spec(const Request& request) {
  const nnapi::Spec spec(request.file.bytes(), request.path);
  const std::string& chosen = request.source.example;
  const auto read = [&] {
    return read_example(spec.example(chosen.empty() ? spec.names()[0] : chosen), request.options);
  };
  Loaded model;
  try {
    model = read();
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    // `inspect` must still list the examples when the first is invalid, as some are on purpose.
    if (request.purpose != Purpose::Inspect || !chosen.empty()) throw;
    model.format = "NNAPI spec";
    model.obstacles.push_back({"example", error.what(), 1, spec.names()[0]});
  }
  model.examples = spec.names();
  return model;
}

Loaded read_paddle(const Request& request) {
  const paddle::Location location = {request.path, request.source.params,
                                     request.purpose == Purpose::Inspect,
                                     in_memory_file(request.source, request.source.params)};
  return {paddle::read(request.file, location, request.options, request.files)};
}

Loaded read_cntk(const Request& request) { return {cntk::read(request.file, request.options)}; }

Loaded read_onnx(const Request& request) {
  const onnx::ExternalData data = {request.source.params, request.purpose == Purpose::Inspect};
  return {onnx::read(request.file, data, request.options, request.files)};
}

template <auto Table>
std::vector<mappings::ImportRow> rows_of() {
  return Table().rows();
}

std::vector<mappings::ImportRow> nnapi_rows() {
  return {nnapi::table().begin(), nnapi::table().end()};
}

struct Format {
  std::string_view name;
  bool (*recognizes)(std::string_view bytes);
  Loaded (*read)(const Request&);
  std::vector<mappings::ImportRow> (*rows)();
};

constexpr auto kFormats = std::to_array<Format>({
    {"paddle", paddle::recognizes, read_paddle, rows_of<paddle::table>},
    {"cntk", cntk::recognizes, read_cntk, rows_of<cntk::table>},
    {"nnapi", nnapi::Spec::recognizes, read_spec, nnapi_rows},
    {"onnx", onnx::recognizes, read_onnx, rows_of<onnx::table>},
});

/// Detects the file's format, or returns null. A Python file that the user named explicitly is
/// treated as an NNAPI spec, so that the spec reader can say what is wrong with it.
const Format* format_of(const fs::path& path, const support::MappedFile& file, bool is_named) {
  const auto* found = std::ranges::find_if(
      kFormats, [&](const Format& format) { return format.recognizes(file.bytes()); });
  if (found == kFormats.end() && is_named && path.extension() == ".py")
    found = std::ranges::find(kFormats, "nnapi", &Format::name);
  return found == kFormats.end() ? nullptr : found;
}

/// Like `format_of`, but also returns null for an unreadable file, which may not be the model.
const Format* format_in_folder(const fs::path& path) {
  // Skip hidden files, and the trainer state that CNTK saves next to its model.
  if (path.filename().string().starts_with('.') || path.extension() == ".ckp") return nullptr;
  try {
    return format_of(path, support::MappedFile(path), false);
  } catch (const support::Error&) {
    return nullptr;
  }
}

fs::path find_model_in(const fs::path& folder) {
  std::set<fs::path> graphs, in_onnx;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (const Format* format = format_in_folder(entry.path()))
      (format->name == "onnx" ? in_onnx : graphs).insert(entry.path());
  }
  // An ONNX file beside another model is most likely an earlier conversion of it.
  if (graphs.empty()) graphs = in_onnx;
  // Some exports have the same model in both of Paddle's formats.
  for (const fs::path& graph : std::set(graphs)) {
    if (graph.extension() == ".json") graphs.erase(fs::path(graph).replace_extension(".pdmodel"));
  }
  if (graphs.empty()) support::fail("{}: {}", folder.string(), describe_foreign_folder(folder));
  support::require(graphs.size() == 1, "{}: the folder holds several models, so name one: {}",
                   folder.string(), support::join(support::map(graphs, [](const fs::path& path) {
                     return path.filename().string();
                   })));
  return *graphs.begin();
}

ir::Dim parse_dimension(const std::string& text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (text == "-1" || text == "?") return ir::Dim::distinct_symbol();
  if (end == text.data() && !text.empty()) return ir::Dim::symbol(text);
  support::require(error == std::errc() && end == text.data() + text.size() && number >= 0,
                   "--input-shape: invalid dimension '{}'. Use an integer, -1, or a name such as N",
                   text);
  return number;
}

/// Opens the model's file, detects its format, and returns `work(format, request)`.
template <typename Work>
auto with_file(const Source& source, Purpose purpose, support::InputFiles& files, Work work) {
  frontends::common::ImportOptions options = {
      evaluator::folding(), {}, source.outputs, source.start_at, source.dequantize};
  for (const auto& [name, dims] : source.input_shapes)
    options.input_shapes[name] = support::map(dims, parse_dimension);
  const frontends::user::UserTables user_tables =
      frontends::user::read_mapping_files(support::map(source.mappings, [&](const fs::path& path) {
        return open_file(source, path, Role::Other, files);
      }));
  const bool is_folder = !source.in_memory.contains(source.path) && fs::is_directory(source.path);
  const support::MappedFile file =
      open_file(source, is_folder ? find_model_in(source.path) : source.path, Role::Graph, files);
  const fs::path& path = file.path();
  return support::with_location(path.string(), [&] {
    const Format* format = format_of(path, file, true);
    if (format == nullptr) support::fail("{}", describe_foreign(file.bytes()));
    support::require(format->name == "paddle" || format->name == "onnx" || source.params.empty(),
                     "only a Paddle or an ONNX model takes separate weights");
    support::require(format->name == "nnapi" || source.example.empty(),
                     "only an NNAPI spec has examples");
    if (const auto found = user_tables.find(format->name); found != user_tables.end())
      options.user_table = &found->second;
    return work(*format, Request{source, path, file, options, purpose, files});
  });
}

Loaded checked(Loaded model, const Source& source, Purpose purpose) {
  if (purpose == Purpose::Use) require_no_obstacles(model);
  if (purpose != Purpose::Trace && model.obstacles.empty())
    passes::run(import_passes(model, source), model.graph);
  verify(model.graph);
  return model;
}

}  // namespace

bool is_model(const fs::path& file) {
  return format_of(file, support::MappedFile(file), false) != nullptr;
}

Loaded load(const Source& source, Purpose purpose) {
  support::InputFiles files;
  return load(source, purpose, files);
}

Loaded load(const Source& source, Purpose purpose, support::InputFiles& files) {
  return with_file(source, purpose, files, [&](const Format& format, const Request& request) {
    Loaded model = format.read(request);
    files.require_same_graph();
    model.path = request.path;
    model.files = files;
    return checked(std::move(model), source, purpose);
  });
}

Loaded read_back(const Source& written) {
  try {
    return load(written, Purpose::Use);
  } catch (const support::Error& error) {
    support::internal_error("the converted model can't be read back: {}", error.what());
  }
}

support::Strings for_each_example(
    const Source& source, const std::function<void(const std::string&, const Loaded&)>& visit) {
  support::InputFiles files;
  return with_file(source, Purpose::Use, files, [&](const Format& format, const Request& request) {
    support::require(format.name == "nnapi", "only an NNAPI spec has examples");
    const nnapi::Spec spec(request.file.bytes(), request.path);
    support::Strings left_out;
    for (const std::string& name : spec.names()) {
      if (spec.must_fail(name)) {
        left_out.push_back(name);
        continue;
      }
      Loaded model = read_example(spec.example(name), request.options);
      model.files = files;
      support::with_location("example " + name,
                             [&] { visit(name, checked(std::move(model), source, Purpose::Use)); });
    }
    return left_out;
  });
}

Loaded load_valid(const Source& source) {
  Loaded model = load(source, Purpose::Use);
  support::with_location(source.path.string(), [&] { require_valid_example(model); });
  return model;
}

void require_valid_example(const Loaded& model) {
  const std::optional<ir::Recording>& recording = model.reference_data.recording;
  if (recording && recording->must_fail)
    support::fail("{}: the spec says that Android rejects it", recording->title);
}

void require_no_obstacles(const frontends::common::Imported& model) {
  if (model.obstacles.empty()) return;
  const auto line = [](const frontends::common::Obstacle& obstacle) {
    return fmt::format("\n  {} x{} ({}): {}", obstacle.op, obstacle.count, obstacle.first_location,
                       obstacle.reason);
  };
  support::refuse("these operators can't be converted:{}",
                  support::join(support::map(model.obstacles, line), ""));
}

std::vector<OperatorInfo> known_operators() {
  std::map<std::pair<std::string, std::string>, std::string> known;
  for (const Format& format : kFormats) {
    for (const mappings::ImportRow& row : format.rows()) {
      for (const std::string& name : row.names)
        known[{std::string(format.name), name}] = row.refusal;
      for (const std::string& name : row.pir.names) known[{"paddle-json", name}] = row.refusal;
    }
  }
  return support::map(known, [](const auto& entry) {
    return OperatorInfo{entry.first.first, entry.first.second, entry.second,
                        entry.second.empty() && is_recorded(entry.first.first, entry.first.second)};
  });
}

}  // namespace graphferry::driver
