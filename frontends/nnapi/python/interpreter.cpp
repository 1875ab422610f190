#include "frontends/nnapi/python/interpreter.h"

#include "frontends/nnapi/python/library.h"
#include "frontends/nnapi/python/syntax.h"

namespace graphferry::frontends::nnapi::python {
namespace {

using Kind = Node::Kind;

struct Scope : Typed<Scope> {
  static constexpr const char* kTypeName = "a scope";

  explicit Scope(const Scope* outer) : outer(outer) {}

  const Scope* outer;
  Members variables;
};

/// How a statement ended.
struct Outcome {
  Kind kind = Kind::Block;  ///< Or else Return, Break or Continue.
  Value value = {};
};

class Interpreter {
 public:
  explicit Interpreter(Heap& heap) : heap_(heap) {}

  /// Returns the source location being executed, or after an error the location of the error.
  Location location() const { return location_; }

  Outcome run(const Node& node, Scope& scope) {
    const Visit visit(*this, node);
    const std::vector<Node>& parts = node.children;
    switch (node.kind) {
      case Kind::Block:
        for (const Node& statement : parts) {
          if (const Outcome outcome = run(statement, scope); outcome.kind != Kind::Block)
            return outcome;
        }
        return {};
      case Kind::Assign: {
        const Value value = evaluate(parts.back(), scope);
        for (size_t i = 0; i + 1 < parts.size(); ++i) assign(parts[i], value, scope);
        return {};
      }
      case Kind::Update:
        update(node, scope);
        return {};
      case Kind::If:
        return run(parts[evaluate(parts[0], scope).truth() ? 1 : 2], scope);
      case Kind::For:
        return repeat(parts[2], scope, make_iterator(node, scope));
      case Kind::While:
        return repeat(parts[1], scope, [&] { return evaluate(parts[0], scope).truth(); });
      case Kind::Assert:
        if (evaluate(parts[0], scope).truth()) return {};
        fail("the assertion fails ({})", to_text(heap_, evaluate(parts[1], scope)));
      case Kind::Return:
        return {node.kind, evaluate(parts[0], scope)};
      default:
        return {node.kind};
    }
  }

 private:
  /// A scope guard that counts the work for a node, and points `location_` at the node.
  class Visit {
   public:
    Visit(Interpreter& interpreter, const Node& node)
        : interpreter_(interpreter), outer_(std::exchange(interpreter.location_, node.location)) {
      interpreter.heap_.spend(1);
      if (++interpreter.depth_ > 2 * kMaxTreeHeight)
        support::refuse("the spec's expressions and calls nest too deeply");
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
      --interpreter_.depth_;
      if (std::uncaught_exceptions() == 0) interpreter_.location_ = outer_;
    }

   private:
    Interpreter& interpreter_;
    Location outer_;
  };

  /// Returns a function that assigns a loop's next item to its target, or returns false at the end.
  std::function<bool()> make_iterator(const Node& loop, Scope& scope) {
    Value iterable = evaluate(loop.children[1], scope);
    if (iterable.get_if<List>() == nullptr) iterable = heap_.list(items_of(heap_, iterable));
    // A loop sees what its body appends to the list.
    return
        [this, &loop, &scope, &items = iterable.as<List>().elements, next = size_t{0}]() mutable {
          if (next >= items.size()) return false;
          assign(loop.children[0], items[next++], scope);
          return true;
        };
  }

  Outcome repeat(const Node& body, Scope& scope, const std::function<bool()>& should_continue) {
    while (should_continue()) {
      const Outcome outcome = run(body, scope);
      if (outcome.kind == Kind::Return) return outcome;
      if (outcome.kind == Kind::Break) break;
    }
    return {};
  }

  void define(Scope& scope, std::string_view name, Value value) {
    heap_.spend(std::ssize(name) / 16);
    if (scope.variables.insert_or_assign(name, value).second) heap_.reserve(8);
  }

  void assign(const Node& target, Value value, Scope& scope) {
    const Visit visit(*this, target);
    const std::vector<Node>& parts = target.children;
    if (target.kind == Kind::Name) return define(scope, target.text, value);
    if (target.kind == Kind::Attribute)
      return object_of(evaluate(parts[0], scope), target.text).set_attribute(target.text, value);
    if (target.kind == Kind::Subscript) {
      const Value container = evaluate(parts[0], scope);
      return assign_subscript(heap_, container, evaluate(parts[1], scope), value);
    }
    require(target.kind == Kind::Tuple || target.kind == Kind::List, "this can't be assigned to");
    const Values items = items_of(heap_, value);
    require(items.size() == parts.size(), "{} values can't be unpacked into {}", items.size(),
            parts.size());
    for (size_t i = 0; i < items.size(); ++i) assign(parts[i], items[i], scope);
  }

