// The program that the web page runs in its worker. Its argument is a request in JSON. It prints
// the answer as the command line's --json does, and its progress on standard error.
#include <fmt/core.h>
#include <graphferry/progress.h>

#include <nlohmann/json.hpp>

#include "tools/cli/present.h"

namespace graphferry::web {
namespace {

using Json = nlohmann::json;

Source source_of(const Json& request) {
  Source source = {request.at("path").get<std::string>()};
  const auto read = [&](const char* key, auto& field) { field = request.value(key, field); };
  read("example", source.example);
  read("signature", source.signature);
  read("shapes", source.input_shapes);
  read("outputs", source.outputs);
  read("nms", source.nms);
  read("dequantize", source.dequantize);
  read("channelsFirst", source.channels_first);
  return source;
}

ConvertOptions options_of(const Json& request) {
  ConvertOptions options;
  options.target = request.value("target", "");
  options.fp16 = request.value("fp16", false);
  if (request.contains("opset")) options.opset = request.at("opset").get<int>();
  options.check = CheckOptions{.report = request.at("report").get<std::string>()};
  return options;
}

std::string answer(const Json& request) {
  const std::string command = request.at("command");
  if (command == "about") return Json{{"version", version()}, {"targets", targets()}}.dump() + "\n";
  if (command == "inspect")
    return cli::to_json(inspect(source_of(request), request.value("target", "")));
  const std::string output = request.at("output");
  return cli::to_json(
      cli::Conversion{output, convert(source_of(request), output, options_of(request))});
}

/// Returns a callback that prints lines such as "progress 40 running the source".
ProgressListener::Callback progress_printer() {
  return [last = std::string()](std::string_view activity, double share) mutable {
    std::string line = fmt::format("progress {:.0f} {}\n", 100 * share, activity);
    if (line != last) fmt::print(stderr, "{}", line);
    last = std::move(line);
  };
}

std::string answer_or_error(std::string_view request) {
  try {
    const ProgressListener listener(progress_printer());
    return answer(Json::parse(request));
  } catch (const Error& error) {
    return cli::to_json(error);
  } catch (const std::exception& error) {
    return cli::to_json(Error(Error::Kind::Internal, error.what()));
  }
}

}  // namespace
}  // namespace graphferry::web

int main(int argc, char** argv) {
  const std::string answer = graphferry::web::answer_or_error(argc > 1 ? argv[1] : "");
  return std::fputs(answer.c_str(), stdout) < 0 ? 1 : 0;
}
