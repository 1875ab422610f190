#include "driver/verification.h"

#include "evaluator/evaluator.h"
#include "passes/precision/precision.h"

namespace graphferry::driver {

checker::Setting check_setting(const Loaded& source, const Loaded& converted,
                               const ModelFiles& converted_files, const CheckOptions& options,
                               const std::string& title, checker::Effort effort) {
  checker::Setting setting = {source.reference_data, title, effort};
  if (!options.python.empty()) {
    setting.runtimes = {framework_of(source, options.python),
                        runtime_for(options.target, converted, converted_files, options.python)};
  }
  if (count_nodes(source.graph, ir::Op::QuantizeLinear) > 0) {
    setting.float_model = [&source] {
      return passes::dequantize(source.graph, evaluator::folding());
    };
  }
  return setting;
}

}  // namespace graphferry::driver
