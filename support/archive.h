#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct archive;

// Reads and writes archives with libarchive, in memory. Names keep their bytes in every locale.
namespace graphferry::support {

/// Reads the members of an archive in order.
class ArchiveReader {
 public:
  enum class Format {
    Zip,  ///< It may follow other data.
    Tar,  ///< It may be compressed with gzip.
  };

  struct Member {
    std::string name;
    /// The unpacked size that the archive claims. Check it before allocating that much.
    uint64_t size;
    /// False for a folder, a link or a device.
    bool is_file;
  };

  /// Returns nothing if the bytes are not in this format. They must outlive the reader.
  static std::optional<ArchiveReader> open(std::string_view bytes, Format format);

  /// Moves to the next member, or returns nothing after the last. Fails if the archive is damaged.
  std::optional<Member> next();

  /// The number of unread bytes in the current member.
  uint64_t left() const { return left_; }
  /// Reads on in the current member. Its last byte is returned only if its checksum is right.
  void read(char* to, size_t size);
  std::string read(uint64_t size);

  /// How far the reader has come, in bytes after any gzip compression is undone.
  uint64_t position() const;

 private:
  ArchiveReader(std::string_view bytes, Format format);
  std::optional<std::string> name_in_zip_header() const;

  std::string_view bytes_;
  Format format_;
  std::shared_ptr<archive> archive_;
  uint64_t left_ = 0;
};

/// Writes a zip archive without compression. The same members always give the same bytes.
class ZipWriter {
 public:
  using Sink = std::function<void(std::string_view bytes)>;

  explicit ZipWriter(Sink sink);
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;
  ~ZipWriter();

  void add(const std::string& name, std::string_view bytes);
  /// Writes the archive's directory. Call it once, last.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace graphferry::support
