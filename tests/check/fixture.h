#pragma once

#include "check/check.h"
#include "tests/support/support.h"

namespace graphferry::testing {

using Function = std::function<Value(Value)>;

inline CheckResult check_functions(const Type& input, const Function& source,
                                   const Function& converted,
                                   checker::Effort effort = checker::Effort::Quick) {
  const auto graph_of = [&](const Function& body) {
    return make_graph({input}, [&](const Values& x) { return Values{body(x[0])}; });
  };
  return checker::check_graphs(graph_of(source), graph_of(converted), {}, {.effort = effort});
}

/// Applies `body` as one source operator and names its result, as a frontend would.
inline Value source_op(const char* op, Value x, const Function& body) {
  x.builder().set_origin(std::make_shared<Origin>(Origin{op, "here"}));
  const Value y = body(x);
  y.name_if_unnamed(std::string(op) + ".out");
  return y;
}

/// Returns a matmul with seeded random weights.
inline Function dense(int64_t size, double factor = 1) {
  return [=](Value x) {
    std::mt19937 engine(size);
    return matmul(x, x.builder().constant(random_floats({size, size}, engine)) * factor);
  };
}

inline std::string culprit(const CheckResult& result) {
  return result.first_mismatch ? result.first_mismatch->source_op : "none";
}

}  // namespace graphferry::testing
