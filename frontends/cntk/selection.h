#pragma once

#include "frontends/cntk/network.h"

// Which part of a network becomes the model, and what its inputs and outputs are called.
namespace graphferry::frontends::cntk {

struct Selection {
  support::Strings inputs;
  /// These may stand for other variables, as a block's results do.
  support::Strings outputs;
  /// The name of each of the above, by uid.
  std::map<std::string, std::string> names;
  support::Strings weights;
  /// The nodes that the outputs depend on.
  std::vector<const Node*> nodes;
  /// The names of the losses, metrics and inputs that were left out unasked.
  support::Strings dropped;
};

/// The uid of what the user calls `name`. Names need not be unique: the top level's results hide
/// inputs, and the insides of blocks.
std::string find_tensor(const Network& network, const std::string& name);

/// Without `wanted`, the outputs are a v1 file's output group, else the roots that depend on no
/// criterion, else the predictions that the criteria judge.
Selection select(const Network& network, const support::Strings& wanted);

}  // namespace graphferry::frontends::cntk
