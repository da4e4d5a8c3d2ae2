#pragma once

// Hands the benchmarks of harness.hpp to Google Benchmark and collects their results.

#include <deque>
#include <string>

#include "harness.hpp"

namespace trellis::bench {

using Results = std::deque<Result>;

/// Where Google Benchmark's own flags send its output.
struct Destinations {
  bool console = true;      ///< Standard output is for people, not JSON or CSV.
  bool json_file = false;   ///< --benchmark_out asks for JSON.
  bool names_only = false;  ///< --benchmark_list_tests.
};

/// Call it once, after benchmark::Initialize and before adding benchmarks. Throws if the filter is malformed.
void configure(const Settings& chosen);

void add_suites();

/// Runs what the filter selects and frees the cached data. Throws if it selects nothing.
const Results& run_benchmarks(const Destinations& destinations);

}  // namespace trellis::bench
