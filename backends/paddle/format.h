#pragma once

namespace graphferry::backends::paddle {

enum class Format {
  Protobuf,  ///< A .pdmodel, for Paddle 2.6 and later.
  Json,      ///< For Paddle 3.
};

}  // namespace graphferry::backends::paddle
