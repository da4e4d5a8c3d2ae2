#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness.hpp"
#include "runner.hpp"
#include "solver/cases.hpp"

namespace trellis::bench {

/// The exit status for a mistake on the command line.
inline constexpr int usage_error = 2;

struct Options {
  Settings settings;
  std::optional<Case> custom;  ///< The user's shape, which replaces the standard cases.
  bool sweep = false;          ///< So does the sweep over block sizes.
  double tolerance = 32;       ///< The largest backward error that passes, in epsilons.
  std::string output;          ///< The path of the JSON file and of the chart, less the extension.
  Destinations destinations;
  std::vector<std::string> others;  ///< The program's name, then the arguments for Kokkos and Google Benchmark.
};

/// The options, or the exit status if it has printed help or a complaint instead.
std::variant<Options, int> parse_options(int argc, const char* const* argv);

}  // namespace trellis::bench
