#pragma once

// Factors systems with many teams each. Teams cannot wait for each other, so every step of tile_steps.hpp is a
// launch, and all of them take it together; one whose blocks are smaller has nothing to do in the last panels.
// The n columns of a front are taken in sweeps. Within one the order is Crout's, and the rest of the front is updated
// after it. Without pivots that launch looks ahead: it also factors the next sweep's first diagonal tile.

#include <algorithm>

#include "backends/gpu/wide_panel.hpp"

namespace trellis::detail::gpu {

/// Deep enough that the trailing update is bound by arithmetic, and shallow enough that a panel's updates stay short.
inline constexpr int widest_sweep = 256;
inline constexpr int narrowest_sweep = 64;

/// What a large system carries from one launch to the next.
struct Progress {
  std::int64_t block_row[2];  ///< Where block row i is stored, at index i % 2, within the system's factors.
  int size[2];                ///< Its size, so that a team with nothing to do learns that from one load.
  /// Of the strips, and of the diagonal tiles. Either step stops on the other's, which does not change during its
  /// launch, so that the warps of a team agree. A step that stops copies the cause to its own.
  unsigned findings[2];
};

enum class Step : std::uint8_t { begin, load, diagonal, strips, pivots, rows, late_rows, update, ahead, end };

template <class T>
struct StepArguments {
  MatrixAccess<T> A;
  Factors<T> factors;
  Progress* progress;  ///< By position.
  RealOf<T>* u_sums;   ///< By unknown.
  std::int64_t i = -1;
  int sweep = 0;  ///< Its first column.
  int first = 0;  ///< The panel's first column, or after a sweep the one that follows it.
  bool ends_sweep = false;
  /// With pivots, the columns beyond a sweep take all its exchanges at its end. That reads them once, and not once for
  /// each panel, but leaves a few systems with a longer chain of work.
  bool defers_rows = false;
  int first_position = 0;
  int teams_per_system = 1;
};

template <class T, Step S>
struct SteppedFactor : StepArguments<T> {
  static constexpr int size = full_tile<T>;
  static constexpr bool is_serial = S == Step::begin || S == Step::end;
  static constexpr bool is_panel_step = S >= Step::diagonal && S <= Step::rows;
  static constexpr bool updates = S == Step::update || S == Step::ahead;
  static constexpr int own_findings = S == Step::strips ? 0 : 1;
  static constexpr int warps = is_serial ? 1 : S == Step::pivots ? 512 / warp_width : TeamTile<T, size>::warps;
  static constexpr int resident_teams = larger(resident_tile_warps<T> / warps, 1);
  using Panels = WidePanel<T, size, warps>;
  using Steps = TileSteps<T, size>;

  struct Nothing {
    struct Shared {};
  };
  using Shared = typename std::conditional_t<is_serial || S == Step::load, Nothing,
                                             std::conditional_t<S == Step::pivots, Panels, Steps>>::Shared;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Factors<T>& f = this->factors;
    const int position = this->first_position + static_cast<int>(thread.team) / this->teams_per_system;
    const Thread own{static_cast<int>(thread.team) % this->teams_per_system, with_uniform_warp(thread).warp,
                     thread.lane};
    const bool leads = own.team == 0 && own.warp == 0 && own.lane == 0;
    Progress& state = this->progress[position];
    const Verdict so_far{state.findings[1 - own_findings]};
    const std::int64_t offset = state.block_row[this->i & 1];
    if (is_panel_step && this->first >= state.size[this->i & 1]) return;
    const std::int64_t s = f.schedule.system(position);

