#pragma once

namespace graphferry::backends::paddle {

enum class Format {
  Protobuf,  ///< A .pdmodel, for Paddle 2.6 and later.
  Json,      ///< For Paddle 3.
  Lite,      ///< A .pdmodel with only what Paddle Lite 2.13 runs.
};

}  // namespace graphferry::backends::paddle
