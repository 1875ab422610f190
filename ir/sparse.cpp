#include "ir/sparse.h"

#include <cstdlib>
#include <unordered_set>

#include "support/error.h"

namespace graphferry::ir {

Tensor lazy_zeros(DType dtype, const Ints& shape) {
  const std::shared_ptr<void> zeros(std::calloc(byte_size(dtype, shape) + 1, 1), std::free);
  if (!zeros) throw std::bad_alloc();
  return Tensor::view(dtype, shape, zeros);
}

Tensor densify(const Tensor& values, const Ints& positions, const Ints& shape, int64_t run_length) {
  if (byte_size(values.dtype(), shape) > INT32_MAX)
    refuse("as a dense tensor of {}, it would pass the limit of 2 GiB", to_string(shape));
  require(checked_multiply(std::ssize(positions), run_length) <= values.size(),
          "it has {} values for {} positions", values.size(), positions.size());
  Tensor dense = lazy_zeros(values.dtype(), shape);
  const int64_t run_bytes = byte_size(values.dtype(), {run_length});
  std::unordered_set<int64_t> seen;
  for (int64_t i = 0; i < std::ssize(positions) && run_length > 0; ++i) {
    const int64_t position = positions[i];
    require(0 <= position && position < dense.size() / run_length,
            "the position {} lies outside {}", position, to_string(shape));
    if (!seen.insert(position).second) refuse("it lists the position {} twice", position);
    values.bytes().copy(dense.mutable_data<char>() + position * run_bytes, run_bytes,
                        i * run_bytes);
  }
  return dense;
}

}  // namespace graphferry::ir
