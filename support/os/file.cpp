#include "support/os/file.h"

#include <fmt/core.h>

#include <random>
#include <utility>

namespace graphferry::support {

File::File(intptr_t handle, std::filesystem::path temporary_name)
    : handle_(handle), temporary_name_(std::move(temporary_name)) {}

File::File(File&& other) noexcept
    : File(std::exchange(other.handle_, -1), std::move(other.temporary_name_)) {}

std::string describe(const std::error_code& error) {
  return error.default_error_condition().message();
}

std::string hidden_name() { return fmt::format(".graphferry-{:08x}", std::random_device()()); }

}  // namespace graphferry::support
