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

/// Converts, runs, compares and describes models. Functions throw `Error`, and never print or exit.
namespace graphferry {

class Error : public std::runtime_error {
 public:
  enum class Kind {
    BadInput,     ///< A file or an option is wrong. The message has the location and the cause.
    Unsupported,  ///< The model is valid, but can't be converted or run.
    Internal,     ///< A bug in graphferry, regardless of the input.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// A model, and how to read it.
struct Source {
  /// A model file, a folder or an archive (.tar, .tar.gz or .zip) with one model in it, or the
  /// prefix that paddle.jit.save was given. The format is detected from the content.
  std::filesystem::path path;
  /// Paddle weights that are not next to the model file: one file, or a folder with one file per
  /// weight.
  std::filesystem::path params = {};
  /// New shapes for inputs, by name. A dimension is an integer, or a name or -1 if it is dynamic.
  std::map<std::string, std::vector<std::string>> input_shapes = {};
  /// Tensors to use as the outputs instead of the model's own, by their names in the source.
  std::vector<std::string> outputs = {};
  /// The example to read from an NNAPI spec. By default, the first.
  std::string example = {};
  /// Tensors to turn into inputs. The operators that compute them are dropped.
  std::vector<std::string> start_at = {};
  /// Converts weights to float and removes the rounding of activations. Inputs and outputs keep
  /// their element types.
  bool dequantize = false;
  /// Inputs and outputs that are channels-last images become [N, C, ...].
  bool channels_first = false;
  /// YAML files that define custom or unsupported operators.
  std::vector<std::filesystem::path> mappings = {};
  /// In-memory files, by name. `path`, `params` and `mappings` are looked up here first, and then
  /// on disk. No side files are searched for next to an in-memory file. The bytes only need to stay
  /// valid during the call.
  std::map<std::filesystem::path, std::string_view> in_memory = {};
  /// Sizes for named dimensions. Each applies to every input that has a dimension of that name.
  std::map<std::string, int64_t> dims = {};
  /// The form of non-maximum suppression: "exact" gives Paddle's results on every box, "standard"
  /// is ONNX's NonMaxSuppression without If or Loop, and "none" ends the model before it, at its
  /// boxes and scores. By default, a conversion uses its target's form, and everything else
  /// "exact".
  std::string nms = {};
  /// Paddle or ONNX operator types to write unchanged, as custom ONNX nodes for a runtime's plugin.
  /// Each maps to the name to write, or to "" to keep its own.
  std::map<std::string, std::string> pass_through = {};
  /// The signature to read from a TFLite model. By default, the model's first subgraph is read.
  std::string signature = {};
  /// Turns a TFLite model's recurrent state and resource variables into inputs and outputs, so that
  /// the caller can carry them from one run to the next.
  bool expose_state = false;
};

/// An input or an output.
struct Port {
  std::string name;
  /// NumPy's name for the element type. Empty if it is unknown.
  std::string type;
  /// Each dimension is a number, an expression in the inputs' dynamic dimensions, or "?". There is
  /// no shape if the rank depends on the data.
  std::optional<std::vector<std::string>> shape;
};

/// One set of inputs, and optionally the source framework's outputs for them, as .npz files.
struct SampleFiles {
  std::filesystem::path inputs;
  std::filesystem::path expect = {};
};

struct CheckOptions {
  /// An .npz file with an array for each input, by name. Without it, an NNAPI example is checked
  /// against its own data, within Android's tolerances, and other models on random inputs.
  std::filesystem::path inputs = {};
  /// An .npz file of the outputs that the source framework gave for `inputs`.
  std::filesystem::path expect = {};
  /// An element passes if its error is within atol + rtol * |reference|. By default, atol is 1e-4
  /// of the reference's mean magnitude, and rtol is 1e-3. Integers must be equal, except for
  /// the quantized tensors of NNAPI and TFLite, where atol is in steps and is 1 by default.
  std::optional<double> atol = {};
  std::optional<double> rtol = {};
  /// The .html report to write, for any verdict. The page is self-contained.
  std::filesystem::path report = {};
  /// Further samples to check, after `inputs`.
  std::vector<SampleFiles> more_samples = {};
  /// A Python interpreter. The source also runs in its framework, and the converted model in its
  /// runtime, if this interpreter has them. Each runs in a child process.
  std::filesystem::path python = {};
  /// The runtime for the converted model, one of `targets()`. By default it is the conversion's
  /// target, or else onnxruntime or Paddle.
  std::string target = {};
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
  /// Whether the tensor is quantized, in which case its error is in quantization steps.
  bool in_steps = false;
  /// The element that lies furthest outside the tolerance, if any does.
  std::optional<Element> worst = {};
  /// The largest error as a multiple of the tolerance at that element. It may be infinite.
  double error_over_tolerance = 0;
};

/// Whose fault a mismatch is.
enum class Blame {
  Writing,  ///< The converted model computes something else than the source.
  Reading,  ///< The source's framework computes something else than graphferry reads in it.
  Runtime,  ///< The converted model is right, but its runtime miscomputes it or fails on it.
};

struct Mismatch {
  /// The type and the location of the faulty source operator. Empty if it was not identified.
  std::string source_op;
  std::string place;
  /// The difference in the operator's result, or in the first later tensor that both models
  /// compute.
  Difference difference;
  /// The file and line of the mapping table row that imports the operator.
  std::string row = {};
  Blame blame = Blame::Writing;
  /// The locations of all the source operators that may hold the fault, in execution order. There
  /// are several if the converted model has no tensors to compare between them.
  std::vector<std::string> span = {};
};

/// A run of one of the models in a real runtime.
struct RuntimeResult {
  /// Such as "onnxruntime".
  std::string name;
  std::string version;
  /// Whether it ran the source, or else the converted model.
  bool runs_source = false;
  Verdict verdict = Verdict::Unchecked;
  /// The difference, or why there is no verdict.
  std::string detail = {};
};

struct CheckResult {
  Verdict verdict = Verdict::Unchecked;
  /// Why the verdict is `Unchecked`.
  std::string reason = {};
  /// The inputs of the run that failed, or else of the first run.
  std::vector<Port> inputs = {};
  std::vector<Difference> outputs = {};
  /// The first operator whose result differs even when it is given the source's operands.
  std::optional<Mismatch> first_mismatch = {};
  /// The recording in the source that gave the expected outputs, if any, such as "example
  /// conv2d_nhwc".
  std::string recording = {};
  /// How many sets of inputs the models were run on.
  int runs = 0;
  /// Human-readable notes on what was compared besides the outputs, and on the verdict's limits.
  std::vector<std::string> notes = {};
  /// One line that says what was checked, and what was not.
  std::string coverage = {};
  /// The real runtimes that `CheckOptions::python` has.
  std::vector<RuntimeResult> runtimes = {};
  /// The branches and loop bodies of the source that were never compared.
  std::vector<std::string> unchecked_branches = {};
  /// For a quantized or fp16 result, the lowest cosine similarity of an output to the float
  /// model's.
  std::optional<double> similarity = {};
};

struct ConvertOptions {
  /// The ONNX opset to write. By default 17 or an ONNX source's own, or the nearest that will do.
  std::optional<int> opset = {};
  /// Set this to std::nullopt to skip the check.
  std::optional<CheckOptions> check = CheckOptions();
  /// Fuses and simplifies operators, which changes results only by rounding.
  bool optimize = true;

