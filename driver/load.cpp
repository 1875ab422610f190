#include "driver/load.h"

#include <charconv>

#include "driver/coverage.h"
#include "driver/find_model.h"
#include "driver/pipeline.h"
#include "driver/shell.h"
#include "evaluator/evaluator.h"
#include "frontends/user/mapping_file.h"
#include "ir/verify.h"
#include "support/error.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;
using frontends::common::Frontend;
using frontends::common::ReadRequest;
using frontends::common::ReadResult;
using Role = support::InputFiles::Role;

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

frontends::common::Nms parse_nms(const std::string& text) {
  using enum frontends::common::Nms;
  if (text.empty() || text == "exact") return Exact;
  support::require(text == "standard" || text == "none",
                   "--nms must be exact, standard or none, not '{}'", text);
  return text == "none" ? None : Standard;
}

void require_examples(const Frontend& frontend) {
  support::require(frontend.has_examples(), "only an NNAPI spec has examples");
}

/// Opens the model's file, detects its format, and returns `work(frontend, request)`.
template <typename Work>
auto with_file(const Source& source, Purpose purpose, support::InputFiles& files, Work work) {
  frontends::common::ImportOptions options = {
      evaluator::folding(), {}, source.outputs, source.start_at, source.dequantize};
  for (const auto& [name, dims] : source.input_shapes)
    options.input_shapes[name] = support::map(dims, parse_dimension);
  for (const auto& [name, size] : source.dims)
    support::require(size >= 0, "--dim: the size of '{}' can't be {}", name, size);
  options.dims = source.dims;
  options.nms = parse_nms(source.nms);
  options.pass_through = source.pass_through;
  options.passes_unknown_operators = purpose == Purpose::PassOn;
  options.lists_tensors = purpose == Purpose::ListTensors;
  const frontends::user::UserTables user_tables =
      frontends::user::read_mapping_files(support::map(source.mappings, [&](const fs::path& path) {
        const std::optional<support::MappedFile> held = in_memory_file(source, path);
        return held ? *held : files.open(path, Role::Other);
      }));
  const support::MappedFile file = open_graph(source, files);
  return support::with_location(file.path().string(), [&] {
    const Frontend& frontend = frontend_for(file);
    support::require(source.params.empty() || frontend.takes_separate_weights(),
                     "only a Paddle or an ONNX model takes separate weights");
    support::require(
        source.pass_through.empty() || frontend.can_pass_through(),
        "only the operators of a Paddle or an ONNX model can be passed through; define "
        "others with --mappings");
    support::require(
        (source.signature.empty() && !source.expose_state) || frontend.has_signatures_and_state(),
        "only a TFLite model takes --signature and --expose-state");
    if (!source.example.empty()) require_examples(frontend);
    if (const auto found = user_tables.find(frontend.name()); found != user_tables.end())
      options.user_table = &found->second;
    return work(
        frontend,
        ReadRequest{file, options, files, source.params, in_memory_file(source, source.params),
                    source.example, purpose == Purpose::Inspect || purpose == Purpose::ListTensors,
                    source.signature, source.expose_state});
  });
}

Loaded to_loaded(ReadResult result, const ReadRequest& request) {
  return {std::move(result.model),
          std::move(result.reference_data),
          std::move(result.examples),
          request.file.path(),
          request.files,
          "",
          std::move(result.signatures),
          request.signature};
}

std::string change_by(const Source& source, const ir::Graph& graph) {
  const bool has_nms =
      count_nodes(graph, ir::Op::MulticlassNms) + count_nodes(graph, ir::Op::NonMaxSuppression) > 0;
  if (!source.outputs.empty() || !source.start_at.empty() || source.nms == "none")
    return "the model is cut";
  if (source.nms == "standard" && has_nms) return "its NMS is replaced";
  if (source.dequantize || source.channels_first || source.expose_state ||
      !source.pass_through.empty())
    return "the model is changed as it is read";
  return "";
}

Loaded checked(Loaded model, const Source& source, Purpose purpose) {
  model.change = change_by(source, model.graph);
  if (source.dequantize || source.channels_first) model.fused_graph.reset();
  if (purpose == Purpose::Use || purpose == Purpose::PassOn) require_no_obstacles(model);
  if (purpose != Purpose::Trace && model.obstacles.empty())
    passes::run(import_passes(model, source), model.graph);
  verify(model.graph);
  return model;
}

}  // namespace

bool is_model(const fs::path& file) {
  return frontend_recognizing(support::MappedFile(file)) != nullptr;
}

Loaded load(const Source& source, Purpose purpose) {
  support::InputFiles files;
  return load(source, purpose, files);
}

Loaded load(const Source& source, Purpose purpose, support::InputFiles& files) {
  return with_file(source, purpose, files,
                   [&](const Frontend& frontend, const ReadRequest& request) {
                     ReadResult result = frontend.read(request);
                     files.require_same_graph();
                     return checked(to_loaded(std::move(result), request), source, purpose);
                   });
}

Loaded read_back(const Source& written, const std::vector<support::MappedFile>& unsaved) {
  support::InputFiles files;
  for (const support::MappedFile& file : unsaved) files.mount(file);
  try {
    return load(written, Purpose::PassOn, files);
  } catch (const support::Error& error) {
    support::internal_error("the converted model can't be read back: {}", error.what());
  }
}

support::Strings for_each_example(
    const Source& source, const std::function<void(const std::string&, const Loaded&)>& visit) {
  support::InputFiles files;
  return with_file(
      source, Purpose::Use, files, [&](const Frontend& frontend, const ReadRequest& request) {
        require_examples(frontend);
        return frontend.for_each_example(request, [&](const std::string& name, ReadResult example) {
          support::with_location("example " + name, [&] {
            visit(name, checked(to_loaded(std::move(example), request), source, Purpose::Use));
          });
        });
      });
}

Loaded load_valid(const Source& source, Purpose purpose) {
  Loaded model = load(source, purpose);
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
  const std::string cut = outputs_flag(model.outputs_before_obstacles);
  support::refuse("these operators can't be converted:{}{}",
                  support::join(support::map(model.obstacles, line), ""),
                  cut.empty() ? "" : "\nTo convert the part before them, add: " + cut);
}

std::vector<OperatorInfo> known_operators() {
  std::map<std::pair<std::string, std::string>, std::string> known;
  for (const Frontend* frontend : all_frontends()) {
    for (const mappings::ImportRow& row : frontend->table().rows()) {
      for (const std::string& name : row.names)
        known[{std::string(frontend->name()), name}] = row.refusal;
      for (const std::string& name : row.pir.names) known[{"paddle-json", name}] = row.refusal;
    }
  }
  return support::map(known, [](const auto& entry) {
    return OperatorInfo{entry.first.first, entry.first.second, entry.second,
                        entry.second.empty() && is_recorded(entry.first.first, entry.first.second)};
  });
}

}  // namespace graphferry::driver
