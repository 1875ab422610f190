#include "check/report/report.h"

#include <cmath>

#include "check/report/figures.h"
#include "check/report/html.h"
#include "support/error.h"

namespace graphferry::checker {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --good: #1a8445; --bad: #d1342b; --doubt: #b07400; --line: #8884 }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 960px; margin: 24px auto; padding: 0 16px; overflow-wrap: anywhere }
h1 { font-size: 18px; font-weight: normal }
h1 b { color: white; background: var(--tone); border-radius: 6px; padding: 3px 10px; margin-right: 6px }
h2 { font-size: 15px; margin: 22px 0 6px }
p { margin: 6px 0 }
.match, .agrees, .near-ties { --tone: var(--good) }
.mismatch, .differs, .fault { --tone: var(--bad) }
.unchecked, .unstable, .drifts { --tone: var(--doubt) }
.not { --tone: gray }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: 3px 12px 3px 0; border-bottom: 1px solid var(--line) }
th, .number, .status { white-space: nowrap }
tbody th { width: 110px }
.status { color: var(--tone) }
tr:target { background: var(--line) }
th button { all: unset; cursor: pointer }
th button:focus-visible { outline: auto }
[aria-sort=ascending] button::after { content: " ▲" }
[aria-sort=descending] button::after { content: " ▼" }
svg { width: 100%; font-size: 12px }
svg text { fill: currentColor }
path { fill: none; stroke: gray }
.carried { stroke: #3b78d8; stroke-width: 1.5 }
circle { fill: var(--tone) }
rect { fill: Canvas; stroke: var(--tone); stroke-width: 1.5 }
.fault rect { stroke-width: 3 }
.gap { fill: var(--line); stroke: none }
.grid { stroke: var(--line) }
.tolerance { stroke-dasharray: 5 3 }
.marker { stroke: var(--bad) }
@media (max-width: 600px) {
  tbody th { width: 1% }
  #operators { display: block; overflow-x: auto }
  #operators td { min-width: 110px }
}
</style>
)";

constexpr const char* kSorting = R"(<script>
for (const header of document.querySelectorAll("#operators th")) {
  header.onclick = () => {
    const sign = header.ariaSort === "descending" ? 1 : -1;
    for (const other of header.parentNode.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = document.querySelector("#operators tbody");
    const compare = (a, b) => "key" in a.dataset
      ? a.dataset.key - b.dataset.key
      : a.textContent.localeCompare(b.textContent, "en", {numeric: true});
    const rows = [...body.rows].sort((a, b) => sign * compare(a.cells[header.cellIndex], b.cells[header.cellIndex]));
    for (const row of rows) body.append(row);
  };
}
</script>
)";

std::string fact(const char* label, const std::string& text) {
  return text.empty() ? "" : fmt::format("<tr><th>{}<td>{}\n", label, html(text));
}

std::string verdict_section(const std::string& title, const CheckResult& result) {
  const char* verdict = result.verdict == Verdict::Match      ? "match"
                        : result.verdict == Verdict::Mismatch ? "mismatch"
                                                              : "unchecked";
  std::string facts = fact("Reason", result.reason);
  if (const std::optional<Mismatch>& first = result.first_mismatch;
      first && !first->source_op.empty()) {
    facts += fact("First fault", fmt::format("{}, at {}", first->source_op, first->place)) +
             fact("Seen in tensor", first->difference.tensor) +
             fact("Difference", first->difference.detail) + fact("Mapping table row", first->row);
  }
  if (const std::optional<Mismatch>& first = result.first_mismatch) {
    constexpr std::array kBlames = {"the conversion", "graphferry's reading of the source",
                                    "the runtime"};
    facts += fact("At fault", kBlames.at(static_cast<size_t>(first->blame)));
    if (first->span.size() > 1)
      facts +=
          fact("Span", fmt::format("The fault is in one of {} operators, from {} to {}",
                                   first->span.size(), first->span.front(), first->span.back()));
  }
  facts += fact("Checked", result.coverage) + fact("Expected from", result.recording);
  if (result.similarity)
    facts += fact("Similarity",
                  fmt::format("{:.6f}, as the cosine to the float model", *result.similarity));
  for (const std::string& branch : result.unchecked_branches) facts += fact("Not checked", branch);
  for (const std::string& note : result.notes) facts += fact("Note", note);
  return fmt::format(
      "<title>{0}: {1}</title>\n<h1 class=\"{0}\"><b>{0}</b> {1}</h1>\n<table "
      "id=\"verdict\"><tbody>\n{2}</table>\n",
      verdict, html(title), facts);
}

