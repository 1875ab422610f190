#pragma once

#include <functional>

#include "frontends/paddle/translator.h"

// Tensors whose rank depends on the model's input, as after a `squeeze` without axes. The IR holds
// such a tensor at its largest rank, with dimensions of 1 in front, and its notes have the true
// rank.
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

/// The tensor as a model gives it out, without the dimensions in front.
ir::Value with_true_rank(Translator& translator, ir::Value x);

/// Refuses a tensor of dynamic rank, where it would lose its notes. `x` may be absent.
void require_static_rank(Translator& translator, ir::Value x);

}  // namespace graphferry::frontends::paddle
