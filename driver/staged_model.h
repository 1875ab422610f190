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
    /// A human-readable name, such as "ONNX opset 17".
    std::string format;
    /// 0 unless the format is ONNX.
    int opset = 0;
    int64_t nodes = 0;
    int64_t bytes = 0;
    support::Strings warnings;
  };

  /// Fails if the extension of `output` is unknown, the options don't apply to that format, or the
  /// output would replace a file of another model.
  StagedModel(const std::filesystem::path& output, const ConvertOptions& options);

  bool is_onnx() const;
  Summary write(const ir::Graph& graph);
  /// Returns the temporary paths at which the written model can be read before the commit.
  Source source();
  /// Claims the files that `write` has made.
  void claim_in(OutputGuard& guard) const;
  /// Flushes the files to disk. This is the slow part of a commit, and the part that may fail.
  void sync();
  /// Moves the files to their destination. Even if this is interrupted, a Paddle graph is never
  /// left next to another model's weights.
  void commit();

 private:
  void stage_weights(const std::filesystem::path& path);
  /// Fails unless the weights file would replace nothing but the weights of the old output.
  void require_own_weights() const;

  std::filesystem::path output_;
  /// `output_`, or its target if it is a symbolic link. The weights go next to this path.
  std::filesystem::path graph_path_;
  std::filesystem::path weights_path_;
  const ConvertOptions& options_;
  std::optional<support::StagedFile> file_;
  /// The separate weights file, used by Paddle's formats and by ONNX models over 2 GiB.
  std::optional<support::StagedFile> weights_;
};

}  // namespace graphferry::driver
