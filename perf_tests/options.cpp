#include "options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <limits>
#include <string_view>

namespace trellis::bench {
namespace {

constexpr int most_rows = std::numeric_limits<int>::max() - 1;

// "N" or "MIN..MAX".
Range parse_range(const std::string& flag, const std::string& text, int limit) {
  const auto number = [&](std::string_view digits) {
    int value = 0;
    const char* const first = digits.data();
    const char* const last = first + digits.size();
    const auto [end, error] = std::from_chars(first, last, value);
    if (error != std::errc() || end != last || value < 1 || value > limit) {
      throw CLI::ValidationError(flag, text + " is not N or MIN..MAX, from 1 to " + std::to_string(limit));
    }
    return value;
  };
  const std::size_t dots = text.find("..");
  const std::string_view view = text;
  const Range range{number(view.substr(0, dots)), number(dots == std::string::npos ? view : view.substr(dots + 2))};
  if (range.least > range.most) throw CLI::ValidationError(flag, text + " is an empty range");
  return range;
}

Scalar parse_scalar(const std::string& text) {
  for (const Scalar scalar : {Scalar::real64, Scalar::real32, Scalar::complex128}) {
    if (text == facts(scalar).name) return scalar;
  }
  throw CLI::ValidationError("--scalar", text + " is not double, float or complex-double");
}

Destinations find_destinations(const std::vector<std::string>& arguments) {
  bool console = true;
  bool file = false;
  bool json = true;
  bool names_only = false;
  for (const std::string& argument : arguments) {
    if (argument.starts_with("--benchmark_format=")) console = argument.ends_with("=console");
    if (argument.starts_with("--benchmark_out=")) file = !argument.ends_with('=');
    if (argument.starts_with("--benchmark_out_format=")) json = argument.ends_with("=json");
    if (argument == "--benchmark_list_tests" || argument == "--benchmark_list_tests=true") names_only = true;
  }
  return {console, file && json, names_only};
}

}  // namespace

std::variant<Options, int> parse_options(int argc, const char* const* argv) {
  Options options;
  options.output = argv[0];
  const CLI::Range positive(1, std::numeric_limits<int>::max());

  CLI::App app("Times Trellis beside its peers and checks every result.", "trellis-bench");
  app.allow_extras();
  app.footer(
      "Google Benchmark's and Kokkos's flags work too: --benchmark_filter=REGEX, --benchmark_list_tests, ...\n"
      "Exit status: 0 if every result is right, 1 if not, 2 for a mistake on the command line.");
  app.add_flag("--quick", options.settings.quick, "Run every benchmark at a small size, to check results");
  app.add_option("--repetitions", options.settings.repetitions, "Timed runs after the warm-up (5; fewer if slow)")
      ->check(positive);
  app.add_option("--tolerance", options.tolerance, "Largest backward error that passes, in epsilons (32)")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--output", options.output, "Write PATH.json and PATH.svg (beside the program)")->type_name("PATH");
  app.add_option("--peer-libraries", options.settings.peer_libraries, "The folder of BLASFEO, MKL, MAGMA and cuDSS")
      ->check(CLI::ExistingDirectory);

  const std::string group = "Your own shape, in place of the standard cases";
  int systems = 0;
  int columns = 1;
  std::string rows;
  std::string sizes;
  std::string scalar = "double";
  bool pivoting = false;
  auto* shape = app.add_option("--systems", systems, "Systems in the batch")->check(positive)->group(group);
  shape->needs(app.add_option("--rows", rows, "Block rows of a system: N, or MIN..MAX drawn uniformly")
                   ->group(group)
                   ->needs(shape));
  shape->needs(app.add_option("--block-size", sizes, "N, or MIN..MAX drawn log-uniformly")->group(group)->needs(shape));
  app.add_flag("--sweep", options.sweep,
               "Time every block size up to 130, and some up to 1024, in place of the standard cases")
      ->excludes(shape);
  app.add_option("--scalar", scalar, "double, float or complex-double")->group(group)->needs(shape);
  app.add_option("--columns", columns, "Right-hand sides (1)")->check(positive)->group(group)->needs(shape);
  app.add_flag("--pivoting", pivoting, "Add nothing to the diagonal")->group(group)->needs(shape);

  try {
    app.parse(argc, argv);
    if (systems > 0) {
      options.custom = custom_case({.systems = systems,
                                    .rows = parse_range("--rows", rows, most_rows),
                                    .size = parse_range("--block-size", sizes, largest_block_size),
                                    .scalar = parse_scalar(scalar),
                                    .columns = columns,
                                    .dominant = !pivoting});
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_error;
  }

  options.others = app.remaining();
  options.destinations = find_destinations(options.others);
  options.others.insert(options.others.begin(), argv[0]);
  return options;
}

}  // namespace trellis::bench
