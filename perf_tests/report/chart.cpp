// The ratios as an SVG: a row per case, a panel for each operation. The scale is logarithmic and bars start at 1,
// so that a loss points left and is as long as the equal win.

#include <algorithm>
#include <cmath>
#include <ostream>

#include "report/canvas.hpp"

namespace trellis::bench {
namespace {

constexpr double shape_column = 170;
constexpr double panels_left = 330;
constexpr double panel_width = 310;
constexpr double label_room = 124;  // To the right of the longest bar.
constexpr double chart_top = 100;
constexpr double row_height = 22;
constexpr double bar_height = 14;

std::string with_times_signs(std::string shape) {
  for (std::size_t at = 0; (at = shape.find(" x ", at)) != std::string::npos;) shape.replace(at, 3, " &#215; ");
  return shape;
}

// From one power of two to another.
struct Axis {
  int low = 0;
  int high = 1;

  double offset(double exponent) const { return (exponent - low) / (high - low) * (panel_width - label_room); }
};

double row_top(std::size_t row) { return chart_top + static_cast<double>(row) * row_height; }
double row_baseline(std::size_t row) { return row_top(row) + row_height / 2 + 4; }

void draw_axis(const Canvas& canvas, const Axis& axis, double left, double bottom) {
  constexpr int most_steps = 5;
  const int step = (axis.high - axis.low + most_steps - 1) / most_steps;
  for (int exponent = axis.low; exponent <= axis.high; ++exponent) {
    if (exponent % step != 0) continue;
    const double x = left + axis.offset(exponent);
    const std::string power = fixed(std::exp2(std::abs(exponent)), 0);
    canvas.box(x - 0.5, exponent == 0 ? chart_top : bottom, 1, (exponent == 0 ? bottom - chart_top : 0) + 4, faint_ink);
    canvas.text(x, bottom + 18, exponent < 0 ? "1/" + power : power + "&#215;", faint_ink, " text-anchor='middle'");
  }
  canvas.box(left, bottom, axis.offset(axis.high), 1, faint_ink);
}

void draw_bar(const Canvas& canvas, const Axis& axis, double left, std::size_t row, double ratio,
              const std::string& peer) {
  const double start = left + axis.offset(0);
  const double end = left + axis.offset(std::log2(ratio));
  canvas.box(std::min(start, end), row_top(row) + (row_height - bar_height) / 2, std::abs(end - start), bar_height,
             ratio >= 1 ? win_colour : loss_colour);
  canvas.text(std::max(start, end) + 6, row_baseline(row),
              fixed(ratio, ratio < 2 ? 2 : 1) + "&#215; <tspan fill='" + faint_ink + "'>" + escaped(peer) + "</tspan>",
              ink);
}

}  // namespace

void write_chart(std::ostream& out, const Summary& summary) {
  std::vector<std::string> ops;
  std::vector<const Line*> rows;
  std::vector<std::pair<const Line*, double>> bars;
  Axis axis;
  const auto row_of = [&](const Line& line) {
    const auto same_case = [&](const Line* row) { return row->subject == line.subject; };
    return static_cast<std::size_t>(std::find_if(rows.begin(), rows.end(), same_case) - rows.begin());
  };
  for (const Line& line : summary.solver) {
    const Figure ratio = line.ratio();
    if (!ratio) continue;
    if (ops.empty() || ops.back() != line.op) ops.push_back(line.op);
    if (row_of(line) == rows.size()) rows.push_back(&line);
    bars.emplace_back(&line, *ratio);
    axis.low = std::min(axis.low, static_cast<int>(std::floor(std::log2(*ratio))));
    axis.high = std::max(axis.high, static_cast<int>(std::ceil(std::log2(*ratio))));
  }

  const double width = panels_left + static_cast<double>(ops.size()) * panel_width;
  const double bottom = row_top(rows.size());
  const double height = bottom + 36;
  const Canvas canvas(out, width, height, "Speed of Trellis relative to the fastest peer", summary.machine,
                      "Bars to the right of 1&#215; are wins.");

  const double heading = chart_top - 10;
  canvas.text(margin, heading, "case", ink, " font-weight='bold'");
  canvas.text(shape_column, heading, with_times_signs("systems x rows x size"), ink, " font-weight='bold'");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (row % 2 == 0) canvas.box(margin - 8, row_top(row), width - 2 * (margin - 8), row_height, "#f3f5f7");
    canvas.text(margin, row_baseline(row), rows[row]->subject, ink);
    canvas.text(shape_column, row_baseline(row), with_times_signs(rows[row]->shape), faint_ink);
  }

  double left = panels_left;
  for (const std::string& op : ops) {
    canvas.text(left + axis.offset(0), heading, op, ink, " font-weight='bold'");
    for (const auto& [line, ratio] : bars) {
      if (line->op == op) draw_bar(canvas, axis, left, row_of(*line), ratio, line->peer);
    }
    draw_axis(canvas, axis, left, bottom);
    left += panel_width;
  }
  canvas.close();
}

}  // namespace trellis::bench
