#include "check/sampler.h"

#include <cmath>

#include "check/progress.h"
#include "evaluator/work.h"
#include "support/error.h"
#include "support/random.h"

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
    {0, 3, 3},
});

/// For a model in which every token or pixel takes long, such as a language model.
constexpr Sizes kSmallestSizes = {2, 6, 8}, kOtherSmallestSizes = {1, 7, 5};

/// Returns the sizes to try for a second run. They are small for speed, and odd if the graph
/// allows, which tests how output sizes are rounded.
std::vector<Sizes> sizes_after(const Sizes& first) {
  const int64_t batch = first.batch == 1 ? 2 : 1;
  return {{batch, 29, 23},
          {batch, 32, 64},
          {batch, first.inner, first.last / 2},
          {batch, first.inner, first.last},
          {first.batch, 29, 23},
          {first.batch, 32, 64},
          {batch, 5, 3}};
}

[[noreturn]] void refuse_size() {
  support::refuse(
      "random inputs would exceed the limit of {} elements; give real inputs with --inputs",
      kMaxElements);
}

/// Runs `work`, and returns nothing if the graph fails in it.
template <typename Work>
std::optional<Sample> if_it_runs(const Work& work) {
  try {
    return work();
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    return std::nullopt;
  }
}

}  // namespace

class Rng {
 public:
  explicit Rng(uint32_t seed) : random_(seed) {}

  double between(int64_t min, int64_t max) {
    return static_cast<double>(random_.integer(min, std::max(min, max)));
  }

