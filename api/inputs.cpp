#include "api/inputs.h"

#include <random>

#include "api/npz.h"
#include "ir/base/error.h"

namespace graphferry::api {
namespace {

using ir::Tensor;
using ir::Value;

constexpr int64_t kMostSeededElements = 50'000'000;

/// Sizes for open extents, by their place in a shape.
struct Sizes {
  int64_t batch;
  int64_t inner;
  int64_t last;
};

// Unequal sizes come first, since they show swapped axes. Image networks need multiples of 32, or
// else the one size that they were trained on.
constexpr auto kCandidates = std::to_array<Sizes>({
    {2, 64, 96},
    {1, 64, 64},
    {1, 128, 128},
    {1, 224, 224},
    {1, 48, 48},
    {1, 32, 32},
    {2, 8, 8},
    {1, 3, 3},
    {1, 1, 1},
});

/// Floats are standard normal. Bytes span their range. Other integers are mostly ids, indices or
/// lengths, so they are small.
Tensor seeded_tensor(ir::DType dtype, const ir::Ints& shape, int64_t largest_integer,
                     std::mt19937& engine) {
  Tensor values = Tensor::uninitialized(ir::DType::Float32, shape);
  std::normal_distribution<float> normal;
  using Range = std::pair<int64_t, int64_t>;
  const auto [least, greatest] =
      dtype == ir::DType::Bool    ? Range(0, 1)
      : dtype == ir::DType::UInt8 ? Range(0, 255)
      : dtype == ir::DType::Int8 && largest_integer > 1
          ? Range(-128, 127)
          : Range(largest_integer > 1 ? 0 : largest_integer, largest_integer);
  std::uniform_int_distribution<int64_t> whole(least, greatest);
  std::generate_n(values.mutable_data<float>(), values.size(), [&] {
    return is_float(dtype) ? normal(engine) : static_cast<float>(whole(engine));
  });
  return values.cast(dtype);
}

ir::Tensors seeded_inputs(const ir::Graph& graph, const Sizes& sizes, int64_t largest_integer) {
  std::mt19937 engine(1);  // Every run must be the same.
  std::map<std::string, int64_t> bound;
  int64_t elements = 0;
  return ir::map(graph.inputs(), [&](Value input) {
    ir::Ints shape;
    for (const ir::Dim& dim : input.shape()) {
      const int64_t axis = std::ssize(shape);
      int64_t extent = dim.is_constant()          ? dim.value()
                       : axis == 0                ? sizes.batch
                       : axis == input.rank() - 1 ? sizes.last
                                                  : sizes.inner;
      if (const std::optional<std::string> name = dim.name())
        extent = bound.emplace(*name, extent).first->second;
      shape.push_back(extent);
    }
    elements = ir::checked_add(elements, ir::product(shape));
    if (elements > kMostSeededElements) {
      ir::refuse("the inputs pass the limit of {} made-up elements; give real ones with --inputs",
                 kMostSeededElements);
    }
    return seeded_tensor(input.dtype(), shape, largest_integer, engine);
  });
}

}  // namespace

ir::Tensors read_inputs(const ir::Graph& graph, const std::filesystem::path& path) {
  const std::vector<NamedTensor> arrays = read_npz(path);
  const ir::Strings given = ir::map(arrays, [](const NamedTensor& array) { return array.name; });
  const ir::Strings wanted = ir::map(graph.inputs(), [](Value input) { return input.name(); });
  ir::require(std::ranges::is_permutation(given, wanted),
              "{}: it has the arrays {}, but the model's inputs are {}", path.string(),
              ir::join(given), ir::join(wanted));
  return ir::map(graph.inputs(), [&](Value input) {
    const Tensor& array = std::ranges::find(arrays, input.name(), &NamedTensor::name)->tensor;
    Tensor tensor = array.cast(input.dtype());
    const bool is_kept =
        is_float(input.dtype()) || tensor.cast(array.dtype()).bytes() == array.bytes();
    ir::require(is_kept && fits(tensor, input.type()),
                "{}: the array '{}' is {}, but the model takes {}{}", path.string(), input.name(),
                describe(array), to_string(input.type()),
                is_kept ? "; --input-shape can change that" : "");
    return tensor;
  });
}

std::optional<ir::Tensors> recorded_inputs(const ir::Graph& graph,
                                           const mappings::Evidence& evidence) {
  if (!evidence.recording) return std::nullopt;
  ir::Tensors inputs;
  for (Value input : graph.inputs()) {
    const auto found = evidence.recording->inputs.find(input.name());
    if (found == evidence.recording->inputs.end() || !fits(found->second, input.type()))
      return std::nullopt;
    inputs.push_back(found->second);
  }
  return inputs;
}

Sample run_seeded(const ir::Graph& graph, const evaluator::Options& options) {
  const bool has_open_extent = std::ranges::any_of(
      graph.inputs(), [](Value input) { return !fixed_extents(input.shape()); });
  const bool has_integers =
      std::ranges::any_of(graph.inputs(), [](Value input) { return is_integer(input.dtype()); });
  std::string first_failure;
  for (const Sizes& sizes :
       std::span(kCandidates).first(has_open_extent ? kCandidates.size() : 1)) {
    for (int64_t largest_integer : has_integers ? ir::Ints{7, 1, 0} : ir::Ints{0}) {
      try {
        const ir::Tensors inputs = seeded_inputs(graph, sizes, largest_integer);
        return {inputs, evaluator::evaluate(graph, inputs, options)};
      } catch (const ir::Error& error) {
        if (error.kind() == ir::Error::Kind::Unsupported)
          throw;  // Other sizes would hit the limit too.
        if (first_failure.empty()) first_failure = error.what();
      }
    }
  }
  ir::refuse(
      "the model runs on none of the inputs that were made up for it ({}); give real ones with "
      "--inputs",
      first_failure);
}

}  // namespace graphferry::api
