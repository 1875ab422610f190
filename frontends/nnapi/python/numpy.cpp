#include "frontends/nnapi/python/numpy.h"

#include <cmath>
#include <numbers>

#include "frontends/nnapi/python/library.h"
#include "support/limits.h"

namespace graphferry::frontends::nnapi::python {
namespace {

using support::Ints;

int64_t rank_of(const Array& array) { return std::ssize(array.shape); }

/// Reads a shape or a list of axes, given as one number, several numbers, or a sequence.
Ints integers_in(Heap& heap, const Values& arguments) {
  const bool is_sequence = arguments.size() == 1 && !arguments[0].is_number();
  return integers_of(heap, is_sequence ? arguments[0] : heap.list(arguments));
}

std::vector<Ints> all_positions(Heap& heap, const Ints& shape) {
  return support::map(shape, [&](int64_t dim) {
    heap.reserve(dim, sizeof(int64_t));
    return support::iota(0, dim);
  });
}

/// Gathers from `source`. The flat source index of each result element is the sum of one offset per
/// axis.
Array& gathered(Heap& heap, const Array& source, const std::vector<Ints>& offsets, double fill) {
  const Ints shape =
      support::map(offsets, [](const Ints& axis) -> int64_t { return std::ssize(axis); });
  Array& result = Array::filled(heap, shape, fill, source.is_integer);
  heap.spend(std::ssize(result.numbers) * (rank_of(result) / 4));
  for (int64_t i = 0; i < std::ssize(result.numbers); ++i) {
    int64_t from = 0;
    for (int64_t axis = rank_of(result) - 1, rest = i; axis >= 0 && from >= 0;
         rest /= shape[axis--]) {
      const int64_t offset = offsets[axis][rest % shape[axis]];
      from = offset < 0 ? Array::kFill : from + offset;
    }
    if (from >= 0) result.numbers[i] = source.numbers[from];
  }
  return result;
}

std::vector<Ints> to_offsets(std::vector<Ints> positions, const Ints& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t stride =
        support::product(support::sublist(shape, static_cast<int64_t>(axis) + 1));
    for (int64_t& position : positions[axis])
      position = position < 0 ? position : position * stride;
  }
  return positions;
}

void flatten_into(Heap& heap, Value value, size_t axis, Array& array) {
  const Nested nested;
  if (axis == array.shape.size()) {
    heap.reserve(1);
    array.is_integer &= !value.is_float();
    require(value.is_float() || std::abs(value.real()) < 0x1p53,
            "an array's integer passes 53 bits");
    return array.numbers.push_back(value.real());
  }
  const Values items = items_of(heap, value);
  require(std::ssize(items) == array.shape[axis], "the rows of an array differ in length");
  for (Value item : items) flatten_into(heap, item, axis + 1, array);
}

Value to_list(Heap& heap, Value value) {
  if (value.is_number()) return value;
  return heap.list(
      support::map(items_of(heap, value), [&](Value row) { return to_list(heap, row); }));
}

Array& concatenate(Heap& heap, const Values& parts, int64_t axis) {
  require(!parts.empty(), "there is nothing to concatenate");
  const auto arrays = support::map(parts, [&](Value part) { return &Array::from(heap, part); });
  Ints shape = arrays[0]->shape;
  axis = support::normalize_axis(axis, std::ssize(shape));
  shape[axis] = 0;
  bool is_integer = true;
  for (const Array* array : arrays) {
    Ints other = array->shape;
    const int64_t length =
        other.size() == shape.size() ? std::exchange(other[axis], shape[axis]) : 0;
    require(other == shape, "the arrays' shapes don't fit together");
    shape[axis] = support::checked_add(shape[axis], length);
    is_integer &= array->is_integer;
  }
  Array& result = Array::filled(heap, shape, 0, is_integer);
  const int64_t rows =
      result.numbers.empty() ? 0 : support::product(support::sublist(shape, 0, axis));
  heap.spend(rows * std::ssize(arrays));
  auto to = result.numbers.begin();
  for (int64_t row = 0; row < rows; ++row) {
    for (const Array* array : arrays) {
      const int64_t length = std::ssize(array->numbers) / rows;
      to = std::copy_n(array->numbers.begin() + row * length, length, to);
    }
  }
  return result;
}

/// Returns the source index for `position` on an axis that is padded in this mode.
int64_t padded_position(const std::string& mode, int64_t position, int64_t dim) {
  if (position >= 0 && position < dim) return position;
  if (mode == "constant") return Array::kFill;
  require(dim > 0, "an empty axis can only be padded with a constant");
  if (mode == "edge" || dim == 1) return std::clamp<int64_t>(position, 0, dim - 1);
  require(mode == "reflect" || mode == "symmetric", "the padding mode '{}' is not supported", mode);
  const int64_t period = mode == "reflect" ? 2 * dim - 2 : 2 * dim;
  const int64_t phase = (position % period + period) % period;
  return phase < dim ? phase : period - phase - (mode == "reflect" ? 0 : 1);
}

Value pad(const Array& array, Call& call, size_t first) {
  Heap& heap = call.heap;
  const Value zeros = &Array::filled(heap, {rank_of(array), 2}, 0, true);
  const Array& widths = binary(heap, "+", zeros, call.required(first, "pad_width")).as<Array>();
  const std::string& mode = call.optional(first + 1, "mode", heap.text("constant")).text();
  const double fill = call.optional(Call::kByName, "constant_values", 0.0).real();
  require(widths.shape == Ints{rank_of(array), 2}, "the widths don't fit the array");
  std::vector<Ints> positions;
  for (int64_t axis = 0; axis < rank_of(array); ++axis) {
    const int64_t before = widths.element(2 * axis).integer();
    const int64_t after = widths.element(2 * axis + 1).integer();
    require(before >= 0 && after >= 0, "a width is negative");
    heap.reserve(before + after + array.shape[axis]);
    positions.push_back(
        support::map(support::iota(-before, array.shape[axis] + after),
                     [&](int64_t at) { return padded_position(mode, at, array.shape[axis]); }));
  }
  return &array.picked(heap, positions, array.is_integer ? std::trunc(fill) : fill);
}

Value split(const Array& array, Call& call, size_t first) {
  const int64_t count = call.required(first, "indices_or_sections").integer();
  const int64_t axis = support::normalize_axis(
      call.optional(first + 1, "axis", int64_t{0}).integer(), rank_of(array));
  require(count > 0 && array.shape[axis] % count == 0, "the axis has no {} equal parts", count);
  const int64_t length = array.shape[axis] / count;
  Values parts;
  for (int64_t i = 0; i < count; ++i) {
    std::vector<Ints> positions = all_positions(call.heap, array.shape);
    positions[axis] = support::iota(i * length, (i + 1) * length);
    parts.emplace_back(&array.picked(call.heap, positions));
  }
  return call.heap.list(parts);
}

Value fold(Heap& heap, const Array& array, std::string_view symbol, Value total) {
  heap.spend(std::ssize(array.numbers));
  for (size_t i = 0; i < array.numbers.size(); ++i)
    total = binary(heap, symbol, total, array.element(i));
  return total;
}

Value flattened(const Array& array, Call& call, size_t /*first*/) {
  return &array.reshaped(call.heap, {-1});
}

/// An array method that is also a NumPy function. `first` is the index of the first argument after
/// the array.
using Routine = Value (*)(const Array& array, Call& call, size_t first);

const std::unordered_map<std::string_view, Routine>& routines() {
  static const std::unordered_map<std::string_view, Routine> all = {
      {"flatten", flattened},
      {"ravel", flattened},
      {"pad", pad},
      {"split", split},
      {"prod", [](const Array& array, Call& call,
                  size_t) { return fold(call.heap, array, "*", int64_t{1}); }},
      {"sum", [](const Array& array, Call& call,
                 size_t) { return fold(call.heap, array, "+", int64_t{0}); }},
      {"tolist",
       [](const Array& array, Call& call, size_t) {
         return to_list(call.heap, array.reshaped(call.heap, array.shape).value());
       }},
      {"reshape",
       [](const Array& array, Call& call, size_t first) -> Value {
         return &array.reshaped(call.heap, integers_in(call.heap, call.rest(first)));
       }},
      {"transpose",
       [](const Array& array, Call& call, size_t first) -> Value {
         Ints order = integers_in(call.heap, call.rest(first));
         if (order.empty())
           order = support::map(support::iota(0, rank_of(array)),
                                [](int64_t axis) { return -1 - axis; });
         return &array.transposed(call.heap, order);
       }},
  };
  return all;
}

Value linspace(Call& call) {
  const double start = call.required(0, "start").real();
  const double stop = call.required(1, "stop").real();
  const int64_t count = call.optional(2, "num", int64_t{50}).integer();
  Array& result = Array::filled(call.heap, {count}, start, false);
  for (int64_t i = 1; i < count; ++i) {
    const double step = (stop - start) / static_cast<double>(count - 1);
    result.numbers[i] = i == count - 1 ? stop : static_cast<double>(i) * step + start;
  }
  return &result;
}

Value arange(Call& call) {
  Values bounds = call.rest();
  require(!bounds.empty() && bounds.size() <= 3, "arange takes one to three arguments");
  if (bounds.size() == 1) bounds.insert(bounds.begin(), int64_t{0});
  bounds.resize(3, int64_t{1});
  const double start = bounds[0].real();
  const double step = bounds[2].real();
  const int64_t count =
      std::max<int64_t>(to_integer(std::ceil((bounds[1].real() - start) / step)), 0);
  Array& result = Array::filled(call.heap, {count}, 0, std::ranges::all_of(bounds, &Value::is_int));
  for (int64_t i = 0; i < count; ++i) result.numbers[i] = start + static_cast<double>(i) * step;
  return &result;
}

}  // namespace

