#pragma once

#include "check/trace.h"

// Compares the outputs of a detector as sets of rows. Boxes with nearly equal scores may come in
// any order, and rounding decides which of them make the cut.
namespace graphferry::checker {

struct RowComparison {
  bool matches = false;
  /// The fraction of the rows that have no counterpart.
  double unmatched_fraction = 1;
  /// Says how the two sets differ, or in what sense they match.
  std::string detail = {};
};

/// Compares two lists of the source's outputs, of which those at `failing` differ element by
/// element. Returns nothing unless all of those are rows that NMS or TopK has selected.
///
/// A row without a counterpart is accepted only if it is one of the source's own candidates, and
/// has taken the place of a row with the same score.
std::optional<RowComparison> compare_detections(const Trace& trace, const Tolerances& tolerances,
                                                const ir::Tensors& expected,
                                                const ir::Tensors& actual,
                                                const std::vector<size_t>& failing);

}  // namespace graphferry::checker
