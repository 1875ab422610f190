#include "frontends/tflite/file/attachments.h"

#include "support/archive.h"
#include "support/error.h"

namespace graphferry::frontends::tflite {
namespace {

using support::ArchiveReader;

/// Models have a few attached files. Any beyond this number are ignored.
constexpr size_t kMaxFiles = 1024;

}  // namespace

Attachments::Attachments(std::string_view file) : file_(file) {
  std::optional<ArchiveReader> archive = ArchiveReader::open(file, ArchiveReader::Format::Zip);
  try {
    while (archive && names_.size() < kMaxFiles) {
      const std::optional<ArchiveReader::Member> member = archive->next();
      if (!member) break;
      names_.push_back(member->name);
    }
  } catch (const support::Error&) {
    // Weights may look like the end of an archive, so one that has no first member is no error.
    if (!names_.empty()) throw;
  }
}

std::optional<std::string> Attachments::read(const std::string& name, size_t max_bytes) {
  if (contents_.contains(name)) return contents_.at(name);
  if (!support::contains(names_, name)) return std::nullopt;
  std::optional<ArchiveReader> archive = ArchiveReader::open(file_, ArchiveReader::Format::Zip);
  if (!archive) return std::nullopt;
  while (const std::optional<ArchiveReader::Member> member = archive->next()) {
    if (member->name != name) continue;
    support::require(member->size <= max_bytes,
                     "the attached file '{}' is too large, with {} bytes", name, member->size);
    try {
      return contents_[name] = archive->read(member->size);
    } catch (const support::Error&) {
      support::fail("the attached file '{}' is damaged", name);
    }
  }
  return std::nullopt;
}

}  // namespace graphferry::frontends::tflite
