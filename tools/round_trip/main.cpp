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

Exit codes: 0 nothing failed, 1 different numbers, 2 bad input or usage,
3 a model is valid but not convertible, 5 a fault of graphferry's own.
Of several, 5 counts, or else the lowest above 0.)";

ExitCode exit_code_of(Outcome outcome, bool allows_unsupported) {
  if (outcome == Outcome::Internal) return kInternal;
  if (outcome == Outcome::Mismatch) return kMismatch;
  if (outcome == Outcome::BadInput) return kBadInput;
  return outcome == Outcome::Unsupported && !allows_unsupported ? kUnsupported : kDone;
}

/// The model comes last, so that rows line up though each is printed as soon as it is known.
void print_row(const std::vector<std::string>& hops, const std::string& recordings,
               const std::string& error, const std::string& model) {
  for (const std::string& hop : hops) print(fmt::format("{:13}", hop));
  print(fmt::format("{:>10}  {:>13}  {}\n", recordings, error, printable(model)));
}

void print_result(const RoundTrip& trip, const std::vector<std::string>& chain) {
  if (static bool has_heading = false; !std::exchange(has_heading, true))
    print_row(chain, "recordings", "largest error", "model");
  std::vector<std::string> cells(chain.size(), "-");
  double error = 0;
  for (size_t i = 0; i < trip.hops.size(); ++i) {
    cells[i] = name_of(trip.hops[i].outcome);
    error = std::max(error, trip.hops[i].largest_error);
  }
  print_row(cells, std::to_string(trip.recordings), fmt::format("{:.2g}", error), trip.name());
  for (const Hop& hop : trip.hops) {
    if (!hop.detail.empty()) print(fmt::format("  {}: {}\n", hop.format, printable(hop.detail)));
  }
}

int execute(int argc, const char* const* argv) {
  std::vector<std::filesystem::path> paths;
  RoundTripOptions options;
  std::filesystem::path junit;
  bool allows_unsupported = false;
  CLI::App app(
      "Takes models through a chain of formats, and compares each hop with the source and with "
      "recorded outputs.",
      "graphferry-round-trip");
  app.set_version_flag("--version", "graphferry " + version());
  app.add_option("PATH", paths, "Models, or folders to search for them")->required()->type_name("");
  app.add_option("--chain", options.chain, "The formats, in order. Default: pdmodel,json,onnx")
      ->type_name("FORMAT,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--junit", junit, "Write the results as JUnit XML")->type_name("FILE");
  app.add_flag("--allow-unsupported", allows_unsupported, "Don't fail on a model that is refused");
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

  const std::vector<RoundTrip> results =
      round_trip(paths, options, [&](const RoundTrip& trip) { print_result(trip, options.chain); });
  std::map<Outcome, int> counts;
  for (const RoundTrip& trip : results) ++counts[trip.outcome()];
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
