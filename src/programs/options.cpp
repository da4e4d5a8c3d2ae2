#include "programs/options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <string_view>

#include <trellis/interop/host_matrix.hpp>

namespace trellis::program {
namespace {

/// CLI11's own conversion would read 010 as octal, and skip an empty item of a list.
int parse_size(const std::string& option, const std::string& item) {
  const std::size_t first = std::min(item.find_first_not_of(' '), item.size());
  const std::string text = item.substr(first, item.find_last_not_of(' ') + 1 - first);
  int size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw InputError(option + ": '" + text + "' is not a block size");
  }
  return size;
}

std::vector<int> parse_sizes(const std::string& list) {
  std::vector<int> sizes;
  for (std::size_t first = 0; first <= list.size();) {
    const std::size_t last = std::min(list.find(',', first), list.size());
    sizes.push_back(parse_size("--blocks", list.substr(first, last - first)));
    first = last + 1;
  }
  return sizes;
}

}  // namespace

bool parse_options(int argc, const char* const* argv, Options& options) {
  options.json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;

  CLI::App app("Solves A x = b for a Matrix Market matrix, as a block-tridiagonal system.", "trellis-solve");
  app.footer(
      "Without --blocks or --block-size, the matrix is reordered by level sets; x comes back in the file's order.\n"
      "One of MATRIX and --rhs may be -, for standard input.\n"
      "Exit status: 0 solved; 1 singular or not finite; 2 bad input.");
  app.set_version_flag("--version", "trellis-solve " TRELLIS_PROGRAM_VERSION);
  const auto add = [&app](const char* name, const char* type, const char* help,
                          const std::function<void(const std::string&)>& store) {
    return app.add_option_function<std::string>(name, store, help)->type_name(type);
  };
  app.add_option("MATRIX", options.matrix, "A square matrix, real or complex")->type_name("FILE")->required();
  add("--rhs", "FILE", "Right-hand sides, one to a column (default: the one in MATRIX, or A times a vector of ones)",
      [&](const std::string& path) { options.rhs = path; });
  auto* const blocks = add("--blocks", "N,N,...", "The size of each diagonal block, in the file's order",
                           [&](const std::string& list) { options.blocks = parse_sizes(list); });
  add("--block-size", "N", "One size for all diagonal blocks", [&](const std::string& size) {
    options.block_size = parse_size("--block-size", size);
  })->excludes(blocks);
  add("--output", "FILE", "Write x as a Matrix Market array", [&](const std::string& path) { options.output = path; });
  app.add_flag("--refine", options.refine, "Equilibrate A and refine x, for a small error in every equation");
  app.add_flag("--json", options.json, "Print the result as one JSON object");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see trellis-solve --help");
  }

  const bool is_piped = options.matrix == standard_input;
  if (is_piped && options.rhs == standard_input) {
    throw InputError("the matrix and --rhs cannot both come from standard input; name a file for one of them");
  }
  std::error_code missing;
  if (options.output &&
      std::filesystem::equivalent(*options.output, is_piped ? "/dev/stdin" : options.matrix, missing)) {
    throw InputError("--output: " + *options.output + " is the matrix, which would be lost");
  }
  return true;
}

}  // namespace trellis::program