Array& Array::filled(Heap& heap, const Ints& shape, double value, bool is_integer) {
  require(std::ssize(shape) <= support::limits::kRank &&
              std::ranges::all_of(shape, [](int64_t n) { return n >= 0; }),
          "an array can't have the shape {}", support::to_string(shape));
  heap.reserve(support::checked_add(support::product(shape), std::ssize(shape)), sizeof(double));
  Array& array = *heap.make<Array>();
  array.shape = shape;
  array.numbers.resize(support::product(shape), value);
  array.is_integer = is_integer;
  return array;
}

const Array& Array::from(Heap& heap, Value value) {
  if (const Array* array = value.get_if<Array>()) return *array;
  Array& array = *heap.make<Array>();
  for (Value first = value; !first.is_number();) {
    require(first.get_if<Text>() == nullptr && rank_of(array) < support::limits::kRank,
            "an array needs numbers, in up to {} levels of lists", support::limits::kRank);
    const Values items = items_of(heap, first);
    array.shape.push_back(std::ssize(items));
    first = items.empty() ? Value(0.0) : items[0];
  }
  array.is_integer = !support::contains(array.shape, 0);
  flatten_into(heap, value, 0, array);
  return array;
}

bool Array::truth() const {
  require(numbers.size() == 1, "an array of {} elements is neither true nor false", numbers.size());
  return numbers[0] != 0;
}

