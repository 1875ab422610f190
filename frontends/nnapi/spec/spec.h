#pragma once

#include <filesystem>

#include "frontends/nnapi/model.h"
#include "ir/reference_data.h"

namespace graphferry::frontends::nnapi {

struct Example {
  Model model;
  ir::Recording recording;
};

/// A `.mod.py` file of Android's test generator.
class Spec {
 public:
  static constexpr int64_t kMaxExamples = 100'000;

  static bool recognizes(std::string_view bytes);

  /// Interprets the text of a spec. The file's name is the prefix of the example names.
  Spec(std::string_view text, const std::filesystem::path& file);
  Spec(const Spec&) = delete;
  Spec& operator=(const Spec&) = delete;
  ~Spec();

  /// Returns Android's names for the examples. There is at least one.
  const support::Strings& names() const { return names_; }
  /// Returns whether Android expects this example to be rejected.
  bool must_fail(const std::string& name) const;
  Example example(const std::string& name) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
  support::Strings names_;
};

}  // namespace graphferry::frontends::nnapi
