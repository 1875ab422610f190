#include "api/new_folders.h"

namespace graphferry::api {

namespace fs = std::filesystem;

NewFolders::~NewFolders() {
  std::error_code not_empty;
  for (; !created_.empty(); created_.pop_back()) fs::remove(created_.back(), not_empty);
}

void NewFolders::create(const fs::path& folder) {
  if (std::error_code ignored; !folder.has_relative_path() || fs::exists(folder, ignored)) return;
  create(folder.parent_path());
  if (fs::create_directory(folder)) created_.push_back(folder);
}

void NewFolders::create_for(const fs::path& output, const ConvertOptions& options) {
  create_for(output);
  create_for(options.calibration_file);
  if (options.check) create_for(options.check->report);
}

}  // namespace graphferry::api
