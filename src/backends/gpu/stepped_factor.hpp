#pragma once

// Factors large systems with many teams each. Teams cannot wait for each other, so every step of panel_steps.hpp is a
// launch, and all large systems take it together; one whose blocks are smaller has nothing to do in the last panels.

#include <algorithm>

#include "backends/gpu/growth.hpp"
#include "backends/gpu/pivot_steps.hpp"

namespace trellis::detail::gpu {

/// What a large system carries from one launch to the next.
struct Progress {
  std::int64_t block_row[2];  ///< Where block row i is stored, at index i % 2, within the system's factors.
  int size[2];                ///< Its size, so that a team with nothing to do learns that from one load.
  unsigned findings;
};

enum class Step : std::uint8_t {
  begin,
  load,
  diagonal,
  strips,
  columns,
  pivots,
  rows,
  trailing,
  upper_sums,
  check,
  end
};

template <class T>
struct StepArguments {
  MatrixAccess<T> A;
  Factors<T> factors;
  Progress* progress;  ///< By position.
  RealOf<T>* u_sums;   ///< By unknown.
  std::int64_t i = -1;
  int sweep = 0;
  int first = 0;
  int teams_per_system = 1;
};

/// The edge of a warp's tile in the trailing update: as large as the registers allow.
template <class T>
inline constexpr int trailing_tile = sizeof(T) <= 8 ? 32 : 16;

template <class T, Step S>
struct SteppedFactor : StepArguments<T> {
  static constexpr bool is_serial = S == Step::begin || S == Step::diagonal || S == Step::end;
  static constexpr bool is_panel_step = S >= Step::diagonal && S <= Step::rows;
  static constexpr bool stages_tiles = S == Step::diagonal || S == Step::strips || S == Step::rows;
  static constexpr int warps = is_serial ? 1 : S == Step::pivots ? 512 / warp_width : 2;
  static constexpr int resident_teams = S == Step::pivots ? 1 : S == Step::trailing || sizeof(T) > 8 ? 6 : 10;
  static constexpr int staged_values = S == Step::pivots ? 46 * 1024 / static_cast<int>(sizeof(T))
                                       : stages_tiles    ? warps * stage_values
                                                         : 1;
  struct Shared {
    Triangles<T> triangles[stages_tiles ? warps : 1];
    T stages[staged_values - (S == Step::pivots ? static_cast<int>(sizeof(Triangles<T>) / sizeof(T)) : 0)];
    Candidate candidates[warps];
  };

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Factors<T>& f = this->factors;
    const int position = static_cast<int>(thread.team) / this->teams_per_system;
    const int team = static_cast<int>(thread.team) % this->teams_per_system;
    const Crew crew{team * warps + thread.warp, this->teams_per_system * warps, thread.lane};
    Progress& state = this->progress[position];
    if (is_panel_step && this->first >= state.size[this->i & 1]) return;
    const std::int64_t s = f.schedule.system(position);
    const bool pivoting = f.format == Format::pivoted_rows;

    if constexpr (S == Step::begin) {
      if (crew.lane != 0) return;
      state = {};
      f.outcomes[s] = {Status::ok, pivoting};
    } else if constexpr (S == Step::end) {
      if (crew.lane == 0) f.record_attempt(s, Verdict{state.findings});
    } else {
      if (this->i >= f.geometry.rows(s) || Verdict{state.findings}.rejected()) return;
      const std::int64_t offset = state.block_row[this->i & 1];
      const Front<T> front =
          Front<T>::at(SystemSizes(f.geometry, s), this->i, f.values_at(position) + offset, pivoting);
      if (S == Step::trailing && this->sweep == 0 && crew.thread() == 0) {
        state.block_row[(this->i + 1) & 1] = offset + front.stored_values();
        state.size[(this->i + 1) & 1] = front.m;
      }
      run(position, s, front, crew, shared, stages_tiles ? thread.warp : 0);
    }
  }

  TRELLIS_DEVICE void run(int position, std::int64_t s, const Front<T>& front, const Crew& crew, Shared& shared,
                          int warp) const {
    const Factors<T>& f = this->factors;
    const std::int64_t i = this->i;
    const std::int64_t system_start = f.geometry.first_unknown[f.geometry.first_row[s]];
    const std::int64_t unknown = i < 0 ? system_start : f.geometry.first_unknown[f.geometry.first_row[s] + i];
    const bool untouched = f.format != Format::pivoted_rows && this->sweep == 0;
    const FrontSource<T> source = untouched && front.m > 0 ? FrontSource<T>(this->A, s, i) : FrontSource<T>(this->A);

    if constexpr (S == Step::load) {
      load_block_row(this->A, s, i, front, crew);
    } else if constexpr (S == Step::trailing) {
      if (this->sweep >= front.n && !untouched) return;
      update_trailing<2 * panel_width, trailing_tile<T>>(front, source, this->sweep,
                                                         smaller(this->sweep + sweep_width, front.n), crew);
    } else if constexpr (S == Step::upper_sums) {
      sum_upper_rows(front, crew, this->u_sums + unknown);
    } else if constexpr (S == Step::check) {
      const Verdict verdict = check_rows(this->A, s, i, front, crew, this->u_sums + unknown);
      if (verdict.findings != 0) atomic_or(&this->progress[position].findings, verdict.findings);
    } else {
      const Panel panel{this->sweep, this->first, smaller(panel_width, front.n - this->first)};
      int* pivots = f.format == Format::pivoted_rows ? f.pivots_at(position) + (unknown - system_start) : nullptr;
      if constexpr (S == Step::pivots) {
        choose_pivots(position, s, front, panel, pivots, crew, shared);
      } else if constexpr (S == Step::columns) {
        update_panel(front, panel, crew, in_place(front, panel));
      } else if constexpr (S == Step::diagonal) {
        factor_diagonal(front, panel, crew.lane, shared.stages, shared.triangles[0]);
      } else if (crew.warp < Runs<panel_width>{panel.end(), front.n, front.right}.count()) {
        finish(front, source, panel, pivots, crew, shared.stages + warp * stage_values, shared.triangles[warp]);
      }
    }
  }

