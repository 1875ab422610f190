#pragma once

#include <functional>

#include "graphferry/graphferry.h"

#pragma GCC visibility push(default)

/// Takes models through a chain of formats, and compares each hop with where it started.
namespace graphferry {

struct RoundTripOptions {
  /// Each is "pdmodel", "json" or "onnx", and is converted from the one before.
  std::vector<std::string> chain = {"pdmodel", "json", "onnx"};
  /// As in `CheckOptions`. They replace a recording's own.
  std::optional<double> atol = {};
  std::optional<double> rtol = {};
};

/// From the best to the worst.
enum class Outcome { Match, Unchecked, Unsupported, BadInput, Mismatch, Internal };

/// "match", "unchecked", "unsupported", "bad-input", "mismatch" or "internal".
const char* name_of(Outcome outcome);

struct Hop {
  /// One of the chain, or "source" if the model itself can't be read.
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
  /// They end with the first that is worse than unchecked.
  std::vector<Hop> hops = {};
  /// The files that were read: the graph, its weights and its recordings.
  std::vector<std::filesystem::path> files = {};

  /// The worst of the hops'.
  Outcome outcome() const;
  /// The model's path, and ":EXAMPLE" if it has one.
  std::string name() const;
};

/// Each path is a model, or a folder that is searched to any depth. What goes wrong with one model
/// is part of its result. It is an error only if an option is wrong, or a path holds no model.
/// `report` sees each result as soon as it is known.
std::vector<RoundTrip> round_trip(const std::vector<std::filesystem::path>& paths,
                                  const RoundTripOptions& options = {},
                                  const std::function<void(const RoundTrip&)>& report = {});

/// Writes a test case for each hop. The file appears whole or not at all, and may not replace one
/// that was read for the results.
void write_junit(const std::vector<RoundTrip>& results, const std::filesystem::path& path);

}  // namespace graphferry

#pragma GCC visibility pop
