#pragma once

#include <memory>

#include "tools/cli/argparse.h"
#include "tools/cli/present.h"

namespace graphferry::cli {

/// A command that takes the flags of another converter, so that its users' scripts keep working.
class DropIn {
 public:
  DropIn(const char* name, const char* description, const char* usage)
      : name_(name), description_(description), usage_(usage) {}
  DropIn(const DropIn&) = delete;
  DropIn& operator=(const DropIn&) = delete;
  virtual ~DropIn() = default;

  /// The name of the other converter's command.
  const char* name() const { return name_; }
  const char* description() const { return description_; }
  /// Returns all the flags. Applying one changes this object.
  std::vector<argparse::Flag> flags();

  /// The text to print for --help or --version. Empty if a conversion was requested.
  const std::string& reply() const { return reply_; }
  bool wants_json() const { return wants_json_; }

  /// Converts the model and returns the check's verdict. The check also uses the runtimes of
  /// `python`, unless that is empty.
  virtual Verdict convert(const std::filesystem::path& python,
                          const BeforeCommit<Conversion>& before_commit) = 0;

 protected:
  /// The flags of the other converter.
  virtual std::vector<argparse::Flag> own_flags() = 0;

  Source source_;

 private:
  const char* name_;
  const char* description_;
  const char* usage_;
  std::string reply_;
  bool wants_json_ = false;
};

std::unique_ptr<DropIn> make_paddle2onnx();
std::unique_ptr<DropIn> make_x2paddle();

}  // namespace graphferry::cli
