#include <unistd.h>

#include <fstream>
#include <iostream>

#include "check/inputs.h"
#include "check/sampler.h"
#include "driver/conversion.h"
#include "ir/build/layout.h"
#include "support/archive.h"
#include "support/error.h"
#include "tests/fuzz/mutate.h"

// One libFuzzer program for all readers; --target=NAME picks one. Whatever a reader accepts goes on
// through conversion and the check. Nothing but a refusal may be thrown.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace graphferry::fuzz {
namespace {

namespace fs = std::filesystem;

/// An input of two files is a model, this mark, and its weights or its mappings.
constexpr std::string_view kMark = "<and>";

const fs::path& folder() {
  static const struct Folder {
    fs::path path = fs::temp_directory_path() / fmt::format("graphferry-fuzz-{}", ::getpid());
    Folder() { fs::create_directory(path); }
    ~Folder() { fs::remove_all(path); }
  } folder;
  return folder.path;
}

fs::path save(const char* name, std::string_view bytes) {
  std::ofstream(folder() / name, std::ios::binary) << bytes;
  return folder() / name;
}

/// A loop may end on the check's first inputs, and not on its later ones.
bool loops_always_end(const ir::Graph& graph, checker::Sampler& sampler) {
  bool has_loop = false;
  for_each_node(graph.body, [&](const ir::Node& node) { has_loop |= node.op == ir::Op::Loop; });
  if (!has_loop) return true;
  using enum checker::Distribution;
  return std::ranges::all_of(std::array{Unit, Ties, Large, Normal},
                             [&](checker::Distribution distribution) {
                               return sampler.with_distribution(distribution).has_value();
                             });
}

/// The check's own limits allow seconds of work, which the sanitizers would turn into minutes.
bool is_quick_to_run(const driver::Loaded& model) {
  evaluator::Options limits = {
      .max_loop_iterations = 100, .max_tensor_bytes = 1 << 18, .max_work = 1e6};
  try {
    const std::optional<ir::Tensors> recorded =
        checker::recorded_inputs(model.graph, model.reference_data);
    for (ir::Value input : model.graph.inputs()) {
      double size = 1;
      for (const ir::Dim& dim : input.shape()) size *= dim.is_constant() ? dim.value() : 8;
      if (size > 1 << 16) return false;
    }
    if (recorded) {
      evaluator::evaluate(model.graph, *recorded, limits);
      return true;
    }
    checker::Sampler sampler(model.graph, limits);
    sampler.first();
    return loops_always_end(model.graph, sampler);
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    return false;
  }
}

/// Each input picks its own target and options, so that a finding needs nothing but its file.
Engine engine_for(std::string_view input) { return Engine(std::hash<std::string_view>()(input)); }

void convert_loaded(const driver::Loaded& model, Engine& engine) {
  constexpr std::array kOutputs = {"a.onnx", "a.onnx", "b.pdmodel", "c.json"};
  const fs::path output = folder() / kOutputs[engine() % kOutputs.size()];
  ConvertOptions options;
  if (!is_quick_to_run(model)) options.check.reset();
  if (output.extension() == ".onnx") {
    if (engine() % 4 == 0) options.opset = 7 + engine() % 15;
    options.fp16 = options.check && engine() % 8 == 0;
  }
  driver::StagedModel staged(output, options);
  driver::write_and_check(model, "writing", staged, options);
}

void convert_source(Source source, std::string_view input) {
  Engine engine = engine_for(input);
  source.dequantize = engine() % 8 == 0;
  source.channels_first = engine() % 8 == 0;
  convert_loaded(driver::load(source, driver::Purpose::Use), engine);
}

void convert_file(std::string_view input) { convert_source({save("model", input)}, input); }

void convert_tflite(std::string_view input) {
  Source source = {save("model", input)};
  source.expose_state = input.size() % 3 == 0;
  convert_source(source, input);
}

std::pair<std::string_view, std::string_view> both_files(std::string_view input) {
  const size_t mark = std::min(input.find(kMark), input.size());
  return {input.substr(0, mark), input.substr(std::min(mark + kMark.size(), input.size()))};
}

void convert_paddle(std::string_view input) {
  const auto [graph, weights] = both_files(input);
  save("model.pdiparams", weights);
  convert_source({save("model", graph)}, input);
}

void convert_with_mappings(std::string_view input) {
  const auto [model, mappings] = both_files(input);
  convert_source({.path = save("model", model), .mappings = {save("my.yaml", mappings)}}, input);
}

void convert_spec(std::string_view input) {
  Source source = {save("model.mod.py", input)};
  Engine engine = engine_for(input);
  if (engine() % 4 == 0) {
    const support::Strings examples = driver::load(source, driver::Purpose::Inspect).examples;
    if (!examples.empty()) source.example = examples[engine() % examples.size()];
  }
  convert_source(source, input);
}

/// Saves the arrays as an .npz file. A bare .npy array is wrapped here, because an archive's
/// checksum would reject every mutation.
fs::path save_arrays(std::string_view input) {
  if (!input.starts_with("\x93NUMPY")) return save("x.npz", input);
  std::string bytes;
  support::ZipWriter archive([&](std::string_view more) { bytes += more; });
  archive.add("x.npy", input);
  archive.finish();
  return save("x.npz", bytes);
}

void convert_with_arrays(std::string_view input) {
  constexpr std::array kTypes = {ir::DType::Float32, ir::DType::Int64, ir::DType::Bool};
  Engine engine = engine_for(input);
  driver::Loaded model;
  {
    ir::Builder builder(model.graph, evaluator::folding());
    const ir::Type type(kTypes[engine() % kTypes.size()], ir::unknown_shape(2));
    builder.output("y", transpose(builder.input("x", type), {1, 0}));
  }
  const fs::path arrays = save_arrays(input);
  const ConvertOptions options = {.check = {{arrays, engine() % 2 == 0 ? arrays : ""}}};
  driver::StagedModel staged(folder() / "a.onnx", options);
  driver::write_and_check(model, "writing", staged, options);
}

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  void (*mutate)(std::string& bytes, Engine& engine);
  bool mutates_second_file = false;
};

