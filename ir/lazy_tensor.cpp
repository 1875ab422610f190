#include "ir/lazy_tensor.h"

#include <cstring>
#include <utility>

#include "support/os/mapped_file.h"

namespace graphferry::ir {
namespace {

/// The maximum number of bytes of a mapped file that one reader keeps resident.
constexpr int64_t kMaxResidentBytes = 8 << 20;
/// Up to this many elements, computing extra ones is cheaper than another call of a lazy tensor.
constexpr int64_t kFewElements = 4096;

/// Returns the row-major offset of the element at index `starts`.
int64_t offset_of(const Ints& starts, const Ints& strides) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < starts.size(); ++axis) offset += starts[axis] * strides[axis];
  return offset;
}

/// Calls `visit(offset, length)` for each contiguous run of a slice of a tensor, in order.
template <typename Visit>
void for_each_run(const Ints& shape, const TensorSlice& slice, Visit visit) {
  int64_t outer = std::ssize(shape), length = 1;
  while (outer > 0) {
    length *= slice.sizes[--outer];
    if (slice.sizes[outer] != shape[outer]) break;
  }
  const Ints strides = strides_of(shape);
  Ints index(outer);
  int64_t offset = offset_of(slice.starts, strides);
  for (int64_t left = product(slice.sizes); left > 0; left -= length) {
    visit(offset, length);
    for (int64_t axis = outer - 1; axis >= 0; --axis) {
      offset += strides[axis];
      if (++index[axis] < slice.sizes[axis]) break;
      offset -= std::exchange(index[axis], 0) * strides[axis];
    }
  }
}

/// Copies the stored tensor `part` into `whole`, starting at index `starts`.
void copy_into_slice(const Tensor& part, const Ints& starts, Tensor& whole) {
  const int64_t width = size_of(part.dtype());
  const char* from = part.data<char>();
  for_each_run(whole.shape(), {starts, part.shape()}, [&](int64_t offset, int64_t length) {
    std::memcpy(whole.mutable_data<char>() + offset * width, from, length * width);
    from += length * width;
  });
}

/// Consecutive axes of two shapes that hold the same elements, as [6] and [2, 3] do.
struct Group {
  int64_t begin, end;
  int64_t source_begin, source_end;
};

std::vector<Group> groups_of(const Ints& shape, const Ints& source) {
  std::vector<Group> groups;
  int64_t axis = 0, source_axis = 0;
  while (axis < std::ssize(shape) || source_axis < std::ssize(source)) {
    Group group = {axis, 0, source_axis, 0};
    int64_t size = axis < std::ssize(shape) ? shape[axis++] : 1, source_size = 1;
    while (size != source_size || (source_axis < std::ssize(source) && source[source_axis] == 1)) {
      if (size < source_size) {
        size *= shape[axis++];
      } else {
        source_size *= source[source_axis++];
      }
    }
    group.end = axis;
    group.source_end = source_axis;
    groups.push_back(group);
  }
  return groups;
}

