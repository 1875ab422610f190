#pragma once

#include "check/runtimes.h"
#include "driver/load.h"

// Runs models in the real runtimes that a Python interpreter has, through run_in_runtime.py.
namespace graphferry::driver {

/// A model's files, and its ports as those name them.
struct ModelFiles {
  std::filesystem::path graph;
  /// A file, a folder with a file for each weight, or empty.
  std::filesystem::path weights;
  support::Strings inputs, outputs;
  /// The contents of the files, if they are not on disk yet. The paths above are then just names.
  std::vector<support::MappedFile> unsaved = {};
  /// The signature to run, in a file that has several.
  std::string signature = {};
};

ModelFiles files_of(const Loaded& model);

/// Returns the framework that the source was made for.
checker::Runtime framework_of(const Loaded& source, const std::filesystem::path& python);

/// Returns the runtime of this target, or for "" the one that the model's format is for.
checker::Runtime runtime_for(const std::string& target, const Loaded& converted,
                             const ModelFiles& files, const std::filesystem::path& python);

}  // namespace graphferry::driver