constexpr auto kTargets = std::to_array<Target>({
    {"cntk-v1", convert_file, mutate_binary},
    {"cntk-v2", convert_file, mutate_message},
    {"mappings", convert_with_mappings, mutate_text, true},
    {"nnapi", convert_spec, mutate_text},
    {"npz", convert_with_arrays, mutate_text},
    {"onnx", convert_file, mutate_message},
    {"paddle-json", convert_paddle, mutate_text},
    {"paddle-protobuf", convert_paddle, mutate_message},
    {"paddle-weights", convert_paddle, mutate_binary, true},
    {"tflite", convert_tflite, mutate_binary},
});

const Target* target = nullptr;

std::string mutated(std::string_view input, size_t max_size, Engine& engine) {
  const auto [first, second] = both_files(input);
  const std::string_view old = target->mutates_second_file ? second : first;
  std::string part(old);
  if (engine() % 3 != 0) {
    target->mutate(part, engine);
  } else {
    part.resize(std::max<size_t>(part.size() + max_size - input.size(), 1));
    part.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(part.data()), old.size(), part.size()));
  }
  return std::string(input).replace(old.data() - input.data(), old.size(), part);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these names.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const char* argument : std::span(*argv, *argc)) {
    for (const Target& known : kTargets) {
      if (argument == fmt::format("--target={}", known.name)) target = &known;
    }
  }
  if (target != nullptr) return 0;
  std::cerr << "give --target=NAME, with one of:";
  for (const Target& known : kTargets) std::cerr << ' ' << known.name;
  std::cerr << '\n';
  std::exit(2);
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  Engine engine(seed);
  char* bytes = reinterpret_cast<char*>(data);
  return mutated({bytes, size}, max_size, engine).copy(bytes, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    target->run({reinterpret_cast<const char*>(data), size});
  } catch (const support::Error& error) {
    // Only bad input and refusals are expected. An exception that escapes is a finding.
    if (error.kind() == support::Error::Kind::Internal) throw;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace graphferry::fuzz
