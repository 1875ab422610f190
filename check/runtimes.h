#pragma once

#include "check/trial.h"

// Our evaluator can see neither a misreading of the source nor a fault of the user's runtime. This
// compares its results with those of the real programs.
namespace graphferry::checker {

/// What a real runtime made of a model.
struct RuntimeAnswer {
  enum class Status {
    Missing,   ///< It is not installed.
    NoAnswer,  ///< It hung, or is too old for the file. That says nothing about the model.
    Failed,    ///< It rejected the model, or crashed on it.
    Ran,
  };

  /// The outputs for one set of inputs, or why there are none.
  struct Result {
    ir::Tensors outputs;
    std::string error;
  };

  Status status = Status::Missing;
  std::string version = {};
  std::string detail = {};
  std::vector<Result> results = {};
  /// If set, why a difference in this release of the runtime proves nothing.
  std::string caveat = {};
};

/// A real runtime, with the model that it is to run.
struct Runtime {
  enum class Settings { Default, WithoutOptimizations };

  std::string name;
  /// Runs the model on each set of inputs. Both are in the order of the model's own ports. If this
  /// is empty, `obstacle` says why the runtime can't be asked.
  std::function<RuntimeAnswer(const std::vector<ir::Tensors>&, Settings)> run = {};
  std::string obstacle = {};
  /// Whether `WithoutOptimizations` changes anything.
  bool can_disable_optimizations = false;
  /// The error of the runtime's own kernels, as a fraction of an output's largest value.
  double approximation = 0;
};

struct Runtimes {
  std::optional<Runtime> source = {};
  std::optional<Runtime> converted = {};
};

struct RuntimeFindings {
  std::vector<RuntimeResult> results = {};
  /// Phrases such as "the source in Paddle 2.6.2", for the summary.
  support::Strings checked = {};
  support::Strings not_checked = {};
  /// The first run on which a runtime disagrees with our evaluator.
  std::optional<Run> mismatch = {};
};

/// Repeats these runs, which must not have been mismatches, in the runtimes. `are_users` says that
/// the user gave their inputs.
RuntimeFindings ask_runtimes(const CheckContext& context, const Runtimes& runtimes,
                             const std::vector<const Run*>& runs, bool are_users);

}  // namespace graphferry::checker
