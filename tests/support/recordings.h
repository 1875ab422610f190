#pragma once

#include <map>

#include "tests/support/support.h"

namespace graphferry::testing {

/// A model that a framework saved, and what it computed. Each format's record.py makes them.
struct Recording {
  /// Writes the model's files, and returns a Source that reads them.
  Source stage(const Scratch& scratch) const;
  bool is_json() const { return arrays.at("graph").bytes().starts_with('{'); }
  /// Runs the graph on the recorded inputs, and expects the recorded outputs. A quantized one has a
  /// recorded tolerance.
  void expect_outputs_of(const Graph& graph) const;

  std::map<std::string, Tensor> arrays;
};

/// Returns the recordings in tests/FORMAT/recordings, by names such as "2.6/layers/conv".
const std::map<std::string, Recording>& recordings(const std::string& format);

/// The tests that every recording goes through. Its parameter is the format and the name.
class RecordedCase : public ::testing::TestWithParam<std::pair<std::string, std::string>> {
 protected:
  Graph load() const;
  void expect_outputs_through_onnx(const Graph& graph,
                                   std::optional<int64_t> opset = std::nullopt) const;

  Scratch scratch_;
  const Recording& recording_ = recordings(GetParam().first).at(GetParam().second);
  Source source_ = recording_.stage(scratch_);
};

}  // namespace graphferry::testing
