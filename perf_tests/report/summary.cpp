#include <algorithm>
#include <fstream>
#include <iomanip>
#include <limits>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>

#include "peers/peers.hpp"
#include "report/report.hpp"

namespace trellis::bench {
namespace {

using WorkByCase = std::map<std::string, Work>;

double flops_of(const std::string& op, const Work& work) {
  return (op == "solve" ? 0 : work.factor_flops) + (op == "factor" ? 0 : work.solve_flops);
}

// A factorization reads and writes the matrix. A solve, one-shot or not, reads it and b, and writes x.
double floor_of(const std::string& op, const Work& work, Scalar scalar, const Machine& machine) {
  const double bytes = work.matrix_bytes + (op == "factor" ? work.matrix_bytes : 2 * work.vector_bytes);
  const auto rate = machine.gemm_rate.find(scalar);
  return std::max(bytes / machine.copy_bandwidth,
                  rate == machine.gemm_rate.end() ? 0 : flops_of(op, work) / rate->second);
}

// The line for each peer of OP/SUBJECT, the fastest first; one without a peer if none passed; none if nothing ran.
std::vector<Line> lines_of(const Results& results, const std::string& op, const std::string& subject) {
  Line ours{op, subject, {}, {}, {}, {}, {}};
  std::vector<Line> lines;
  bool ran = false;
  for (const Result& result : results) {
    if (result.op != op || result.subject != subject) continue;
    ran = true;
    if (!result.failure.empty()) continue;
    if (result.who == "trellis") {
      ours.time = result.median();
    } else {
      lines.push_back({op, subject, {}, {}, result.who, result.median(), {}});
    }
  }
  for (Line& line : lines) line.time = ours.time;
  std::sort(lines.begin(), lines.end(), [](const Line& a, const Line& b) { return a.peer_time < b.peer_time; });
  if (ran && lines.empty()) lines.push_back(ours);
  return lines;
}

Figure measured(const Results& results, const WorkByCase& works, const std::string& name, Measure measure) {
  for (const Result& result : results) {
    if (full_name(result) != name + "/trellis" || !result.failure.empty()) continue;
    const Work& work = works.at(result.subject);
    if (measure == Measure::bytes_held) return result.counters.at("held") * work.matrix_bytes;
    if (measure == Measure::time_per_flop) return result.median() / flops_of(result.op, work);
    return result.median() / (measure == Measure::time_per_block_row ? work.block_rows : 1);
  }
  return std::nullopt;
}

/// The comparison against the one of its baselines that cost least.
Comparison with_best_baseline(Comparison comparison, const Results& results, const WorkByCase& works) {
  const auto cost = [&](const std::string& name) {
    return measured(results, works, name, comparison.measure).value_or(std::numeric_limits<double>::infinity());
  };
  const std::string best = *std::ranges::min_element(comparison.baselines, {}, cost);
  comparison.baselines = {best};
  return comparison;
}

Figure ratio_of(const Comparison& comparison, const Results& results, const WorkByCase& works) {
  double sum = 0;
  for (const std::string& name : comparison.baselines) {
    const Figure baseline = measured(results, works, name, comparison.measure);
    if (!baseline) return std::nullopt;
    sum += *baseline;
  }
  const Figure subject = measured(results, works, comparison.subject, comparison.measure);
  return subject ? Figure(*subject / sum) : std::nullopt;
}

void compare_neighbours(std::vector<SweepLine>& sweep) {
  for (std::size_t k = 1; k < sweep.size(); ++k) {
    if (sweep[k - 1].op != sweep[k].op) continue;
    const double ratio = sweep[k].share / sweep[k - 1].share;
    sweep[k - 1].over_neighbour = std::max(sweep[k - 1].over_neighbour, ratio);
    sweep[k].over_neighbour = std::max(sweep[k].over_neighbour, 1 / ratio);
  }
}

}  // namespace

std::string full_name(const Result& result) { return result.op + "/" + result.subject + "/" + result.who; }

std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

const char* measure_name(Measure measure) {
  if (measure == Measure::time_per_flop) return "time per flop";
  if (measure == Measure::time_per_block_row) return "time per block row";
  return measure == Measure::bytes_held ? "bytes held" : "time";
}

Summary summarize(const Results& results, const std::vector<Case>& cases) {
  WorkByCase works;
  std::set<Scalar> scalars;
  for (const Case& entry : cases) {
    if (std::none_of(results.begin(), results.end(), [&](const Result& r) { return r.subject == entry.name; }))
      continue;
    works[entry.name] = count_work(entry.batch_to_run());
    scalars.insert(entry.batch.scalar);
  }
  Summary summary{measure_machine(scalars), results, skipped_peers(), {}, {}, {}, {}, {}};

  for (const std::string op : {"factor", "solve", "oneshot"}) {
    for (const Case& entry : cases) {
      const std::vector<Line> lines = lines_of(results, op, entry.name);
      if (lines.empty()) continue;
      Line& line = summary.solver.emplace_back(lines.front());
      line.shape = entry.batch_to_run().description();
      line.floor = floor_of(op, works.at(entry.name), entry.batch.scalar, summary.machine);
      if (const Figure share = line.share_of_floor(); share && entry.in_sweep)
        summary.sweep.push_back({op, entry.batch.size.most, *share});
    }
  }
  compare_neighbours(summary.sweep);

  std::set<std::string> seen;
  for (const Result& result : results) {
    if (works.contains(result.subject) || !seen.insert(result.op + "/" + result.subject).second) continue;
    for (const Line& line : lines_of(results, result.op, result.subject))
      (result.op == "grid" ? summary.grids : summary.container).push_back(line);
  }

  for (Comparison& comparison : standard_comparisons()) {
    if (comparison.against_best) comparison = with_best_baseline(comparison, results, works);
    if (const Figure ratio = ratio_of(comparison, results, works)) summary.comparisons.push_back({comparison, *ratio});
  }
  return summary;
}

std::vector<std::string> write_files(const std::string& stem, const Summary& summary) {
  std::vector<std::string> paths;
  const auto write = [&](const char* extension, void (*content)(std::ostream&, const Summary&)) {
    std::ofstream file(paths.emplace_back(stem + extension));
    content(file, summary);
    if (!file.flush()) throw std::runtime_error("cannot write " + paths.back() + "; --output chooses another place");
  };
  write(".json", write_json);
  const auto has_ratio = [](const Line& line) { return line.ratio().has_value(); };
  if (std::any_of(summary.solver.begin(), summary.solver.end(), has_ratio)) write(".svg", write_chart);
  if (!summary.sweep.empty()) write(".svg", write_sweep_chart);
  return paths;
}

}  // namespace trellis::bench
