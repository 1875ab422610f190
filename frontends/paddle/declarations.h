#pragma once

#include <set>

#include "frontends/common/translator.h"
#include "frontends/paddle/program.h"

namespace graphferry::frontends::paddle {

/// Compares the types that we infer with those that the file declares. The declarations come from
/// Paddle's own inference, so they are an independent check of how we read each operator.
class DeclarationCheck {
 public:
  DeclarationCheck(const Program& program, const common::ImportOptions& options);

  /// Marks the block arguments of `op` as unreliable if an input or a block result is. Call it
  /// before the operator is lowered.
  void enter(const common::SourceOp& op);
  /// Refuses an operator that has just been lowered, if a result contradicts its declaration. A
  /// dynamic dimension matches any size, and unused results are not compared.
  void compare(const common::SourceOp& op, const common::Translator& translator);

 private:
  bool derives_from_unreliable(const common::SourceOp& op) const;
  /// Whether we infer a static operand dimension that Paddle declares as dynamic. Several Paddle
  /// operators, such as diag and conv2d_transpose, then compute a static size from the -1.
  bool knows_more_of_an_operand(const common::SourceOp& op,
                                const common::Translator& translator) const;

  const Program& program_;
  /// False if the options override an input shape, because Paddle inferred from the original
  /// shapes.
  bool compares_shapes_;
  std::set<std::string> used_;
  /// The variables whose declarations are known to be wrong, or were inferred from wrong ones.
  std::set<std::string> unreliable_;
};

}  // namespace graphferry::frontends::paddle
