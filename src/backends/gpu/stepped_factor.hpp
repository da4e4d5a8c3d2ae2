#pragma once

// Factors systems with many teams each. Teams cannot wait for each other, so every step of tile_steps.hpp is a
// launch, and all of them take it together; one whose blocks are smaller has nothing to do in the last panels.
// The n columns of a front are taken in sweeps. Within one the order is Crout's, and the rest of the front is updated
// after it. Without pivots that launch can look ahead, and also factor the next sweep's first diagonal tile.

#include "backends/gpu/wide_panel.hpp"

namespace trellis::detail::gpu {

/// Deep enough that the trailing update is bound by arithmetic, and shallow enough that a panel's updates stay short.
inline constexpr int widest_sweep = 256;
inline constexpr int narrowest_sweep = 64;

/// What a large system carries from one launch to the next.
struct Progress {
  std::int64_t block_row[2];  ///< Where block row i is stored, at index i % 2, within the system's factors.
  int size[2];                ///< Its size, so that a team with nothing to do learns that from one load.
  /// The warps of a team must agree on whether to stop. So a step stops on the one of these that it does not write, and
  /// then copies the cause to the other. A rejection that needs both shows only at the end.
  unsigned strip_findings;
  unsigned tile_findings;  ///< Of the diagonal tiles.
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
  /// Ragged systems have very unlike numbers of tiles, so a warp's width of them pool their teams, and deal the tiles
  /// round those. A step that did that and looked ahead would spill.
  bool pools = false;
  int systems = 0;
  int teams_per_system = 1;
};

template <class T, Step S>
struct SteppedFactor : StepArguments<T> {
  static constexpr int size = full_tile<T>;
  static constexpr bool is_serial = S == Step::begin || S == Step::end;
  static constexpr bool is_panel_step = S >= Step::diagonal && S <= Step::rows;
  static constexpr bool updates = S == Step::update || S == Step::ahead;
  static constexpr bool can_pool = S == Step::update || S == Step::strips;
  static constexpr int warps = is_serial ? 1 : S == Step::pivots ? 512 / warp_width : TeamTile<T, size>::warps;
  static constexpr int resident_teams = larger(resident_tile_warps<T> / warps, 1);
  using Panels = WidePanel<T, size, warps>;
  using Steps = TileSteps<T, size>;

  struct Nothing {
    struct Shared {};
  };
  using Shared = typename std::conditional_t<is_serial || S == Step::load, Nothing,
                                             std::conditional_t<S == Step::pivots, Panels, Steps>>::Shared;

  TRELLIS_DEVICE void operator()(const Thread& given, Shared& shared) const {
    const Thread thread = with_uniform_warp(given);
    const Share share = can_pool && this->pools ? pooled_share(thread) : own_share(thread);
    TRELLIS_DEVICE_NO_UNROLL
    for (LaneMask left = share.members; left != 0; left &= left - 1) {
      const int member = first_lane(left);
      take(share.first + member, {shuffle(share.rank, member), thread.warp, thread.lane}, share.teams, shared);
      if (!can_pool) break;
    }
  }

 private:
  /// A team works on the system at position first + k for each lane k of `members`, as that lane's `rank` among
  /// `teams`.
  struct Share {
    int first;
    LaneMask members;
    int rank;
    int teams;
  };

  TRELLIS_DEVICE Share own_share(const Thread& thread) const {
    const auto team = static_cast<int>(thread.team);
    return {team / this->teams_per_system, 1, team % this->teams_per_system, this->teams_per_system};
  }

  TRELLIS_DEVICE Share pooled_share(const Thread& thread) const {
    const auto team = static_cast<int>(thread.team);
    const int each = this->teams_per_system;
    const int first = team / (each * warp_width) * warp_width;
    const int members = smaller(this->systems - first, warp_width);
    const int teams = members * each;
    const int count = thread.lane < members ? smaller(count_tasks(first + thread.lane), teams) : 0;
    const int rank = (team - first * each + teams - sum_before(count, thread.lane) % teams) % teams;
    return {first, ballot(rank < count), rank, teams};
  }

  static TRELLIS_DEVICE int sum_before(int count, int lane) {
    int sum = count;
    TRELLIS_DEVICE_UNROLL
    for (int distance = 1; distance < warp_width; distance *= 2) {
      const int other = shuffle(sum, larger(lane - distance, 0));
      if (lane >= distance) sum += other;
    }
    return sum - count;
  }

  /// The most teams that have something to do for this system.
  TRELLIS_DEVICE int count_tasks(int position) const {
    const SystemSizes sizes(this->factors.geometry, this->factors.schedule.system(position));
    const Front<T> front = Front<T>::at(sizes, this->i, nullptr, pivoting());
    if constexpr (updates) {
      return larger(count_updates(front), moves_on() ? 1 : 0);
    } else {
      return this->first < front.n ? PanelTasks<size>(front, this->first, this->sweep).count() - 1 : 0;
    }
  }

  /// This step notes where the next block row is.
  TRELLIS_DEVICE bool moves_on() const { return updates && this->ends_sweep && this->sweep == 0; }

