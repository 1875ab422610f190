#include "check/progress.h"

#include <utility>

#include "graphferry/progress.h"

namespace graphferry {
namespace {

const ProgressListener::Callback*& innermost() {
  thread_local const ProgressListener::Callback* callback = nullptr;
  return callback;
}

}  // namespace

ProgressListener::ProgressListener(Callback callback)
    : callback_(std::move(callback)), outer_(std::exchange(innermost(), &callback_)) {}

ProgressListener::~ProgressListener() { innermost() = outer_; }

void checker::report_progress(std::string_view activity, double share) {
  if (innermost() != nullptr && *innermost()) (*innermost())(activity, share);
}

ir::Tensors checker::evaluate(std::string_view activity, const ir::Graph& graph,
                              const ir::Tensors& inputs, evaluator::Options options) {
  report_progress(activity);
  options.progress = [&](double share) { report_progress(activity, share); };
  return evaluator::evaluate(graph, inputs, options);
}

}  // namespace graphferry
