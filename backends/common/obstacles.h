#pragma once

#include <string>
#include <vector>

#include "support/error.h"
#include "support/lists.h"

namespace graphferry::backends::common {

/// One reason that a target can't run the source operators of one type.
struct Obstacle {
  std::string op;
  std::string reason;
  /// The location of each such operator in the source.
  support::Strings locations;
};

using Obstacles = std::vector<Obstacle>;

/// The refusal of a model by a target. Its message lists the obstacles under a heading.
class Blocked : public support::Error {
 public:
  Blocked(const std::string& heading, Obstacles obstacles);

  const Obstacles& obstacles() const { return obstacles_; }

 private:
  Obstacles obstacles_;
};

}  // namespace graphferry::backends::common
