#pragma once

#include <functional>

#include "graphferry/graphferry.h"

#pragma GCC visibility push(default)

/// Converts models through a chain of formats, and compares the result of each conversion (a "hop")
/// with the original.
namespace graphferry {

struct RoundTripOptions {
  /// Each is "pdmodel", "json" or "onnx", and is converted from the one before.
  std::vector<std::string> chain = {"pdmodel", "json", "onnx"};
  /// Tolerances, as in `CheckOptions`. They override those of a recording.
  std::optional<double> atol = {};
  std::optional<double> rtol = {};
};

/// From the best to the worst.
enum class Outcome { Match, Unchecked, Unsupported, BadInput, Mismatch, Internal };

/// "match", "unchecked", "unsupported", "bad-input", "mismatch" or "internal".
const char* name_of(Outcome outcome);

struct Hop {
  /// A format of the chain, or "source" if the original model can't be read.
  std::string format;
  Outcome outcome = Outcome::Match;
  /// Why it is not a match.
  std::string detail = {};
  /// The largest absolute difference, from the source or from a recording.
  double largest_error = 0;
};

struct RoundTrip {
  std::filesystem::path model;
  /// Which example, if the model is an NNAPI spec.
  std::string example;
  /// How many recorded runs each hop is compared with, besides the source.
  int recordings = 0;
  /// The list ends at the first hop whose outcome is worse than `Unchecked`.
  std::vector<Hop> hops = {};
  /// The files that were read: the graph, its weights and its recordings.
  std::vector<std::filesystem::path> files = {};

  /// Returns the worst outcome of any hop.
  Outcome outcome() const;
  /// The model's path, and ":EXAMPLE" if it has one.
  std::string name() const;
};

/// Runs the round trips. Each path is a model, or a folder that is searched recursively. A failure
/// of one model is recorded in its result. The function throws only if an option is invalid or a
/// path has no model. `report` is called with each result as soon as it is ready.
std::vector<RoundTrip> round_trip(const std::vector<std::filesystem::path>& paths,
                                  const RoundTripOptions& options = {},
                                  const std::function<void(const RoundTrip&)>& report = {});

/// Writes JUnit XML with a test case for each hop. The file is written atomically, and may not
/// replace a file that the round trips read.
void write_junit(const std::vector<RoundTrip>& results, const std::filesystem::path& path);

}  // namespace graphferry

#pragma GCC visibility pop