/// Reads a slice of `source` reshaped to `shape`. In each group of axes, the slice lies within a
/// range of row-major positions, and a slice of the source (`cover`) contains that range.
Tensor read_reshaped_slice(const Tensor& source, const Ints& shape, const TensorSlice& slice) {
  TensorSlice cover;
  Ints cover_sizes, skips, strides;
  const std::vector<Group> groups = groups_of(shape, source.shape());
  for (const Group& group : groups) {
    const Ints own = strides_of(sublist(shape, group.begin, group.end));
    const Ints reach =
        map(sublist(slice.sizes, group.begin, group.end), [](int64_t dim) { return dim - 1; });
    const int64_t first = offset_of(sublist(slice.starts, group.begin, group.end), own);
    const int64_t last = first + offset_of(reach, own);
    const Ints dims = sublist(source.shape(), group.source_begin, group.source_end);
    const Ints source_strides = strides_of(dims);
    int64_t start = 0, size = 1;
    for (size_t i = 0; i < dims.size(); ++i) {
      const bool is_whole = size > 1;
      cover.starts.push_back(is_whole ? 0 : first / source_strides[i] % dims[i]);
      cover.sizes.push_back(is_whole ? dims[i]
                                     : last / source_strides[i] - first / source_strides[i] + 1);
      start += cover.starts.back() * source_strides[i];
      size *= cover.sizes.back();
    }
    cover_sizes.push_back(size);
    skips.push_back(first - start);
    strides = concatenated(strides, own);
  }

  Tensor result = Tensor::uninitialized(source.dtype(), slice.sizes);
  const int64_t axis =
      std::ranges::find_if(slice.sizes, [](int64_t dim) { return dim > 1; }) - slice.sizes.begin();
  if (product(cover_sizes) > std::max(4 * result.size(), kFewElements) && result.size() > 1) {
    // Most of `cover` would be wasted, so read two halves, which waste less.
    TensorSlice half = slice;
    half.sizes[axis] /= 2;
    Ints starts(shape.size());
    copy_into_slice(read_reshaped_slice(source, shape, half), starts, result);
    half.starts[axis] += starts[axis] = half.sizes[axis];
    half.sizes[axis] = slice.sizes[axis] - starts[axis];
    copy_into_slice(read_reshaped_slice(source, shape, half), starts, result);
    return result;
  }
  const Tensor covered = read_slice(source, cover);
  if (covered.size() == result.size()) return covered.reshaped(slice.sizes);

  const Ints group_strides = strides_of(cover_sizes);
  for (size_t i = 0; i < groups.size(); ++i) {
    for (int64_t a = groups[i].begin; a < groups[i].end; ++a) strides[a] *= group_strides[i];
  }
  const int64_t width = size_of(source.dtype()), rank = std::ssize(shape);
  const int64_t length = strides.back() == 1 ? slice.sizes.back() : 1;
  for (int64_t position = 0; position < result.size(); position += length) {
    int64_t offset = offset_of(skips, group_strides);
    for (int64_t a = rank - 1, rest = position; a >= 0; rest /= slice.sizes[a--])
      offset += rest % slice.sizes[a] * strides[a];
    std::memcpy(result.mutable_data<char>() + position * width,
                covered.data<char>() + offset * width, length * width);
  }
  return result;
}

/// Returns the number of elements per chunk. A chunk of a transposed weight touches every row of
/// the file, so large lazy weights need large chunks. Others are fastest in chunks that fit the
/// cache.
int64_t chunk_size(const Tensor& tensor) {
  return tensor.lazy() ? std::clamp<int64_t>(tensor.size() / 32, 128 << 10, 4 << 20) : 2 << 20;
}

}  // namespace

const Tensor& LazyTensor::kept(const Ints& shape) const {
  std::call_once(once_, [&] { kept_ = compute(TensorSlice::whole(shape)); });
  return kept_;
}

Tensor lazy_tensor(DType dtype, const Ints& shape, int64_t depth,
                   std::function<Tensor(const TensorSlice&)> compute) {
  return Tensor::from_lazy(dtype, shape, std::make_shared<LazyTensor>(depth, std::move(compute)));
}

int64_t depth_of(const Tensor& tensor) { return tensor.lazy() ? tensor.lazy()->depth : 0; }

Tensor read_slice(const Tensor& tensor, const TensorSlice& slice) {
  if (tensor.lazy() && product(slice.sizes) > 0) return tensor.lazy()->compute(slice);
  Tensor part = Tensor::uninitialized(tensor.dtype(), slice.sizes);
  const int64_t width = size_of(tensor.dtype());
  char* to = part.mutable_data<char>();
  int64_t held = -1, end = 0;
  const auto release = [&] {
    if (held >= 0) MappedFile::release(tensor.storage(), held, end - held);
    held = -1;
  };
  for_each_run(tensor.shape(), slice, [&](int64_t offset, int64_t length) {
    if (offset * width - held > kMaxResidentBytes) release();
    if (held < 0) held = offset * width;
    end = (offset + length) * width;
    to = std::copy_n(tensor.data<char>() + offset * width, length * width, to);
  });
  release();
  return part;
}