  double real(Distribution distribution) {
    if (distribution == Distribution::Unit) return random_.uniform(0.05, 0.95);
    if (distribution == Distribution::Pixels) return between(0, 255);
    if (distribution == Distribution::Ties) return std::round(random_.normal() * 3) / 2;
    if (distribution == Distribution::Small) return random_.normal() / 32;
    return random_.normal() * (distribution == Distribution::Large ? 12 : 1);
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
  support::Random random_;
};

namespace {

std::string value_symbol(size_t input) { return fmt::format("value of {}", input); }

double steered(const Steering& steering, DType dtype, Rng& rng) {
  if (steering.kind == Steering::Kind::Exactly) return steering.value;
  const double distance = is_float(dtype) ? 2 * rng.real(Distribution::Unit) : 1;
  return steering.value + (steering.kind == Steering::Kind::Above ? distance : -distance);
}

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
  const auto dynamic_inputs = std::ranges::count_if(
      shapes_, [](const ir::Shape& shape) { return !static_shape(shape).has_value(); });
  const bool has_integers =
      std::ranges::any_of(graph_.inputs(), [](Value input) { return is_integer(input.dtype()); });
  constexpr std::array kIntegers = {Integers::Varied, Integers::OnesOrByRole, Integers::Ones,
                                    Integers::Zeros};
  std::string first_failure;
  for (const Sizes& sizes :
       std::span(kFirstSizes).first(dynamic_inputs > 0 ? kFirstSizes.size() : 1)) {
    for (Integers integers : std::span(kIntegers).first(has_integers ? kIntegers.size() : 1)) {
      try {
        integers_ = integers;
        const bool solves = dynamic_inputs > 1 && integers == Integers::Varied;
        return dynamic_inputs > 0 && first_failure.empty() ? run_cheaply(sizes, solves)
                                                           : run_near(sizes, solves);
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

Sample Sampler::run_cheaply(const Sizes& sizes, bool solves) {
  const Sizes smaller = {sizes.batch, sizes.inner / 4, sizes.last / 4};
  if (symbols_for(smaller) == symbols_for(sizes)) return run_near(sizes, solves);
  // The evaluator adds an allowance for the weights to every limit. Here only part of it is given.
  const double allowance = evaluator::work_allowed_for_weights(graph_);
  const auto within = [&](const Sizes& tried, double work) -> std::optional<Sample> {
    const double max_work = std::exchange(limits_.max_work, work - allowance);
    try {
      Sample sample = run_near(tried, solves);
      limits_.max_work = max_work;
      return sample;
    } catch (const support::Error& error) {
      limits_.max_work = max_work;
      if (error.kind() != support::Error::Kind::Unsupported) throw;
      return std::nullopt;
    }
  };
  const double quick = limits_.max_work / 16, tolerable = limits_.max_work / 4;
  std::optional<Sample> sample = within(sizes, std::min(quick + allowance, tolerable));
  if (sample) return std::move(*sample);
  // Only a model with many weights may take the smallest sizes.
  if (allowance > limits_.max_work) {
    sample = if_it_runs([&] { return within(smaller, tolerable); });
    if (sample) return std::move(*sample);
    sample = if_it_runs([&] { return run_near(kSmallestSizes, solves); });
    is_costly_ = sample.has_value();
  }
  if (!sample) sample = if_it_runs([&] { return run_near(smaller, solves); });
  return sample ? std::move(*sample) : run_near(sizes, solves);
}

std::optional<Sample> Sampler::with_other_sizes() {
  return with_first_of(support::concatenated(
      is_costly_ ? std::vector{kOtherSmallestSizes} : std::vector<Sizes>(), sizes_after(sizes_)));
}

std::optional<Sample> Sampler::with_large_sizes() {
  return with_first_of(std::array{Sizes{1, 224, 160}, Sizes{3, 7, 160}});
}

std::optional<Sample> Sampler::with_first_of(std::span<const Sizes> candidates) {
  std::vector tried(1, symbols_for(sizes_));
  for (const Sizes& sizes : candidates) {
    if (sizes.last == 0 || support::contains(tried, symbols_for(sizes))) continue;
    tried.push_back(symbols_for(sizes));
    if (std::optional<Sample> sample =
            if_it_runs([&] { return run_near(sizes, has_related_sizes_); }))
      return sample;
  }
  return std::nullopt;
}

std::optional<Sample> Sampler::with_distribution(Distribution distribution) {
  return if_it_runs([&] { return run(symbols_, distribution, limits_); });
}

std::optional<Sample> Sampler::with_steering(const std::vector<Steering>& settings) {
  const Sizes sizes = sizes_;
  const SymbolSizes symbols = symbols_;
  steering_ = settings;
  std::optional<Sample> sample = if_it_runs([&] { return run_near(sizes, has_related_sizes_); });
  if (!sample) sample = with_first_of(kFirstSizes);
  steering_.clear();
  sizes_ = sizes;
  symbols_ = symbols;
  return sample;
}

std::string Sampler::symbol_at(size_t input, size_t axis) const {
  return graph_.inputs()[input].shape()[axis].name().value_or(fmt::format("{}:{}", input, axis));
}

SymbolSizes Sampler::symbols_for(const Sizes& sizes) const {
  SymbolSizes symbols;
  for (const bool is_static : {true, false}) {
    for (size_t i = 0; i < shapes_.size(); ++i) {
      for (size_t axis = 0; axis < shapes_[i].size(); ++axis) {
        const ir::Dim& dim = shapes_[i][axis];
        if (dim.is_constant() != is_static || graph_.inputs()[i].shape()[axis].is_constant())
          continue;
        symbols.emplace(symbol_at(i, axis), is_static                       ? dim.value()
                                            : axis == 0                     ? sizes.batch
                                            : axis + 1 == shapes_[i].size() ? sizes.last
                                                                            : sizes.inner);
      }
    }
  }
  for (size_t i = 0; i < shapes_.size(); ++i) {
    if (holds(graph_.inputs()[i].dtype(), DType::Int32) && element_count(shapes_[i]) == 1)
      symbols.emplace(value_symbol(i), 0);
  }
  for (const Steering& steering : steering_) {
    if (symbols.contains(steering.symbol))
      symbols[steering.symbol] = static_cast<int64_t>(steering.value);
  }
  return symbols;
}

Sample Sampler::run_near(const Sizes& sizes, bool solves) {
  std::optional<Sample> sample;
  std::optional<support::Error> first_error;
  const auto attempt = [&](const SymbolSizes& symbols) {
    Progress progress;
    evaluator::Options options = limits_;
    const auto counting = [&](const auto& observe) {
      return [&](const ir::Node& node, Value value, Tensor& tensor) {
        ++progress.tensors;
        if (observe) observe(node, value, tensor);
      };
    };
    options.observe = counting(limits_.observe);
    options.observe_nested = counting(limits_.observe_nested);
    options.observe_failure = [&](const ir::Tensors& operands) {
      if (solves) progress.failing_operands = operands;
    };
    try {
      sample = run(symbols, first_error ? Distribution::Zeros : Distribution::Normal, options);
      progress.is_complete = true;
    } catch (const support::Error& error) {
      const bool is_fatal = error.kind() == support::Error::Kind::Internal ||
                            (error.kind() == support::Error::Kind::Unsupported && !first_error);
      if (is_fatal) throw;
      if (!first_error) first_error = error;
    }
    return progress;
  };
  const std::optional<SymbolSizes> solved =
      solve_sizes(symbols_for(sizes), attempts_left_, attempt);
  if (!solved) support::fail("{}", first_error.value().what());
  if (first_error) {
    sample = run(*solved, Distribution::Normal, limits_);
    has_related_sizes_ = true;
  }
  sizes_ = sizes;
  return std::move(sample).value();
}

Tensor Sampler::draw(size_t input, const SymbolSizes& symbols, Distribution distribution,
                     Rng& rng) const {
  support::Ints shape;
  for (const ir::Dim& dim : shapes_[input])
    shape.push_back(dim.is_constant() ? dim.value() : symbols.at(symbol_at(input, shape.size())));
  if (support::product(shape) > kMaxElements) refuse_size();

  const DType dtype = graph_.inputs()[input].dtype();
  const InputRole& role = roles_[input];
  const bool follows_role =
      role.kind != Kind::Data && (is_float(dtype) || integers_ <= Integers::OnesOrByRole);
  const bool is_constant_fill = is_integer(dtype) && integers_ != Integers::Varied;
  // A bound that is neither static nor a dimension of an input is taken as 1.
  const support::Ints bounds = support::map(role.bounds, [&](const ir::Dim& dim) -> int64_t {
    const auto bound = symbols.find(dim.name().value_or(""));
    return dim.is_constant() ? dim.value() : bound != symbols.end() ? bound->second : 1;
  });
  const auto steering =
      std::find_if(steering_.rbegin(), steering_.rend(), [&](const Steering& each) {
        return each.kind != Steering::Kind::Size && each.input == input;
      });
  const auto solved = symbols.find(value_symbol(input));
  if (distribution == Distribution::Zeros && is_float(dtype) && !follows_role &&
      steering == steering_.rend())
    return Tensor::zeros(dtype, shape);
  Tensor values = Tensor::uninitialized(is_float(dtype) ? DType::Float32 : DType::Int64, shape);
  for (int64_t index = 0; index < values.size(); ++index) {
    double x = is_constant_fill  ? (integers_ == Integers::Zeros ? 0 : 1)
               : is_float(dtype) ? rng.real(distribution)
                                 : rng.integer(dtype, distribution);
    if (dtype == DType::Bool && index == 0) x = seed_ % 2;  // Test both branches.
    if (follows_role)
      x = element_for(role.kind, bounds, index, shape.empty() ? 1 : shape.back(), x, distribution,
                      rng);
    if (solved != symbols.end() && solved->second > 0) x = static_cast<double>(solved->second);
    if (steering != steering_.rend()) x = steered(*steering, dtype, rng);
    if (is_float(dtype)) {
      values.mutable_data<float>()[index] = static_cast<float>(x);
    } else {
      values.mutable_data<int64_t>()[index] = static_cast<int64_t>(std::clamp(x, -0x1p62, 0x1p62));
    }
  }
  return values.cast(dtype);
}

Sample Sampler::run(const SymbolSizes& symbols, Distribution distribution,
                    const evaluator::Options& options) {
  Rng rng(seed_);
  ir::Tensors inputs;
  for (int64_t elements = 0; inputs.size() < shapes_.size();) {
    inputs.push_back(draw(inputs.size(), symbols, distribution, rng));
    elements += inputs.back().size();
    if (elements > kMaxElements) refuse_size();
  }
  Sample sample = run_source(graph_, inputs, options);
  symbols_ = symbols;
  ++seed_;
  return sample;
}

}  // namespace graphferry::checker
