#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

/// Converts, runs, compares and describes models. No function prints or exits; each throws `Error`.
namespace graphferry {

class Error : public std::runtime_error {
 public:
  enum class Kind {
    BadInput,     ///< A file or an option is wrong. The message names the file, place and cause.
    Unsupported,  ///< The model is valid, but can't be converted or run.
    Internal,     ///< A fault of graphferry's own, whatever the input was.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// A model, and how to read it.
struct Source {
  /// A file, or a folder with one model in it. The format is told from the content.
  std::filesystem::path path;
  /// Paddle weights that are not beside the graph: a file, or a folder with a file for each.
  std::filesystem::path params = {};
  /// New shapes for inputs, by name. An extent is a number, or a word that names an open one.
  std::map<std::string, std::vector<std::string>> input_shapes = {};
  /// Tensors to give in place of the model's outputs, named as in the source.
  std::vector<std::string> outputs = {};
  /// Which example of an NNAPI spec. By default, the first.
  std::string example = {};
  /// Tensors to take as inputs, in place of what computes them.
  std::vector<std::string> start_at = {};
  /// Float weights, and no rounding of activations. Inputs and outputs keep their element types.
  bool dequantize = false;
  /// Inputs and outputs that are channels-last images become [N, C, ...].
  bool channels_first = false;
  /// YAML files that say what custom or missing operators compute.
  std::vector<std::filesystem::path> mappings = {};
  /// Files held in memory, by name. `path`, `params` and `mappings` are looked up here before the
  /// disk, and nothing is sought beside such a file. The bytes need last only for the call.
  std::map<std::filesystem::path, std::string_view> in_memory = {};
};

/// An input or an output.
struct Port {
  std::string name;
  /// NumPy's name for the element type. Empty if it can't be told.
  std::string type;
  /// Each extent is a number, an expression in the inputs' open extents, or "?". There is no shape
  /// if the rank depends on the data.
  std::optional<std::vector<std::string>> shape;
};

struct CheckOptions {
  /// An .npz file with an array for each input, by name. Without it, an NNAPI example is checked
  /// against its own data, within Android's tolerances, and other models on seeded inputs.
  std::filesystem::path inputs = {};
  /// An .npz file of the outputs that the source framework gave for `inputs`.
  std::filesystem::path expect = {};
  /// An element passes within atol + rtol * |reference|. By default, atol is 1e-4 of the
  /// reference's mean magnitude, and rtol is 1e-3. Integers must be equal, but for NNAPI's
  /// quantized ones, whose atol counts steps and is 1 by default.
  std::optional<double> atol = {};
  std::optional<double> rtol = {};
  /// An .html file to write, whatever the verdict. The page needs no other file.
  std::filesystem::path report = {};
};

enum class Verdict { Match, Mismatch, Unchecked };

/// One element of a tensor, in both models.
struct Element {
  std::vector<int64_t> index;
  double expected = 0;
  double actual = 0;
};

/// How one tensor compares with its reference.
struct Difference {
  /// The tensor's name in the source.
  std::string tensor;
  bool matches = false;
  /// The largest absolute difference, where the types and shapes agree.
  double largest_error = 0;
  /// If it doesn't match: the worst element with both values, or the two types.
  std::string detail = {};
  /// The tensor is quantized, so that its error counts steps of its scale.
  bool in_steps = false;
  /// The element that lies furthest outside the tolerance, if any does.
  std::optional<Element> worst = {};
};

struct Mismatch {
  /// The type and the place of the source operator that went wrong. Empty if none can be blamed.
  std::string source_op;
  std::string place;
  /// In its result, or in the first tensor after it that both models compute.
  Difference difference;
  /// The file and line of the table row by which graphferry reads the operator.
  std::string row = {};
};

struct CheckResult {
  Verdict verdict = Verdict::Unchecked;
  /// Why nothing could be concluded.
  std::string reason = {};
  /// What the models were run on: in the run that failed, or else in the first.
  std::vector<Port> inputs = {};
  std::vector<Difference> outputs = {};
  /// The earliest operator that gives another result from the source's own operands.
  std::optional<Mismatch> first_mismatch = {};
  /// Such as "example conv2d_nhwc", if the source itself gave the expected outputs.
  std::string recording = {};
  /// How many sets of inputs the models were run on.
  int runs = 0;
  /// For a person: what was compared besides the outputs, and what the verdict can't show.
  std::vector<std::string> notes = {};
};

struct ConvertOptions {
  /// Exactly this ONNX opset. By default 17, or the lowest above it that the model needs.
  std::optional<int> opset = {};
  /// Without it, there is no check.
  std::optional<CheckOptions> check = CheckOptions();

