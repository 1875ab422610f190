#include "ir/verify.h"

#include "ir/schema.h"
#include "support/error.h"

namespace graphferry::ir {
namespace {

bool agree(const Type& a, const Type& b) {
  if (a.kind() != b.kind() || a.dtype() != b.dtype() || a.has_rank() != b.has_rank()) return false;
  return !a.has_rank() || std::ranges::equal(a.shape(), b.shape(), std::not_fn(provably_differ));
}

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : states_(graph.value_count()) {}

  void verify_region(const Region& region) {
    define(region.arguments);
    for (const Node& node : region.nodes) {
      try {
        verify_node(node);
      } catch (Error& error) {
        error.locate(node.origin ? to_string(*node.origin) : std::string(name_of(node.op)));
        throw;
      }
    }
    for (Value result : region.results) use(result);
    end_scope(region.arguments);
    for (const Node& node : region.nodes) end_scope(node.outputs);
  }

 private:
  enum class State : uint8_t { Undefined, Visible, OutOfScope };

  void verify_node(const Node& node) {
    for (Value input : node.inputs) {
      if (input) use(input);
    }
    for (const Region& region : node.regions) verify_region(region);
    complete_attributes(node.op, node.attributes);
    const Inferred expected = infer(signature_of(node));
    require(expected.size() == node.outputs.size(), "it has {} outputs, but should have {}",
            node.outputs.size(), expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      if (!agree(expected[i].type, node.outputs[i].type())) {
        fail("output {} is {}, but should be {}", i, to_string(node.outputs[i].type()),
             to_string(expected[i].type));
      }
    }
    define(node.outputs);
  }

  void define(const Values& values) {
    for (Value value : values) {
      require(std::exchange(states_[value.id()], State::Visible) == State::Undefined,
              "${} is defined twice", value.id());
    }
  }

  void end_scope(const Values& values) {
    for (Value value : values) states_[value.id()] = State::OutOfScope;
  }

  void use(Value value) const {
    require(value.constant() || states_[value.id()] == State::Visible,
            "${} is used where it is not defined", value.id());
  }

  std::vector<State> states_;
};

}  // namespace

void verify(const Graph& graph) {
  try {
    require(graph.outputs.size() == graph.body.results.size(), "{} results have {} names",
            graph.body.results.size(), graph.outputs.size());
    Verifier(graph).verify_region(graph.body);
  } catch (const Error& error) {
    // The builder checked each node when it was created, so any error now is a bug in graphferry.
    internal_error("the IR is invalid: {}", error.what());
  }
}

}  // namespace graphferry::ir
