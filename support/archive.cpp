#include "support/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "support/error.h"
#include "support/utf8.h"

// libarchive converts the names in a zip archive to and from the process's locale, and loses those
// that the locale can't express, which in the "C" locale is all but ASCII. A library must not
// change the locale, so we read and write the bytes of each name in the zip records ourselves.
namespace graphferry::support {
namespace {

/// The offsets within a zip record that names a member (PKWARE's APPNOTE, 4.3.7 and 4.3.12).
struct RecordLayout {
  size_t flags;
  /// The size of the extra field follows that of the name.
  size_t name_size;
  size_t name;
};

constexpr RecordLayout kLocalHeader = {6, 26, 30}, kDirectoryEntry = {8, 28, 46};
constexpr size_t kMaxFieldBytes = 65'535;

size_t read_uint16(std::string_view bytes, size_t at) {
  return static_cast<uint8_t>(bytes.at(at)) + size_t{256} * static_cast<uint8_t>(bytes.at(at + 1));
}

/// The size of the record at the start of `bytes`. Our directory entries have no comments.
size_t record_size(std::string_view bytes, const RecordLayout& layout) {
  return layout.name + read_uint16(bytes, layout.name_size) +
         read_uint16(bytes, layout.name_size + 2);
}

/// Replaces the name in the record at `start` by another of the same length.
void set_name(std::string& bytes, size_t start, const RecordLayout& layout,
              const std::string& name) {
  constexpr char kIsUtf8 = 0x08;  // Bit 11 of the flags.
  bytes.replace(start + layout.name, name.size(), name);
  if (is_utf8(name)) bytes.at(start + layout.flags + 1) |= kIsUtf8;
}

std::string error_of(archive* handle) {
  const char* text = archive_error_string(handle);
  const std::string_view line = text == nullptr ? "it ends too early" : text;
  return std::string(line.substr(0, line.find('\n')));
}

}  // namespace

ArchiveReader::ArchiveReader(std::string_view bytes, Format format)
    : bytes_(bytes), format_(format), archive_(archive_read_new(), archive_read_free) {
  if (!archive_) throw std::bad_alloc();
}

std::optional<ArchiveReader> ArchiveReader::open(std::string_view bytes, Format format) {
  ArchiveReader reader(bytes, format);
  archive* handle = reader.archive_.get();
  if (format == Format::Tar) {
    archive_read_support_format_tar(handle);
    // Any other status means that libarchive lacks zlib, and would start a gzip program.
    if (archive_read_support_filter_gzip(handle) != ARCHIVE_OK)
      internal_error("libarchive was built without zlib");
  } else if (bytes.starts_with("PK\5\6")) {
    archive_read_support_format_zip_streamable(handle);  // Only it recognizes an empty archive.
  } else {
    archive_read_support_format_zip_seekable(handle);
    // On macOS, libarchive would otherwise hide some members and read them into memory.
    archive_read_set_format_option(handle, "zip", "mac-ext", nullptr);
  }
  if (bytes.empty() || archive_read_open_memory(handle, bytes.data(), bytes.size()) != ARCHIVE_OK)
    return std::nullopt;
  // One filter reads the memory, and one undoes gzip. Each further one multiplies a bomb's size.
  if (archive_filter_count(handle) > 2) return std::nullopt;
  return reader;
}

std::optional<ArchiveReader::Member> ArchiveReader::next() {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status == ARCHIVE_EOF) return std::nullopt;
  // A warning is about the name, or about sizes and checksums, which `read` verifies.
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
    fail("the archive is damaged: {}", error_of(archive_.get()));
  left_ = static_cast<uint64_t>(archive_entry_size(entry));
  const char* name = archive_entry_pathname(entry);
  if (name == nullptr) name = archive_entry_pathname_utf8(entry);
  Member member = {
      name == nullptr ? "" : name, left_,
      archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr};
  if (format_ == Format::Zip) member.name = name_in_zip_header().value_or(member.name);
  member.is_file &= !member.name.ends_with('/');
  return member;
}

