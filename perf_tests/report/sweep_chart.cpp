// The sweep over block sizes as an SVG: a panel each for factor and solve, and a bar for each size's share of the
// floor.

#include <algorithm>

#include "report/canvas.hpp"

namespace trellis::bench {
namespace {

constexpr double plot_left = 60;
constexpr double plot_top = 100;
constexpr double plot_height = 170;
constexpr double panel_height = 240;
constexpr double slot = 6;

void draw_panel(const Canvas& canvas, const std::string& op, const std::vector<SweepLine>& lines, double top,
                double right) {
  const double bottom = top + plot_height;
  canvas.text(plot_left, top - 10, op, ink, " font-weight='bold'");
  for (int percent = 0; percent <= 100; percent += 25) {
    const double y = bottom - plot_height * percent / 100;
    canvas.box(plot_left, y, right - plot_left, 1, percent == 0 ? faint_ink : "#e4e7eb");
    canvas.text(plot_left - 6, y + 4, std::to_string(percent) + "%", faint_ink, " text-anchor='end'");
  }
  double x = plot_left;
  for (const SweepLine& line : lines) {
    if (line.op != op) continue;
    const double height = plot_height * std::min(line.share, 1.0);
    canvas.box(x, bottom - height, slot - 1, height, line.is_cliff() ? loss_colour : win_colour);
    if (line.size == 1 || (line.size <= 128 ? line.size % 16 == 0 : line.size % 256 == 0 && line.size != 768)) {
      canvas.box(x + slot / 2 - 1, bottom, 1, 4, faint_ink);
      canvas.text(x + slot / 2, bottom + 18, std::to_string(line.size), faint_ink, " text-anchor='middle'");
    }
    x += slot;
  }
}

}  // namespace

void write_sweep_chart(std::ostream& out, const Summary& summary) {
  const auto count = [&](const char* op) { return std::ranges::count(summary.sweep, op, &SweepLine::op); };
  const double right = plot_left + slot * static_cast<double>(std::max(count("factor"), count("solve")));
  const Canvas canvas(out, std::max(right + 2 * margin, 900.0), plot_top + 2 * panel_height - 30,
                      "Share of the floor, by block size", summary.machine,
                      "Orange sizes cost over " + fixed(SweepLine::steepest, 1) + " times a neighbour.");
  draw_panel(canvas, "factor", summary.sweep, plot_top, right);
  draw_panel(canvas, "solve", summary.sweep, plot_top + panel_height, right);
  canvas.close();
}

}  // namespace trellis::bench
