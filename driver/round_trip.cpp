#include "graphferry/round_trip.h"

#include <random>
#include <set>

#include "check/check.h"
#include "driver/guarded.h"
#include "driver/load.h"
#include "driver/round_trip_cases.h"
#include "driver/staged_model.h"
#include "support/error.h"

namespace graphferry {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder()
      : path_(fs::temp_directory_path() /
              fmt::format("graphferry-{:08x}", std::random_device()())) {
    support::require(fs::create_directory(path_), "{}: it exists already", path_.string());
    fs::permissions(path_, fs::perms::owner_all);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

std::set<fs::path> find_models(const fs::path& path) {
  support::require(fs::exists(path), "{}: there is no such file or folder", path.string());
  if (!fs::is_directory(path)) return {path};
  std::set<fs::path> models;
  for (auto entry = fs::recursive_directory_iterator(path); entry != end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      // Accept these extensions whatever the content, so that a damaged model is reported.
      const fs::path extension = entry->path().extension();
      if (extension == ".onnx" || extension == ".pdmodel" || driver::is_model(entry->path()))
        models.insert(entry->path());
    }
  }
  support::require(!models.empty(), "{}: the folder holds no model", path.string());
  return models;
}

/// Runs `work`, and records any error as the hop's outcome.
void attempt(Hop& hop, const fs::path& model, const std::function<void()>& work) {
  try {
    driver::guarded(model, work);
  } catch (const Error& error) {
    hop.outcome = error.kind() == Error::Kind::Unsupported ? Outcome::Unsupported
                  : error.kind() == Error::Kind::BadInput  ? Outcome::BadInput
                                                           : Outcome::Internal;
    hop.detail = error.what();
  }
}

void note(const CheckResult& result, const std::string& against, Hop& hop) {
  for (const Difference& output : result.outputs)
    hop.largest_error = std::max(hop.largest_error, output.largest_error);
  if (result.verdict == Verdict::Match || hop.outcome == Outcome::Mismatch) return;
  hop.outcome = result.first_mismatch ? Outcome::Mismatch : Outcome::Unchecked;
  std::string cause = result.reason;
  if (const std::optional<Mismatch>& first = result.first_mismatch) {
    cause = fmt::format("{}: {}", first->difference.tensor, first->difference.detail);
    if (!first->source_op.empty())
      cause += fmt::format(", from {} ({})", first->place, first->source_op);
  }
  hop.detail = fmt::format("against {}: {}", against, cause);
}

RoundTrip run_round_trip(const Source& given, const RoundTripOptions& options) {
  RoundTrip result = {given.path, given.example};
  std::optional<driver::Case> start;
  Hop reading = {"source"};
  support::InputFiles files;
  attempt(reading, given.path, [&] { start.emplace(driver::load_case(given, files)); });
  result.files = support::map(files.entries(), [](const auto& file) { return file.path; });
  if (!start) {
    result.hops.push_back(reading);
    return result;
  }
  result.recordings = start->recordings;

  const TemporaryFolder folder;
  std::optional<driver::Loaded> latest;
  for (const std::string& format : options.chain) {
    const fs::path file = folder.path() / fmt::format("hop{}.{}", result.hops.size() + 1, format);
    Hop& hop = result.hops.emplace_back(Hop{format});
    attempt(hop, given.path, [&] {
      const ConvertOptions plain;
      driver::StagedModel staged(file, plain);
      staged.write((latest ? *latest : start->model).graph, staged.backend().passes());
      staged.commit();
      latest = driver::read_back({file});
      for (driver::Reference reference : start->references) {
        reference.options.atol = options.atol;
        reference.options.rtol = options.rtol;
        note(checker::check_graphs(start->model.graph, latest->graph, reference.options,
                                   {reference.reference_data}),
             reference.against, hop);
      }
    });
    if (hop.outcome > Outcome::Unchecked) break;
  }
  return result;
}

/// Escapes text for XML. XML can't represent most control characters or invalid UTF-8, so
/// everything except printable ASCII is escaped.
std::string escaped(const std::string& text) {
  std::string safe;
  for (const unsigned char byte : text) {
    safe += std::string_view("<>&\"\n").find(static_cast<char>(byte)) != std::string_view::npos
                ? fmt::format("&#{};", int{byte})
            : byte < ' ' || byte > '~' ? fmt::format("\\x{:02x}", byte)
                                       : std::string(1, static_cast<char>(byte));
  }
  return safe;
}

}  // namespace

const char* name_of(Outcome outcome) {
  constexpr std::array kNames = {"match",     "unchecked", "unsupported",
                                 "bad-input", "mismatch",  "internal"};
  return kNames.at(static_cast<size_t>(outcome));
}

Outcome RoundTrip::outcome() const {
  return hops.empty() ? Outcome::Unchecked : std::ranges::max(hops, {}, &Hop::outcome).outcome;
}

std::string RoundTrip::name() const {
  return model.string() + (example.empty() ? "" : ":" + example);
}

std::vector<RoundTrip> round_trip(const std::vector<fs::path>& paths,
                                  const RoundTripOptions& options,
                                  const std::function<void(const RoundTrip&)>& report) {
  return driver::guarded(paths.empty() ? fs::path() : paths[0], [&] {
    support::require(!options.chain.empty(), "the chain has no format");
    for (const std::string& format : options.chain) {
      support::require(support::contains(support::Strings{"pdmodel", "json", "onnx"}, format),
                       "--chain: invalid format '{}'. Use pdmodel, json or onnx", format);
    }
    std::set<fs::path> models;
    for (const fs::path& path : paths) models.merge(find_models(path));
    std::vector<RoundTrip> results;
    for (const fs::path& model : models) {
      for (const std::string& example : driver::examples_to_try(model)) {
        results.push_back(run_round_trip({.path = model, .example = example}, options));
        if (report) report(results.back());
      }
    }
    return results;
  });
}

void write_junit(const std::vector<RoundTrip>& results, const fs::path& path) {
  std::string cases;
  std::map<std::string, int> counts;
  for (const RoundTrip& result : results) {
    for (size_t i = 0; i < result.hops.size(); ++i) {
      const Hop& hop = result.hops[i];
      const std::string element = hop.outcome == Outcome::Mismatch   ? "failure"
                                  : hop.outcome >= Outcome::BadInput ? "error"
                                                                     : "skipped";
      ++counts["all"];
      cases += fmt::format(R"(    <testcase classname="{}" name="{} {}">)", escaped(result.name()),
                           i + 1, escaped(hop.format));
      if (hop.outcome != Outcome::Match) {
        ++counts[element];
        cases += fmt::format(R"(<{} message="{}: {}"/>)", element, name_of(hop.outcome),
                             escaped(hop.detail));
      }
      cases += "</testcase>\n";
    }
  }
  driver::guarded(path, [&] {
    driver::OutputGuard guard({});
    for (const RoundTrip& result : results) {
      for (const fs::path& input : result.files) guard.protect(input);
    }
    guard.claim(path);
    support::StagedFile file(path);
    file.write(fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="graphferry round trip" tests="{}" failures="{}" errors="{}" skipped="{}">
{}  </testsuite>
</testsuites>
)",
                           counts["all"], counts["failure"], counts["error"], counts["skipped"],
                           cases));
    file.commit();
  });
}

}  // namespace graphferry
