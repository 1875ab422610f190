#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/lists.h"

struct zip;

namespace graphferry::frontends::tflite {

/// The zip archive that may follow a model in its file. Without one, this is empty.
class Attachments {
 public:
  explicit Attachments(std::string_view file);

  support::Strings names() const;
  /// Returns nothing if there is no such file. Fails if it is damaged or too large.
  std::optional<std::string> read(const std::string& name, size_t max_bytes) const;

 private:
  std::shared_ptr<zip> archive_;
};

}  // namespace graphferry::frontends::tflite
