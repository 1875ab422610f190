#include "check/report/figures.h"

#include <cmath>

#include "check/report/html.h"

namespace graphferry::checker {
namespace {

using Operators = std::vector<OperatorFinding>;

constexpr double kWidth = 960;

std::string link_to(const Operators& operators, size_t index, const std::string& shapes) {
  const OperatorFinding& op = operators[index];
  return fmt::format(R"(<a href="#op-{}" class="{}"><title>{}: {}</title>{}</a>)", index,
                     op.status(), html(to_string(op.origin)), op.status(), shapes);
}

/// Truncates a label at a UTF-8 character boundary, because SVG doesn't wrap text.
std::string shortened(const std::string& text) {
  size_t end = 22;
  if (text.size() <= end + 1) return text;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

/// The operators to draw, in columns from left to right.
std::vector<std::vector<size_t>> columns_around(const Operators& operators, size_t centre) {
  constexpr size_t kReach = 2, kMaxInColumn = 4;
  std::vector<std::vector<size_t>> columns(2 * kReach + 1);
  columns[kReach] = {centre};
  std::set<size_t> placed = {centre};
  const auto add_to_column = [&](size_t column, size_t op) {
    if (columns[column].size() < kMaxInColumn && placed.insert(op).second)
      columns[column].push_back(op);
  };
  for (size_t distance = 1; distance <= kReach; ++distance) {
    for (size_t reader : columns[kReach - distance + 1]) {
      for (size_t operand : operators[reader].operands) add_to_column(kReach - distance, operand);
    }
    for (size_t reader = centre + 1; reader < operators.size(); ++reader) {
      const auto is_read = [&](size_t op) { return operators[reader].operands.contains(op); };
      if (std::ranges::any_of(columns[kReach + distance - 1], is_read))
        add_to_column(kReach + distance, reader);
    }
  }
  std::erase_if(columns, [](const auto& column) { return column.empty(); });
  return columns;
}

}  // namespace

std::string plot_errors(const Operators& operators) {
  constexpr double kLeft = 64, kTop = 12, kPlotHeight = 200;
  constexpr int kLowest = -6, kHighest = 6;
  const auto x_of = [&](size_t index) {
    return kLeft + (kWidth - kLeft) * (static_cast<double>(index) + 0.5) /
                       static_cast<double>(operators.size());
  };
  const auto y_of = [&](double severity) {
    const double power = std::clamp<double>(std::log10(severity), kLowest, kHighest);
    return kTop + kPlotHeight * (kHighest - power) / (kHighest - kLowest);
  };
  std::string svg = fmt::format(
      R"(<svg id="errors" viewBox="0 0 {} {}" role="img" aria-label="Error along the network">)",
      kWidth, kTop + kPlotHeight + 28);
  for (int power = kLowest; power <= kHighest; power += 3) {
    const std::string label = power == 0 ? "tolerance"
                                         : fmt::format("{}1e{}",
                                                       power == kLowest    ? "≤ "
                                                       : power == kHighest ? "≥ "
                                                                           : "",
                                                       power);
    svg += fmt::format(
        R"(<path class="{0}" d="M{1} {2:.1f}H{3}"/><text x="{4}" y="{2:.1f}" dy="4" text-anchor="end">{5}</text>)",
        power == 0 ? "tolerance" : "grid", kLeft, y_of(std::pow(10, power)), kWidth, kLeft - 6,
        label);
  }
  svg += fmt::format(
      R"(<text x="{}" y="{}" text-anchor="middle">{} source operators, in execution order</text>)",
      (kLeft + kWidth) / 2, kTop + kPlotHeight + 22, operators.size());
  // The line is broken where many operators were not compared, since the error there is unknown.
  constexpr size_t kMaxGap = 4;
  std::string line, dots;
  size_t gap = 0;
  for (size_t i = 0; i < operators.size(); ++i) {
    const OperatorFinding& op = operators[i];
    if (op.carried) {
      line += fmt::format("{}{:.1f} {:.1f}", line.empty() || gap > kMaxGap ? 'M' : 'L', x_of(i),
                          y_of(op.carried->comparison.severity()));
    }
    gap = op.carried ? 0 : gap + 1;
    if (gap > kMaxGap && (i + 1 == operators.size() || operators[i + 1].carried)) {
      svg += fmt::format(
          R"(<rect class="gap" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{} operators were not compared</title></rect>)",
          x_of(i + 1 - gap), kTop, x_of(i) - x_of(i + 1 - gap), kPlotHeight, gap);
    }
    if (op.is_first_fault)
      svg += fmt::format(R"(<path class="marker" d="M{:.1f} {}v{}"/>)", x_of(i), kTop, kPlotHeight);
    if (op.own)
      dots += link_to(operators, i,
                      fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"/>)", x_of(i),
                                  y_of(op.own->comparison.severity())));
  }
  return svg + fmt::format(R"(<path class="carried" d="{}"/>{}</svg>)", line, dots);
}

std::string draw_neighbourhood(const Operators& operators, size_t centre) {
  constexpr double kBoxWidth = 164, kBoxHeight = 56, kColumnPitch = 198, kRowPitch = 68;
  const std::vector<std::vector<size_t>> columns = columns_around(operators, centre);
  const auto rows = static_cast<double>(
      std::ranges::max(columns, {}, [](const auto& c) { return c.size(); }).size());
  std::map<size_t, std::pair<double, double>> corners;
  for (double x = 2; const std::vector<size_t>& column : columns) {
    double y = 4 + (rows - static_cast<double>(column.size())) * kRowPitch / 2;
    for (size_t op : column) corners[op] = {x, std::exchange(y, y + kRowPitch)};
    x += kColumnPitch;
  }
  std::string edges, boxes;
  for (const auto& [index, corner] : corners) {
    const auto [x, y] = corner;
    const OperatorFinding& op = operators[index];
    for (size_t operand : op.operands) {
      if (!corners.contains(operand)) continue;
      const auto [from_x, from_y] = corners.at(operand);
      edges +=
          fmt::format(R"(<path class="edge" d="M{0} {1}c20 0 {2} {3} {4} {3}l-6 -4m6 4l-6 4"/>)",
                      from_x + kBoxWidth, from_y + kBoxHeight / 2, x - from_x - kBoxWidth - 20,
                      y - from_y, x - from_x - kBoxWidth);
    }
    const auto text = [&, x = x, y = y](int line, const std::string& words) {
      return fmt::format(R"(<text x="{}" y="{}">{}</text>)", x + 8, y + 17 + 15 * line,
                         html(shortened(words)));
    };
    boxes +=
        link_to(operators, index,
                fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="6"/>)", x, y,
                            kBoxWidth, kBoxHeight) +
                    text(0, op.origin.op) + text(1, op.origin.location) + text(2, op.status()));
  }
  return fmt::format(
      R"(<svg id="graph" viewBox="0 0 {} {}" role="img" aria-label="The graph around the first fault">{}{}</svg>)",
      kWidth, rows * kRowPitch, edges, boxes);
}

}  // namespace graphferry::checker