std::optional<Value> Array::attribute(Heap& heap, std::string_view name) {
  if (name == "shape") return heap.tuple({shape.begin(), shape.end()});
  if (name == "size") return int64_t{std::ssize(numbers)};
  if (name == "ndim") return int64_t{std::ssize(shape)};
  const auto found = routines().find(name);
  if (found == routines().end()) return std::nullopt;
  return heap.function(
      [this, routine = found->second](Call& call) { return routine(*this, call, 0); });
}

Values Array::items(Heap& heap) const {
  require(!shape.empty(), "an array without axes has no items");
  heap.reserve(shape[0]);
  const Ints inner = support::sublist(shape, 1);
  return support::map(support::iota(0, shape[0]), [&](int64_t i) -> Value {
    if (inner.empty()) return element(i);
    Array& row = filled(heap, inner, 0, is_integer);
    std::copy_n(numbers.begin() + i * std::ssize(row.numbers), row.numbers.size(),
                row.numbers.begin());
    return &row;
  });
}

Value Array::value() { return shape.empty() ? element(0) : this; }

Value Array::element(size_t index) const {
  return is_integer ? Value(to_integer(numbers[index])) : Value(numbers[index]);
}

Array& Array::reshaped(Heap& heap, Ints new_shape) const {
  if (const auto inferred = std::ranges::find(new_shape, -1); inferred != new_shape.end()) {
    *inferred = 1;
    *inferred = std::ssize(numbers) / std::max<int64_t>(support::product(new_shape), 1);
  }
  require(support::product(new_shape) == std::ssize(numbers), "{} elements don't make the shape {}",
          numbers.size(), support::to_string(new_shape));
  Array& result = filled(heap, new_shape, 0, is_integer);
  result.numbers = numbers;
  return result;
}

