#include "support/os/mapped_file.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/os/file.h"

namespace graphferry::support {
namespace {

/// The deleter of a mapping. std::get_deleter uses it to recognize pointers into a mapping.
struct Mapping {
  void operator()(const char* /*start*/) { pages.reset(); }

  std::shared_ptr<const char> pages;
  size_t size;
};

/// Passes part of a mapping to `hint`, widened to multiples of `grain`.
void advise(const std::shared_ptr<const void>& start, size_t offset, size_t size, size_t grain,
            void (*hint)(const char*, size_t)) {
  const auto* mapping = std::get_deleter<Mapping>(start);
  if (mapping == nullptr) return;
  offset += static_cast<const char*>(start.get()) - mapping->pages.get();
  const size_t begin = offset / grain * grain;
  const size_t end = std::min((offset + size + grain - 1) / grain * grain, mapping->size);
  hint(mapping->pages.get() + begin, end - begin);
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path) : path_(path) {
  try {
    // An empty range can't be mapped.
    if (const uint64_t size = std::filesystem::file_size(path); size > 0)
      map(File::open(path), size);
  } catch (const std::system_error& error) {
    fail("{}: {}", path.string(), describe(error.code()));
  }
}

MappedFile::MappedFile(const std::filesystem::path& path, const File& file, uint64_t size)
    : path_(path) {
  if (size > 0) map(file, size);
}

MappedFile::MappedFile(const std::filesystem::path& path, std::string_view bytes)
    : path_(path), size_(bytes.size()) {
  const auto copy = std::make_shared<const std::vector<char>>(bytes.begin(), bytes.end());
  data_ = {copy, copy->data()};
}

void MappedFile::map(const File& file, uint64_t size) {
  if (!std::in_range<ptrdiff_t>(size))
    throw std::system_error(std::make_error_code(std::errc::file_too_large));
  size_ = static_cast<size_t>(size);
  const std::shared_ptr<const char> pages = file.map(size_);
  data_.reset(pages.get(), Mapping{pages, size_});
}

void MappedFile::fetch(const std::shared_ptr<const void>& start, size_t offset, size_t size) {
  constexpr size_t kLargestPage = 64 << 10;
  advise(start, offset, size, kLargestPage, load_pages);
}

void MappedFile::release(const std::shared_ptr<const void>& start, size_t offset, size_t size) {
  // Reading one byte may map as much as a huge page.
  constexpr size_t kHugePage = 2 << 20;
  advise(start, offset, size, kHugePage, drop_pages);
}

}  // namespace graphferry::support
