#pragma once

#include "check/runtimes.h"
#include "graphferry/graphferry.h"
#include "ir/graph.h"
#include "ir/reference_data.h"

namespace graphferry::checker {

/// How many distributions of random inputs a large model is run on. The check after a conversion
/// must be quick, but a user who runs `check` separately suspects a fault.
enum class Effort { Quick, Thorough };

/// What a check knows besides the two graphs.
struct Setting {
  /// If the options give no inputs, a recording here supplies the inputs and the expected outputs.
  ir::ReferenceData reference_data = {};
  /// The heading of the report.
  std::string title = {};
  Effort effort = Effort::Quick;
  Runtimes runtimes = {};
  /// For a quantized source, builds the same model in floats.
  std::function<ir::Graph()> float_model = {};
};

/// Runs both graphs on the same inputs, and compares the outputs.
CheckResult check_graphs(const ir::Graph& source, const ir::Graph& converted,
                         const CheckOptions& options, const Setting& setting = {});

/// Returns the samples that the options name.
std::vector<SampleFiles> samples_in(const CheckOptions& options);

}  // namespace graphferry::checker
