#pragma once

#include "backends/common/backend.h"
#include "driver/output_guard.h"
#include "graphferry/graphferry.h"
#include "ir/graph.h"
#include "support/os/staged_file.h"

namespace graphferry::driver {

/// A converted model that can be read back, but appears at its destination only when committed.
class StagedModel {
 public:
  struct Summary : backends::common::Written {
    int64_t bytes;
  };

  /// Fails if `backend_for` does, or if the output would replace a file of another model.
  StagedModel(const std::filesystem::path& output, const ConvertOptions& options);

  backends::common::Backend& backend() { return *backend_; }
  /// Runs the passes on a copy of the graph, and writes the result. They must end with the
  /// backend's.
  Summary write(const ir::Graph& source, const passes::Pipeline& pipeline);
  /// Maps the written graph, and then its weights if they are separate. Their file names are ones
  /// under which a runtime can load copies of them.
  std::vector<support::MappedFile> read_back();
  /// Claims the files that `write` has made.
  void claim_in(OutputGuard& guard) const;
  /// Flushes the files to disk. This is the slow part of a commit, and the part that may fail.
  void sync();
  /// Moves the files to their destination. Even if this is interrupted, a Paddle graph is never
  /// left next to another model's weights.
  void commit();

 private:
  bool is_onnx() const;
  void stage_weights(const std::filesystem::path& path);
  /// Fails unless the weights file would replace nothing but the weights of the old output.
  void require_own_weights() const;

  std::filesystem::path output_;
  /// `output_`, or its target if it is a symbolic link. The weights go next to this path.
  std::filesystem::path graph_path_;
  std::filesystem::path weights_path_;
  const ConvertOptions& options_;
  std::unique_ptr<backends::common::Backend> backend_;
  std::optional<support::StagedFile> file_;
  /// The separate weights file, used by Paddle's formats and by ONNX models over 2 GiB.
  std::optional<support::StagedFile> weights_;
  std::optional<support::StagedFile> calibration_;
};

}  // namespace graphferry::driver
