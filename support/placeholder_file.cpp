#include "support/placeholder_file.h"

#include <algorithm>
#include <cctype>

#include "support/error.h"

namespace graphferry::support {

std::optional<std::string> describe_placeholder_file(std::string_view bytes) {
  std::string start(bytes.substr(0, 512));
  start.erase(0, start.find_first_not_of(" \t\r\n\xEF\xBB\xBF"));
  std::ranges::transform(start, start.begin(), [](unsigned char c) { return std::tolower(c); });
  if (start.starts_with("version https://git-lfs"))
    return "this is a Git LFS pointer, not the file itself; run `git lfs pull`";
  if (start.starts_with("/annex/objects/"))
    return "this is a git-annex pointer, not the file itself; run `git annex get`";
  const auto has = [&](std::string_view tag) { return start.find(tag) != std::string::npos; };
  if (start.starts_with('<') && (has("<!doctype html") || has("<html") || has("<error>")))
    return "this is a web page, not the file that it was meant to lead to; download the raw file";
  return std::nullopt;
}

void reject_placeholder_file(const MappedFile& file) {
  if (const std::optional<std::string> advice = describe_placeholder_file(file.bytes()))
    fail("{}: {}", file.path().string(), *advice);
}

}  // namespace graphferry::support
