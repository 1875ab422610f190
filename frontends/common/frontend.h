#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "frontends/common/import.h"
#include "ir/reference_data.h"
#include "support/os/input_files.h"

namespace graphferry::frontends::common {

/// Describes the model that a frontend should read.
struct ReadRequest {
  /// The file that holds the graph.
  const support::MappedFile& file;
  const ImportOptions& options;
  /// The frontend opens any other file through this, which records it.
  support::InputFiles& files;
  /// The path of the separate weights. If it is empty, the format's usual location applies.
  std::filesystem::path weights;
  /// The contents of `weights`, if the caller supplied them in memory.
  std::optional<support::MappedFile> weights_in_memory;
  /// The name of the example to read. If it is empty, the first one is read.
  std::string example;
  /// Whether the model will only be described, so that missing weights are not an error.
  bool is_for_inspection = false;
  /// The key of the signature to read. If it is empty, the model's main graph is read.
  std::string signature = {};
  /// Whether state that the framework keeps between runs becomes inputs and outputs.
  bool exposes_state = false;
};

struct ReadResult {
  Imported model;
  ir::ReferenceData reference_data = {};
  /// The names of all the examples in the file.
  support::Strings examples = {};
  /// The keys of all the signatures in the file.
  support::Strings signatures = {};
};

/// Reads one source format. Each format implements this in its own folder, and
/// driver/find_model.cpp lists the implementations.
class Frontend {
 public:
  using ExampleVisitor = std::function<void(const std::string& name, ReadResult example)>;

  Frontend() = default;
  Frontend(const Frontend&) = delete;
  Frontend& operator=(const Frontend&) = delete;
  virtual ~Frontend() = default;

  /// Returns the format's name, as in mapping files and in the list of operators.
  virtual std::string_view name() const = 0;
  /// Returns the built-in table of the format's operators.
  virtual const mappings::ImportTable& table() const = 0;
  /// Whether a file that starts with these bytes is in this format.
  virtual bool recognizes(std::string_view bytes) const = 0;
  virtual ReadResult read(const ReadRequest& request) const = 0;

  /// Whether to read a file that the user named and that no frontend recognizes, so that `read` can
  /// say what is wrong with it.
  virtual bool claims(const std::filesystem::path& /*file*/) const { return false; }
  /// Whether a file in this format, next to a model in another, is most likely a conversion of it.
  virtual bool is_usual_output() const { return false; }
  /// Returns the file that, if it exists, holds the same model as `file` in an older encoding.
  virtual std::optional<std::filesystem::path> older_twin(
      const std::filesystem::path& /*file*/) const {
    return std::nullopt;
  }

  /// Whether `read` uses the request's `weights`.
  virtual bool takes_separate_weights() const { return false; }
  /// Whether the format's operators have a form in ONNX as custom nodes.
  virtual bool can_pass_through() const { return false; }
  /// Whether `read` uses the request's `signature` and `exposes_state`.
  virtual bool has_signatures_and_state() const { return false; }

  /// Whether a file holds several named examples, each of which is a model with reference data.
  virtual bool has_examples() const { return false; }
  /// Reads the file once, and calls `visit` on each example in order. Returns the names of the
  /// examples that it skips because the source framework rejects them.
  virtual support::Strings for_each_example(const ReadRequest& /*request*/,
                                            const ExampleVisitor& /*visit*/) const {
    return {};
  }
};

}  // namespace graphferry::frontends::common
