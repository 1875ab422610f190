#pragma once

#include "driver/output_guard.h"
#include "graphferry/graphferry.h"
#include "ir/graph.h"
#include "support/os/staged_file.h"

namespace graphferry::driver {

/// A converted model that can be read back, but appears at its destination only when committed.
class StagedModel {
 public:
  struct Summary {
    /// For a person, such as "ONNX opset 17".
    std::string format;
    /// 0 unless the format is ONNX.
    int opset = 0;
    int64_t nodes = 0;
    int64_t bytes = 0;
    support::Strings warnings;
  };

  /// Fails unless the name of `output` picks a format, the options suit that, and its files would
  /// replace none of another model.
  StagedModel(const std::filesystem::path& output, const ConvertOptions& options);

  bool is_onnx() const;
  Summary write(const ir::Graph& graph);
  /// Where what was written lies until the commit.
  Source source();
  /// Claims the files that `write` has made.
  void claim_in(OutputGuard& guard) const;
  /// Does the slow part of a commit, which is also the part that may fail, ahead of it.
  void sync();
  /// A Paddle graph never stands beside weights that are not its own, even if this is cut short.
  void commit();

 private:
  void stage_weights(const std::filesystem::path& path);
  /// Fails unless the weights file would replace nothing but the weights of the old output.
  void require_own_weights() const;

  std::filesystem::path output_;
  /// Where `output_` leads, if it is a symbolic link. The weights go beside this.
  std::filesystem::path graph_path_;
  std::filesystem::path weights_path_;
  const ConvertOptions& options_;
  std::optional<support::StagedFile> file_;
  /// Paddle's formats have a second file, and so has ONNX past 2 GiB.
  std::optional<support::StagedFile> weights_;
};

}  // namespace graphferry::driver