    if constexpr (S == Step::begin) {
      if (!leads) return;
      state = {};
      f.outcomes[s] = pivoting() ? pivoted_outcome(true) : Outcome{};
    } else if constexpr (S == Step::end) {
      if (leads) f.record_attempt(s, Verdict{state.findings[0] | state.findings[1]});
    } else {
      if (this->i >= f.geometry.rows(s)) return;
      if (so_far.rejected()) {
        if (leads) state.findings[own_findings] |= so_far.findings;
        return;
      }
      const Front<T> front =
          Front<T>::at(SystemSizes(f.geometry, s), this->i, f.values_at(position) + offset, pivoting());
      if (updates && this->ends_sweep && this->sweep == 0 && leads) {
        state.block_row[(this->i + 1) & 1] = offset + front.stored_values();
        state.size[(this->i + 1) & 1] = front.m;
      }
      if constexpr (S == Step::load) {
        const Crew crew{static_cast<int>(own.team) * warps + own.warp, this->teams_per_system * warps, own.lane};
        load_block_row(this->A, s, this->i, front, crew);
      } else if constexpr (updates) {
        // The first tile of the update is that diagonal one.
        const bool looks_ahead = S == Step::ahead && own.team == 0 && this->first < front.n;
        if (looks_ahead) eliminate(state, s, front, own, shared);
        update(s, front, own, looks_ahead ? this->teams_per_system : static_cast<int>(own.team), shared);
      } else if constexpr (S >= Step::pivots) {
        pivot(position, s, front, own, shared);
      } else {
        eliminate(state, s, front, own, shared);
      }
    }
  }

 private:
  TRELLIS_DEVICE bool pivoting() const { return this->factors.format == Format::pivoted_rows; }

  TRELLIS_DEVICE std::int64_t first_unknown(std::int64_t s, std::int64_t i) const {
    const Geometry& geometry = this->factors.geometry;
    return geometry.first_unknown[geometry.first_row[s] + i];
  }

  TRELLIS_DEVICE FrontSource<T> source_of(std::int64_t s, const Front<T>& front) const {
    const bool untouched = !pivoting() && this->sweep == 0 && front.m > 0;
    return untouched ? FrontSource<T>(this->A, s, this->i) : FrontSource<T>(this->A);
  }

  /// Applies the sweep so far to the panel's columns, or at its end to all that is left.
  TRELLIS_DEVICE void update(std::int64_t s, const Front<T>& front, const Thread& own, int first_task,
                             Shared& shared) const {
    const bool copies = !pivoting() && this->sweep == 0;
    if ((this->ends_sweep ? this->sweep : this->first) >= front.n && !copies) return;
    const TrailingTasks<size> tasks(front, this->sweep, smaller(this->first, front.n));
    const int count = this->ends_sweep ? tasks.count() : tasks.down.count();
    if (first_task >= count) return;
    const FrontSource<T> source = source_of(s, front);
    for (int t = first_task; t < count; t += this->teams_per_system) {
      const TileTask task = tasks[t];
      Steps(front, own, shared).run(task, source(front, task.rows, task.columns));
    }
  }

  TRELLIS_DEVICE void eliminate(Progress& state, std::int64_t s, const Front<T>& front, const Thread& own,
                                Shared& shared) const {
    const PanelTasks<size> tasks(front, this->first, this->sweep);
    const Steps steps(front, own, shared);
    RealOf<T>* const sums = this->u_sums + first_unknown(s, this->i);
    const auto diagonal = [&] { return this->A.diagonal(s, this->i); };
    Verdict verdict;
    if constexpr (S != Step::strips) {
      steps.run(tasks.diagonal(), stored(front, tasks.panel, tasks.panel), diagonal, sums, verdict);
    } else {
      const FrontSource<T> source = source_of(s, front);
      for (auto t = static_cast<int>(own.team) + 1; t < tasks.count(); t += this->teams_per_system) {
        const TileTask task = tasks.beside(t);
        steps.run(task, source(front, task.rows, task.columns), diagonal, sums, verdict);
      }
    }
    if (verdict.findings != 0) atomic_or(&state.findings[own_findings], verdict.findings);
  }

  TRELLIS_DEVICE void pivot(int position, std::int64_t s, const Front<T>& front, const Thread& own,
                            Shared& shared) const {
    int* const pivots = this->factors.pivots_at(position) + (first_unknown(s, this->i) - first_unknown(s, 0));
    const Crew crew{own.warp, warps, own.lane};
    const int first = this->first;
    const int sweep = this->sweep;
    if constexpr (S == Step::pivots) {
      const Outcome outcome = Panels::factor(front, first, this->i, pivots, crew, shared);
      if (outcome.status == Status::ok && first > sweep) {
        // The next step reads these columns in every team.
        Permutation<T, size, warps>(front, pivots, first, smaller(first + size, front.n), crew).apply(sweep, first);
      } else if (outcome.status != Status::ok && crew.thread() == 0) {
        this->factors.outcomes[s] = outcome;
        this->progress[position].findings[0] = Verdict::unsound;
      }
    } else if constexpr (S == Step::late_rows) {
      const int end = smaller(first, front.n);
      if (sweep < end) finish_rows<widest_sweep>(front, pivots, sweep, {end, front.n, front.right}, sweep, own, shared);
    } else {
      const int end = smaller(first + size, front.n);
      const Runs<size> in_sweep{end, smaller(sweep + widest_sweep, front.n), 0};
      finish_rows<size>(front, pivots, first, this->defers_rows ? in_sweep : Runs<size>{end, front.n, front.right},
                        this->defers_rows ? 0 : sweep, own, shared);
    }
  }

