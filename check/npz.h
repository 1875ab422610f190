#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ir/tensor.h"
#include "support/os/staged_file.h"

namespace graphferry::checker {

struct NamedTensor {
  std::string name;
  ir::Tensor tensor;
};

std::vector<NamedTensor> read_npz(const std::filesystem::path& path);
/// Writes the arrays atomically. A repeated name gets a numeric suffix.
void write_npz(const std::filesystem::path& path, const std::vector<NamedTensor>& arrays);
void write_npz(support::StagedFile& file, const std::vector<NamedTensor>& arrays);

}  // namespace graphferry::checker
