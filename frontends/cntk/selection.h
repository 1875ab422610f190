#pragma once

#include "frontends/cntk/network.h"

// Selects the part of a network to convert, and names its inputs and outputs.
namespace graphferry::frontends::cntk {

struct Selection {
  support::Strings inputs;
  /// The uids of the outputs. They may be aliases, such as the results of a block.
  support::Strings outputs;
  /// Maps the uid of each input and output to its name in the converted model.
  std::map<std::string, std::string> names;
  support::Strings weights;
  /// The nodes that the outputs depend on.
  std::vector<const Node*> nodes;
  /// The names of the losses, metrics and inputs that were dropped by default.
  support::Strings dropped;
};

/// Returns the uid of the tensor that the user calls `name`. Names need not be unique: top-level
/// results take priority over inputs and over tensors inside blocks.
std::string find_tensor(const Network& network, const std::string& name);

/// Maps the uid of each computed tensor to its name, where that is not empty and is unique.
std::map<std::string, std::string> unique_names(const Network& network);

/// Selects the nodes needed for the outputs in `wanted`. If `wanted` is empty, the outputs are the
/// first of these that exists: a v1 file's output group, the roots that depend on no loss or
/// metric, or the predictions that the losses and metrics evaluate.
Selection select(const Network& network, const support::Strings& wanted);

}  // namespace graphferry::frontends::cntk
