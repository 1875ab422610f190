#pragma once

#include <functional>

#include "frontends/common/import.h"
#include "graphferry/graphferry.h"
#include "ir/reference_data.h"
#include "support/os/input_files.h"

namespace graphferry::driver {

enum class Purpose {
  Inspect,  ///< The model may have obstacles, and its weights may be missing.
  /// Like `Inspect`, and also lists the tensors at which the model can be cut.
  ListTensors,
  Use,
  /// Like `Use`, for a conversion to onnxruntime, which may know operators that we don't.
  PassOn,
  Trace,  ///< The caller runs the import passes itself.
};

struct Loaded : frontends::common::Imported {
  ir::ReferenceData reference_data = {};
  /// The names of all the models in the file, where it can hold several.
  support::Strings examples = {};
  /// The file that holds the graph.
  std::filesystem::path path = {};
  /// Every file that was read: the graph, its weights, mapping files and other side files.
  support::InputFiles files = {};
  /// If the graph is not the whole of what the file computes, says what changed it.
  std::string change = {};
  /// The keys of the file's signatures, and the one that the user chose.
  support::Strings signatures = {};
  std::string signature = {};
};

/// Whether the file starts like a model in a supported format.
bool is_model(const std::filesystem::path& file);

/// Finds the model, detects its format and reads it. For `Purpose::Use`, fails if it has obstacles.
Loaded load(const Source& source, Purpose purpose);
/// Like `load` above, but also records the files read in `files`, even if it fails.
Loaded load(const Source& source, Purpose purpose, support::InputFiles& files);
/// Loads a model that we have just written, so that any error in it is an internal one.
/// `unsaved` has those of its files that are not on disk yet.
Loaded read_back(const Source& written, const std::vector<support::MappedFile>& unsaved = {});

/// Loads a model for use, and fails if it is an NNAPI example that Android rejects.
Loaded load_valid(const Source& source, Purpose purpose = Purpose::Use);
/// Fails if the model is an NNAPI example that Android rejects. Call it last, so that a more
/// specific error of ours is reported first.
void require_valid_example(const Loaded& model);

/// Reads an NNAPI spec once, and calls `visit` on each loaded example, in order. Returns the names
/// of the examples that it skips because Android expects them to fail.
support::Strings for_each_example(
    const Source& source, const std::function<void(const std::string& name, const Loaded&)>& visit);

/// Throws `Unsupported` with a list of the model's obstacles, if it has any.
void require_no_obstacles(const frontends::common::Imported& model);

/// Lists every operator in the mapping tables, sorted by format and name.
std::vector<OperatorInfo> known_operators();

}  // namespace graphferry::driver
