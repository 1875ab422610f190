#pragma once

#include <functional>

#include "frontends/paddle/translator.h"

// Support for tensors whose rank depends on the model's input, as after a `squeeze` without axes.
// The IR holds such a tensor at its maximum rank, padded with leading dimensions of 1. Its notes
// record the true rank.
namespace graphferry::frontends::paddle {

/// Marks `padded` as a tensor whose rank is the entry of `ranks` that the int64 `selector` picks.
ir::Value with_dynamic_rank(Translator& translator, ir::Value padded, ir::Value selector,
                            const support::Ints& ranks);

/// Drops each dimension that is 1 at run time. All of `x`'s static dimensions must be other than 1.
ir::Value squeeze_at_run_time(Translator& translator, ir::Value x);

/// If an input of `op` has a dynamic rank, builds a branch for each rank and returns true. `lower`
/// translates the operator, and is called with those inputs set to tensors of their true rank.
bool lower_for_each_rank(Translator& translator, const common::SourceOp& op,
                         const std::function<void()>& lower);

/// Removes the leading padding dimensions, so that a model output has its true rank.
ir::Value with_true_rank(Translator& translator, ir::Value x);

/// Refuses a tensor of dynamic rank. Call it where the notes would be lost. `x` may be absent.
void require_static_rank(Translator& translator, ir::Value x);

}  // namespace graphferry::frontends::paddle
