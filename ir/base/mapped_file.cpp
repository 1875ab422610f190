#include "ir/base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "ir/base/error.h"

namespace graphferry::ir {

MappedFile::MappedFile(const std::filesystem::path& path) : path_(path) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  require(!error, "{}: {}", path.string(), error.message());
  if (size_ == 0) return;  // mmap rejects an empty range.

  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start =
      descriptor < 0 ? MAP_FAILED : ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  error.assign(errno, std::generic_category());
  if (descriptor >= 0) ::close(descriptor);
  require(start != MAP_FAILED, "{}: {}", path.string(), error.message());
  data_.reset(static_cast<char*>(start), [size = size_](char* data) { ::munmap(data, size); });
}

std::filesystem::path confined_path(const std::filesystem::path& folder, const std::string& name) {
  const std::filesystem::path relative = std::filesystem::path(name).lexically_normal();
  require(!relative.empty() && relative.is_relative() && *relative.begin() != ".." &&
              name.find('\0') == std::string::npos,
          "the file name '{}' leads out of the model's folder", name);
  return folder / relative;
}

}  // namespace graphferry::ir
