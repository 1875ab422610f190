#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/dim.h"
#include "ir/dtype.h"
#include "ir/tensor.h"

namespace graphferry::ir {

using Shape = std::vector<Dim>;

Shape to_shape(const Ints& sizes);
/// Returns the sizes if all dimensions are static.
std::optional<Ints> static_shape(const Shape& shape);
Shape unknown_shape(int64_t rank);
/// Keeps the static dimensions, and replaces each dynamic one by a new unknown.
Shape without_symbols(Shape shape);
Dim element_count(const Shape& shape);
std::string to_string(const Shape& shape);

class Type {
 public:
  enum class Kind {
    Tensor,
    Sequence,       ///< A list of tensors; the shape is what all of them have in common.
    EmptySequence,  ///< Known to be empty, so that it fits any shape.
  };

  Type(DType dtype, Shape shape);
  /// A tensor whose rank depends on the data. `largest_rank` bounds it, where that is known.
  static Type unranked(DType dtype, std::optional<int64_t> largest_rank = std::nullopt);
  static Type sequence_of(const Type& element);
  static Type empty_sequence(DType dtype);

  Kind kind() const { return kind_; }
  bool is_sequence() const { return kind_ != Kind::Tensor; }
  DType dtype() const { return dtype_; }
  bool has_rank() const { return shape_.has_value(); }
  /// Returns the shape. Throws an unsupported error if the rank is unknown.
  const Shape& shape() const;
  int64_t rank() const { return std::ssize(shape()); }
  std::optional<int64_t> largest_rank() const { return largest_rank_; }

  Type with_dtype(DType dtype) const;
  /// The type of one tensor of a sequence.
  Type element() const;

  bool operator==(const Type&) const = default;

 private:
  Kind kind_ = Kind::Tensor;
  DType dtype_;
  std::optional<Shape> shape_;
  std::optional<int64_t> largest_rank_;
};

using Types = std::vector<Type>;

/// Returns the most precise type that covers both. Dimensions that differ become new unknowns.
Type common_type(const Type& a, const Type& b);
/// Whether the tensor has the element type, the rank and the static dimensions of `type`.
bool fits(const Tensor& tensor, const Type& type);
/// Formats the type, such as "float32[N, 3, ?]".
std::string to_string(const Type& type);

/// The symbolic elements of a short integer vector or scalar. An unknown element is nullopt.
using Contents = std::vector<std::optional<Dim>>;

/// All that is known of a value before the graph runs.
struct Facts {
  Facts(Type type, std::optional<Contents> contents = std::nullopt)
      : type(std::move(type)), contents(std::move(contents)) {}
  explicit Facts(Tensor tensor);

  Type type;
  /// Lets inference follow a shape through Shape, Gather, Concat and arithmetic into Reshape.
  std::optional<Contents> contents;
  Tensor constant;
};

}  // namespace graphferry::ir