bool all_chunks(const Tensor& tensor, const std::function<bool(const Tensor&)>& test) {
  const int64_t max_elements = chunk_size(tensor);
  bool holds = true;
  if (!tensor.lazy()) {
    const int64_t width = size_of(tensor.dtype());
    for (int64_t start = 0; holds && start < tensor.size(); start += max_elements) {
      const int64_t size = std::min(max_elements, tensor.size() - start);
      MappedFile::fetch(tensor.storage(), start * width, size * width);
      holds = test(Tensor::view(tensor.dtype(), {size},
                                {tensor.storage(), tensor.data<char>() + start * width}));
      MappedFile::release(tensor.storage(), start * width, size * width);
    }
    return holds;
  }
  if (tensor.size() <= max_elements) return test(tensor.aligned());
  // A chunk is a range of one axis, at a single index of each earlier axis.
  const Ints strides = strides_of(tensor.shape());
  const int64_t axis =
      std::ranges::find_if(strides, [&](int64_t stride) { return stride <= max_elements; }) -
      strides.begin();
  TensorSlice slice = TensorSlice::whole(tensor.shape());
  std::fill_n(slice.sizes.begin(), axis, 1);
  for (int64_t start = 0; holds && start < tensor.size(); start += product(slice.sizes)) {
    for (int64_t a = 0; a <= axis; ++a) slice.starts[a] = start / strides[a] % tensor.dim(a);
    slice.sizes[axis] =
        std::min(max_elements / strides[axis], tensor.dim(axis) - slice.starts[axis]);
    holds = test(read_slice(tensor, slice));
  }
  return holds;
}

void for_each_chunk(const Tensor& tensor, const std::function<void(const Tensor&)>& visit) {
  all_chunks(tensor, [&](const Tensor& chunk) {
    visit(chunk);
    return true;
  });
}

bool casts_exactly(const Tensor& tensor, DType dtype) {
  return all_chunks(tensor, [&](const Tensor& chunk) {
    return chunk.cast(dtype).to_floats() == chunk.to_floats();
  });
}

Tensor lazy_cast(const Tensor& tensor, DType dtype) {
  if (dtype == tensor.dtype()) return tensor;
  if (tensor.size() <= kFewElements) return tensor.cast(dtype);
  return lazy_tensor(dtype, tensor.shape(), depth_of(tensor) + 1, [=](const TensorSlice& slice) {
    return read_slice(tensor, slice).cast(dtype);
  });
}

Tensor lazy_reshape(const Tensor& tensor, const Ints& shape) {
  if (shape == tensor.shape()) return tensor;
  if (tensor.size() <= 1 || depth_of(tensor) >= LazyTensor::kMaxDepth)
    return tensor.aligned().reshaped(shape);
  return lazy_tensor(tensor.dtype(), shape, depth_of(tensor) + 1, [=](const TensorSlice& slice) {
    return read_reshaped_slice(tensor, shape, slice);
  });
}

Tensor lazy_concat(const Tensors& parts, int64_t axis) {
  Ints shape = parts[0].shape(), ends;
  shape[axis] = 0;
  int64_t depth = 0;
  for (const Tensor& part : parts) {
    ends.push_back(shape[axis] += part.dim(axis));
    depth += depth_of(part);
  }
  return lazy_tensor(parts[0].dtype(), shape, depth + 1, [=](const TensorSlice& slice) {
    Tensor result = Tensor::uninitialized(parts[0].dtype(), slice.sizes);
    Ints starts(slice.starts.size());
    for (size_t i = std::ranges::upper_bound(ends, slice.starts[axis]) - ends.begin();
         starts[axis] < slice.sizes[axis]; ++i) {
      const int64_t from = slice.starts[axis] + starts[axis];
      TensorSlice own = slice;
      own.starts[axis] = from - (ends[i] - parts[i].dim(axis));
      own.sizes[axis] = std::min(ends[i] - from, slice.sizes[axis] - starts[axis]);
      copy_into_slice(read_slice(parts[i], own), starts, result);
      starts[axis] += own.sizes[axis];
    }
    return result;
  });
}

Tensor lazy_slice(const Tensor& tensor, const TensorSlice& slice) {
  return lazy_tensor(tensor.dtype(), slice.sizes, depth_of(tensor) + 1, [=](TensorSlice inner) {
    for (size_t axis = 0; axis < slice.starts.size(); ++axis)
      inner.starts[axis] += slice.starts[axis];
    return read_slice(tensor, inner);
  });
}

Ints strides_of(const Ints& shape) {
  Ints strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis)
    strides[axis - 1] = checked_multiply(strides[axis], shape[axis]);
  return strides;
}

}  // namespace graphferry::ir
