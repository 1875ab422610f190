#include "check/sampler.h"

#include <cmath>
#include <random>

#include "check/progress.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

using ir::DType;
using ir::Tensor;
using ir::Value;
using Kind = InputRole::Kind;

constexpr int64_t kMaxElements = 50'000'000;

// The sizes to try, in order. Unequal sizes come first, because they reveal swapped axes. Image
// networks need multiples of 32, or else the exact size that they were trained on.
constexpr auto kFirstSizes = std::to_array<Sizes>({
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

/// Returns the sizes to try for a second run. They are small for speed, and odd if the graph
/// allows, which tests how output sizes are rounded.
std::vector<Sizes> sizes_after(const Sizes& first) {
  const int64_t batch = first.batch == 1 ? 2 : 1;
  return {{batch, 29, 23},
          {batch, 32, 64},
          {batch, first.inner, first.last / 2},
          {batch, first.inner, first.last},
          {first.batch, 29, 23},
          {first.batch, 32, 64}};
}

class Rng {
 public:
  explicit Rng(uint32_t seed) : engine_(seed) {}

  double between(int64_t min, int64_t max) {
    return static_cast<double>(std::uniform_int_distribution(min, std::max(min, max))(engine_));
  }

  double real(Distribution distribution) {
    if (distribution == Distribution::Unit)
      return std::uniform_real_distribution(0.05, 0.95)(engine_);
    if (distribution == Distribution::Pixels) return between(0, 255);
    if (distribution == Distribution::Ties) return std::round(normal_(engine_) * 3) / 2;
    return normal_(engine_) * (distribution == Distribution::Large ? 12 : 1);
  }

  /// Draws an integer. 8-bit types use their full range. Other integers may be counts or settings,
  /// so they are kept small.
  double integer(DType dtype, Distribution distribution) {
    if (dtype == DType::Bool) return between(0, 1);
    if (dtype == DType::UInt8) return between(0, 255);
    if (dtype == DType::Int8) return between(-128, 127);
    if (distribution == Distribution::Wide && holds(dtype, DType::Int32))
      return between(1 << 29, INT32_MAX);
    return between(distribution == Distribution::Ties && holds(dtype, DType::Int8) ? -7 : 0, 7);
  }

 private:
  std::mt19937 engine_;
  std::normal_distribution<double> normal_;
};

/// Draws the element at `index` of an input that has a special role.
double element_for(Kind kind, const support::Ints& bounds, int64_t index, int64_t row_size,
                   double as_data, Distribution distribution, Rng& rng) {
  const int64_t bound = bounds.empty() ? 2 : std::ranges::min(bounds);
  const int64_t column = index % row_size;
  switch (kind) {
    case Kind::Index:
      return rng.between(0, bound - 1);
    case Kind::Length:  // A padded batch is as long as its longest sequence.
      return rng.between(index == 0 ? bound : 1, bound);
    case Kind::Count:
      return rng.between(bound, distribution == Distribution::Ties && index == 0 ? bound : 7);
    case Kind::Boxes:
      return rng.real(Distribution::Unit) * 6 + (column % 4 < 2 ? 0 : 6);
    case Kind::Mask:
      return column == 0 || rng.between(0, 3) > 0 ? 1 : 0;
    case Kind::ImageSize:
      return column < std::ssize(bounds) ? static_cast<double>(bounds[column]) : 1;
    case Kind::ScaleFactor:
      return rng.between(6, 10) / 8;
    default:
      return as_data == 0 || distribution == Distribution::Wide ? rng.between(1, 7) : as_data;
  }
}

}  // namespace

Sampler::Sampler(const ir::Graph& graph, evaluator::Options limits, const ir::Values& narrower)
    : graph_(graph),
      limits_(std::move(limits)),
      shapes_(support::map(graph.inputs(), [](Value input) { return input.shape(); })),
      roles_(roles_of_inputs(graph)) {
  for (size_t i = 0; i < narrower.size(); ++i) {
    if (!narrower[i].type().has_rank() || narrower[i].rank() != std::ssize(shapes_[i])) continue;
    for (size_t axis = 0; axis < shapes_[i].size(); ++axis) {
      const ir::Dim& other_dim = narrower[i].shape()[axis];
      if (other_dim.is_constant() && !shapes_[i][axis].is_constant()) shapes_[i][axis] = other_dim;
    }
  }
}

Sample Sampler::first() {
  const bool has_dynamic_dim = !std::ranges::all_of(
      shapes_, [](const ir::Shape& shape) { return static_shape(shape).has_value(); });
  const bool has_integers =
      std::ranges::any_of(graph_.inputs(), [](Value input) { return is_integer(input.dtype()); });
  constexpr std::array kIntegers = {Integers::Varied, Integers::OnesOrByRole, Integers::Ones,
                                    Integers::Zeros};
  std::string first_failure;
  for (const Sizes& sizes :
       std::span(kFirstSizes).first(has_dynamic_dim ? kFirstSizes.size() : 1)) {
    for (Integers integers : std::span(kIntegers).first(has_integers ? kIntegers.size() : 1)) {
      try {
        integers_ = integers;
        return run(sizes, Distribution::Normal);
      } catch (const support::Error& error) {
        if (error.kind() != support::Error::Kind::BadInput)
          throw;  // Other inputs would hit the limit too.
        if (first_failure.empty()) first_failure = error.what();
      }
    }
  }
  support::refuse(
      "the model fails on all the random inputs that were tried ({}); give real inputs with "
      "--inputs",
      first_failure);
}

std::optional<Sample> Sampler::with_other_sizes() { return with_first_of(sizes_after(sizes_)); }

std::optional<Sample> Sampler::with_large_sizes() {
  return with_first_of({{1, 224, 160}, {3, 7, 160}});
}

std::optional<Sample> Sampler::with_first_of(const std::vector<Sizes>& candidates) {
  const auto shapes = [&](const Sizes& sizes) {
    std::map<std::string, int64_t> symbols;
    return shapes_for(sizes, symbols);
  };
  std::vector tried(1, shapes(sizes_));
  for (const Sizes& sizes : candidates) {
    if (sizes.last == 0 || support::contains(tried, shapes(sizes))) continue;
    tried.push_back(shapes(sizes));
    if (std::optional<Sample> sample = attempt(sizes, Distribution::Normal)) return sample;
  }
  return std::nullopt;
}

std::optional<Sample> Sampler::with_distribution(Distribution distribution) {
  return attempt(sizes_, distribution);
}

std::optional<Sample> Sampler::attempt(const Sizes& sizes, Distribution distribution) {
  try {
    return run(sizes, distribution);
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    return std::nullopt;
  }
}

std::vector<support::Ints> Sampler::shapes_for(const Sizes& sizes,
                                               std::map<std::string, int64_t>& symbols) const {
  const auto for_each_dim = [&](const auto& visit) {
    for (size_t i = 0; i < shapes_.size(); ++i) {
      for (size_t axis = 0; axis < shapes_[i].size(); ++axis)
        visit(i, axis, graph_.inputs()[i].shape()[axis].name());
    }
  };
  for_each_dim([&](size_t i, size_t axis, const std::optional<std::string>& symbol) {
    if (symbol && shapes_[i][axis].is_constant())
      symbols.emplace(*symbol, shapes_[i][axis].value());
  });
  std::vector<support::Ints> shapes(shapes_.size());
  for_each_dim([&](size_t i, size_t axis, const std::optional<std::string>& symbol) {
    const ir::Dim& dim = shapes_[i][axis];
    const int64_t size = dim.is_constant()               ? dim.value()
                         : axis == 0                     ? sizes.batch
                         : axis + 1 == shapes_[i].size() ? sizes.last
                                                         : sizes.inner;
    shapes[i].push_back(symbol ? symbols.emplace(*symbol, size).first->second : size);
  });
  return shapes;
}

Sample Sampler::run(const Sizes& sizes, Distribution distribution) {
  std::map<std::string, int64_t> symbols;
  const std::vector<support::Ints> shapes = shapes_for(sizes, symbols);
  int64_t elements = 0;
  for (const support::Ints& shape : shapes)
    elements = support::checked_add(elements, support::product(shape));
  if (elements > kMaxElements)
    support::refuse(
        "random inputs would exceed the limit of {} elements; give real inputs with --inputs",
        kMaxElements);

  Rng rng(seed_);
  Sample sample;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const DType dtype = graph_.inputs()[i].dtype();
    const bool follows_role =
        roles_[i].kind != Kind::Data && (is_float(dtype) || integers_ <= Integers::OnesOrByRole);
    const bool is_constant_fill = is_integer(dtype) && integers_ != Integers::Varied;
    // A bound that is neither static nor a dimension of an input is taken as 1.
    const support::Ints bounds = support::map(roles_[i].bounds, [&](const ir::Dim& dim) -> int64_t {
      const auto bound = symbols.find(dim.name().value_or(""));
      return dim.is_constant() ? dim.value() : bound != symbols.end() ? bound->second : 1;
    });
    Tensor values =
        Tensor::uninitialized(is_float(dtype) ? DType::Float32 : DType::Int64, shapes[i]);
    for (int64_t index = 0; index < values.size(); ++index) {
      double x = is_constant_fill  ? (integers_ == Integers::Zeros ? 0 : 1)
                 : is_float(dtype) ? rng.real(distribution)
                                   : rng.integer(dtype, distribution);
      if (dtype == DType::Bool && index == 0) x = seed_ % 2;  // Test both branches.
      if (follows_role)
        x = element_for(roles_[i].kind, bounds, index, shapes[i].empty() ? 1 : shapes[i].back(), x,
                        distribution, rng);
      if (is_float(dtype)) {
        values.mutable_data<float>()[index] = static_cast<float>(x);
      } else {
        values.mutable_data<int64_t>()[index] = static_cast<int64_t>(x);
      }
    }
    sample.inputs.push_back(values.cast(dtype));
  }
  sample.outputs = evaluate("running the source", graph_, sample.inputs, limits_);
  sizes_ = sizes;
  ++seed_;
  return sample;
}

}  // namespace graphferry::checker
