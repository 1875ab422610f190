#pragma once

#include <span>

#include "tools/cli/present.h"

namespace graphferry::cli {

/// A conversion described by the command-line flags of Paddle2ONNX 1.x or 2.x.
class Paddle2Onnx {
 public:
  /// Parses the flags. The first argument is the command's name. Throws `Error` for an invalid or
  /// unsupported flag.
  explicit Paddle2Onnx(std::span<char*> arguments);

  /// The text to print for --help or --version. Empty if a conversion was requested.
  const std::string& reply() const { return reply_; }
  bool wants_json() const { return wants_json_; }
  /// Converts the model and returns the check's verdict. Creates the output's folder if needed.
  /// The check also uses the runtimes of `python`, unless that is empty.
  Verdict convert(const std::filesystem::path& python,
                  const BeforeCommit<Conversion>& before_commit) const;

 private:
  struct Flag;
  static std::vector<Flag> flags();
  static std::string help();

  Source source_;
  std::filesystem::path folder_;
  std::filesystem::path graph_name_;
  std::filesystem::path weights_name_;
  std::filesystem::path output_;
  std::filesystem::path calibration_file_ = "calibration.cache";
  ConvertOptions options_;
  bool names_external_data_ = false;
  bool wants_json_ = false;
  std::string reply_;
};

}  // namespace graphferry::cli
