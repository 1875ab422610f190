#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/prelude.h"

namespace graphferry::ir {

enum class Op : uint8_t {
#define GRAPHFERRY_OP(name) name,
#include "ir/op.def"
};

std::string_view name_of(Op op);
std::optional<Op> find_op(std::string_view name);
std::vector<Op> all_ops();

}  // namespace graphferry::ir
