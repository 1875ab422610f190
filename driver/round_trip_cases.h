#pragma once

#include "driver/load.h"

// The inputs of a round trip: a model, and the recordings next to it.
namespace graphferry::driver {

/// One comparison that each hop has to pass.
struct Reference {
  /// A human-readable name of the reference, such as "the source".
  std::string against;
  CheckOptions options;
  ir::ReferenceData reference_data;
};

struct Case {
  Loaded model;
  std::vector<Reference> references = {};
  int recordings = 0;
};

/// Returns the examples of an NNAPI spec that Android accepts, or {""} for any other model.
support::Strings examples_to_try(const std::filesystem::path& model);

/// Loads a model and its recordings. Adds the files that it or the references read to `files`, even
/// if it fails.
Case load_case(const Source& source, support::InputFiles& files);

}  // namespace graphferry::driver