  void update(const Node& node, Scope& scope) {
    const Node& target = node.children[0];
    const auto updated = [&](Value old) {
      const Value operand = evaluate(node.children[1], scope);
      List* list = old.get_if<List>();
      if (list == nullptr || list->is_tuple) return binary(heap_, node.text, old, operand);
      // A list is modified in place, so every reference to it sees the change.
      if (node.text == "+") {
        list->extend(heap_, items_of(heap_, operand));
      } else {
        list->elements = items_of(heap_, binary(heap_, node.text, old, operand));
      }
      return old;
    };
    if (target.kind != Kind::Subscript)
      return assign(target, updated(evaluate(target, scope)), scope);
    const Values operands = evaluate_all(target.children, scope);
    assign_subscript(heap_, operands[0], operands[1],
                     updated(subscript(heap_, operands[0], operands[1])));
  }

  static Object& object_of(Value value, std::string_view attribute) {
    if (value.get_if<Object>() == nullptr)
      fail("{} has no attribute '{}'", value.type_name(), attribute);
    return value.as<Object>();
  }

  Value look_up(std::string_view name, const Scope& innermost) {
    for (const Scope* scope = &innermost; scope != nullptr; scope = scope->outer) {
      heap_.spend(std::ssize(name) / 16);
      if (const auto found = scope->variables.find(name); found != scope->variables.end())
        return found->second;
    }
    fail("the name '{}' is not defined, or not part of the Python that specs may use", name);
  }

  Value evaluate(const Node& node, Scope& scope) {
    const Visit visit(*this, node);
    const std::vector<Node>& parts = node.children;
    const auto part = [&](size_t index) { return evaluate(parts[index], scope); };
    switch (node.kind) {
      case Kind::Constant:
        return node.value;
      case Kind::Name:
        return look_up(node.text, scope);
      case Kind::Unary:
        return unary(heap_, node.text, part(0));
      case Kind::Binary:
      case Kind::Subscript: {
        const Value left = part(0);
        return node.kind == Kind::Binary ? binary(heap_, node.text, left, part(1))
                                         : subscript(heap_, left, part(1));
      }
      case Kind::Logical: {
        const Value left = part(0);
        return left.truth() == (node.text == "or") ? left : part(1);
      }
      case Kind::Conditional:
        return part(part(0).truth() ? 1 : 2);
      case Kind::Comparison:
        return chain_holds(parts, scope);
      case Kind::Attribute:
        return attribute(part(0), node.text);
      case Kind::Call:
        return call(parts, scope);
      default:
        return construct(node, scope);
    }
  }

  /// Evaluates an expression that creates an object.
  Value construct(const Node& node, Scope& scope) {
    if (node.kind == Kind::Numbers) return heap_.list(node.value.as<List>().elements);
    if (node.kind == Kind::Comprehension) return comprehension(node, scope);
    if (node.kind == Kind::Function) return function(node, scope);
    if (node.kind == Kind::Module) return module(node.text);
    require(node.kind != Kind::Starred, "'{}' has no meaning here", node.text);
    Values items = evaluate_all(node.children, scope);
    if (node.kind == Kind::Tuple) return heap_.tuple(std::move(items));
    if (node.kind == Kind::List) return heap_.list(std::move(items));
    if (node.kind == Kind::Slice) return heap_.make<Slice>(items[0], items[1], items[2]);
    Dict* dict = heap_.make<Dict>();
    for (size_t i = 0; i < items.size(); i += 2) dict->set(heap_, items[i], items[i + 1]);
    return dict;
  }

  void append(const Node& item, Scope& scope, Values& values) {
    if (item.kind != Kind::Starred || item.text != "*")
      return values.push_back(evaluate(item, scope));
    const Values more = items_of(heap_, evaluate(item.children[0], scope));
    heap_.reserve(std::ssize(more));
    values.insert(values.end(), more.begin(), more.end());
  }

  Values evaluate_all(const std::vector<Node>& items, Scope& scope) {
    Values values;
    for (const Node& item : items) append(item, scope, values);
    return values;
  }

  bool chain_holds(const std::vector<Node>& parts, Scope& scope) {
    Value left = evaluate(parts[0], scope);
    for (size_t i = 1; i < parts.size(); ++i) {
      const Value right = evaluate(parts[i].children[0], scope);
      if (!compare(heap_, parts[i].text, std::exchange(left, right), right)) return false;
    }
    return true;
  }

