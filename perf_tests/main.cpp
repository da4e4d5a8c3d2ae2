#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <variant>
#include <vector>

#include "machine.hpp"
#include "options.hpp"
#include "report/report.hpp"
#include "runner.hpp"
#include "solver/benchmarks.hpp"
#include "solver/cases.hpp"

namespace trellis::bench {
namespace {

int measure_and_report(const Options& options) {
  configure(options.settings);
  if (!options.custom && !options.sweep) add_suites();
  const std::vector<Case> cases = options.custom  ? std::vector{*options.custom}
                                  : options.sweep ? sweep_cases(runs_on_gpu())
                                                  : standard_cases(runs_on_gpu(), runs_on_openmp());
  for (const Case& entry : cases) add_solver_benchmarks(entry, options.tolerance);
  const Results& results = run_benchmarks(options.destinations);
  if (results.empty()) return EXIT_SUCCESS;  // They were only listed.

  const Summary summary = summarize(results, cases);
  std::ostream& out = options.destinations.console ? std::cout : std::cerr;
  print_tables(out, summary);
  for (const std::string& path : write_files(options.output, summary)) out << "Wrote " << path << '\n';

  int status = EXIT_SUCCESS;
  for (const Result& result : results) {
    if (result.failure.empty()) continue;
    std::cerr << "FAILED " << full_name(result) << ": " << result.failure << '\n';
    status = EXIT_FAILURE;
  }
  return status;
}

int run_program(Options options) {
  std::vector<char*> arguments;
  arguments.reserve(options.others.size() + 1);
  for (std::string& argument : options.others) arguments.push_back(argument.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);

  const Kokkos::ScopeGuard kokkos(count, arguments.data());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return usage_error;
  return measure_and_report(options);
}

}  // namespace
}  // namespace trellis::bench

int main(int argc, char** argv) {
  using namespace trellis::bench;
  try {
    const auto parsed = parse_options(argc, argv);
    const auto* options = std::get_if<Options>(&parsed);
    return options != nullptr ? run_program(*options) : std::get<int>(parsed);
  } catch (const std::invalid_argument& error) {
    std::cerr << "trellis-bench: " << error.what() << '\n';
    return usage_error;
  } catch (const std::exception& error) {
    std::cerr << "trellis-bench: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
