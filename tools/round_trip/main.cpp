#include <fmt/core.h>
#include <graphferry/round_trip.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <sstream>

#include "tools/cli/console.h"
#include "tools/cli/present.h"

namespace graphferry::cli {
namespace {

constexpr const char* kFooter = R"(Example:
  graphferry-round-trip models/ --junit round-trip.xml

Exit codes: 0 nothing failed, 1 a mismatch, 2 bad input or usage,
3 a model is valid but not supported, 5 internal error (a bug in graphferry).
If several apply, the exit code is 5 if that is one of them, or else the lowest above 0.)";

ExitCode exit_code_of(Outcome outcome, bool allows_unsupported) {
  if (outcome == Outcome::Internal) return kInternal;
  if (outcome == Outcome::Mismatch) return kMismatch;
  if (outcome == Outcome::BadInput) return kBadInput;
  return outcome == Outcome::Unsupported && !allows_unsupported ? kUnsupported : kDone;
}

/// Prints one row of the table. The model's name comes last, so that the columns line up even
/// though each row is printed as soon as it is ready.
void print_row(const std::vector<std::string>& hops, const std::string& recordings,
               const std::string& error, const std::string& model) {
  for (const std::string& hop : hops) print(fmt::format("{:13}", hop));
  print(fmt::format("{:>10}  {:>13}  {}\n", recordings, error, printable(model)));
}

void print_result(const RoundTrip& result, const std::vector<std::string>& chain) {
  if (static bool has_heading = false; !std::exchange(has_heading, true))
    print_row(chain, "recordings", "largest error", "model");
  std::vector<std::string> cells(chain.size(), "-");
  double error = 0;
  for (size_t i = 0; i < result.hops.size(); ++i) {
    cells[i] = name_of(result.hops[i].outcome);
    error = std::max(error, result.hops[i].largest_error);
  }
  print_row(cells, std::to_string(result.recordings), fmt::format("{:.2g}", error), result.name());
  for (const Hop& hop : result.hops) {
    if (!hop.detail.empty()) print(fmt::format("  {}: {}\n", hop.format, printable(hop.detail)));
  }
}

int execute(int argc, const char* const* argv) {
  std::vector<std::filesystem::path> paths;
  RoundTripOptions options;
  std::filesystem::path junit;
  bool allows_unsupported = false;
  CLI::App app(
      "Converts models through a chain of formats, and compares each result with the source and "
      "with recorded outputs.",
      "graphferry-round-trip");
  app.allow_windows_style_options(false);
  app.set_version_flag("--version", "graphferry " + version());
  app.add_option("PATH", paths, "Models, or folders to search for them")->required()->type_name("");
  app.add_option("--chain", options.chain, "The formats, in order. Default: pdmodel,json,onnx")
      ->type_name("FORMAT,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--junit", junit, "Write the results as JUnit XML")->type_name("FILE");
  app.add_flag("--allow-unsupported", allows_unsupported, "Don't fail on an unsupported model");
  app.add_option("--atol", options.atol, "Absolute tolerance")->check(CLI::NonNegativeNumber);
  app.add_option("--rtol", options.rtol, "Relative tolerance")->check(CLI::NonNegativeNumber);
  app.footer(kFooter);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream help;
    if (app.exit(error, help) != 0) return kBadInput;
    print(help.str());
    return kDone;
  }

  const std::vector<RoundTrip> results = round_trip(
      paths, options, [&](const RoundTrip& result) { print_result(result, options.chain); });
  std::map<Outcome, int> counts;
  for (const RoundTrip& result : results) ++counts[result.outcome()];
  print(fmt::format("{} {}", results.size(), results.size() == 1 ? "model" : "models"));
  for (const auto& [outcome, count] : counts)
    print(fmt::format(", {} {}", count, name_of(outcome)));
  print("\n");
  if (!junit.empty()) write_junit(results, junit);
  return counts.empty() ? kDone : exit_code_of(counts.rbegin()->first, allows_unsupported);
}

}  // namespace
}  // namespace graphferry::cli

int main(int argc, char** argv) {
  return graphferry::cli::run_program("graphferry-round-trip",
                                      [&] { return graphferry::cli::execute(argc, argv); });
}
