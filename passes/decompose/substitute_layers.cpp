// Plainer forms of convolutions, pools, normalizations and recurrent layers. Each function makes
// one step, and returns nothing if the layer is already in that form.

#include <cfloat>

#include "ir/build/layout.h"
#include "ir/ops/geometry.h"
#include "passes/decompose/substitutes.h"

namespace graphferry::passes {
namespace {

/// A convolution or a pool.
class WindowLayer {
 public:
  WindowLayer(Op op, Values inputs, Attributes attributes)
      : op_(op),
        inputs_(std::move(inputs)),
        attributes_(std::move(attributes)),
        window_(attributes_,
                is_pool() ? attributes_["kernel_shape"].ints()
                          : static_shape(sublist(inputs_[1].shape(), 2)).value(),
                x().shape()) {}

  Value plainer() {
    if (window_.pads_to_same)
      return static_shape(sublist(x().shape(), 2)) ? with_explicit_padding() : Value();
    if (window_.rank() == 1) return in_two_dimensions();
    if (inputs_.size() > 2 && !inputs_[2].constant())
      return emit(op_, sublist(inputs_, 0, 2), attributes_) +
             unsqueeze_back(inputs_[2], x().rank() - 1);
    const bool pads = !all_equal(concatenated(window_.before, window_.after), 0);
    if (is_pool() && pads) return padded_first();
    return {};
  }

 private:
  bool is_pool() const { return op_ == Op::AveragePool || op_ == Op::MaxPool; }
  Value x() const { return inputs_[0]; }

  Value with_explicit_padding() {
    attributes_.set("auto_pad", "NOTSET");
    attributes_.set("pads", concatenated(window_.before, window_.after));
    return emit(op_, inputs_, attributes_);
  }

  Value in_two_dimensions() {
    for (const char* name : {"kernel_shape", "strides", "dilations", "output_padding"}) {
      const Attribute* given = attributes_.find(name);
      if (given == nullptr || given->is_empty_list()) continue;
      attributes_.set(name,
                      Ints{name == std::string_view("output_padding") ? 0 : 1, given->ints()[0]});
    }
    attributes_.set("pads", Ints{0, window_.before[0], 0, window_.after[0]});
    for (size_t i = 0; i < (is_pool() ? 1 : 2); ++i) inputs_[i] = unsqueeze(inputs_[i], {2});
    return squeeze(emit(op_, inputs_, attributes_), {2});
  }

  Value padded_first() {
    const Ints pads =
        concatenated(concatenated({0, 0}, window_.before), concatenated({0, 0}, window_.after));
    const bool counts_padding = op_ == Op::AveragePool && attributes_["count_include_pad"].flag();
    attributes_.set("pads", Ints{});
    if (op_ == Op::AveragePool) attributes_.set("count_include_pad", 0);
    const auto pool = [&](Value image, double fill) {
      return emit(op_, {pad(image, to_terms(pads), fill)}, attributes_);
    };
    if (op_ == Op::MaxPool) return pool(x(), -FLT_MAX);
    if (counts_padding) return pool(x(), 0);
    return pool(x(), 0) / pool(expand(scalar_like(x(), 1), {1, 1, shape_of(x(), 2)}), 0);
  }

  Op op_;
  Values inputs_;
  Attributes attributes_;
  Window window_;
};

Value batch_normalization(const Values& inputs, double epsilon) {
  const Value x = inputs[0], scale = inputs[1] / sqrt(inputs[4] + epsilon);
  const auto by_channel = [&](Value vector) { return unsqueeze_back(vector, x.rank() - 1); };
  return (x - by_channel(inputs[3])) * by_channel(scale) + by_channel(inputs[2]);
}

/// Runs a reverse layer forwards on the reversed input.
Values forwards(Op op, Values inputs, Attributes attributes) {
  constexpr size_t kLengths = 4;
  if (attributes["direction"].text() != "reverse" || (inputs.size() > kLengths && inputs[kLengths]))
    return {};
  attributes.set("direction", "forward");
  inputs[0] = reverse(inputs[0], 0);
  Values outputs = inputs[0].builder().emit(op, inputs, attributes);
  outputs[0] = reverse(outputs[0], 0);
  return outputs;
}

}  // namespace

Values substitute_layer(Op op, const Values& inputs, const Attributes& attributes) {
  switch (op) {
    case Op::AveragePool:
    case Op::Conv:
    case Op::ConvTranspose:
    case Op::MaxPool: {
      const Value result = WindowLayer(op, inputs, attributes).plainer();
      return result ? Values{result} : Values();
    }
    case Op::BatchNormalization:
      return {batch_normalization(inputs, attributes["epsilon"].real())};
    case Op::Resize: {
      // The two modes differ only for a result of size 1.
      const Shape shape = emit(op, inputs, attributes).shape();
      const auto differs = [&](int64_t axis) {
        return shape[axis] != inputs[0].dim(axis) && shape[axis].lower_bound() < 2;
      };
      if (attributes["coordinate_transformation_mode"].text() != "pytorch_half_pixel" ||
          std::ranges::any_of(iota(0, std::ssize(shape)), differs))
        return {};
      Attributes changed = attributes;
      changed.set("coordinate_transformation_mode", "half_pixel");
      return {emit(op, inputs, changed)};
    }
    case Op::GRU:
    case Op::LSTM:
    case Op::RNN:
      return forwards(op, inputs, attributes);
    default:
      return {};
  }
}

}  // namespace graphferry::passes
