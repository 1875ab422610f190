#pragma once

#include "frontends/android/lowerings.h"

// The lowerings that only NNAPI has. The others are in frontends/android.
namespace graphferry::frontends::nnapi {

// NOLINTBEGIN(google-build-using-namespace): these two are a lowering's vocabulary.
using namespace ir;
using namespace android;
// NOLINTEND(google-build-using-namespace)

Lowerings arithmetic_lowerings();
Lowerings convolution_lowerings();
Lowerings detection_lowerings();
Lowerings image_lowerings();
Lowerings quantized_lstm_lowerings();
Lowerings selection_lowerings();

}  // namespace graphferry::frontends::nnapi
