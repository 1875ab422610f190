#include "ir/base/staged_file.h"

#include <cerrno>
#include <random>

#include "ir/base/error.h"

namespace graphferry::ir {

namespace fs = std::filesystem;

StagedFile::StagedFile(fs::path destination) : destination_(std::move(destination)) {
  std::error_code error;
  const fs::file_status status = fs::status(destination_, error);
  require(!fs::exists(status) || fs::is_regular_file(status), "{}: is not a regular file",
          destination_.string());
  if (fs::is_symlink(destination_, error) && fs::exists(status)) {
    destination_ = fs::canonical(destination_);  // Write through the link, as `cp` does.
  }
  staging_ = destination_.parent_path() / fmt::format(".graphferry-{:08x}", std::random_device()());
  file_ = std::fopen(staging_.c_str(), "wbxe");
  if (file_ == nullptr) fail_with_errno();
}

StagedFile::~StagedFile() {
  if (file_ != nullptr) static_cast<void>(std::fclose(file_));
  std::error_code ignored;
  fs::remove(staging_, ignored);
}

void StagedFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_) != 1) fail_with_errno();
}

const fs::path& StagedFile::finish() {
  if (file_ != nullptr && std::fclose(std::exchange(file_, nullptr)) != 0) fail_with_errno();
  return staging_;
}

void StagedFile::commit() {
  if (std::rename(finish().c_str(), destination_.c_str()) != 0) fail_with_errno();
}

void StagedFile::fail_with_errno() const {
  fail("{}: can't write: {}", destination_.string(), std::generic_category().message(errno));
}

}  // namespace graphferry::ir