  /// Computes in fp16 inside the model, wherever the values fit on the inputs of the check. Paddle
  /// output stores the weights in fp16, and computes in float32.
  bool fp16 = false;

  // The following three options apply only to ONNX output.

  /// Metadata entries to add to those of the source.
  std::map<std::string, std::string> metadata = {};
  /// Treats `opset` as a minimum, and uses a newer opset if the model needs one.
  bool raises_opset = false;
  /// Writes ONNX whatever the output's extension.
  bool takes_any_name = false;

  /// Files that the caller has read for this conversion, such as the sources of `metadata`. No
  /// output may replace one of them. This applies to every output format.
  std::vector<std::filesystem::path> protected_files = {};
  /// The runtime to write for, one of `targets()`. What it can't run is refused, with a remedy.
  /// Without one, ONNX is right in onnxruntime and never wrong in OpenVINO, and Paddle's formats
  /// are for "paddle".
  std::string target = {};
  /// New names for inputs and outputs, by their names in the source. All other options, and the
  /// arrays of the check, keep using the source's names.
  std::map<std::string, std::string> rename = {};
  /// Where to write the quantization steps of a quantized ONNX model, as a calibration cache for
  /// TensorRT. Nothing is written for a model that is not quantized.
  std::filesystem::path calibration_file = {};
  /// Writes the model only if the verdict is `Match`, and not if it is `Unchecked`.
  bool strict = false;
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
  /// A human-readable name, such as "ONNX opset 17".
  std::string target_format = {};
  /// Whether the verdict lets the model be written.
  bool is_accepted = true;
};

/// A callback that receives the result just before the output files are committed. If it throws
/// `Error`, for example because the caller can't record the result, the outputs are not written.
template <typename Result>
using BeforeCommit = std::function<void(const Result&)>;

/// Writes the model in the format given by the extension of `output`, reads it back and compares it
/// with the source. After an error or a mismatch, any existing file at `output` is unchanged. Here
/// and in the functions below, an output that would replace one of the call's input files is bad
/// input, except that a model may be converted in place. An output's folder is created if need be.
ConvertResult convert(const Source& source, const std::filesystem::path& output,
                      const ConvertOptions& options = {},
                      const BeforeCommit<ConvertResult>& before_commit = {});

/// Runs two models on the same inputs, and compares their outputs.
CheckResult check(const Source& source, const Source& converted, const CheckOptions& options = {});

struct RunResult {
  std::vector<Port> outputs;
  std::vector<std::string> warnings;
  /// Excludes the time to load the model and to read and write arrays.
  double evaluation_seconds = 0;
};

/// Runs the model on the CPU, and writes its outputs to an .npz file, by name and in order.
/// `inputs` is also an .npz file. Without it, an NNAPI example's inputs are used, or else random
/// inputs with a fixed seed.
RunResult run(const Source& source, const std::filesystem::path& output,
              const std::filesystem::path& inputs = {},
              const BeforeCommit<RunResult>& before_commit = {});

/// The results for the examples of an NNAPI spec.
template <typename Result>
struct ExampleResults {
  struct Entry {
    std::string name;
    std::filesystem::path output;
    Result result;
  };

