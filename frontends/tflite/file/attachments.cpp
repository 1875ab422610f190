#include "frontends/tflite/file/attachments.h"

#include <zip.h>

#include <cstring>

#include "support/error.h"

namespace graphferry::frontends::tflite {
namespace {

/// Returns the bytes from which the archive counts its offsets, or none if there is no archive.
/// Tools that append to a file count from its start, but an archive may also be joined on whole.
std::string_view archive_in(std::string_view file) {
  constexpr size_t kEndRecordBytes = 22, kMaxCommentBytes = 65'535, kDirectoryField = 12;
  const size_t tail = file.size() - std::min(file.size(), kEndRecordBytes + kMaxCommentBytes);
  const size_t found = file.substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos || tail + found + kEndRecordBytes > file.size()) return {};
  const size_t end = tail + found;
  std::array<uint32_t, 2> size_and_offset = {};
  std::memcpy(size_and_offset.data(), file.data() + end + kDirectoryField, sizeof size_and_offset);
  const uint64_t length = uint64_t{size_and_offset[0]} + size_and_offset[1];
  return length <= end ? file.substr(end - length) : file;
}

}  // namespace

Attachments::Attachments(std::string_view file) {
  const std::string_view bytes = archive_in(file);
  if (bytes.empty()) return;
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  if (source == nullptr) throw std::bad_alloc();
  // Weights may look like the end of an archive, so one that doesn't open is no error.
  if (zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr)) {
    archive_.reset(archive, zip_discard);
  } else {
    zip_source_free(source);
  }
}

support::Strings Attachments::names() const {
  support::Strings all;
  for (zip_int64_t i = 0; archive_ && i < zip_get_num_entries(archive_.get(), 0); ++i) {
    if (const char* name = zip_get_name(archive_.get(), i, 0)) all.emplace_back(name);
  }
  return all;
}

std::optional<std::string> Attachments::read(const std::string& name, size_t max_bytes) const {
  zip_stat_t entry;
  if (!archive_ || zip_stat(archive_.get(), name.c_str(), 0, &entry) != 0) return std::nullopt;
  support::require(entry.size <= max_bytes, "the attached file '{}' is too large, with {} bytes",
                   name, entry.size);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
  std::string bytes(entry.size, '\0');
  char beyond = 0;  // libzip compares the checksum once a read reaches the end.
  support::require(member &&
                       zip_fread(member.get(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
                       zip_fread(member.get(), &beyond, 1) == 0,
                   "the attached file '{}' is damaged", name);
  return bytes;
}

}  // namespace graphferry::frontends::tflite
