// Faults of MNN 3.6.

#include "backends/onnx/runtimes/rewrites.h"
#include "ir/build/layout.h"

namespace graphferry::backends::onnx {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): the IR is a pattern's vocabulary.
using common::Match;

/// MNN's Where broadcasts only scalars correctly.
Values where_without_broadcasting(const Match& match) {
  const Value result = match.rebuilt(match.inputs)[0];
  if (!result.type().has_rank()) return {};
  const auto is_plain = [&](Value x) { return x.shape() == result.shape() || x.rank() == 0; };
  if (std::ranges::all_of(match.inputs, is_plain)) return {result};
  Value shape = shape_of(result);
  if (!shape.constant()) {
    const auto padded = [&](Value x) {
      return index_vector(x.builder(),
                          {x.builder().integers(Ints(result.rank() - x.rank(), 1)), shape_of(x)});
    };
    const Values shapes = map(match.inputs, padded);
    shape = maximum(maximum(shapes[0], shapes[1]), shapes[2]) *
            minimum(minimum(minimum(shapes[0], shapes[1]), shapes[2]), 1);
  }
  return match.rebuilt(
      map(match.inputs, [&](Value x) { return is_plain(x) ? x : expand(x, {shape}); }));
}

/// MNN crashes on a 3-D pool that omits its padding.
Values pool_with_pads(const Match& match) {
  if (!match["pads"].is_empty_list() || match["auto_pad"].text() != "NOTSET") return {};
  return match.rebuilt(match.inputs, {{"pads", Ints(2 * match["kernel_shape"].ints().size(), 0)}});
}

}  // namespace

Rewrites mnn_rewrites() {
  return {
      .patterns = {{"pool-with-pads", {Op::AveragePool, Op::MaxPool}, pool_with_pads}},
      .final_patterns = {{"where-without-broadcasting", {Op::Where}, where_without_broadcasting}}};
}

}  // namespace graphferry::backends::onnx