  /// `own.team` is one of the `teams` that share the system.
  TRELLIS_DEVICE void take(int position, const Thread& own, int teams, Shared& shared) const {
    const Factors<T>& f = this->factors;
    const bool leads = own.team == 0 && own.warp == 0 && own.lane == 0;
    Progress& state = this->progress[position];
    const Verdict so_far{S == Step::strips ? state.tile_findings : state.strip_findings};
    const std::int64_t offset = state.block_row[this->i & 1];
    if (is_panel_step && this->first >= state.size[this->i & 1]) return;
    const std::int64_t s = f.schedule.system(position);

    if constexpr (S == Step::begin) {
      if (!leads) return;
      state = {};
      f.outcomes[s] = pivoting() ? pivoted_outcome(true) : Outcome{};
    } else if constexpr (S == Step::end) {
      if (leads) f.record_attempt(s, Verdict{state.strip_findings | state.tile_findings});
    } else {
      if (this->i >= f.geometry.rows(s)) return;
      if (so_far.rejected()) {
        if (leads) own_findings(state) |= so_far.findings;
        return;
      }
      const Front<T> front =
          Front<T>::at(SystemSizes(f.geometry, s), this->i, f.values_at(position) + offset, pivoting());
      if (moves_on() && leads) {
        state.block_row[(this->i + 1) & 1] = offset + front.stored_values();
        state.size[(this->i + 1) & 1] = front.m;
      }
      if constexpr (S == Step::load) {
        const Crew crew{static_cast<int>(own.team) * warps + own.warp, teams * warps, own.lane};
        load_block_row(this->A, s, this->i, front, crew);
      } else if constexpr (updates) {
        // The first tile of the update is that diagonal one.
        const bool looks_ahead = S == Step::ahead && own.team == 0 && this->first < front.n;
        if (looks_ahead) eliminate(state, s, front, own, teams, shared);
        update(s, front, own, looks_ahead ? teams : static_cast<int>(own.team), teams, shared);
      } else if constexpr (S >= Step::pivots) {
        pivot(position, s, front, own, shared);
      } else {
        eliminate(state, s, front, own, teams, shared);
      }
    }
  }

  static TRELLIS_DEVICE unsigned& own_findings(Progress& state) {
    return S == Step::strips ? state.strip_findings : state.tile_findings;
  }

  TRELLIS_DEVICE bool pivoting() const { return this->factors.format == Format::pivoted_rows; }

  TRELLIS_DEVICE std::int64_t first_unknown(std::int64_t s, std::int64_t i) const {
    const Geometry& geometry = this->factors.geometry;
    return geometry.first_unknown[geometry.first_row[s] + i];
  }

  TRELLIS_DEVICE FrontSource<T> source_of(std::int64_t s, const Front<T>& front) const {
    const bool untouched = !pivoting() && this->sweep == 0 && front.m > 0;
    return untouched ? FrontSource<T>(this->A, s, this->i) : FrontSource<T>(this->A);
  }

  TRELLIS_DEVICE TrailingTasks<size> trailing(const Front<T>& front) const {
    return {front, this->sweep, smaller(this->first, front.n)};
  }

  TRELLIS_DEVICE int count_updates(const Front<T>& front) const {
    const bool copies = !pivoting() && this->sweep == 0;
    if ((this->ends_sweep ? this->sweep : this->first) >= front.n && !copies) return 0;
    return this->ends_sweep ? trailing(front).count() : trailing(front).down.count();
  }

  /// Applies the sweep so far to the panel's columns, or at its end to all that is left.
  TRELLIS_DEVICE void update(std::int64_t s, const Front<T>& front, const Thread& own, int first_task, int teams,
                             Shared& shared) const {
    const TrailingTasks<size> tasks = trailing(front);
    const int count = count_updates(front);
    if (first_task >= count) return;
    const FrontSource<T> source = source_of(s, front);
    for (int t = first_task; t < count; t += teams) {
      const TileTask task = tasks[t];
      Steps(front, own, shared).run(task, source(front, task.rows, task.columns));
    }
  }

  TRELLIS_DEVICE void eliminate(Progress& state, std::int64_t s, const Front<T>& front, const Thread& own,
                                [[maybe_unused]] int teams, Shared& shared) const {
    const PanelTasks<size> tasks(front, this->first, this->sweep);
    const Steps steps(front, own, shared);
    RealOf<T>* const sums = this->u_sums + first_unknown(s, this->i);
    const auto diagonal = [&] { return this->A.diagonal(s, this->i); };
    Verdict verdict;
    if constexpr (S != Step::strips) {
      steps.run(tasks.diagonal(), stored(front, tasks.panel, tasks.panel), diagonal, sums, verdict);
    } else {
      const FrontSource<T> source = source_of(s, front);
      for (auto t = static_cast<int>(own.team) + 1; t < tasks.count(); t += teams) {
        const TileTask task = tasks.beside(t);
        steps.run(task, source(front, task.rows, task.columns), diagonal, sums, verdict);
      }
    }
    if (verdict.findings != 0) atomic_or(&own_findings(state), verdict.findings);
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
        // The system has one team in this step, and its warps have all looked.
        this->progress[position].strip_findings = Verdict::unsound;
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

}  // namespace trellis::detail::gpu
