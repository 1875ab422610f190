#pragma once

#include "driver/load.h"

// What a round trip starts from: a model, and the recordings that lie beside it.
namespace graphferry::driver {

/// One comparison that each hop has to pass.
struct Reference {
  /// For a person, such as "the source".
  std::string against;
  CheckOptions options;
  ir::ReferenceData reference_data;
};

struct Case {
  Loaded model;
  std::vector<Reference> references = {};
  int recordings = 0;
};

/// The examples of an NNAPI spec that Android accepts, or else just "".
support::Strings examples_to_try(const std::filesystem::path& model);

/// Adds what it reads, and what the references will read, to `files`, even if it fails.
Case load_case(const Source& source, support::InputFiles& files);

}  // namespace graphferry::driver