  // These are for ONNX alone.

  /// Fuses and simplifies operators, which changes results only by rounding.
  bool optimize = true;
  /// Half precision within the model, wherever the inputs of the check show that it fits.
  bool fp16 = false;
  /// Added to the source's own.
  std::map<std::string, std::string> metadata = {};
  /// `opset` is only the lowest to try.
  bool raises_opset = false;
  /// Writes ONNX whatever the output's extension.
  bool takes_any_name = false;
  /// For any target: files that the caller has read for this conversion, such as those that gave
  /// `metadata`. No output may replace one.
  std::vector<std::filesystem::path> protected_files = {};
};

struct ConvertResult {
  std::string source_format;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// 0 unless the target is ONNX.
  int opset = 0;
  int64_t nodes = 0;
  int64_t bytes = 0;
  std::vector<std::string> warnings;
  CheckResult check;
  /// For a person, such as "ONNX opset 17".
  std::string target_format = {};
};

/// Receives the result of a call just before its outputs get their names. If it throws `Error`, as
/// a program may that can't record the result, the outputs are not written.
template <typename Result>
using BeforeCommit = std::function<void(const Result&)>;

/// Writes the model in the format that the extension of `output` names, reads that back and
/// compares it with the source. After an error or a mismatch, whatever was at `output` is
/// untouched. Here and in the calls below, an output that would replace a file which the call reads
/// is bad input, except that a model may be converted onto itself.
ConvertResult convert(const Source& source, const std::filesystem::path& output,
                      const ConvertOptions& options = {},
                      const BeforeCommit<ConvertResult>& before_commit = {});

/// Runs two models on the same inputs, and compares their outputs.
CheckResult check(const Source& source, const Source& converted, const CheckOptions& options = {});

struct RunResult {
  std::vector<Port> outputs;
  std::vector<std::string> warnings;
  /// Without reading the model, or reading and writing arrays.
  double evaluation_seconds = 0;
};

/// Runs the model on the CPU, and writes its outputs to an .npz file, by name and in order.
/// `inputs` is an .npz file too. Without it, inputs are an NNAPI example's own, or else seeded.
RunResult run(const Source& source, const std::filesystem::path& output,
              const std::filesystem::path& inputs = {},
              const BeforeCommit<RunResult>& before_commit = {});

/// What became of the examples of an NNAPI spec.
template <typename Result>
struct ExampleResults {
  struct Entry {
    std::string name;
    std::filesystem::path output;
    Result result;
  };

  std::vector<Entry> done;
  /// Those that Android expects to fail.
  std::vector<std::string> left_out;
};

/// Converts each example of an NNAPI spec to NAME.onnx in `folder`, which is created if need be.
/// After an error or a mismatch in any of them, none is written.
ExampleResults<ConvertResult> convert_examples(
    const Source& source, const std::filesystem::path& folder, const ConvertOptions& options = {},
    const BeforeCommit<ExampleResults<ConvertResult>>& before_commit = {});
/// Runs each example on its own inputs, and writes NAME.npz in `folder`.
ExampleResults<RunResult> run_examples(
    const Source& source, const std::filesystem::path& folder,
    const BeforeCommit<ExampleResults<RunResult>>& before_commit = {});

/// One reason that a model can't be converted.
struct Obstacle {
  std::string op;
  std::string reason;
  int64_t count = 0;
  std::string first_place;
};

struct ModelInfo {
  std::string format;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// How often each operator occurs.
  std::map<std::string, int64_t> operators;
  int64_t weights = 0;
  int64_t weight_bytes = 0;
  std::vector<Obstacle> obstacles;
  std::vector<std::string> warnings;
  /// The names of all the examples of an NNAPI spec. The rest describes one of them.
  std::vector<std::string> examples = {};
  /// The file that holds the graph.
  std::filesystem::path path = {};
};

/// Describes a model, even one that can't be converted or whose weights are missing.
ModelInfo inspect(const Source& source);

/// The model in graphferry's own representation, as text. It is for people, and may change.
std::string dump(const Source& source);

struct OperatorInfo {
  /// "paddle" for protobuf graphs, "paddle-json" for Paddle 3's, "cntk", "nnapi" or "onnx".
  std::string format;
  std::string name;
  /// Why it is refused. Empty if it converts.
  std::string refusal;
  /// The project's tests hold it against outputs recorded in the real framework.
  bool is_recorded = false;
};

/// Every operator that the tables know, by format and name.
std::vector<OperatorInfo> operators();

std::string version();

}  // namespace graphferry

#pragma GCC visibility pop
