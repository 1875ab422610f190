#include "support/os/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "support/error.h"

namespace graphferry::support {
namespace {

/// The deleter of a mapping. std::get_deleter uses it to recognize pointers into a mapping.
struct Mapping {
  void operator()(char* /*start*/) const { ::munmap(start, size); }

  char* start;
  size_t size;
};

/// Calls madvise on part of a mapping. It is only a hint, so errors from old kernels are ignored.
void advise(const std::shared_ptr<const void>& start, size_t offset, size_t size, size_t grain,
            int advice) {
  const auto* mapping = std::get_deleter<Mapping>(start);
  if (mapping == nullptr) return;
  offset += static_cast<const char*>(start.get()) - mapping->start;
  const size_t begin = offset / grain * grain;
  const size_t end = std::min((offset + size + grain - 1) / grain * grain, mapping->size);
  ::madvise(mapping->start + begin, end - begin, advice);
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path) : path_(path) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  require(!error, "{}: {}", path.string(), error.message());
  if (size_ > 0) map(::open(path.c_str(), O_RDONLY | O_CLOEXEC));  // mmap rejects an empty range.
}

MappedFile::MappedFile(const std::filesystem::path& path, std::string_view bytes)
    : path_(path), size_(bytes.size()) {
  if (size_ == 0) return;
  const int descriptor = ::memfd_create("graphferry", MFD_CLOEXEC);
  while (descriptor >= 0 && !bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written <= 0) {
      ::close(descriptor);
      throw std::bad_alloc();
    }
    bytes.remove_prefix(written);
  }
  map(descriptor);
}

void MappedFile::map(int descriptor) {
  void* start =
      descriptor < 0 ? MAP_FAILED : ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const std::error_code error(errno, std::generic_category());
  if (descriptor >= 0) ::close(descriptor);
  require(start != MAP_FAILED, "{}: {}", path_.string(), error.message());
  data_.reset(static_cast<char*>(start), Mapping{static_cast<char*>(start), size_});
}

void MappedFile::fetch(const std::shared_ptr<const void>& start, size_t offset, size_t size) {
  advise(start, offset, size, ::getpagesize(), MADV_POPULATE_READ);
}

void MappedFile::release(const std::shared_ptr<const void>& start, size_t offset, size_t size) {
  // Reading one byte may map as much as a huge page.
  constexpr size_t kHugePage = 2 << 20;
  advise(start, offset, size, kHugePage, MADV_DONTNEED);
}

}  // namespace graphferry::support
