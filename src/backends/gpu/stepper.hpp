#pragma once

// The host's side of stepped_factor.hpp: which steps there are, and how many teams each gets.

#include <algorithm>

#include "backends/gpu/stepped_factor.hpp"

namespace trellis::detail::gpu {

/// Issues the launches for the first `systems` of a schedule. Their block row i is at most as large as
/// sizes[i], or as the batch's largest block if there are no `sizes`.
template <class T>
class Stepper {
 public:
  Stepper(const Instance& on, const StepArguments<T>& arguments, std::int64_t systems, const int* sizes,
          std::int64_t rows)
      : on_(on), at_(arguments), systems_(systems), sizes_(sizes), rows_(rows) {
    at_.systems = static_cast<int>(systems);
    at_.pools = systems > 1 && !at_.factors.geometry.has_common_size();
  }

  void factor() {
    const auto size = [&](std::int64_t i) {
      return i < 0 || i >= rows_ ? 0 : sizes_ != nullptr ? sizes_[i] : at_.factors.largest_block;
    };
    step<Step::begin>("trellis::factor::large::begin", 1);
    for (at_.i = -1; at_.i < rows_; ++at_.i) {
      const int m = size(at_.i + 1);
      factor_front(size(at_.i), m, m + (pivoting() ? size(at_.i + 2) : 0));
    }
    if (!pivoting()) step<Step::end>("trellis::factor::large::end", 1);
  }

 private:
  bool pivoting() const { return at_.factors.format == Format::pivoted_rows; }

  bool looks_ahead() const { return !pivoting() && !at_.pools; }

  static std::int64_t tiles(int count) { return pieces(count, full_tile<T>); }

  void factor_front(int n, int m, int right) {
    if (pivoting()) step<Step::load>("trellis::factor::large::load", tiles(m) * tiles(std::max(n, right)));
    // While the device has room for all tiles of the trailing update, only the chain of panels counts, and narrow
    // sweeps shorten it.
    constexpr std::int64_t tiles_at_once = 4;  // for each multiprocessor
    const bool is_idle = systems_ * tiles(n + m) * tiles(n + right) <= tiles_at_once * on_.units();
    const int width = is_idle ? narrowest_sweep : widest_sweep;
    at_.defers_rows = pivoting() && !is_idle && n > full_tile<T> && systems_ * tiles(right) >= on_.units();
    at_.sweep = 0;
    do {
      const int end = std::min(at_.sweep + width, n);
      at_.ends_sweep = false;
      for (at_.first = at_.sweep; at_.first < end; at_.first += full_tile<T>) factor_panel(n, m, right);
      at_.ends_sweep = true;
      if (at_.defers_rows)
        step<Step::late_rows>("trellis::factor::large::late_rows", tiles(n - end) + tiles(right) + tiles(at_.sweep));
      // A system with a smaller n has only its `bottom` left, which these tiles cover too.
      const std::int64_t trailing = (tiles(n - end) + tiles(m)) * (tiles(n - end) + tiles(right));
      if (looks_ahead() && end < n) {
        step<Step::ahead>("trellis::factor::large::ahead", trailing);
      } else {
        step<Step::update>("trellis::factor::large::trailing", trailing);
      }
      at_.sweep += width;
    } while (at_.sweep < n);
  }

  void factor_panel(int n, int m, int right) {
    const std::int64_t down = tiles(n - at_.first) + tiles(m);
    if (pivoting()) {
      if (at_.first > at_.sweep) step<Step::update>("trellis::factor::large::columns", down);
      step<Step::pivots>("trellis::factor::large::pivots", 1);
      const std::int64_t across = at_.defers_rows ? tiles(std::min(at_.sweep + widest_sweep, n) - at_.first)
                                                  : tiles(n - at_.first) + tiles(right) + tiles(at_.sweep);
      if (across > 1) step<Step::rows>("trellis::factor::large::rows", across - 1);
    } else {
      if (!looks_ahead() || at_.first == 0 || at_.first > at_.sweep)
        step<Step::diagonal>("trellis::factor::large::diagonal", 1);
      if (down > 1) step<Step::strips>("trellis::factor::large::strips", 2 * (down - 1));
    }
  }

  /// Gives each system a team per piece of work, until the launch is a few times what the device holds at once. Every
  /// step loops over its work, so any number of teams is right. Pooled ones are evenly loaded, so fewer do.
  template <Step S>
  void step(const char* label, std::int64_t work) {
    const std::int64_t teams_per_multiprocessor = SteppedFactor<T, S>::can_pool && at_.pools ? 12 : 64;
    const std::int64_t teams = std::min(work, teams_per_multiprocessor * on_.units() / systems_);
    at_.teams_per_system = static_cast<int>(std::max<std::int64_t>(teams, 1));
    launch(on_, label, systems_ * at_.teams_per_system, SteppedFactor<T, S>{at_});
  }

  const Instance& on_;
  StepArguments<T> at_;
  std::int64_t systems_;
  const int* sizes_;
  std::int64_t rows_;
};

}  // namespace trellis::detail::gpu
