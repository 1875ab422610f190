#pragma once

#include <functional>

#include "frontends/common/import.h"
#include "graphferry/graphferry.h"
#include "ir/reference_data.h"
#include "support/os/input_files.h"

namespace graphferry::driver {

enum class Purpose { Inspect, Use };

struct Loaded : frontends::common::Imported {
  ir::ReferenceData reference_data = {};
  /// The names of all the models in the file, where it can hold several.
  support::Strings examples = {};
  /// The file that holds the graph.
  std::filesystem::path path = {};
  /// All that was read for it: the graph, its weights, mappings and any other side file.
  support::InputFiles files = {};
};

/// Whether the file starts as a model of some format does.
bool is_model(const std::filesystem::path& file);

/// Finds the model, tells its format and reads it. For use, it must have no obstacles.
Loaded load(const Source& source, Purpose purpose);
/// The same, and adds what it reads to `files` even if it then fails.
Loaded load(const Source& source, Purpose purpose, support::InputFiles& files);
/// Loads a model that we have just written, so that any error in it is an internal one.
Loaded read_back(const Source& written);

/// The same, for use, and it must not be an example that Android rejects.
Loaded load_valid(const Source& source);
/// Call it last, so that a fault that we find ourselves is told in its place.
void require_valid_example(const Loaded& model);

/// Reads an NNAPI spec once, and visits its examples in order, each fit for use. Gives the names of
/// those that it leaves out, since Android expects them to fail.
support::Strings for_each_example(
    const Source& source, const std::function<void(const std::string& name, const Loaded&)>& visit);

/// Refuses a model with obstacles, and lists them all.
void require_no_obstacles(const frontends::common::Imported& model);

/// Every operator that the formats' tables know, by format and name.
std::vector<OperatorInfo> known_operators();

}  // namespace graphferry::driver