/// Finds the header that ends at the current position. There is none after a link.
std::optional<std::string> ArchiveReader::name_in_zip_header() const {
  std::string_view before = bytes_.substr(0, static_cast<size_t>(position()));
  before.remove_prefix(before.size() -
                       std::min(before.size(), kLocalHeader.name + 2 * kMaxFieldBytes));
  for (size_t size = kLocalHeader.name; size <= before.size(); ++size) {
    const std::string_view header = before.substr(before.size() - size);
    if (header.starts_with("PK\3\4") && record_size(header, kLocalHeader) == size)
      return std::string(
          header.substr(kLocalHeader.name, read_uint16(header, kLocalHeader.name_size)));
  }
  return std::nullopt;
}

void ArchiveReader::read(char* to, size_t size) {
  require(size <= left_, "it is cut short");
  left_ -= size;
  while (size > 0) {
    const la_ssize_t count = archive_read_data(archive_.get(), to, size);
    if (count <= 0) fail("it is damaged: {}", error_of(archive_.get()));
    to += count;
    size -= static_cast<size_t>(count);
  }
  char beyond = 0;  // Reading past the end makes libarchive verify the checksum.
  require(left_ > 0 || archive_read_data(archive_.get(), &beyond, 1) == 0, "it is damaged");
}

std::string ArchiveReader::read(uint64_t size) {
  require(size <= left_, "it is cut short");
  if (size > std::string().max_size()) throw std::bad_alloc();
  std::string bytes(static_cast<size_t>(size), '\0');
  read(bytes.data(), bytes.size());
  return bytes;
}

uint64_t ArchiveReader::position() const {
  return static_cast<uint64_t>(archive_filter_bytes(archive_.get(), 0));
}

struct ZipWriter::State {
  /// Returns what libarchive has written in the call that gave `status`.
  std::string take_output(la_ssize_t status) {
    if (status < 0) fail("the archive can't be written: {}", error_of(handle.get()));
    return std::exchange(output, {});
  }

  /// Collects the output, since an exception from the sink must not pass through C code.
  static la_ssize_t collect(archive* /*handle*/, void* state, const void* bytes, size_t size) {
    try {
      static_cast<State*>(state)->output.append(static_cast<const char*>(bytes), size);
      return static_cast<la_ssize_t>(size);
    } catch (const std::bad_alloc&) {
      return -1;
    }
  }

  Sink sink;
  std::string output = {};
  std::vector<std::string> names = {};
  /// It comes last, because freeing it may still write.
  std::unique_ptr<archive, decltype(&archive_write_free)> handle = {archive_write_new(),
                                                                    archive_write_free};
};

ZipWriter::ZipWriter(Sink sink) : state_(new State{std::move(sink)}) {
  archive* handle = state_->handle.get();
  if (handle == nullptr) throw std::bad_alloc();
  archive_write_set_format_zip(handle);
  archive_write_zip_set_compression_store(handle);
  archive_write_set_bytes_per_block(handle, 0);  // Each call then writes its output at once.
  state_->take_output(archive_write_open(handle, state_.get(), nullptr, State::collect, nullptr));
}

ZipWriter::~ZipWriter() = default;

void ZipWriter::add(const std::string& name, std::string_view bytes) {
  require(name.size() <= kMaxFieldBytes, "a name of {} bytes is too long for an archive",
          name.size());
  archive* handle = state_->handle.get();
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  if (!entry) throw std::bad_alloc();
  archive_entry_set_pathname(entry.get(), std::string(name.size(), '_').c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(bytes.size()));
  std::string header = state_->take_output(archive_write_header(handle, entry.get()));
  set_name(header, 0, kLocalHeader, state_->names.emplace_back(name));
  state_->sink(header);

  constexpr size_t kChunkBytes = 256 << 10;
  for (size_t start = 0; start < bytes.size(); start += kChunkBytes) {
    const std::string_view chunk = bytes.substr(start, kChunkBytes);
    state_->sink(state_->take_output(archive_write_data(handle, chunk.data(), chunk.size())));
  }
  state_->sink(state_->take_output(archive_write_finish_entry(handle)));
}

void ZipWriter::finish() {
  std::string directory = state_->take_output(archive_write_close(state_->handle.get()));
  size_t start = 0;
  for (const std::string& name : state_->names) {
    set_name(directory, start, kDirectoryEntry, name);
    start += record_size(std::string_view(directory).substr(start), kDirectoryEntry);
  }
  state_->sink(directory);
}

}  // namespace graphferry::support
