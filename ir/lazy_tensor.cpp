#include "ir/lazy_tensor.h"

#include <cstring>
#include <utility>

#include "support/os/mapped_file.h"

namespace graphferry::ir {
namespace {

/// The most of a mapped file that one reader keeps resident.
constexpr int64_t kResidentBytes = 8 << 20;
/// Up to this many elements, computing too many costs less than another call of a recipe.
constexpr int64_t kFewElements = 4096;

/// The position of a box's first element in a row-major tensor.
int64_t offset_of(const Ints& corner, const Ints& strides) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < corner.size(); ++axis) offset += corner[axis] * strides[axis];
  return offset;
}

/// Calls `visit(offset, length)` for each run of a box that is contiguous in a tensor, in order.
template <typename Visit>
void for_each_run(const Ints& shape, const TensorSlice& box, Visit visit) {
  int64_t outer = std::ssize(shape), length = 1;
  while (outer > 0) {
    length *= box.extents[--outer];
    if (box.extents[outer] != shape[outer]) break;
  }
  const Ints strides = strides_of(shape);
  Ints index(outer);
  int64_t offset = offset_of(box.corner, strides);
  for (int64_t left = product(box.extents); left > 0; left -= length) {
    visit(offset, length);
    for (int64_t axis = outer - 1; axis >= 0; --axis) {
      offset += strides[axis];
      if (++index[axis] < box.extents[axis]) break;
      offset -= std::exchange(index[axis], 0) * strides[axis];
    }
  }
}

