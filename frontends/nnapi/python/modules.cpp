#include <bit>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <random>

#include "frontends/nnapi/python/library.h"
#include "frontends/nnapi/python/numpy.h"

// The parts of Python's standard library that specs may import.
namespace graphferry::frontends::nnapi::python {
namespace {

using RealFunction = double (*)(double);

constexpr auto kRealFunctions = std::to_array<std::pair<std::string_view, RealFunction>>({
    {"cos", std::cos},
    {"exp", std::exp},
    {"expm1", std::expm1},
    {"fabs", std::fabs},
    {"log", std::log},
    {"log2", std::log2},
    {"log10", std::log10},
    {"sin", std::sin},
    {"sqrt", std::sqrt},
    {"tan", std::tan},
    {"tanh", std::tanh},
    {"ceil", std::ceil},
    {"floor", std::floor},
});

Members math_members(Heap& heap) {
  Members members = {
      {"pi", std::numbers::pi}, {"e", std::numbers::e}, {"inf", HUGE_VAL}, {"nan", std::nan("")}};
  for (const auto& [name, function] : kRealFunctions) {
    members[name] = heap.function([name = name, function = function](Call& call) -> Value {
      const double x = call.required(0, "x").real();
      const double y = function(x);
      require(std::isfinite(y) || !std::isfinite(x), "{}({}) is not a finite number", name, x);
      return name == "ceil" || name == "floor" ? Value(to_integer(y)) : Value(y);
    });
  }
  members["pow"] = heap.function([](Call& call) {
    return binary(call.heap, "**", call.required(0, "x").real(), call.required(1, "y").real());
  });
  return members;
}

Members numpy_with_functions(Heap& heap) {
  Members members = numpy_members(heap);
  for (const auto& [name, function] : kRealFunctions) {
    members[name] = heap.function([function = function](Call& call) {
      return combine_arrays(call.heap, call.required(0, "x"), 0.0,
                            [&](Value x, Value) { return function(x.real()); });
    });
  }
  return members;
}

/// Seeds std::mt19937 as CPython seeds its generator, from the 32-bit words of an integer.
struct PythonSeed {
  using result_type = uint32_t;

  void generate(uint32_t* state, uint32_t* end) const {
    const auto size = static_cast<uint32_t>(end - state);
    const auto spread = [&](uint32_t i) { return state[i - 1] ^ (state[i - 1] >> 30); };
    state[0] = 19650218;
    for (uint32_t i = 1; i < size; ++i) state[i] = 1812433253 * spread(i) + i;
    const uint32_t words = seed >> 32 == 0 ? 1 : 2;
    for (uint32_t round = 0, i = 1; round < 2 * size - 1; ++round) {
      const uint32_t word = round % words;
      state[i] = round < size ? (state[i] ^ (spread(i) * 1664525)) +
                                    static_cast<uint32_t>(seed >> (32 * word)) + word
                              : (state[i] ^ (spread(i) * 1566083941)) - i;
      if (++i == size) state[0] = state[std::exchange(i, 1) - 1];
    }
    state[0] = 0x80000000;
  }

  uint64_t seed;
};

/// Implements `random.Random`, with exactly the same numbers as CPython. The default seed is 0.
class Generator : public Typed<Generator> {
 public:
  static constexpr const char* kTypeName = "a random generator";

  Generator(Heap& heap, Value seed) { reseed(heap, seed); }

  bool is_mutable() const override { return true; }

  std::optional<Value> attribute(Heap& heap, std::string_view name) override {
    if (name == "Random") {
      return heap.function([](Call& call) -> Value {
        return call.heap.make<Generator>(call.heap, call.optional(0, "x"));
      });
    }
    if (name == "seed")
      return heap.function(
          [this](Call& call) { return reseed(call.heap, call.optional(0, "a")), Value(); });
    if (name == "random") return heap.function([this](Call&) { return unit(); });
    if (name == "shuffle")
      return heap.function([this](Call& call) { return shuffle(call), Value(); });
    if (name == "uniform") {
      return heap.function([this](Call& call) {
        const double low = call.required(0, "a").real();
        return low + (call.required(1, "b").real() - low) * unit();
      });
    }
    if (name == "randint") {
      return heap.function([this](Call& call) {
        const Value low = call.required(0, "a");
        const int64_t span = binary(call.heap, "-", call.required(1, "b"), low).integer();
        return low.integer() + below(support::checked_add(span, 1));
      });
    }
    if (name != "choice") return std::nullopt;
    return heap.function([this](Call& call) {
      const Values items = items_of(call.heap, call.required(0, "seq"));
      return items[below(std::ssize(items))];
    });
  }

 private:
  void reseed(Heap& heap, Value seed) {
    heap.spend(std::mt19937::state_size);
    const int64_t number = seed.is_none() ? 0 : seed.integer();
    PythonSeed sequence = {number < 0 ? -static_cast<uint64_t>(number)
                                      : static_cast<uint64_t>(number)};
    engine_.seed(sequence);
  }

  double unit() {
    const auto high = static_cast<double>(engine_() >> 5);
    return (high * 0x1p26 + static_cast<double>(engine_() >> 6)) * 0x1p-53;
  }

  int64_t below(int64_t bound) {
    require(bound > 0 && bound <= UINT32_MAX, "can't draw one of {} numbers", bound);
    for (;;) {
      const auto drawn =
          static_cast<int64_t>(engine_() >> std::countl_zero(static_cast<uint32_t>(bound)));
      if (drawn < bound) return drawn;
    }
  }

