// The closing tables, in Markdown that also lines up in a terminal.

#include <algorithm>
#include <ostream>
#include <string_view>

#include "report/report.hpp"

namespace trellis::bench {
namespace {

using Cells = std::vector<std::string>;

// `alignment` has an l or an r for each column. A table with no rows is not printed.
void print_table(std::ostream& out, const std::string& title, std::string_view alignment, const Cells& header,
                 const std::vector<Cells>& rows) {
  if (rows.empty()) return;
  std::vector<std::size_t> widths;
  Cells rule;
  for (std::size_t c = 0; c < header.size(); ++c) {
    std::size_t width = header[c].size();
    for (const Cells& row : rows) width = std::max(width, row[c].size());
    widths.push_back(width);
    rule.push_back(std::string(width - 1, '-') + (alignment[c] == 'r' ? ':' : '-'));
  }
  const auto print_row = [&](const Cells& row) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - row[c].size(), ' ');
      out << "| " << (alignment[c] == 'r' ? padding + row[c] : row[c] + padding) << ' ';
    }
    out << "|\n";
  };
  out << '\n' << title << "\n\n";
  print_row(header);
  print_row(rule);
  for (const Cells& row : rows) print_row(row);
}

std::string milliseconds(Figure seconds) {
  if (!seconds) return "-";
  const double value = *seconds * 1e3;
  return fixed(value, value < 0.1 ? 4 : value < 1 ? 3 : value < 10 ? 2 : value < 100 ? 1 : 0);
}

std::string times(Figure ratio) { return ratio ? fixed(*ratio, 2) : "-"; }
std::string percent(Figure share) { return share ? fixed(100 * *share, *share < 0.1 ? 1 : 0) + "%" : "-"; }
std::string peer_cell(const Line& line) { return line.peer.empty() ? "-" : line.peer; }

void print_against_peers(std::ostream& out, const std::string& topic, const std::vector<Line>& lines) {
  std::vector<Cells> rows;
  rows.reserve(lines.size());
  for (const Line& line : lines) {
    rows.push_back({line.op + "/" + line.subject, milliseconds(line.time), peer_cell(line),
                    milliseconds(line.peer_time), times(line.ratio())});
  }
  print_table(out, topic + ". The ratio is the peer's time over ours.", "lrlrr",
              {"Case", "Trellis ms", "Peer", "Peer ms", "Ratio"}, rows);
}

void print_memory(std::ostream& out, const Summary& summary) {
  std::vector<Cells> rows;
  for (const Result& result : summary.results) {
    if (result.op != "memory" || !result.failure.empty()) continue;
    Cells& row = rows.emplace_back(Cells{result.subject});
    for (const char* name : {"held", "peak", "held_always", "peak_always", "held_fallback", "peak_fallback"}) {
      row.push_back(result.counters.contains(name) ? times(result.counters.at(name)) : "-");
    }
  }
  print_table(out, "Memory of a factorization over that of its matrix: held, and at its peak while factoring.",
              "lrrrrrr", {"Case", "Default", "Peak", "Pivoting::always", "Peak", "All fall back", "Peak"}, rows);
}

void print_comparisons(std::ostream& out, const Summary& summary) {
  std::vector<Cells> rows;
  for (const auto& [comparison, ratio] : summary.comparisons) {
    std::string baselines;
    for (const std::string& name : comparison.baselines) baselines += (baselines.empty() ? "" : " + ") + name;
    rows.push_back({comparison.topic, comparison.subject, baselines, measure_name(comparison.measure), times(ratio)});
  }
  print_table(out, "Trellis against itself. The ratio is the case's cost over the baseline's.", "llllr",
              {"Topic", "Case", "Baseline", "Cost", "Ratio"}, rows);
}

void print_cliffs(std::ostream& out, const Summary& summary) {
  if (summary.sweep.empty()) return;
  std::vector<Cells> rows;
  for (const SweepLine& line : summary.sweep) {
    if (line.is_cliff())
      rows.push_back({line.op, std::to_string(line.size), percent(line.share), times(line.over_neighbour)});
  }
  const std::string rule = " over " + fixed(SweepLine::steepest, 1) + " times the better neighbour, against the floor.";
  if (rows.empty()) out << "\nNo size costs" << rule << '\n';
  print_table(out, "Sizes that cost" + rule, "lrrr", {"Operation", "Size", "Share", "Ratio"}, rows);
}

void print_machine(std::ostream& out, const Summary& summary) {
  const Machine& machine = summary.machine;
  out << '\n' << machine.hardware << "; Kokkos " << machine.kokkos_version << ", " << machine.backend << ".\n";
  out << "Copy " << fixed(machine.copy_bandwidth / 1e9, 1) << " GB/s";
  for (const auto& [scalar, rate] : machine.gemm_rate) {
    out << "; " << facts(scalar).name << " GEMM " << fixed(rate / 1e9, 0) << " GFLOP/s";
  }
  out << (machine.gemm_rate.empty() && !summary.solver.empty() ? ". With no BLAS, floors count only bytes.\n" : ".\n");
  for (const std::string& peer : summary.skipped_peers) out << "Skipped: " << peer << ".\n";
  if (settings().quick) out << "Quick mode: results are checked, but the sizes are too small for times to count.\n";
}

void print_solver(std::ostream& out, const Summary& summary) {
  std::vector<Cells> rows;
  rows.reserve(summary.solver.size());
  for (const Line& line : summary.solver) {
    rows.push_back({line.op + "/" + line.subject, line.shape, milliseconds(line.time), peer_cell(line),
                    milliseconds(line.peer_time), times(line.ratio()), milliseconds(line.floor),
                    percent(line.share_of_floor())});
  }
  print_table(
      out, "Solver. The ratio is the fastest peer's time over ours; the share is the floor over our time.", "llrlrrrr",
      {"Case", "Systems x rows x size", "Trellis ms", "Fastest peer", "Peer ms", "Ratio", "Floor ms", "Share"}, rows);
}

}  // namespace

void print_tables(std::ostream& out, const Summary& summary) {
  print_against_peers(out, "Ragged view", summary.container);
  print_against_peers(out, "Grids", summary.grids);
  print_memory(out, summary);
  print_comparisons(out, summary);
  print_machine(out, summary);
  print_solver(out, summary);
  print_cliffs(out, summary);
  out << '\n';
}

}  // namespace trellis::bench
