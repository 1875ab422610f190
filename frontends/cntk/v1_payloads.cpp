// Reads the fields of each v1 node type, for every version of the format. The version numbers come
// from CNTK's ComputationNode.h, and the fields from each node's Load method.

#include <cfloat>

#include "frontends/cntk/v1_stream.h"
#include "support/error.h"

namespace graphferry::frontends::cntk {
namespace {

using support::Ints;

/// Converts a v1 axis number. v1 counts static axes from 1, and has other numbers for the special
/// axes.
int64_t to_v2_axis(int64_t axis) {
  constexpr auto kOthers = std::to_array({kAllStaticAxes, kAllAxes, kSequenceAxis, kBatchAxis});
  support::require(axis > -std::ssize(kOthers), "there is no axis {}", axis);
  return axis > 0 ? axis - 1 : kOthers[-axis];
}

bool means_no_sequence(const std::string& axis_name) {
  return axis_name.starts_with("__noSequenceAxis");
}

class Payload {
 public:
  Payload(V1Stream& in, V1Record& record) : in_(in), record_(record), version_(record.version) {}

  // Leaves

  void input() {
    const int64_t rows = in_.size();
    in_.size();  // The column count, which is unused.
    Ints shape = in_.shape(true);
    if (rows != 0 && rows != support::product(shape)) shape = {rows};
    const std::string axis = version_ >= 8 && in_.int32() == 1 ? in_.text() : "";
    if (version_ >= 10) in_.skip(sizeof(float));  // The learning rate.
    Variable& variable = record_.variable;
    variable.kind = Variable::Kind::Input;
    variable.shape = shape;
    variable.has_batch_axis = true;
    if (!means_no_sequence(axis)) variable.sequence_axis = axis.starts_with('*') ? "" : axis;
  }

  void parameter() {
    Ints shape;
    if (version_ >= 3) {
      in_.skip(sizeof(float));  // The learning rate.
      shape = in_.shape();
    } else {
      in_.flag();  // Whether it is trained.
      const int64_t rows = in_.size();
      const int64_t columns = in_.size();
      shape = rows != 0 ? Ints{rows} : in_.shape(true);
      if (rows != 0 || columns > 1) shape.push_back(columns);
    }
    record_.variable.kind = Variable::Kind::Parameter;
    record_.variable.value = in_.matrix().reshaped(reversed_list(shape));
  }

  void statistic() {
    if (!in_.flag()) record_.node.refusal = "the model was saved before training had computed it";
    set("value", in_.matrix());
  }

  // Windows

  void convolution() {
    if (version_ < 5) return oldest_convolution();
    const Ints maps = window("kernelShape");
    set("mapCount", maps);
    set("convolution2D", in_.flag());
    if (version_ >= 18) set("dilation", in_.shape());
  }

  void pooling() { window("poolingWindowShape"); }

  void image_pooling() {
    const int64_t width = in_.int32();
    set("imageLayoutKind", in_.int32());
    set("poolingWindowShape", Ints{width, in_.size()});
    set("strides", Ints{in_.size(), in_.size()});
  }

  void region_pooling() {
    set("roiOutputShape", in_.shape());
    if (version_ < 26) return;
    set("poolingType", in_.int32() - 1);
    set("spatialScale", in_.read<double>());
  }

  void crop() {
    const support::Floats offsets = {in_.read<double>(), in_.read<double>()};
    if (offsets[0] != DBL_MAX) set("offset", ir::Tensor::of(offsets).to_ints());
  }

  void batch_normalization() {
    set("invertedDeviation", version_ < 13);
    set("epsilon", 0.0);
    constexpr int64_t kFirstRevision = 0x10001;
    int64_t revision = 3;
    if (version_ >= 6) {
      set("spatial", in_.flag());
      in_.skip(2 * sizeof(double));  // Time constants.
    } else {                         // The node had its own version numbers.
      revision = in_.int32() - kFirstRevision;
      in_.skip(sizeof(int32_t) + 1);
      set("spatial", in_.flag());
      in_.skip(sizeof(double));
    }
    if (revision >= 1) {
      set("imageLayoutKind", in_.int32());
      in_.skip(version_ == 19 ? 1 : sizeof(int64_t));  // How many samples it has seen.
    }
    if (revision >= 2) {
      set("epsilon", in_.read<double>());
      in_.flag();  // The engine.
    }
  }

  // Shapes and arithmetic

  void times() {
    if (version_ >= 3) set("outputRank", in_.size());
    if (version_ >= 12) set("inferInputRankToMap", in_.int32());
  }