  void shuffle(Call& call) {
    List& list = call.required(0, "x").as<List>();
    require(!list.is_tuple, "a tuple can't be shuffled");
    call.heap.spend(std::ssize(list.elements));
    for (int64_t i = std::ssize(list.elements) - 1; i > 0; --i)
      std::swap(list.elements[i], list.elements[below(i + 1)]);
  }

  std::mt19937 engine_;
};

Value product(Call& call) {
  const Value repeat = call.optional(Call::kByName, "repeat", int64_t{1});
  Values tuples = {call.heap.tuple({})};
  for (Value factor :
       items_of(call.heap, binary(call.heap, "*", call.heap.list(call.rest()), repeat.integer()))) {
    const Values items = items_of(call.heap, factor);
    for (Value head : std::exchange(tuples, {})) {
      for (Value item : items)
        tuples.push_back(call.heap.tuple(support::concatenated(head.as<List>().elements, {item})));
    }
  }
  return call.heap.list(std::move(tuples));
}

Value chained(Heap& heap, const Values& iterables) {
  List* all = heap.make<List>(Values(), false);
  for (Value iterable : iterables) all->extend(heap, items_of(heap, iterable));
  return all;
}

Members itertools_members(Heap& heap) {
  const Value chain = heap.function([](Call& call) { return chained(call.heap, call.rest()); });
  chain.as<Provided>().members["from_iterable"] = heap.function([](Call& call) {
    return chained(call.heap, items_of(call.heap, call.required(0, "iterable")));
  });
  return {{"chain", chain}, {"product", heap.function(product)}};
}

Value named_tuple(Call& definition) {
  Heap& heap = definition.heap;
  definition.required(0, "typename");
  const Value given = definition.required(1, "field_names");
  List* fields = heap.make<List>(Values(), true);
  if (const Text* words = given.get_if<Text>()) {
    const std::string& text = words->text;
    heap.spend(std::ssize(text));
    for (size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string::npos;) {
      const size_t end = text.find_first_of(", ", at);
      fields->extend(heap, {heap.text(text.substr(at, end - at))});
      at = end;
    }
  } else {
    fields->extend(heap, items_of(heap, given));
  }
  const Value none = heap.tuple({});
  const Value defaults =
      heap.tuple(items_of(heap, definition.optional(Call::kByName, "defaults", none)));
  return heap.function([fields, &defaults = defaults.as<List>().elements](Call& call) {
    Values items;
    for (Value field : fields->elements) {
      const size_t remaining = fields->elements.size() - items.size();
      items.push_back(
          remaining > defaults.size()
              ? call.required(items.size(), field.text())
              : call.optional(items.size(), field.text(), defaults[defaults.size() - remaining]));
    }
    const Value tuple = call.heap.tuple(std::move(items));
    tuple.as<List>().field_names = fields;
    return tuple;
  });
}

/// Implements `copy` and `deepcopy`. Operands are identified by name, so an operand is used as its
/// own copy.
Value copied(Heap& heap, Value value, bool is_deep) {
  const Nested nested;
  const auto inner = [&](Value item) { return is_deep ? copied(heap, item, true) : item; };
  if (const List* list = value.get_if<List>()) {
    List& copy = heap.list(support::map(items_of(heap, value), inner)).as<List>();
    copy.is_tuple = list->is_tuple;
    copy.field_names = list->field_names;
    return &copy;
  }
  if (const Dict* dict = value.get_if<Dict>()) {
    Dict* copy = heap.make<Dict>();
    for (const auto& [key, item] : dict->entries) copy->set(heap, key, inner(item));
    return copy;
  }
  const Object* object = value.get_if<Object>();
  if (object != nullptr && object->is_mutable()) fail("{} can't be copied", value.type_name());
  return value;
}

Members copy_members(Heap& heap) {
  const auto copier = [&](bool is_deep) {
    return heap.function(
        [is_deep](Call& call) { return copied(call.heap, call.required(0, "x"), is_deep); });
  };
  return {{"copy", copier(false)}, {"deepcopy", copier(true)}};
}

Value reduce(Call& call) {
  const Value function = call.required(0, "function");
  std::optional<Value> total = call.find(2, "initial");
  for (Value item : items_of(call.heap, call.required(1, "iterable")))
    total = total ? invoke(function, Call(call.heap, {*total, item})) : item;
  if (!total) fail("there is nothing to reduce");
  return *total;
}

Members sys_members(Heap& heap) {
  const Members limits = {{"max", DBL_MAX}, {"min", DBL_MIN}, {"epsilon", DBL_EPSILON}};
  return {{"maxsize", int64_t{INT64_MAX}}, {"float_info", heap.module("sys.float_info", limits)}};
}

}  // namespace

Value import_module(Heap& heap, std::string_view name) {
  if (name == "collections")
    return heap.module("collections", {{"namedtuple", heap.function(named_tuple)}});
  if (name == "copy") return heap.module("copy", copy_members(heap));
  if (name == "functools") return heap.module("functools", {{"reduce", heap.function(reduce)}});
  if (name == "itertools") return heap.module("itertools", itertools_members(heap));
  if (name == "math") return heap.module("math", math_members(heap));
  if (name == "numpy") return heap.module("numpy", numpy_with_functions(heap));
  if (name == "random") return heap.make<Generator>(heap, Value());
  if (name == "sys") return heap.module("sys", sys_members(heap));
  fail(
      "specs can't import '{}', only collections, copy, functools, itertools, math, numpy, random "
      "and sys",
      name);
}

}  // namespace graphferry::frontends::nnapi::python
