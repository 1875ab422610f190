#pragma once

#include <map>

#include "graphferry/graphferry.h"
#include "support/os/input_files.h"

namespace graphferry::driver {

/// Ensures that no output of a command replaces a file that the command reads, or another of its
/// outputs. Files are compared by identity, so that links and other spellings of a path count.
class OutputGuard {
 public:
  using Role = support::InputFiles::Role;

  explicit OutputGuard(support::InputFiles inputs) : inputs_(std::move(inputs)) {}

  void protect(const std::filesystem::path& input) { inputs_.add(input); }
  /// Protects the .npz files named in the options, and claims the report.
  void add_files_of(const CheckOptions& options);

  /// Fails if the output is an input or has been claimed before. An empty path is ignored.
  void claim(const std::filesystem::path& output) { claim_replacing(output, std::nullopt); }
  /// Claims the files of a converted model. If `graph` is the source's own graph, the model is
  /// being converted onto itself, and `weights` may replace the source's weights too.
  void claim_model(const std::filesystem::path& graph, const std::filesystem::path& weights);

 private:
  void claim_replacing(const std::filesystem::path& output, std::optional<Role> replaceable);

  support::InputFiles inputs_;
  /// Maps the real path of each output to the path that was given for it.
  std::map<std::filesystem::path, std::filesystem::path> outputs_;
};

}  // namespace graphferry::driver
