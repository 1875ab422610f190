#include "support/os/staged_file.h"

#include <optional>

#include "support/error.h"
#include "support/os/folder_lock.h"
#include "support/os/input_files.h"
#include "support/os/interruption.h"

namespace graphferry::support {
namespace {

namespace fs = std::filesystem;

/// What a new file gets, before the user's mask is applied.
constexpr auto kDefaultPermissions = static_cast<fs::perms>(0666);

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

}  // namespace

/// Moves one file to its destination. The destructor undoes the move unless `keep` was called.
class StagedFile::PendingRename {
 public:
  explicit PendingRename(StagedFile& file) : file_(file), new_(beside(hidden_name())) {
    try {
      file.writing([&] { file.save_as(new_); });
    } catch (...) {
      remove_file(new_);
      throw;
    }
  }
  PendingRename(const PendingRename&) = delete;
  PendingRename& operator=(const PendingRename&) = delete;

  ~PendingRename() {
    if (is_kept_) return;
    if (!new_.empty()) remove_file(new_);
    if (old_.empty()) {
      if (new_.empty()) remove_file(file_.destination_);
      return;
    }
    try {
      rename_file(old_, file_.destination_);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the backup stays.
    }
  }

  void back_up_old_file(const std::string& name) {
    if (!is_present(file_.destination_)) return;
    file_.writing([&] { rename_file(file_.destination_, beside(name)); });
    old_ = beside(name);
  }

  void rename_to_destination() {
    file_.writing([&] { rename_file(new_, file_.destination_); });
    new_.clear();
  }

  void keep() {
    is_kept_ = true;
    if (old_.empty()) return;
    sync_folder(beside("."));  // The new name must reach the disk before the backup goes.
    remove_file(old_);
  }

 private:
  fs::path beside(const std::string& name) const { return file_.destination_.parent_path() / name; }

  StagedFile& file_;
  fs::path new_;
  fs::path old_;
  bool is_kept_ = false;
};

StagedFile::StagedFile(fs::path destination, Naming naming)
    : destination_(std::move(destination)), naming_(naming), permissions_(kDefaultPermissions) {
  std::error_code error;
  const fs::file_status status = fs::status(destination_, error);
  require(!fs::exists(status) || fs::is_regular_file(status), "{}: is not a regular file",
          destination_.string());
  destination_ = follow_link(destination_);  // Write through a link, as `cp` does.
  writing([&] {
    file_ = std::make_unique<File>(File::create_temporary(destination_.parent_path() / "."));
  });
  if (fs::exists(status)) {  // A private file stays private.
    permissions_ = status.permissions() | fs::perms::owner_read;
    file_->set_permissions(permissions_);
  }
}

void StagedFile::write(std::string_view bytes) {
  constexpr size_t kBufferBytes = 64 << 10;
  size_ += bytes.size();
  if (buffer_.size() + bytes.size() > kBufferBytes) flush();
  if (bytes.size() > kBufferBytes) {
    writing([&] { file_->write(bytes); });
  } else {
    buffer_ += bytes;
  }
}

MappedFile StagedFile::read_back(const fs::path& name) {
  flush();
  std::optional<MappedFile> mapped;
  writing([&] { mapped.emplace(name, *file_, size_); });
  return mapped.value();
}

void StagedFile::sync() {
  flush();
  if (is_present(destination_)) writing([&] { file_->sync(); });
}

void StagedFile::commit() {
  sync();
  const InterruptionBlocker blocker;
  PendingRename pending(*this);
  pending.rename_to_destination();
  pending.keep();
}

void StagedFile::commit_with(StagedFile& weights, const std::function<void()>& precondition) {
  sync();
  weights.sync();
  const InterruptionBlocker blocker;
  // The lock outlives the pending renames, so that it also covers their rollback after an error.
  const FolderLock lock(destination_.parent_path());
  if (precondition) precondition();
  // Remove the old graph first, and install the new graph last. After an error, the old weights are
  // restored before their graph.
  PendingRename pending_graph(*this);
  PendingRename pending_weights(weights);
  const std::string backup = hidden_name();
  pending_graph.back_up_old_file(backup + ".graph");
  pending_weights.back_up_old_file(backup + ".weights");
  pending_weights.rename_to_destination();
  pending_graph.rename_to_destination();
  pending_graph.keep();
  pending_weights.keep();
}

void StagedFile::writing(const std::function<void()>& work) const {
  try {
    work();
  } catch (const std::system_error& error) {
    fail("{}: can't write: {}", destination_.string(), describe(error.code()));
  }
}

void StagedFile::flush() {
  writing([&] { file_->write(buffer_); });
  buffer_.clear();
}

void StagedFile::save_as(const fs::path& name) {
  if (naming_ == Naming::Copy || !file_->link(name)) {
    File copy = File::create(name, permissions_);
    copy.write(read_back(name).bytes());
    if (is_present(destination_)) copy.sync();
    copy.close();
  }
  file_.reset();
}

}  // namespace graphferry::support