Array& Array::transposed(Heap& heap, const Ints& order) const {
  require(order.size() == shape.size(), "{} doesn't permute {} axes", support::to_string(order),
          shape.size());
  const std::vector<Ints> offsets = to_offsets(all_positions(heap, shape), shape);
  return gathered(heap, *this,
                  support::map(support::normalize_axes(order, rank_of(*this)),
                               [&](int64_t axis) { return offsets[axis]; }),
                  0);
}

Array& Array::picked(Heap& heap, const std::vector<Ints>& positions, double fill) const {
  return gathered(heap, *this, to_offsets(positions, shape), fill);
}

Value Array::subscript(Heap& heap, Value index) const {
  const List* tuple = index.get_if<List>();
  Values indices = tuple != nullptr && tuple->is_tuple ? tuple->elements : Values{index};
  require(indices.size() <= shape.size(), "{} indices address {} axes", indices.size(),
          shape.size());
  indices.resize(shape.size(), heap.make<Slice>(Value(), Value(), Value()));
  std::vector<Ints> positions;
  Ints kept;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Slice* slice = indices[axis].get_if<Slice>();
    positions.push_back(slice != nullptr
                            ? slice->positions(heap, shape[axis])
                            : Ints{checked_position(indices[axis].integer(), shape[axis])});
    if (slice != nullptr) kept.push_back(std::ssize(positions.back()));
  }
  Array& result = picked(heap, positions);
  result.shape = kept;
  return result.value();
}

Value combine_arrays(Heap& heap, Value a, Value b,
                     const std::function<Value(Value, Value)>& function) {
  const Array& left = Array::from(heap, a);
  const Array& right = Array::from(heap, b);
  const size_t rank = std::max(left.shape.size(), right.shape.size());
  const auto padded_shape = [&](const Array& array) {
    return support::concatenated(Ints(rank - array.shape.size(), 1), array.shape);
  };
  const auto broadcast = [&](const Array& array, const Array& other) -> const Array& {
    const Ints own = padded_shape(array);
    const Ints others = padded_shape(other);
    std::vector<Ints> positions = all_positions(heap, own);
    for (size_t axis = 0; axis < rank; ++axis) {
      if (own[axis] != 1) continue;
      heap.reserve(others[axis]);
      positions[axis].resize(others[axis], 0);
    }
    return gathered(heap, array, to_offsets(positions, own), 0);
  };
  const Array& x = broadcast(left, right);
  const Array& y = broadcast(right, left);
  require(x.shape == y.shape, "the shapes {} and {} don't broadcast",
          support::to_string(left.shape), support::to_string(right.shape));
  Array& result = Array::filled(heap, x.shape, 0, x.is_integer && y.is_integer);
  heap.spend(std::ssize(result.numbers));
  for (size_t i = 0; i < result.numbers.size(); ++i) {
    const Value element = function(x.element(i), y.element(i));
    result.numbers[i] = element.real();
    result.is_integer &= element.is_int();
  }
  return result.value();
}

Members numpy_members(Heap& heap) {
  Members members = {
      {"pi", std::numbers::pi},
      {"inf", HUGE_VAL},
      {"arange", heap.function(arange)},
      {"linspace", heap.function(linspace)},
      {"array", heap.function([](Call& call) -> Value {
         const Array& array = Array::from(call.heap, call.required(0, "object"));
         return &array.reshaped(call.heap, array.shape);
       })},
      {"concatenate", heap.function([](Call& call) -> Value {
         return &concatenate(call.heap, items_of(call.heap, call.required(0, "arrays")),
                             call.optional(1, "axis", int64_t{0}).integer());
       })},
  };
  for (const auto& [name, routine] : routines()) {
    members[name] = heap.function([routine = routine](Call& call) {
      return routine(Array::from(call.heap, call.required(0, "a")), call, 1);
    });
  }
  for (const auto& [name, fill] : {std::pair("zeros", 0.0), {"ones", 1.0}}) {
    members[name] = heap.function([fill = fill](Call& call) -> Value {
      return &Array::filled(call.heap, integers_in(call.heap, {call.required(0, "shape")}), fill,
                            false);
    });
  }
  for (const auto& [name, symbol] : {std::pair("maximum", ">"), {"minimum", "<"}}) {
    members[name] = heap.function([symbol = symbol](Call& call) {
      return combine_arrays(
          call.heap, call.required(0, "x1"), call.required(1, "x2"), [&](Value a, Value b) {
            return std::isnan(a.real()) || compare(call.heap, symbol, a, b) ? a : b;
          });
    });
  }
  return members;
}

}  // namespace graphferry::frontends::nnapi::python
