#include "ir/op.h"

#include <algorithm>
#include <array>

namespace graphferry::ir {
namespace {

constexpr auto kOpNames = std::to_array<std::string_view>({
#define GRAPHFERRY_OP(name) #name,
#include "ir/op.def"
});

}  // namespace

std::string_view name_of(Op op) { return kOpNames[static_cast<size_t>(op)]; }

std::optional<Op> find_op(std::string_view name) {
  const auto found = std::ranges::find(kOpNames, name);
  if (found == kOpNames.end()) return std::nullopt;
  return static_cast<Op>(found - kOpNames.begin());
}

std::vector<Op> all_ops() {
  std::vector<Op> ops;
  ops.reserve(kOpNames.size());
  for (size_t i = 0; i < kOpNames.size(); ++i) ops.push_back(static_cast<Op>(i));
  return ops;
}

}  // namespace graphferry::ir