/// Copies a stored tensor into a box of another.
void location(const Tensor& part, const Ints& corner, Tensor& whole) {
  const int64_t width = size_of(part.dtype());
  const char* from = part.data<char>();
  for_each_run(whole.shape(), {corner, part.shape()}, [&](int64_t offset, int64_t length) {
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

/// A box of `source` as it is under another shape. In each group of axes, the box lies within a
/// range of row-major positions, and a box of the source covers that range.
Tensor reshaped_part(const Tensor& source, const Ints& shape, const TensorSlice& box) {
  TensorSlice cover;
  Ints cover_sizes, skips, strides;
  const std::vector<Group> groups = groups_of(shape, source.shape());
  for (const Group& group : groups) {
    const Ints own = strides_of(sublist(shape, group.begin, group.end));
    const Ints reach = map(sublist(box.extents, group.begin, group.end),
                           [](int64_t extent) { return extent - 1; });
    const int64_t first = offset_of(sublist(box.corner, group.begin, group.end), own);
    const int64_t last = first + offset_of(reach, own);
    const Ints extents = sublist(source.shape(), group.source_begin, group.source_end);
    const Ints steps = strides_of(extents);
    int64_t start = 0, size = 1;
    for (size_t i = 0; i < extents.size(); ++i) {
      const bool is_whole = size > 1;
      cover.corner.push_back(is_whole ? 0 : first / steps[i] % extents[i]);
      cover.extents.push_back(is_whole ? extents[i] : last / steps[i] - first / steps[i] + 1);
      start += cover.corner.back() * steps[i];
      size *= cover.extents.back();
    }
    cover_sizes.push_back(size);
    skips.push_back(first - start);
    strides = concatenated(strides, own);
  }

  Tensor result = Tensor::uninitialized(source.dtype(), box.extents);
  const int64_t axis =
      std::ranges::find_if(box.extents, [](int64_t extent) { return extent > 1; }) -
      box.extents.begin();
  if (product(cover_sizes) > std::max(4 * result.size(), kFewElements) && result.size() > 1) {
    TensorSlice half =
        box;  // Most of the cover would be wasted, and less of those of its halves is.
    half.extents[axis] /= 2;
    Ints corner(shape.size());
    location(reshaped_part(source, shape, half), corner, result);
    half.corner[axis] += corner[axis] = half.extents[axis];
    half.extents[axis] = box.extents[axis] - corner[axis];
    location(reshaped_part(source, shape, half), corner, result);
    return result;
  }
  const Tensor covered = read_slice(source, cover);
  if (covered.size() == result.size()) return covered.reshaped(box.extents);

  const Ints group_strides = strides_of(cover_sizes);
  for (size_t i = 0; i < groups.size(); ++i) {
    for (int64_t a = groups[i].begin; a < groups[i].end; ++a) strides[a] *= group_strides[i];
  }
  const int64_t width = size_of(source.dtype()), rank = std::ssize(shape);
  const int64_t length = strides.back() == 1 ? box.extents.back() : 1;
  for (int64_t position = 0; position < result.size(); position += length) {
    int64_t offset = offset_of(skips, group_strides);
    for (int64_t a = rank - 1, rest = position; a >= 0; rest /= box.extents[a--])
      offset += rest % box.extents[a] * strides[a];
    std::memcpy(result.mutable_data<char>() + position * width,
                covered.data<char>() + offset * width, length * width);
  }
  return result;
}

/// A piece of a transposed weight has a little of every row of the file, so large weights need
/// large pieces. The others are quickest in pieces that stay in the cache.
int64_t chunk_size(const Tensor& tensor) {
  return tensor.lazy() ? std::clamp<int64_t>(tensor.size() / 32, 128 << 10, 4 << 20) : 2 << 20;
}

}  // namespace

const Tensor& LazyTensor::kept(const Ints& shape) const {
  std::call_once(once_, [&] { kept_ = compute(TensorSlice::whole(shape)); });
  return kept_;
}

Tensor lazy_tensor(DType dtype, const Ints& shape, int64_t steps,
                   std::function<Tensor(const TensorSlice&)> compute) {
  return Tensor::from_lazy(dtype, shape, std::make_shared<LazyTensor>(steps, std::move(compute)));
}

int64_t depth_of(const Tensor& tensor) { return tensor.lazy() ? tensor.lazy()->steps : 0; }

Tensor read_slice(const Tensor& tensor, const TensorSlice& box) {
  if (tensor.lazy() && product(box.extents) > 0) return tensor.lazy()->compute(box);
  Tensor part = Tensor::uninitialized(tensor.dtype(), box.extents);
  const int64_t width = size_of(tensor.dtype());
  char* to = part.mutable_data<char>();
  int64_t held = -1, end = 0;
  const auto release = [&] {
    if (held >= 0) MappedFile::release(tensor.storage(), held, end - held);
    held = -1;
  };
  for_each_run(tensor.shape(), box, [&](int64_t offset, int64_t length) {
    if (offset * width - held > kResidentBytes) release();
    if (held < 0) held = offset * width;
    end = (offset + length) * width;
    to = std::copy_n(tensor.data<char>() + offset * width, length * width, to);
  });
  release();
  return part;
}

bool all_chunks(const Tensor& tensor, const std::function<bool(const Tensor&)>& test) {
  const int64_t most = chunk_size(tensor);
  bool holds = true;
  if (!tensor.lazy()) {
    const int64_t width = size_of(tensor.dtype());
    for (int64_t start = 0; holds && start < tensor.size(); start += most) {
      const int64_t size = std::min(most, tensor.size() - start);
      MappedFile::fetch(tensor.storage(), start * width, size * width);
      holds = test(Tensor::view(tensor.dtype(), {size},
                                {tensor.storage(), tensor.data<char>() + start * width}));
      MappedFile::release(tensor.storage(), start * width, size * width);
    }
    return holds;
  }
  if (tensor.size() <= most) return test(tensor.aligned());
  // A piece is a range of one axis, at one index of each axis before it.
  const Ints strides = strides_of(tensor.shape());
  const int64_t axis =
      std::ranges::find_if(strides, [&](int64_t stride) { return stride <= most; }) -
      strides.begin();
  TensorSlice box = TensorSlice::whole(tensor.shape());
  std::fill_n(box.extents.begin(), axis, 1);
  for (int64_t start = 0; holds && start < tensor.size(); start += product(box.extents)) {
    for (int64_t a = 0; a <= axis; ++a) box.corner[a] = start / strides[a] % tensor.dim(a);
    box.extents[axis] = std::min(most / strides[axis], tensor.dim(axis) - box.corner[axis]);
    holds = test(read_slice(tensor, box));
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
  return lazy_tensor(dtype, tensor.shape(), depth_of(tensor) + 1,
                     [=](const TensorSlice& box) { return read_slice(tensor, box).cast(dtype); });
}

Tensor lazy_reshape(const Tensor& tensor, const Ints& shape) {
  if (shape == tensor.shape()) return tensor;
  if (tensor.size() <= 1 || depth_of(tensor) >= LazyTensor::kMaxSteps)
    return tensor.aligned().reshaped(shape);
  return lazy_tensor(tensor.dtype(), shape, depth_of(tensor) + 1,
                     [=](const TensorSlice& box) { return reshaped_part(tensor, shape, box); });
}

Tensor lazy_concat(const Tensors& parts, int64_t axis) {
  Ints shape = parts[0].shape(), ends;
  shape[axis] = 0;
  int64_t steps = 0;
  for (const Tensor& part : parts) {
    ends.push_back(shape[axis] += part.dim(axis));
    steps += depth_of(part);
  }
  return lazy_tensor(parts[0].dtype(), shape, steps + 1, [=](const TensorSlice& box) {
    Tensor result = Tensor::uninitialized(parts[0].dtype(), box.extents);
    Ints corner(box.corner.size());
    for (size_t i = std::ranges::upper_bound(ends, box.corner[axis]) - ends.begin();
         corner[axis] < box.extents[axis]; ++i) {
      const int64_t from = box.corner[axis] + corner[axis];
      TensorSlice own = box;
      own.corner[axis] = from - (ends[i] - parts[i].dim(axis));
      own.extents[axis] = std::min(ends[i] - from, box.extents[axis] - corner[axis]);
      location(read_slice(parts[i], own), corner, result);
      corner[axis] += own.extents[axis];
    }
    return result;
  });
}

Tensor lazy_slice(const Tensor& tensor, const TensorSlice& box) {
  return lazy_tensor(tensor.dtype(), box.extents, depth_of(tensor) + 1, [=](TensorSlice inner) {
    for (size_t axis = 0; axis < box.corner.size(); ++axis) inner.corner[axis] += box.corner[axis];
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
