#pragma once

#include "frontends/common/frontend.h"
#include "graphferry/graphferry.h"

// Finds the file that holds a model's graph, and the frontend for it.
namespace graphferry::driver {

/// Returns every frontend, in the order in which they are asked to recognize a file.
std::vector<const frontends::common::Frontend*> all_frontends();
/// Returns the frontend that recognizes the file's contents, or null.
const frontends::common::Frontend* frontend_recognizing(const support::MappedFile& file);
/// Returns the frontend for the file that the user chose. Fails if there is none.
const frontends::common::Frontend& frontend_for(const support::MappedFile& file);

/// Returns the file if the caller supplied it in memory.
std::optional<support::MappedFile> in_memory_file(const Source& source,
                                                  const std::filesystem::path& path);
/// Opens the graph that `source.path` stands for. That is a file, a folder or an archive with one
/// model, a path within an archive, or the prefix of a Paddle model. The other files of an archive
/// are mounted in `files`.
support::MappedFile open_graph(const Source& source, support::InputFiles& files);

}  // namespace graphferry::driver
