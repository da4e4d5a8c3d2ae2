#include <cmath>
#include <ostream>
#include <sstream>
#include <utility>

#include "report/report.hpp"

namespace trellis::bench {
namespace {

// Every std::string below that is not an argument of json_text is JSON already.
using Members = std::vector<std::pair<std::string, std::string>>;

std::string json_text(const std::string& text) {
  if (text.empty()) return "null";
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return quoted + '"';
}

std::string json_number(Figure value, double scale = 1) {
  if (!value || !std::isfinite(*value)) return "null";
  std::ostringstream text;
  text << *value * scale;
  return text.str();
}

std::string json_milliseconds(Figure seconds) { return json_number(seconds, 1e3); }

// With an indent, each element is on a line of its own.
template <class Items, class Convert>
std::string json_elements(const Items& items, const Convert& convert, const std::string& indent) {
  std::string text;
  for (const auto& item : items) {
    if (!text.empty()) text += indent.empty() ? ", " : ",";
    if (!indent.empty()) text += '\n' + indent;
    text += convert(item);
  }
  return text.empty() || indent.empty() ? text : text + '\n' + indent.substr(2);
}

template <class Items, class Convert>
std::string json_array(const Items& items, const Convert& convert, const std::string& indent = "") {
  return '[' + json_elements(items, convert, indent) + ']';
}

std::string json_object(const Members& members, const std::string& indent = "") {
  const auto convert = [](const auto& member) { return json_text(member.first) + ": " + member.second; };
  return '{' + json_elements(members, convert, indent) + '}';
}

std::string machine_json(const Machine& machine) {
  Members rates;
  for (const auto& [scalar, rate] : machine.gemm_rate) rates.emplace_back(facts(scalar).name, json_number(rate, 1e-9));
  return json_object({{"hardware", json_text(machine.hardware)},
                      {"backend", json_text(machine.backend)},
                      {"kokkos", json_text(machine.kokkos_version)},
                      {"copy_gb_per_s", json_number(machine.copy_bandwidth, 1e-9)},
                      {"gemm_gflop_per_s", json_object(rates)}});
}

std::string result_json(const Result& result) {
  Members counters;
  for (const auto& [name, value] : result.counters) counters.emplace_back(name, json_number(value));
  return json_object({{"name", json_text(full_name(result))},
                      {"median_ms", json_milliseconds(result.failure.empty() ? Figure(result.median()) : std::nullopt)},
                      {"samples_ms", json_array(result.samples, json_milliseconds)},
                      {"counters", json_object(counters)},
                      {"failure", json_text(result.failure)}});
}

std::string line_json(const Line& line) {
  return json_object({{"op", json_text(line.op)},
                      {"case", json_text(line.subject)},
                      {"shape", json_text(line.shape)},
                      {"trellis_ms", json_milliseconds(line.time)},
                      {"peer", json_text(line.peer)},
                      {"peer_ms", json_milliseconds(line.peer_time)},
                      {"ratio", json_number(line.ratio())},
                      {"floor_ms", json_milliseconds(line.floor)},
                      {"share_of_floor", json_number(line.share_of_floor())}});
}

std::string comparison_json(const ComparisonLine& line) {
  return json_object({{"topic", json_text(line.comparison.topic)},
                      {"case", json_text(line.comparison.subject)},
                      {"baseline", json_array(line.comparison.baselines, json_text)},
                      {"cost", json_text(measure_name(line.comparison.measure))},
                      {"ratio", json_number(line.ratio)}});
}

}  // namespace

void write_json(std::ostream& out, const Summary& summary) {
  const std::string indent = "    ";
  out << json_object({{"machine", machine_json(summary.machine)},
                      {"quick", settings().quick ? "true" : "false"},
                      {"skipped_peers", json_array(summary.skipped_peers, json_text)},
                      {"solver", json_array(summary.solver, line_json, indent)},
                      {"comparisons", json_array(summary.comparisons, comparison_json, indent)},
                      {"grids", json_array(summary.grids, line_json, indent)},
                      {"ragged_view", json_array(summary.container, line_json, indent)},
                      {"benchmarks", json_array(summary.results, result_json, indent)}},
                     "  ")
      << '\n';
}

}  // namespace trellis::bench
