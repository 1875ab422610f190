#pragma once

#include "frontends/common/source.h"
#include "frontends/tflite/file/model.h"

// Matches one operator of a file with its row.
namespace graphferry::frontends::tflite {

/// When a subgraph runs.
enum class Stage { Main, Initializer, Inner };

/// An operator of the file, and where it is.
struct Site {
  const Subgraph& subgraph;
  /// The variable of each of the subgraph's tensors.
  const support::Strings& names;
  const Operator& stored;
  Stage stage;
};

/// Returns the operator with its type, its row and its attributes. It has no operands yet.
common::SourceOp identify(const Operator& stored, const mappings::ImportTable& rows);

/// Returns the slot of each of the operator's inputs. Fails if a required one is omitted.
support::Strings input_slots(const Operator& stored, const mappings::ImportRow& row);

/// Returns the indices of the subgraphs that the operator runs, in order.
support::Ints called_subgraphs(const common::SourceOp& op);

}  // namespace graphferry::frontends::tflite
