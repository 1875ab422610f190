#pragma once

#include "backends/common/backend.h"
#include "graphferry/graphferry.h"

// The runtimes that a conversion can write for, and the backend of each.
namespace graphferry::driver {

struct Target {
  std::string name;
  /// The extensions of the files that the runtime loads.
  support::Strings extensions;
  /// The default of `Source::nms`.
  std::string nms = "exact";
  /// Whether the runtime returns a scalar as a vector, and widens narrow element types.
  bool changes_output_types = false;
  /// Whether each tensor must have the same rank in every run.
  bool has_fixed_ranks = false;
};

support::Strings target_names();
/// Returns the target with this name, or for "" the one that allows every format.
const Target& find_target(const std::string& name);
/// Returns the source with the options that it leaves open set to the target's defaults.
Source with_defaults_of(const std::string& target, Source source);

/// Returns the extension, in lower case.
std::string extension_of(const std::filesystem::path& path);
bool writes_onnx(const std::filesystem::path& output, const ConvertOptions& options);
/// Returns the backend for the extension of `output`. Fails if the target doesn't load such files,
/// or the options don't apply to that format.
std::unique_ptr<backends::common::Backend> backend_for(const std::filesystem::path& output,
                                                       const ConvertOptions& options);

}  // namespace graphferry::driver
