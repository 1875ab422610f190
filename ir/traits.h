#pragma once

#include <cstdint>
#include <initializer_list>

#include "ir/op.h"

namespace graphferry::ir {

/// A property of an operator that passes and analyses rely on, so that they need no lists of
/// operators. Leaving a trait out is always safe, except for `Random`.
enum class Trait : uint8_t {
#define GRAPHFERRY_TRAIT(name, meaning) name,
#include "ir/traits.def"
};

class Traits {
 public:
  constexpr Traits(std::initializer_list<Trait> traits) {
    for (Trait trait : traits) bits_ |= bit(trait);
  }

  constexpr bool contains(Trait trait) const { return (bits_ & bit(trait)) != 0; }

 private:
  static constexpr uint32_t bit(Trait trait) { return 1U << static_cast<uint32_t>(trait); }

  uint32_t bits_ = 0;
};

bool has_trait(Op op, Trait trait);

}  // namespace graphferry::ir