  /// Applies the exchanges of the rows from `first` up to the columns `right` to those columns and to the first `left`,
  /// and finishes those rows of U.
  template <int Count>
  TRELLIS_DEVICE void finish_rows(const Front<T>& front, const int* pivots, int first, const Runs<size>& right,
                                  int left, const Thread& own, Shared& shared) const {
    const int uppers = right.count();
    TRELLIS_DEVICE_NO_UNROLL
    for (auto t = static_cast<int>(own.team); t < uppers + left / size; t += this->teams_per_system) {
      const Run columns = t < uppers ? right[t] : Run{false, (t - uppers) * size, size};
      Permutation<T, Count, warps>(front, pivots, first, right.first, {own.warp, warps, own.lane})
          .apply(first_column(front, columns), first_column(front, columns) + columns.size);
      sync_team();
      TRELLIS_DEVICE_NO_UNROLL
      for (int row = first; row < right.first && t < uppers; row += size) {
        const TileTask task = upper_task<size>(front, this->sweep, row, columns);
        Steps(front, own, shared).run(task, stored(front, task.rows, columns));
      }
    }
  }
};

/// The host's side: issues the launches for some of a schedule's large systems, or for all its systems if they are
/// medium ones of one size.
template <class T>
class Stepper {
 public:
  Stepper(const Instance& on, const StepArguments<T>& arguments, const Positions& positions)
      : on_(on),
        at_(arguments),
        own_systems_(positions.end - positions.first),
        systems_(std::max(own_systems_, arguments.factors.tiers.num_large)) {
    at_.first_position = static_cast<int>(positions.first);
  }

  void factor() {
    const Tiers& tiers = at_.factors.tiers;
    const std::int64_t rows = tiers.num_large > 0 ? tiers.large_rows : at_.factors.longest;
    const auto size = [&](std::int64_t i) {
      return i < 0 || i >= rows ? 0 : tiers.num_large > 0 ? tiers.large_sizes[i] : at_.factors.largest_block;
    };
    step<Step::begin>("trellis::factor::large::begin", 1);
    for (at_.i = -1; at_.i < rows; ++at_.i) {
      const int m = size(at_.i + 1);
      factor_front(size(at_.i), m, m + (pivoting() ? size(at_.i + 2) : 0));
    }
    if (!pivoting()) step<Step::end>("trellis::factor::large::end", 1);
  }

 private:
  bool pivoting() const { return at_.factors.format == Format::pivoted_rows; }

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
      if (!pivoting() && end < n) {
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
      if (at_.first == 0 || at_.first > at_.sweep) step<Step::diagonal>("trellis::factor::large::diagonal", 1);
      if (down > 1) step<Step::strips>("trellis::factor::large::strips", 2 * (down - 1));
    }
  }

  /// Gives each system a team per piece of work, until the launch is a few times what the device holds at once. Every
  /// step loops over its work, so any number of teams is right.
  template <Step S>
  void step(const char* label, std::int64_t work) {
    constexpr std::int64_t teams_per_multiprocessor = 64;
    const std::int64_t teams = std::min(work, teams_per_multiprocessor * on_.units() / systems_);
    at_.teams_per_system = static_cast<int>(std::max<std::int64_t>(teams, 1));
    launch(on_, label, own_systems_ * at_.teams_per_system, SteppedFactor<T, S>{at_});
  }

  const Instance& on_;
  StepArguments<T> at_;
  std::int64_t own_systems_;
  std::int64_t systems_;  ///< With those that take their steps beside them.
};

}  // namespace trellis::detail::gpu
