#include "backends/onnx/runtimes/rewrites.h"

namespace graphferry::backends::onnx {

common::Pattern avoided_if(std::string_view name, std::vector<ir::Op> ops,
                           bool (*condition)(const common::Match&)) {
  return {name, std::move(ops), [condition](const common::Match& match) {
            if (!condition(match)) return ir::Values();
            ir::Values results = match.substituted();
            if (results.empty()) results = match.emulated();
            if (results.empty())
              support::refuse("the runtime miscomputes this form of {}", name_of(match.node.op));
            return results;
          }};
}

Rewrites rewrites_for(const mappings::TargetTable& table) {
  static const std::array families = {
      control_flow_rewrites(), general_rewrites(),  int8_rewrites(),
      mnn_rewrites(),          ncnn_rewrites(),     onnxruntime_rewrites(),
      opencv_rewrites(),       openvino_rewrites(), ordering_rewrites()};
  Rewrites chosen;
  for (const std::string& name : table.rewrites) {
    bool exists = false;
    const auto choose = [&](auto Rewrites::*kind) {
      for (const Rewrites& family : families) {
        for (const auto& rewrite : family.*kind) {
          if (rewrite.name != name) continue;
          (chosen.*kind).push_back(rewrite);
          exists = true;
        }
      }
    };
    choose(&Rewrites::before_legalizing);
    choose(&Rewrites::patterns);
    choose(&Rewrites::final_patterns);
    choose(&Rewrites::after_legalizing);
    if (!exists) support::internal_error("{}: there is no rewrite '{}'", table.runtime, name);
  }
  return chosen;
}

}  // namespace graphferry::backends::onnx
