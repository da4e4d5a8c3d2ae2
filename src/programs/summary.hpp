#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace trellis::program {

enum class Ending : std::uint8_t { ok, singular, not_finite, inaccurate, bad_input };

/// What a run found out, as far as it got.
struct Summary {
  struct Problem {
    std::int64_t rows = 0;
    std::int64_t entries = 0;
    std::int64_t right_hand_sides = 0;
    bool is_complex = false;
  };
  struct Blocks {
    bool reordered = false;
    std::vector<std::vector<int>> sizes;
  };
  struct Factoring {
    std::string backend;
    std::int64_t pivoted_systems = 0;
    bool refined = false;
  };

  Ending ending = Ending::ok;
  std::string error;
  std::string warning;
  std::string matrix;
  std::optional<Problem> problem;
  std::optional<Blocks> blocks;
  std::optional<Factoring> factoring;
  std::optional<double> reciprocal_condition;
  std::optional<double> backward_error;
  double componentwise_error = 0;  ///< Known whenever `backward_error` is.
  std::vector<std::pair<std::string, double>> seconds;

  /// Calls `work`, adds its time to that of `step`, and returns its result.
  template <class Work>
  auto timed(const char* step, const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    auto result = work();
    auto known = std::find_if(seconds.begin(), seconds.end(), [step](const auto& item) { return item.first == step; });
    if (known == seconds.end()) known = seconds.emplace(known, step, 0.0);
    known->second += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return result;
  }

  int exit_status() const { return ending == Ending::ok ? 0 : ending == Ending::bad_input ? 2 : 1; }
};

void print_text(std::ostream& out, const Summary& summary);
void print_json(std::ostream& out, const Summary& summary);

}  // namespace trellis::program
