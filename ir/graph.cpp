#include "ir/graph.h"

#include <deque>

#include "support/error.h"

namespace graphferry::ir {

struct Value::State {
  Facts facts;
  std::optional<Op> producer;
  std::string name;
  size_t id;
  Graph::Arena* arena;
};

struct Graph::Arena {
  std::deque<Value::State> values;  // A deque keeps pointers to its elements valid.
  Builder* builder = nullptr;
};

std::string to_string(const Origin& origin) { return origin.location + " (" + origin.op + ")"; }

Value::State& Value::state() const {
  if (state_ == nullptr) fail("an operand is missing");
  return *state_;
}

size_t Value::id() const { return state().id; }
const Facts& Value::facts() const { return state().facts; }
const std::string& Value::name() const { return state().name; }
std::optional<Op> Value::producer() const { return state().producer; }
Builder& Value::builder() const { return *state().arena->builder; }

void Value::name_if_unnamed(const std::string& name) const {
  if (state().name.empty()) state().name = name;
}

Graph::Graph() : arena_(std::make_unique<Arena>()) {}
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

size_t Graph::value_count() const { return arena_->values.size(); }
void Graph::set_builder(Builder* builder) { arena_->builder = builder; }

Value Graph::make_value(Facts facts, std::optional<Op> producer) {
  arena_->values.push_back({std::move(facts), producer, {}, value_count(), arena_.get()});
  return Value(&arena_->values.back());
}

void for_each_node(const Region& region, const std::function<void(const Node&)>& visit) {
  for (const Node& node : region.nodes) {
    visit(node);
    for (const Region& inner : node.regions) for_each_node(inner, visit);
  }
}

void for_each_use(const Node& node, const std::function<void(Value)>& visit) {
  for (Value input : node.inputs) {
    if (input) visit(input);
  }
  for (const Region& region : node.regions) {
    for (const Node& inner : region.nodes) for_each_use(inner, visit);
    for (Value result : region.results) visit(result);
  }
}

int64_t count_nodes(const Graph& graph, Op op) {
  int64_t count = 0;
  for_each_node(graph.body, [&](const Node& node) { count += node.op == op ? 1 : 0; });
  return count;
}

Values constants_of(const Graph& graph) {
  Values constants;
  std::vector<bool> seen(graph.value_count());
  const auto note = [&](Value value) {
    if (value.constant() && !seen[value.id()]) constants.push_back(value);
    seen[value.id()] = true;
  };
  for (const Node& node : graph.body.nodes) for_each_use(node, note);
  for (Value result : graph.body.results) note(result);
  return constants;
}

}  // namespace graphferry::ir