  std::vector<Entry> done;
  /// The examples that were skipped because Android expects them to fail.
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
  /// The names of all the examples of an NNAPI spec. The other fields describe one example.
  std::vector<std::string> examples = {};
  /// The file that holds the graph.
  std::filesystem::path path = {};
  /// The runtime that `obstacles` are for, if one was named.
  std::string target = {};
  /// Command-line flags with which the model would convert, for that runtime if one was named.
  /// Empty if none are needed, or none were found.
  std::string remedy = {};
  /// The keys of a TFLite model's signatures. The other fields describe one signature.
  std::vector<std::string> signatures = {};
};

/// Describes a model, even one that can't be converted or whose weights are missing.
ModelInfo inspect(const Source& source);
/// Like `inspect` above, but also finds what would block a conversion for this target.
ModelInfo inspect(const Source& source, const std::string& target);

/// A tensor inside a model.
struct TensorInfo {
  Port port;
  /// The type of the source operator that computes it.
  std::string op;
};

/// Lists the tensors that `Source::outputs` can name, in the order in which they are computed.
/// Constants are left out, and so is whatever depends on an operator that can't be converted.
std::vector<TensorInfo> tensors(const Source& source);

/// Returns the model's intermediate representation as text. The format is for people to read, and
/// may change.
std::string dump(const Source& source);
/// Like `dump`, but for the graph after one pass of a conversion to `output`. It writes nothing. If
/// the conversion has no such pass, the error lists those that it has.
std::string dump_after(const std::string& pass, const Source& source,
                       const std::filesystem::path& output, const ConvertOptions& options = {});

struct OperatorInfo {
  /// "paddle" for protobuf graphs, "paddle-json" for Paddle 3's, "cntk", "nnapi", "tflite" or
  /// "onnx".
  std::string format;
  std::string name;
  /// Why the operator is unsupported. Empty if it is supported.
  std::string refusal;
  /// Whether the project's tests compare it with outputs recorded in the real framework.
  bool is_recorded = false;
};

/// Lists every operator in the mapping tables, sorted by format and name.
std::vector<OperatorInfo> operators();

/// Returns the names that `ConvertOptions::target` takes.
std::vector<std::string> targets();

std::string version();

}  // namespace graphferry

#pragma GCC visibility pop