  Value attribute(Value object, std::string_view name) {
    const std::optional<Value> found = object_of(object, name).attribute(heap_, name);
    if (!found) fail("{} has no attribute '{}' that specs may use", object.type_name(), name);
    return *found;
  }

  Value module(std::string_view name) {
    if (!modules_.contains(name)) modules_[name] = import_module(heap_, name);
    return modules_[name];
  }

  Value comprehension(const Node& node, Scope& outer) {
    Scope& scope = *heap_.make<Scope>(&outer);
    List* results = heap_.make<List>(Values(), false);
    collect(node, 1, scope, *results);
    if (node.text == "[") return results;
    Dict* dict = heap_.make<Dict>();
    dict->update(heap_, results);
    return dict;
  }

  /// Runs a comprehension's clauses from `index` on.
  void collect(const Node& node, size_t index, Scope& scope, List& results) {
    if (index == node.children.size()) {
      heap_.reserve(2);
      return results.elements.push_back(evaluate(node.children[0], scope));
    }
    const Node& clause = node.children[index];
    const Visit visit(*this, clause);
    if (clause.kind != Kind::ForClause) {
      if (evaluate(clause, scope).truth()) collect(node, index + 1, scope, results);
      return;
    }
    for (const auto next = make_iterator(clause, scope); next();)
      collect(node, index + 1, scope, results);
  }

  Value call(const std::vector<Node>& parts, Scope& scope) {
    const Value callee = evaluate(parts[0], scope);
    Values positional;
    Call::Keywords keywords;
    for (size_t i = 1; i < parts.size(); ++i) {
      const Node& argument = parts[i];
      if (argument.kind == Kind::Keyword) {
        keywords.emplace_back(argument.text, evaluate(argument.children[0], scope));
      } else if (argument.kind == Kind::Starred && argument.text == "**") {
        for (const auto& [key, value] : evaluate(argument.children[0], scope).as<Dict>().entries) {
          heap_.spend(1);
          keywords.emplace_back(key.text(), value);
        }
      } else {
        append(argument, scope, positional);
      }
    }
    return invoke(callee, Call(heap_, std::move(positional), std::move(keywords)));
  }

  Value function(const Node& node, Scope& outer) {
    Values defaults = support::map(node.children, [&](const Node& parameter) {
      return parameter.kind == Kind::Keyword ? evaluate(parameter.children[0], outer) : Value();
    });
    heap_.reserve(std::ssize(defaults) + 4);
    return heap_.function([this, &node, &outer, defaults = std::move(defaults)](Call& call) {
      Scope& scope = *heap_.make<Scope>(&outer);
      bind(node.children, defaults, call, scope);
      call.require_all_taken();
      return run(node.children[0], scope).value;
    });
  }

  void bind(const std::vector<Node>& parts, const Values& defaults, Call& call, Scope& scope) {
    bool takes_positions = true;
    for (size_t i = 1; i < parts.size(); ++i) {
      const Node& parameter = parts[i];
      const size_t index = takes_positions ? i - 1 : Call::kByName;
      if (parameter.kind != Kind::Starred) {
        define(scope, parameter.text,
               parameter.kind == Kind::Name ? call.required(index, parameter.text)
                                            : call.optional(index, parameter.text, defaults[i]));
      } else if (parameter.text == "*") {
        define(scope, parameter.children[0].text, heap_.tuple(call.rest(i - 1)));
        takes_positions = false;
      } else {
        Dict* others = heap_.make<Dict>();
        for (const auto& [name, value] : call.other_keywords())
          others->set(heap_, heap_.text(std::string(name)), value);
        define(scope, parameter.children[0].text, others);
      }
    }
  }

  Heap& heap_;
  Members modules_;
  Location location_;
  int depth_ = 0;
};

}  // namespace

void interpret(std::string_view source, const Members& globals, Heap& heap) {
  const Node program = parse(source, heap);
  Scope scope(nullptr);
  scope.variables = builtins(heap);
  scope.variables.insert(globals.begin(), globals.end());
  Interpreter interpreter(heap);
  try {
    for (const Node& statement : program.children) {
      require(interpreter.run(statement, scope).kind == Kind::Block,
              "the statement at {} leaves no function or loop", to_string(statement.location));
    }
  } catch (support::Error& error) {
    error.locate(to_string(interpreter.location()));
    throw;
  }
}

}  // namespace graphferry::frontends::nnapi::python
