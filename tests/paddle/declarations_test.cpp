#include <fstream>
#include <list>
#include <set>

#include "frontends/paddle/translator.h"
#include "frontends/paddle/versions.h"
#include "frontends/paddle/weights.h"
#include "tests/support/recordings.h"

// Protobuf graphs declare their variables too unreliably for the reader to stop on a contradiction.
// Here every contradiction must be one of tests/paddle/untrue_declarations.tsv.
namespace graphferry::testing {
namespace {

namespace paddle = frontends::paddle;

/// Reads a graph as if its declarations were as reliable as those of Paddle 3. Gives a line for
/// each contradiction, with the operator and the two types.
Strings contradictions_in(const fs::path& path) {
  const MappedFile file(path);
  paddle::Program program = paddle::read_protobuf_graph(file.bytes(), paddle::table());
  bring_up_to_date(program);
  // A variable has one declaration, which can't describe each of several writes.
  std::map<std::string, Strings> writers;
  for_each_op(program.main, [&](const frontends::common::SourceOp& op) {
    for (const auto& [slot, variables] : op.outputs) {
      for (const std::string& variable : variables) writers[variable].push_back(op.location);
    }
  });
  for (const auto& [variable, type] : program.declared_types) {
    // Before 2.5 there were no scalars, and an empty shape means an unknown one.
    const bool is_unknown = type.rank() == 0 && program.release < paddle::release(2, 5);
    if (writers[variable].size() == 1 && !is_unknown)
      program.result_types.emplace(std::pair(writers[variable][0], variable), type);
  }

  InputFiles files;
  const Tensors weights = load_weights(program.parameters, {path, {}}, files)
                              .value_or(zero_weights(program.parameters));
  const frontends::common::ImportOptions options = {evaluator::folding(), {}};
  frontends::common::Imported result;
  paddle::Translator translator(program, options, result);
  translator.add_inputs_and_weights(weights);
  translator.translate(program.main, program.output_names, program.declared_types);

  Strings found;
  for (const frontends::common::Obstacle& obstacle : result.obstacles) {
    const size_t start = obstacle.reason.find("its output "), end = obstacle.reason.find(", so it");
    if (obstacle.reason.starts_with("the file declares"))
      found.push_back(obstacle.op + ": " + obstacle.reason.substr(start, end - start));
  }
  return found;
}

/// Expects just the listed contradictions in `graphs`, whose names all start with `prefix`.
void expect_only_listed(const std::string& prefix, const std::map<std::string, fs::path>& graphs) {
  ASSERT_FALSE(graphs.empty());
  std::set<std::string> listed;
  std::ifstream list(repository("tests/paddle/untrue_declarations.tsv"));
  for (std::string line; std::getline(list, line);) {
    if (line.starts_with(prefix)) listed.insert(line.substr(0, line.rfind('\t')));
  }
  for (const auto& [name, path] : graphs) {
    Strings found;
    const std::string error = error_of([&] { found = contradictions_in(path); });
    if (error != "no error") found = {error};
    for (const std::string& contradiction : found) {
      const std::string line = fmt::format("{}{}\t{}", prefix, name, contradiction);
      EXPECT_EQ(listed.erase(line), 1) << "not listed: " << line;
    }
  }
  EXPECT_THAT(listed, ::testing::IsEmpty()) << "these are listed, but were not found";
}

TEST(PaddleDeclarations, AgreeWithInferenceInTheRecordedCases) {
  std::list<Scratch> folders;
  std::map<std::string, fs::path> graphs;
  for (const auto& [name, recording] : recordings("paddle")) {
    if (!recording.is_json()) graphs[name] = recording.stage(folders.emplace_back()).path;
  }
  expect_only_listed("recordings/", graphs);
}

TEST(PaddleDeclarations, AgreeWithInferenceInTheCorpus) {
  const char* corpus = std::getenv("GRAPHFERRY_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "tools/judge-corpus runs this, with GRAPHFERRY_CORPUS set";
  std::map<std::string, fs::path> graphs;
  for (const char* group : {"paddle", "paddle_exports", "paddle_ops"}) {
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(fs::path(corpus) / group)) {
      const fs::path& path = entry.path();
      if (path.extension() == ".pdmodel" || path.filename() == "__model__")
        graphs[path.lexically_relative(corpus).generic_string()] = path;
    }
  }
  expect_only_listed("corpus/", graphs);
}

}  // namespace
}  // namespace graphferry::testing
