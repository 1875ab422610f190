#pragma once

#include <span>

#include "tools/cli/present.h"

namespace graphferry::cli {

/// A conversion that is asked for with the flags of Paddle2ONNX 1.x or 2.x.
class Paddle2Onnx {
 public:
  /// The first argument names the command. Throws `Error` for a flag that is wrong, or that can't
  /// be honoured.
  explicit Paddle2Onnx(std::span<char*> arguments);

  /// What --help or --version asked for, in place of a conversion.
  const std::string& reply() const { return reply_; }
  bool wants_json() const { return wants_json_; }
  /// Makes the output's folder if need be, and gives the check's verdict.
  Verdict convert(const BeforeCommit<Conversion>& before_commit) const;

 private:
  struct Flag;
  static std::vector<Flag> flags();
  static std::string help();

  Source source_;
  std::filesystem::path folder_;
  std::filesystem::path graph_name_;
  std::filesystem::path weights_name_;
  std::filesystem::path output_;
  ConvertOptions options_;
  bool names_external_data_ = false;
  bool wants_json_ = false;
  std::string reply_;
};

}  // namespace graphferry::cli
