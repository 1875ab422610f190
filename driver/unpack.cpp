#include "driver/unpack.h"

#include <algorithm>

#include "driver/foreign.h"
#include "support/archive.h"
#include "support/error.h"
#include "support/gzip.h"
#include "support/utf8.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;
using support::ArchiveReader;

// docs/limits.md states these limits to users.
constexpr int kMaxMembers = 20'000;
constexpr uint64_t kMaxBytes = uint64_t{4} << 30;
/// Trained weights hardly compress. A small archive may unpack to `kMinBytes` whatever its ratio.
constexpr uint64_t kMaxCompressionRatio = 100, kMinBytes = 64 << 20;

constexpr const char* kAdvice = "unpack it yourself, and name the model in it";

fs::path path_of_member(const fs::path& archive, std::string name) {
  // Some Windows programs separate folders with backslashes, or use a legacy encoding.
  std::ranges::replace(name, '\\', '/');
  name = support::escape_non_utf8(name);
  std::ranges::replace(name, '\\', '%');
  const fs::path relative = fs::path(name).relative_path().lexically_normal();
  support::require(!relative.empty() && !relative.has_root_path() && *relative.begin() != "..",
                   "the name '{}' leads out of the archive", name);
  return archive / relative;
}

}  // namespace

std::optional<std::vector<support::MappedFile>> unpack(const support::MappedFile& file) {
  const std::string_view bytes = file.bytes();
  const std::optional<ArchiveReader::Format> format = archive_format_of(bytes);
  if (!format) return std::nullopt;
  const uint64_t max_bytes = std::clamp(kMaxCompressionRatio * bytes.size(), kMinBytes, kMaxBytes);
  const auto require_within_limit = [&](uint64_t size) {
    support::require(size <= max_bytes, "the archive unpacks to more than {} MiB; {}",
                     max_bytes >> 20, kAdvice);
  };
  if (support::is_gzip(bytes)) require_within_limit(support::verify_gzip(bytes, max_bytes));
  std::optional<ArchiveReader> archive = ArchiveReader::open(bytes, *format);
  if (!archive && format == ArchiveReader::Format::Tar) return std::nullopt;
  if (!archive) support::fail("the archive is cut short or damaged; download it again");

  std::vector<support::MappedFile> files;
  uint64_t total = 0;
  for (int count = 1; const std::optional<ArchiveReader::Member> member = archive->next();
       ++count) {
    support::require(count <= kMaxMembers, "the archive has more than {} members; {}", kMaxMembers,
                     kAdvice);
    require_within_limit(member->size);
    require_within_limit(total += member->size);
    if (!member->is_file) continue;
    const fs::path path = path_of_member(file.path(), member->name);
    support::with_location(member->name,
                           [&] { files.emplace_back(path, archive->read(member->size)); });
  }
  return files;
}

}  // namespace graphferry::driver
