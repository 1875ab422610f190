#pragma once

#include "graphferry/graphferry.h"
#include "ir/base/staged_file.h"
#include "ir/graph.h"

namespace graphferry::api {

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
    ir::Strings warnings;
  };

  /// Fails unless the name of `output` picks a format, the options suit that, and its files would
  /// replace none of another model.
  StagedModel(const std::filesystem::path& output, const ConvertOptions& options);

  bool is_onnx() const;
  Summary write(const ir::Graph& graph);
  /// Where what was written lies until the commit.
  Source source();
  /// A Paddle graph never stands beside weights that are not its own, even if this is cut short.
  void commit();

 private:
  std::filesystem::path output_;
  const ConvertOptions& options_;
  std::optional<ir::StagedFile> file_;
  /// Paddle's formats have a second file, and so has ONNX past 2 GiB.
  std::optional<ir::StagedFile> weights_;
};

}  // namespace graphferry::api
