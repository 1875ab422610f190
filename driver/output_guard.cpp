#include "driver/output_guard.h"

#include <algorithm>

#include "check/check.h"
#include "support/error.h"

namespace graphferry::driver {
namespace {

namespace fs = std::filesystem;

fs::path real_path(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

}  // namespace

void OutputGuard::add_files_of(const CheckOptions& options) {
  for (const SampleFiles& files : checker::samples_in(options)) {
    protect(files.inputs);
    protect(files.expect);
  }
  claim(options.report);
}

void OutputGuard::claim_model(const fs::path& graph, const fs::path& weights) {
  // A hard link doesn't count as in place: its other name would pair the old graph with the new
  // weights.
  const bool is_in_place = std::ranges::any_of(inputs_.entries(), [&](const auto& input) {
    return input.role == Role::Graph && real_path(input.path) == real_path(graph);
  });
  claim_replacing(graph, is_in_place ? std::optional(Role::Graph) : std::nullopt);
  claim_replacing(weights, is_in_place ? std::optional(Role::Weights) : std::nullopt);
}

void OutputGuard::claim_replacing(const fs::path& output, std::optional<Role> replaceable) {
  if (output.empty()) return;
  for (const support::InputFiles::Entry& input : inputs_.entries()) {
    std::error_code missing;
    support::require(
        input.role == replaceable || !fs::equivalent(output, input.path, missing),
        "{}: writing it would replace {}, which this command reads; choose another name",
        output.string(), input.path.lexically_normal().string());
  }
  const auto [claimed, is_new] = outputs_.emplace(real_path(output), output);
  support::require(
      is_new, "{}: it is the same file as {}, which this command writes too; choose another name",
      output.string(), claimed->second.string());
}

}  // namespace graphferry::driver