  void quantized_times() {
    times();
    in_.skip(2 * sizeof(int64_t));
  }

  void transpose() {
    const Ints axes = version_ >= 3 ? Ints{in_.int32(), in_.int32()} : Ints{1, 2};
    if (version_ >= 25 && support::all_equal(axes, 0)) {
      Ints order(in_.count());
      for (int64_t& axis : order) axis = to_v2_axis(in_.size());
      return set("axisVec", order);
    }
    set("axis1", to_v2_axis(axes[0]));
    set("axis2", to_v2_axis(axes[1]));
  }

  void reshape() {
    if (const int64_t begin = in_.int32(); begin > 0) set("beginAxis", begin - 1);
    if (const int64_t end = in_.int32(); end > 0) set("endAxis", end - 1);
    Ints shape = in_.shape();
    std::ranges::replace(shape, 0, kInferred);
    set("newShape", shape);
  }

  void legacy_reshape() {
    set("rows", in_.size());
    set("newShape", in_.shape(true));
  }

  void slice() {
    Ints begins, ends, axes, strides;
    for (int64_t left = version_ >= 22 ? in_.checked_count(in_.int32()) : 1; left > 0; --left) {
      begins.push_back(in_.size());
      ends.push_back(support::checked_add(begins.back(), in_.size()));
      axes.push_back(version_ >= 3 ? to_v2_axis(in_.int32()) : 0);
      strides.push_back(version_ >= 27 ? in_.int32() : 1);
    }
    set("beginIndexVec", begins);
    set("endIndexVec", ends);
    set("axisVec", axes);
    set("sliceStridesVec", strides);
  }

  void splice() { set("axis", version_ >= 3 ? to_v2_axis(in_.int32()) : 0); }

  void repeat() { set("repeats", in_.size()); }

  void reduce() {
    Ints axes(version_ >= 27 ? in_.checked_count(in_.int32()) : 1);
    for (int64_t& axis : axes) axis = to_v2_axis(in_.int32());
    set("axisVec", axes);
    set("reductionOpName", in_.text());
    const bool keeps = version_ < 24 || in_.flag();
    // CNTK's Python API shows a reduction of everything with its axes kept.
    set("reductionKeepDimensions",
        keeps || support::contains(axes, kAllStaticAxes) || support::contains(axes, kAllAxes));
  }

  // Sequences

  void delay() {
    set("offset", in_.int32());
    if (version_ >= 4) {
      record_.variable.shape = in_.shape();
    } else {
      record_.variable.shape = Ints{in_.size()};
      in_.size();
    }
    if (version_ >= 2) set("initialValue", in_.real(record_.dtype));
  }

  void where() {
    if (version_ >= 11 && means_no_sequence(in_.text())) set("newDynamicAxes", Ints{kBatchAxis});
  }

  void unpack_sequence() {
    set("sequenceUnpackPaddingValue", in_.real(record_.dtype));
    in_.flag();  // Whether there is a mask output, which a v1 node can't return.
  }

  void rnn_stack() {
    set("bidirectional", in_.size() != 0);
    set("numLayers", in_.size());
    set("hiddenSize", in_.size());
    set("recurrentOp", in_.text());
    if (version_ >= 14) set("axis", in_.int32());
  }

  // Randomness

  void random_state() {
    if (version_ < 16) return;
    // In version 16 the seed is a `long`, so files from Windows are four bytes shorter.
    in_.skip(sizeof(int32_t) + sizeof(int64_t));
    const bool is_short =
        version_ == 16 && (in_.is_at("float") || in_.is_at("double") || in_.is_at("ENodeList"));
    if (!is_short) in_.skip(sizeof(int32_t));
  }

  void random_sample() {
    set("allowDuplicates", in_.flag());
    set("numSamples", in_.size());
    random_state();
  }

  // Nodes whose settings never matter, since they are refused or compute nothing

  void one_text() { in_.text(); }

  void one_flag() { in_.flag(); }

  void trace() {
    in_.text();
    in_.skip(2 * sizeof(int64_t) + 2);
    in_.text();
    in_.skip(2);
    for (int format = 0; format < 8; ++format) in_.skip_narrow_text();
    in_.skip(2 * sizeof(int64_t));
  }

  void edit_distance() {
    in_.skip(3 * sizeof(float) + 1);
    in_.skip(in_.count() * sizeof(int64_t));
  }

  void forward_backward() { in_.skip(sizeof(int32_t) + sizeof(int64_t)); }

