#include "backends/common/obstacles.h"

namespace graphferry::backends::common {
namespace {

std::string describe(const Obstacle& obstacle) {
  return fmt::format("\n  {} x{}: {}", obstacle.op, obstacle.locations.size(), obstacle.reason);
}

}  // namespace

Blocked::Blocked(const std::string& heading, Obstacles obstacles)
    : Error(Kind::Unsupported,
            heading + ":" + support::join(support::map(obstacles, describe), "")),
      obstacles_(std::move(obstacles)) {}

}  // namespace graphferry::backends::common
