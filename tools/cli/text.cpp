#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "tools/cli/present.h"

namespace graphferry::cli {
namespace {

/// The summary lists at most this many inputs, outputs or branches, so that the verdict stays easy
/// to find.
constexpr size_t kMaxLinesOfOneKind = 6;

/// A line break within the text, which may come from a model's names, is indented. It then can't
/// pass for a line of ours, such as the verdict.
std::string line(std::string_view label, const std::string& text) {
  std::string result = fmt::format("{:<9} ", label);
  for (const char c : text) result += c == '\n' ? "\n          " : std::string(1, c);
  return result + '\n';
}

/// Returns the length of the UTF-8 character at the start of the text, or 0 if there is none.
size_t character_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  const size_t length = first < 0xC2 || first > 0xF4 ? 0 : std::countl_one(first);
  const auto continues = [](char c) { return (c & 0xC0) == 0x80; };
  return length > 0 && length <= text.size() &&
                 std::ranges::all_of(text.substr(1, length - 1), continues)
             ? length
             : 0;
}

/// Whether it is a C0 or C1 control other than the line feed, or changes the direction of the text.
bool is_control(std::string_view character) {
  const auto within = [&](std::string_view first, std::string_view last) {
    return first <= character && character <= last;
  };
  return (character < " " && character != "\n") || within("\x7F", "\xC2\x9F") ||
         within("\xE2\x80\xAA", "\xE2\x80\xAE") || within("\xE2\x81\xA6", "\xE2\x81\xA9");
}

std::string describe(const Port& port) {
  if (port.type.empty()) return port.name;
  return fmt::format("{}: {}[{}]", port.name, port.type,
                     fmt::join(port.shape.value_or(std::vector<std::string>{"..."}), ", "));
}

std::string port_lines(std::string_view label, const std::vector<Port>& ports,
                       size_t max_ports = SIZE_MAX) {
  std::string text;
  for (size_t i = 0; i < std::min(ports.size(), max_ports); ++i)
    text += line(label, describe(ports[i]));
  return ports.size() > max_ports
             ? text + line(label, fmt::format("and {} more", ports.size() - max_ports))
             : text;
}

std::string warning_lines(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) text += line("warning", warning);
  return text;
}