  void lattice() {
    for (int path = 0; path < 5; ++path) in_.text();
    in_.skip(6 * sizeof(double) + 2);
  }

  void noise_contrast() {
    // The oldest files don't store the mode, so the next node's text comes here instead.
    V1Stream ahead = in_;
    if (ahead.read<uint32_t>() <= 2) in_.int32();
  }

 private:
  void set(const char* name, ir::Attribute value) {
    record_.node.attributes.set(name, std::move(value));
  }

  /// Reads the fields that convolution and pooling share, and returns the number of output maps.
  Ints window(const char* shape_attribute) {
    set(shape_attribute, in_.shape());
    Ints maps = in_.shape();
    set("strides", in_.shape());
    set("sharing", in_.flags());
    set("autoPadding", in_.flags());
    set("lowerPad", in_.shape());
    set("upperPad", in_.shape());
    if (const int64_t kind = in_.int32(); kind != 0) set("poolingType", kind - 1);
    set("imageLayoutKind", in_.int32());
    in_.size();  // A limit on scratch memory.
    if (version_ >= 9) set("transpose", in_.flag());
    if (version_ >= 20) set("outputShape", in_.shape());
    if (version_ >= 21) set("ceilOutDim", in_.flag());
    if (version_ >= 23) set("includePad", in_.flag());
    return maps;
  }

  void oldest_convolution() {
    set("kernelShape", Ints{in_.size(), in_.size()});
    set("strides", Ints{in_.size(), in_.size()});
    set("mapCount", Ints{in_.int32()});
    set("imageLayoutKind", in_.int32());
    set("autoPadding", Ints{in_.flag()});
    in_.size();  // A limit on scratch memory.
    set("convolution2D", true);
  }

  V1Stream& in_;
  V1Record& record_;
  int64_t version_;
};

/// Maps a node type to the reader of its fields. The other node types in the table store no fields.
const std::map<std::string, void (Payload::*)()> kPayloads = {
    {"AveragePooling", &Payload::image_pooling},
    {"BatchNormalization", &Payload::batch_normalization},
    {"Convolution", &Payload::convolution},
    {"Crop", &Payload::crop},
    {"Delay", &Payload::delay},
    {"Dropout", &Payload::random_state},
    {"EditDistanceError", &Payload::edit_distance},
    {"EnvironmentInput", &Payload::one_text},
    {"EyeLikeOp", &Payload::one_flag},
    {"ForwardBackward", &Payload::forward_backward},
    {"FutureValue", &Payload::delay},
    {"InputValue", &Payload::input},
    {"InvStdDev", &Payload::statistic},
    {"LatticeSequenceWithSoftmax", &Payload::lattice},
    {"LearnableParameter", &Payload::parameter},
    {"LegacyReshape", &Payload::legacy_reshape},
    {"MaxPooling", &Payload::image_pooling},
    {"MaxUnpooling", &Payload::pooling},
    {"Mean", &Payload::statistic},
    {"NCEBasedCrossEntropyWithSoftmax", &Payload::noise_contrast},
    {"OptimizedRNNStack", &Payload::rnn_stack},
    {"PastValue", &Payload::delay},
    {"Pooling", &Payload::pooling},
    {"QuantizedTimes", &Payload::quantized_times},
    {"RNN", &Payload::rnn_stack},
    {"ROIPooling", &Payload::region_pooling},
    {"RandomSample", &Payload::random_sample},
    {"RandomSampleInclusionFrequency", &Payload::random_sample},
    {"ReduceElements", &Payload::reduce},
    {"Reshape", &Payload::reshape},
    {"RowRepeat", &Payload::repeat},
    {"RowSlice", &Payload::slice},
    {"RowStack", &Payload::splice},
    {"Slice", &Payload::slice},
    {"SparseInputValue", &Payload::input},
    {"Times", &Payload::times},
    {"ToSequence", &Payload::one_text},
    {"Trace", &Payload::trace},
    {"Transpose", &Payload::transpose},
    {"TransposeDimensions", &Payload::transpose},
    {"TransposeTimes", &Payload::times},
    {"UnpackSequence", &Payload::unpack_sequence},
    {"Where", &Payload::where},
};

}  // namespace

void read_v1_payload(V1Stream& in, V1Record& record) {
  if (const auto found = kPayloads.find(record.node.type); found != kPayloads.end()) {
    (Payload(in, record).*found->second)();
  } else if (record.node.row == nullptr) {
    support::refuse(
        "this type of node is not supported, and the format gives no way to read past it");
  }
}

}  // namespace graphferry::frontends::cntk