  TRELLIS_DEVICE void choose_pivots(int position, std::int64_t s, const Front<T>& front, const Panel& panel,
                                    int* pivots, const Crew& crew, Shared& shared) const {
    const int rows = front.n + front.m - panel.first;
    const Stacked<T> columns =
        staged_if_possible(front, panel, shared.stages, static_cast<int>(sizeof(shared.stages) / sizeof(T)));
    copy_panel(columns, in_place(front, panel), rows, panel.width, crew);
    const Outcome outcome = factor_panel(columns, rows, panel, this->i, pivots, crew, shared.candidates);
    if (outcome.status != Status::ok) {
      if (crew.thread() != 0) return;
      this->factors.outcomes[s] = outcome;
      this->progress[position].findings = Verdict::unsound;
      return;
    }
    copy_panel(in_place(front, panel), columns, rows, panel.width, crew);
    exchange_left(front, panel, Exchange(pivots, panel.first, panel.width, crew.lane), crew);
  }

  static TRELLIS_DEVICE void finish(const Front<T>& front, const FrontSource<T>& source, const Panel& panel,
                                    const int* pivots, const Crew& crew, T* stage, Triangles<T>& triangles) {
    const Columns<T> lu = front.top().from(panel.first, panel.first);
    triangles.of[1].fill_from_lower(lu, panel.width, crew.lane);
    if constexpr (S == Step::rows) {
      finish_rows(front, source, panel, Exchange(pivots, panel.first, panel.width, crew.lane), crew, stage, triangles);
    } else {
      triangles.of[0].fill(panel.width, crew.lane, lu);
      sync_warp();
      triangles.of[0].invert_diagonal(panel.width, crew.lane);
      finish_strips(front, source, panel, crew, stage, triangles);
    }
  }
};

/// The host's side: issues the launches for the large systems of a schedule.
template <class T>
class Stepper {
 public:
  Stepper(const Instance& on, const StepArguments<T>& arguments) : on_(on), at_(arguments) {}

  void factor() {
    const Tiers& tiers = at_.factors.tiers;
    const auto size = [&](std::int64_t i) { return i >= 0 && i < tiers.large_rows ? tiers.large_sizes[i] : 0; };
    step<Step::begin>("trellis::factor::large::begin", 1);
    for (at_.i = -1; at_.i < tiers.large_rows; ++at_.i) {
      const int m = size(at_.i + 1);
      factor_front(size(at_.i), m, m + (pivoting() ? size(at_.i + 2) : 0));
    }
    if (!pivoting()) step<Step::end>("trellis::factor::large::end", 1);
  }

 private:
  bool pivoting() const { return at_.factors.format == Format::pivoted_rows; }

  void factor_front(int n, int m, int right) {
    if (pivoting()) {
      step<Step::load>("trellis::factor::large::load", tiles(m, std::max(n, right), panel_width, 2 * panel_width));
    }
    at_.sweep = 0;
    do {
      const int end = std::min(at_.sweep + sweep_width, n);
      for (at_.first = at_.sweep; at_.first < end; at_.first += panel_width) factor_panel(n - at_.first, m, right);
      // A system with a smaller n has only its `bottom` left, which these tiles cover too.
      step<Step::trailing>("trellis::factor::large::trailing",
                           tiles(n - end + m, n - end + right, 2 * panel_width, trailing_tile<T>));
      at_.sweep += sweep_width;
    } while (at_.sweep < n);
    if (pivoting() || n == 0) return;
    step<Step::upper_sums>("trellis::factor::large::upper_sums", pieces(n, warp_width));
    step<Step::check>("trellis::factor::large::check", pieces(n, warp_width));
  }

  void factor_panel(int left, int m, int right) {
    if (pivoting()) {
      if (at_.first > at_.sweep) {
        step<Step::columns>("trellis::factor::large::columns", pieces(left + m, panel_width) + 1);
      }
      step<Step::pivots>("trellis::factor::large::pivots", 1);
      step<Step::rows>("trellis::factor::large::rows", pieces(left + right, panel_width));
    } else {
      step<Step::diagonal>("trellis::factor::large::diagonal", 1);
      step<Step::strips>("trellis::factor::large::strips", pieces(left + m, panel_width));
    }
  }

  static std::int64_t tiles(int rows, int columns, int height, int width) {
    return std::int64_t{pieces(rows, height)} * pieces(columns, width);
  }

  /// Gives each system a warp per piece of work, until the launch is a few times what the device holds at once. Every
  /// step loops over its work, so any number of warps is right.
  template <Step S>
  void step(const char* label, std::int64_t work) {
    using Kernel = SteppedFactor<T, S>;
    constexpr std::int64_t teams_per_multiprocessor = 256;
    const std::int64_t systems = at_.factors.tiers.num_large;
    const std::int64_t most = teams_per_multiprocessor * on_.units() / systems;
    const std::int64_t teams = std::min((work + Kernel::warps - 1) / Kernel::warps, most);
    at_.teams_per_system = static_cast<int>(std::max<std::int64_t>(teams, 1));
    launch(on_, label, systems * at_.teams_per_system, Kernel{at_});
  }

  const Instance& on_;
  StepArguments<T> at_;
};

}  // namespace trellis::detail::gpu