std::string size_of(int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e6 ? fmt::format("{:.1f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

std::string left_out_lines(const std::vector<std::string>& examples) {
  std::string text;
  for (const std::string& name : examples)
    text += line("left out", name + ", which Android expects to fail");
  return text;
}

/// Describes how close a match is, as in "largest error 0.003 of the tolerance".
std::string closeness(const CheckResult& result) {
  double relative = 0, steps = -1;
  for (const Difference& output : result.outputs) {
    if (output.in_steps) steps = std::max(steps, output.largest_error);
    if (!output.in_steps) relative = std::max(relative, output.error_over_tolerance);
  }
  std::string text = !std::ranges::all_of(result.outputs, &Difference::matches) ? "up to rounding"
                     : relative > 0 ? fmt::format("largest error {:.2g} of the tolerance", relative)
                     : steps > 0    ? fmt::format("largest error {} quantization step{}", steps,
                                               steps == 1 ? "" : "s")
                                    : "identical outputs";
  if (result.similarity)
    text += fmt::format(", cosine similarity {:.6f} to the float model", *result.similarity);
  return text;
}

std::string blame_lines(const Mismatch& first) {
  if (first.blame != Blame::Writing)
    return line("at fault", first.blame == Blame::Reading ? "graphferry's reading of the source"
                                                          : "the runtime");
  if (first.source_op.empty()) return "";
  std::string text =
      line("first at", fmt::format("{} ({})", first.place, first.source_op)) +
      line("", fmt::format("{}: {}", first.difference.tensor, first.difference.detail));
  if (first.span.size() > 1)
    text += line("span", fmt::format("{} operators from {} to {} could not be compared one by one, "
                                     "and any of them may hold the fault",
                                     first.span.size(), first.span.front(), first.span.back()));
  return first.row.empty() ? text : text + line("read by", first.row);
}

std::string coverage_lines(const CheckResult& result) {
  std::string text = result.coverage.empty() ? "" : line("checked", result.coverage);
  const std::vector<std::string>& branches = result.unchecked_branches;
  for (size_t i = 0; i < std::min(branches.size(), kMaxLinesOfOneKind); ++i)
    text += line("never ran", branches[i]);
  for (const std::string& note : result.notes) text += line("note", note);
  return text;
}

}  // namespace

std::string to_text(const Conversion& conversion) {
  const ConvertResult& result = conversion.result;
  const std::string outcome =
      !result.is_accepted
          ? line("left", conversion.output + " unchanged, because the check did not pass")
          : line("wrote", fmt::format("{}: {}, {} nodes, {}", conversion.output,
                                      result.target_format, result.nodes, size_of(result.bytes)));
  return line("read", result.source_format) +
         port_lines("input", result.inputs, kMaxLinesOfOneKind) +
         port_lines("output", result.outputs, kMaxLinesOfOneKind) + warning_lines(result.warnings) +
         outcome + to_text(result.check);
}

std::string to_text(const CheckResult& result) {
  if (result.verdict == Verdict::Unchecked) return line("unchecked", result.reason);
  std::string sample = result.inputs.empty() ? "no inputs" : describe(result.inputs[0]);
  if (result.inputs.size() > 1) sample += fmt::format(" and {} more", result.inputs.size() - 1);
  if (!result.recording.empty()) sample += ", against the expected outputs of " + result.recording;
  if (result.verdict == Verdict::Match) {
    if (result.runs > 1) sample += fmt::format(", in one of {} runs", result.runs);
    return line("match", fmt::format("{}, on {}", closeness(result), sample)) +
           coverage_lines(result);
  }
  std::string text = line("mismatch", "on " + sample);
  for (const Difference& output : result.outputs) {
    if (!output.matches) text += line("", output.tensor + ": " + output.detail);
  }
  if (result.first_mismatch) text += blame_lines(*result.first_mismatch);
  return text + coverage_lines(result);
}

std::string to_text(const RunResult& result) {
  return warning_lines(result.warnings) + port_lines("output", result.outputs);
}

std::string to_text(const ExampleResults<ConvertResult>& results) {
  const bool is_written = are_written(results);
  std::string text;
  for (const auto& [name, output, result] : results.done) {
    text += line(is_written ? "wrote" : "example", is_written ? output.string() : name) +
            warning_lines(result.warnings) + to_text(result.check);
  }
  text += left_out_lines(results.left_out);
  return is_written ? text
                    : text + line("left", "the folder unchanged, because a check did not pass");
}

std::string to_text(const ExampleResults<RunResult>& results) {
  std::string text;
  for (const auto& entry : results.done)
    text += line("wrote", entry.output.string()) + to_text(entry.result);
  return text + left_out_lines(results.left_out);
}

std::string to_text(const ModelInfo& model) {
  std::vector<std::string> counts;
  counts.reserve(model.operators.size());
  for (const auto& [name, count] : model.operators)
    counts.push_back(fmt::format("{} x{}", name, count));
  std::string text =
      line("format", model.format) + port_lines("input", model.inputs) +
      port_lines("output", model.outputs) +
      line("weights", fmt::format("{} tensors, {}", model.weights, size_of(model.weight_bytes))) +
      line("operators", fmt::format("{}", fmt::join(counts, ", "))) + warning_lines(model.warnings);
  for (const std::string& example : model.examples) text += line("example", example);
  for (const std::string& signature : model.signatures) text += line("signature", signature);
  for (const Obstacle& obstacle : model.obstacles) {
    text += line("blocked", fmt::format("{} x{} ({}): {}", obstacle.op, obstacle.count,
                                        obstacle.first_place, obstacle.reason));
  }
  if (!model.remedy.empty()) text += line("remedy", model.remedy);
  if (!model.obstacles.empty()) return text;
  return text +
         line("supported", "every operator" + (model.target.empty() ? "" : ", in " + model.target));
}

std::string to_text(const std::vector<TensorInfo>& tensors) {
  size_t width = 0;
  for (const TensorInfo& tensor : tensors) width = std::max(width, tensor.op.size());
  std::string text;
  for (const TensorInfo& tensor : tensors)
    text += line(fmt::format("{:<{}}", tensor.op, width), describe(tensor.port));
  return text;
}

std::string to_text(const std::vector<OperatorInfo>& operators) {
  std::string text;
  for (const OperatorInfo& op : operators) {
    text += fmt::format("{:<12} {:<48} {}\n", op.format, op.name,
                        !op.refusal.empty() ? "refused: " + op.refusal
                        : op.is_recorded    ? "supported, tested against a recording"
                                            : "supported, no recording");
  }
  return text;
}

std::string printable(const std::string& text) {
  std::string safe;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t length = character_length(rest);
    const std::string_view character = rest.substr(0, std::max<size_t>(length, 1));
    rest.remove_prefix(character.size());
    if (length > 0 && !is_control(character)) {
      safe += character;
      continue;
    }
    for (const char byte : character)
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
  return safe;
}

}  // namespace graphferry::cli
