#include "programs/summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <limits>
#include <ostream>
#include <string_view>

namespace trellis::program {
namespace {

struct BlockCounts {
  std::int64_t block_rows = 0;
  int smallest = 0;
  int largest = 0;
};

BlockCounts count_blocks(const std::vector<std::vector<int>>& sizes) {
  BlockCounts counts;
  for (const std::vector<int>& system : sizes) {
    for (const int n : system) {
      counts.smallest = counts.block_rows++ == 0 ? n : std::min(counts.smallest, n);
      counts.largest = std::max(counts.largest, n);
    }
  }
  return counts;
}

std::string counted(std::int64_t count, const char* one, const char* many) {
  return std::to_string(count) + " " + (count == 1 ? one : many);
}

/// The bytes of the UTF-8 character that starts the text, or zero if none does.
std::size_t character_length(std::string_view text) {
  const auto byte = [text](std::size_t k) { return k < text.size() ? static_cast<unsigned char>(text[k]) : 0U; };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  // These leads limit the next byte, to rule out long forms, surrogates and values past U+10FFFF.
  if ((lead == 0xE0 && byte(1) < 0xA0) || (lead == 0xED && byte(1) > 0x9F)) return 0;
  if ((lead == 0xF0 && byte(1) < 0x90) || (lead == 0xF4 && byte(1) > 0x8F)) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t k = 1; k < length; ++k) {
    if ((byte(k) & 0xC0U) != 0x80) return 0;
  }
  return length;
}

/// A file's name may hold any bytes, and JSON only UTF-8.
std::string json_string(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string result = "\"";
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (length == 0) {
      result += "\\ufffd";
    } else if (first < ' ') {
      result += {'\\', 'u', '0', '0', hex[first / 16U], hex[first % 16U]};
    } else {
      if (first == '"' || first == '\\') result += '\\';
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result + '"';
}

}  // namespace

void print_text(std::ostream& out, const Summary& summary) {
  if (!summary.problem || !summary.blocks || !summary.factoring) return;
  const Summary::Problem& problem = *summary.problem;
  const BlockCounts blocks = count_blocks(summary.blocks->sizes);
  const auto line = [&out](const char* title) -> std::ostream& { return out << std::left << std::setw(18) << title; };

  line("matrix") << summary.matrix << ": " << problem.rows << " x " << problem.rows << ", "
                 << counted(problem.entries, "entry", "entries") << '\n';
  line("right-hand sides") << problem.right_hand_sides << '\n';
  line("structure") << counted(std::ssize(summary.blocks->sizes), "system", "systems") << ", "
                    << counted(blocks.block_rows, "block row", "block rows") << " of size " << blocks.smallest;
  if (blocks.largest > blocks.smallest) out << " to " << blocks.largest;
  out << (summary.blocks->reordered ? ", by level sets\n" : ", as stated\n");
  line("solver") << (problem.is_complex ? "complex double on " : "double on ") << summary.factoring->backend
                 << (summary.factoring->refined ? ", equilibrated and refined\n" : "\n");

  const std::int64_t pivoted = summary.factoring->pivoted_systems;
  line("pivoted") << (pivoted > 0 ? "yes" : "no");
  if (pivoted > 0 && summary.blocks->sizes.size() > 1) out << ", in " << counted(pivoted, "system", "systems");
  out << '\n' << std::setprecision(3);
  if (summary.reciprocal_condition) {
    line("condition number") << 1 / *summary.reciprocal_condition << ", a 1-norm estimate; its reciprocal is "
                             << *summary.reciprocal_condition << '\n';
  }
  if (summary.backward_error) {
    line("backward error") << *summary.backward_error << " normwise, " << summary.componentwise_error
                           << " componentwise\n";
  }

  line("time in ms") << std::fixed;
  const char* separator = "";
  for (const auto& [step, seconds] : summary.seconds)
    out << std::exchange(separator, ", ") << step << ' ' << 1e3 * seconds;
  out << '\n';
}

void print_json(std::ostream& out, const Summary& summary) {
  constexpr std::array endings{"ok", "singular", "not_finite", "inaccurate", "bad_input"};
  const auto member = [&out](const char* key) -> std::ostream& { return out << ",\n  \"" << key << "\": "; };

  out << std::boolalpha << "{\n  \"status\": " << json_string(endings.at(static_cast<std::size_t>(summary.ending)));
  if (summary.ending != Ending::ok) member("error") << json_string(summary.error);
  if (!summary.warning.empty()) member("warning") << json_string(summary.warning);
  if (!summary.matrix.empty()) member("matrix") << json_string(summary.matrix);
  if (summary.problem) {
    const Summary::Problem& problem = *summary.problem;
    member("rows") << problem.rows;
    member("entries") << problem.entries;
    member("right_hand_sides") << problem.right_hand_sides;
    member("scalar") << json_string(problem.is_complex ? "complex" : "real");
  }
  if (summary.blocks) {
    const BlockCounts blocks = count_blocks(summary.blocks->sizes);
    member("reordered") << summary.blocks->reordered;
    member("systems") << summary.blocks->sizes.size();
    member("block_rows") << blocks.block_rows;
    member("smallest_block") << blocks.smallest;
    member("largest_block") << blocks.largest;
  }
  if (summary.factoring) {
    member("backend") << json_string(summary.factoring->backend);
    member("pivoted") << (summary.factoring->pivoted_systems > 0);
    member("pivoted_systems") << summary.factoring->pivoted_systems;
    member("refined") << summary.factoring->refined;
  }
  out << std::setprecision(std::numeric_limits<double>::max_digits10);
  if (summary.reciprocal_condition) member("reciprocal_condition") << *summary.reciprocal_condition;
  if (summary.backward_error) {
    member("backward_error") << *summary.backward_error;
    if (std::isfinite(summary.componentwise_error))
      member("componentwise_backward_error") << summary.componentwise_error;
  }
  member("seconds") << '{' << std::setprecision(6);
  const char* separator = "";
  for (const auto& [step, seconds] : summary.seconds) {
    out << std::exchange(separator, ", ") << json_string(step) << ": " << seconds;
  }
  out << "}\n}\n";
}

}  // namespace trellis::program
