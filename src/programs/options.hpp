#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trellis::program {

/// The name of a file that stands for standard input.
inline constexpr std::string_view standard_input = "-";

struct Options {
  std::string matrix;
  std::optional<std::string> rhs;
  std::optional<std::string> output;
  std::optional<std::vector<int>> blocks;
  std::optional<int> block_size;
  bool refine = false;
  bool json = false;
};

/// Fills in `options`, or prints the help or the version and returns false. Throws InputError for a wrong command line,
/// and has set `options.json` by then.
bool parse_options(int argc, const char* const* argv, Options& options);

}  // namespace trellis::program
