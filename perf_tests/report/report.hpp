#pragma once

// What a run comes to: ratios, floors and comparisons, as tables, JSON and a chart.

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "machine.hpp"
#include "runner.hpp"
#include "solver/cases.hpp"

namespace trellis::bench {

/// Absent where the benchmarks behind it did not run or failed.
using Figure = std::optional<double>;

/// One operation on one subject. Times are in seconds.
struct Line {
  std::string op;
  std::string subject;
  std::string shape;
  Figure time;
  std::string peer;
  Figure peer_time;
  Figure floor;

  Figure ratio() const { return time && peer_time ? Figure(*peer_time / *time) : std::nullopt; }
  Figure share_of_floor() const { return time && floor ? Figure(*floor / *time) : std::nullopt; }
};

struct ComparisonLine {
  Comparison comparison;
  double ratio;
};

/// One operation at one size of the sweep.
struct SweepLine {
  static constexpr double steepest = 1.4;

  std::string op;
  int size;
  double share;               ///< Of the floor.
  double over_neighbour = 1;  ///< The better share of the sizes beside it, over its own; at least 1.

  bool is_cliff() const { return over_neighbour > steepest; }
};

struct Summary {
  Machine machine;
  Results results;
  std::vector<std::string> skipped_peers;
  std::vector<Line> solver;     ///< Against the fastest peer.
  std::vector<Line> container;  ///< Against each peer.
  std::vector<Line> grids;      ///< Likewise.
  std::vector<ComparisonLine> comparisons;
  std::vector<SweepLine> sweep;
};

std::string full_name(const Result& result);

/// `value` with a fixed number of decimals.
std::string fixed(double value, int decimals);

const char* measure_name(Measure measure);

/// Also measures the machine.
Summary summarize(const Results& results, const std::vector<Case>& cases);

void print_tables(std::ostream& out, const Summary& summary);
void write_json(std::ostream& out, const Summary& summary);

/// Needs a line of `summary.solver` with a ratio.
void write_chart(std::ostream& out, const Summary& summary);

void write_sweep_chart(std::ostream& out, const Summary& summary);

/// Writes `stem`.json and, if there is a ratio or a sweep to draw, `stem`.svg. Returns their paths; throws if it
/// cannot.
std::vector<std::string> write_files(const std::string& stem, const Summary& summary);

}  // namespace trellis::bench
