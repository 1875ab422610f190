#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "support/lists.h"

namespace graphferry::frontends::tflite {

/// The zip archive that may follow a model in its file. Without one, this is empty.
class Attachments {
 public:
  /// The bytes must outlive this object.
  explicit Attachments(std::string_view file);

  const support::Strings& names() const { return names_; }
  /// Returns nothing if there is no such file. Fails if it is damaged or too large.
  std::optional<std::string> read(const std::string& name, size_t max_bytes);

 private:
  std::string_view file_;
  support::Strings names_;
  /// The files that have been read, since finding one takes a pass over the archive.
  std::map<std::string, std::string> contents_;
};

}  // namespace graphferry::frontends::tflite
