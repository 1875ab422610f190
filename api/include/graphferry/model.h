#pragma once

#include <memory>

#include "graphferry/graphferry.h"

#pragma GCC visibility push(default)

namespace graphferry {

/// Dense, row-major data.
struct Array {
  /// Creates an array from values. `T` is the C++ element type, or any type of the same size.
  template <typename T>
  static Array of(std::string type, std::vector<int64_t> shape, const std::vector<T>& values) {
    const auto* first = reinterpret_cast<const char*>(values.data());
    return {std::move(type), std::move(shape), {first, first + values.size() * sizeof(T)}};
  }

  template <typename T>
  std::vector<T> values() const {
    std::vector<T> elements(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(elements.data()), elements.size() * sizeof(T));
    return elements;
  }

  /// NumPy's name for the element type, such as "int8".
  std::string type;
  std::vector<int64_t> shape;
  std::string bytes;
};

/// A model that was loaded, or built in code (see nnapi.h and linalg.h). It is immutable, so copies
/// share their state, and several threads may use it at once.
class Model {
 public:
  struct State;
  explicit Model(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::vector<Port> inputs() const;
  std::vector<Port> outputs() const;
  /// Warnings from loading the model.
  std::vector<std::string> warnings() const;
  /// Runs the model on the CPU. The arrays are in the order of `inputs()` and `outputs()`.
  std::vector<Array> run(const std::vector<Array>& inputs) const;
  /// Converts the model, as `graphferry::convert` does for a file.
  ConvertResult convert(const std::filesystem::path& output,
                        const ConvertOptions& options = {}) const;

 private:
  std::shared_ptr<const State> state_;
};

/// Loads a model for repeated use. The weights stay in their files, which must not change while the
/// model exists.
Model load(const Source& source);

}  // namespace graphferry

#pragma GCC visibility pop
