#include "ir/build/linalg.h"

#include <array>

#include "ir/build/layout.h"
#include "support/error.h"

namespace graphferry::ir {
namespace {

/// The axes of each operand: batch n, group g, a group's input channels c and filters f, and the
/// spatial d, h and w. A depthwise convolution has a group for each channel.
struct Layout {
  std::string_view name;
  std::string_view input;
  std::string_view kernel;
  std::string_view output;
};

constexpr auto kLayouts = std::to_array<Layout>({
    {"conv_2d_nhwc_hwcf_q", "nhwc", "hwcf", "nhwf"},
    {"conv_2d_nhwc_fhwc_q", "nhwc", "fhwc", "nhwf"},
    {"conv_2d_ngchw_gfchw_q", "ngchw", "gfchw", "ngfhw"},
    {"conv_3d_ndhwc_dhwcf_q", "ndhwc", "dhwcf", "ndhwf"},
    {"depthwise_conv_2d_nhwc_hwc_q", "nhwg", "hwg", "nhwg"},
    {"depthwise_conv_2d_nhwc_hwcm_q", "nhwg", "hwgf", "nhwgf"},
});

/// Reorders axes by their letters. An axis that only one side names has size 1.
Value arranged(Value x, std::string_view from, std::string_view to) {
  require(x.rank() == std::ssize(from), "an operand is {}, but must have {} axes",
          to_string(x.type()), from.size());
  Ints order;
  Terms shape;
  for (char letter : to) {
    const auto axis = static_cast<int64_t>(from.find(letter));
    if (axis >= 0) order.push_back(axis);
    shape.push_back(axis >= 0 ? Term(dim_size(x, axis)) : Term(1));
  }
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!contains(order, axis)) order.push_back(axis);
  }
  return reshape(transpose(x, order), shape);
}

bool fits_type_of(int32_t zero_point, Value bytes) {
  const int32_t lowest = bytes.dtype() == DType::Int8 ? -128 : 0;
  return lowest <= zero_point && zero_point <= lowest + 255;
}

/// Computes the int32 sums of the convolution. Linalg's zero points are int32, but ConvInteger's
/// are bytes, so larger ones are applied by expanding (x - x_zero) * (filter - filter_zero).
Value sums(Value x, Value filter, const LinalgSettings& settings, const Attributes& attributes) {
  const int32_t x_zero = settings.input_zero_point;
  const int32_t filter_zero = settings.kernel_zero_point;
  if (fits_type_of(x_zero, x) && fits_type_of(filter_zero, filter)) {
    return emit(Op::ConvInteger,
                {x, filter, scalar_like(x, x_zero), scalar_like(filter, filter_zero)}, attributes);
  }
  const auto by_centred_filter = [&](Value image) {
    return emit(Op::ConvInteger, {image, filter}, attributes) -
           emit(Op::ConvInteger, {image, filled_like(filter, 1)}, attributes) * filter_zero;
  };
  return by_centred_filter(x) - by_centred_filter(filled_like(x, 1)) * x_zero;
}

}  // namespace

Value linalg_convolution(std::string_view name, Value input, Value kernel,
                         const LinalgSettings& settings) {
  const auto layout = std::ranges::find(kLayouts, name, &Layout::name);
  require(layout != kLayouts.end(), "there is no convolution '{}'; the names are {}", name,
          join(map(kLayouts, [](const Layout& known) { return std::string(known.name); })));
  const std::string space = contains(layout->input, 'd') ? "dhw" : "hw";
  const Value x = arranged(input, layout->input, "ngc" + space);
  const Value filter = arranged(kernel, layout->kernel, "gfc" + space);
  require(x.dim(1).is_constant() && x.dim(1) == filter.dim(0),
          "the input has {} groups of channels, and the kernel {}", x.dim(1).to_string(),
          filter.dim(0).to_string());
  const Value y = sums(flatten(x, 1, 3), flatten(filter, 0, 2), settings,
                       {{"strides", settings.strides},
                        {"dilations", settings.dilations},
                        {"group", x.dim(1).value()}});
  return arranged(reshape(y, {dim_size(y, 0), shape_of(filter, 0, 2), shape_of(y, 2)}),
                  "ngf" + space, layout->output);
}

}  // namespace graphferry::ir