std::string ports_section(const CheckResult& result) {
  std::string facts;
  for (const Port& input : result.inputs)
    facts += fact("Input", fmt::format("{}: {}[{}]", input.name, input.type,
                                       support::join(input.shape.value_or(support::Strings()))));
  for (const Difference& output : result.outputs) {
    facts +=
        fact("Output",
             fmt::format("{}: {}", output.tensor,
                         output.matches
                             ? fmt::format("matches; its largest error is {:.2g} of the tolerance",
                                           output.error_over_tolerance)
                             : output.detail));
  }
  return facts.empty()
             ? ""
             : fmt::format("<h2>Inputs and outputs</h2>\n<table id=\"ports\"><tbody>\n{}</table>\n",
                           facts);
}

/// Formats a number as a table cell. A missing number sorts below all others.
std::string number_cell(std::optional<double> number) {
  return fmt::format(R"(<td class="number" data-key="{}">{})", std::min(number.value_or(-1), 1e300),
                     number ? fmt::format("{:.2g}", *number) : "");
}

std::string operator_table(const std::vector<OperatorFinding>& operators) {
  std::string table = "<h2>Operators</h2>\n<table id=\"operators\"><thead><tr>";
  for (const char* heading :
       {"Location", "Operator", "Result", "Status", "Own error", "Accumulated error", "Difference"})
    table += fmt::format("<th><button>{}</button>", heading);
  table += "<tbody>\n";
  const auto severity = [](const std::optional<Pairing>& pairing) {
    return pairing ? std::optional(pairing->comparison.severity()) : std::nullopt;
  };
  for (size_t i = 0; i < operators.size(); ++i) {
    const OperatorFinding& op = operators[i];
    table +=
        fmt::format(
            R"(<tr id="op-{0}" class="{1}"><td data-key="{0}">{2}<td title="{3}">{4}<td>{5}<br>{6}<td class="status">{1})",
            i, op.status(), html(op.origin.location), html(op.origin.row), html(op.origin.op),
            html(op.tensor), op.type) +
        number_cell(severity(op.own)) + number_cell(severity(op.carried)) +
        number_cell(op.own ? std::optional(op.own->comparison.difference.largest_error)
                           : std::nullopt) +
        "\n";
  }
  return table + "</table>\n" + kSorting;
}

std::string operator_sections(const std::vector<OperatorFinding>& operators) {
  if (operators.empty()) return "";
  std::string sections =
      "<h2>Error along the network</h2>\n<p>Errors are in multiples of the tolerance. A dot is an "
      "operator's own error, when it is given the source's operands. "
      "The line is the accumulated error when the converted model runs normally. Operators in a "
      "gray band were not compared.\n" +
      plot_errors(operators) + "\n";
  if (const auto fault = std::ranges::find(operators, true, &OperatorFinding::is_first_fault);
      fault != operators.end()) {
    sections +=
        "<h2>Around the first fault</h2>\n" +
        draw_neighbourhood(operators, fault - operators.begin()) +
        "\n<p>An operator that was fused with the next has no result of its own to compare.\n";
  }
  return sections + operator_table(operators);
}

}  // namespace

std::string render_report(const std::string& title, const CheckResult& result,
                          const CheckContext& context, const Run* run) {
  const std::string page = kHead + verdict_section(title, result) + ports_section(result);
  try {
    return run == nullptr ? page : page + operator_sections(survey_operators(context, *run));
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw;
    return page + fmt::format("<p>The operators could not be compared: {}\n", html(error.what()));
  }
}

}  // namespace graphferry::checker
