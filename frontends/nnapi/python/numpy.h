#pragma once

#include "frontends/nnapi/python/value.h"

namespace graphferry::frontends::nnapi::python {

/// A NumPy array of float64 or integers. Arrays are immutable, so a copy behaves like a view.
struct Array : Typed<Array> {
  static constexpr const char* kTypeName = "an array";
  /// The source index that selects the fill value instead of an element.
  static constexpr int64_t kFill = -1;

  /// Converts a number, an array, or nested lists of them to an array.
  static const Array& from(Heap& heap, Value value);
  static Array& filled(Heap& heap, const support::Ints& shape, double value, bool is_integer);

  bool truth() const override;
  std::optional<Value> attribute(Heap& heap, std::string_view name) override;
  Values items(Heap& heap) const override;

  /// Returns the array, or its only element if it has rank 0.
  Value value();
  Value element(size_t index) const;
  Array& reshaped(Heap& heap, support::Ints new_shape) const;
  Array& transposed(Heap& heap, const support::Ints& order) const;
  /// Gathers the elements at these indices along each axis.
  Array& picked(Heap& heap, const std::vector<support::Ints>& positions, double fill = 0) const;
  Value subscript(Heap& heap, Value index) const;

  support::Ints shape;
  support::Floats numbers;
  bool is_integer = false;
};

/// Applies `function` elementwise to two arrays, with broadcasting.
Value combine_arrays(Heap& heap, Value a, Value b,
                     const std::function<Value(Value, Value)>& function);

Members numpy_members(Heap& heap);

}  // namespace graphferry::frontends::nnapi::python
