#pragma once

// The substitution of team_solve.hpp for large systems that are too few to fill the device with a team for each group
// of columns. Every step is a launch. One team substitutes with a triangle on the diagonal; all other products are
// shared among many, a strip of rows each.

#include <numeric>

#include "backends/gpu/column_strips.hpp"

namespace trellis::detail::gpu {

enum class SolveStep : std::uint8_t { copy, couple, exchange, triangle, rest };

/// A team takes `Group` columns.
template <class T, bool Pivoted, int Group = 1>
struct SolveArguments {
  /// A lane of SolveTriangle holds two runs of this many entries, which take half of its registers.
  static constexpr int strip_rows = sizeof(T) <= 8 ? 32 : 16;
  static constexpr int triangle_strips = 8;
  static constexpr int triangle_size = strip_rows * triangle_strips;

  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  SolveStep step = SolveStep::copy;
  bool is_forward = true;
  int i = 0;
  int first = 0;             ///< The triangle's first row.
  int span = triangle_size;  ///< The most rows in a triangle.
  int teams = 1;             ///< For each group of columns of each system.

  TRELLIS_INLINE int groups() const { return pieces(static_cast<int>(x.columns), Group); }
  TRELLIS_DEVICE int position(const Thread& thread) const { return static_cast<int>(thread.team) / teams / groups(); }
  TRELLIS_DEVICE int column(const Thread& thread) const {
    return static_cast<int>(thread.team) / teams % groups() * Group;
  }
  TRELLIS_DEVICE bool has_failed(std::int64_t s) const { return Pivoted && factors.outcomes[s].status != Status::ok; }

  /// Calls work(s, front, its part of x) if the team's system has this step.
  template <class Work>
  TRELLIS_DEVICE void on_block_row(const Thread& thread, const Work& work) const {
    const std::int64_t s = factors.schedule.system(position(thread));
    const SystemSizes sizes(factors.geometry, s);
    if (!factors.answers(s) || has_failed(s) || first >= sizes[i]) return;
    std::uint64_t before = 0;
    for (int j = thread.lane; j < i; j += warp_width)
      before += static_cast<std::uint64_t>(Front<T>::at(sizes, j, nullptr, Pivoted).stored_values());
    for (int distance = 1; distance < warp_width; distance *= 2) before += shuffle(before, thread.lane ^ distance);
    work(s, Front<T>::at(sizes, i, factors.values_at(position(thread)) + before, Pivoted),
         x.at(factors.geometry, s, i).from(0, column(thread)));
  }
};

/// For one column, a lane for each row. Warp after warp substitutes by shuffles, and the later ones subtract what it
/// found. Backward, rows and columns are counted from the last.
template <class T, bool Pivoted>
struct SolveTriangle : SolveArguments<T, Pivoted> {
  using Arguments = SolveArguments<T, Pivoted>;
  static constexpr int height = Arguments::strip_rows;
  static constexpr int warps = Arguments::triangle_strips;
  static constexpr int resident_teams = 1;
  struct Shared {
    alignas(16) T known[warps][height];
  };

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    this->on_block_row(thread, [&](std::int64_t /*s*/, const Front<T>& front, const Block<T>& y) {
      const int size = smaller(Arguments::triangle_size, front.n - this->first);
      const int direction = this->is_forward ? 1 : -1;
      const int origin = this->is_forward ? this->first : this->first + size - 1;
      const int own = origin + direction * (thread.warp * height + thread.lane);
      solve(with_uniform_warp(thread), {&front.top()(own, origin), direction * front.n}, size, &y(own, 0), shared);
    });
  }

 private:
  TRELLIS_DEVICE void solve(const Thread& thread, Columns<T> row, int size, T* unknown, Shared& shared) const {
    const int start = thread.warp * height;
    const bool has_row = thread.lane < height && start + thread.lane < size;
    T value = has_row ? *unknown : T{};
    const T pivot = has_row && !this->is_forward ? row(0, start + thread.lane) : from_real<T>(1);
    T inside[height];
    T left[height];
    load(inside, row.from(0, start), has_row ? thread.lane : 0);
    load(left, row, has_row && start > 0 ? height : 0);
    const Divisor<T, Pivoted> over_pivot(pivot);

    TRELLIS_DEVICE_NO_UNROLL
    for (int t = 0; t * height < size; ++t) {
      if (t == thread.warp) {
        TRELLIS_DEVICE_UNROLL
        for (int j = 0; j < height - 1; ++j) {
          const T known = shuffle(over_pivot(value), j);
          if (j < thread.lane) value = minus_product(value, inside[j], known);
        }
        if (has_row) *unknown = shared.known[t][thread.lane] = over_pivot(value);
      }
      sync_team();
      if (t >= thread.warp || !has_row) continue;
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < height; ++j) value = minus_product(value, left[j], shared.known[t][j]);
      if (t + 1 < thread.warp) load(left, row.from(0, (t + 1) * height), height);
    }
  }

  static TRELLIS_DEVICE void load(T (&entries)[height], Columns<T> row, int count) {
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < height; ++j) {
      entries[j] = j < count ? *row.data : T{};
      row.data = opaque(row.data + row.stride);
    }
  }
};

/// All steps, but for the triangle of one column.
template <class T, bool Pivoted, class Strips>
struct SolveByStrips : SolveArguments<T, Pivoted, Strips::columns> {
  static constexpr int warps = Strips::warps;
  static constexpr int resident_teams = Strips::resident_teams;
  using Shared = typename Strips::Shared;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const int column = this->column(thread);
    const Strips strips{{thread.warp, warps, thread.lane},
                        smaller(Strips::columns, static_cast<int>(this->x.columns) - column),
                        shared,
                        thread.warp};
    const int team = static_cast<int>(thread.team) % this->teams;
    if (Pivoted && this->step == SolveStep::copy) return copy(this->position(thread), column, team, strips);
    this->on_block_row(thread, [&](std::int64_t s, const Front<T>& front, const Block<T>& y) {
      if (Pivoted && this->step == SolveStep::exchange) return exchange(this->position(thread), s, front.n, strips, y);
      const int start = this->first;
      const int end = smaller(start + this->span, front.n);
      const bool down = this->is_forward;
      if constexpr (Strips::columns > 1) {
        if (this->step == SolveStep::triangle)
          return down ? substitute_down(strips, front.top(), start, start, end, y, y)
                      : substitute_up(strips, front.top(), start, end, end, y);
      }
      const bool couples = this->step == SolveStep::couple;
      // The unknowns are those of the neighbouring block rows, or of the last triangle.
      const Strip all = couples ? Strip{0, front.n, down ? -front.previous : front.n, down ? 0 : front.n + front.right}
                                : Strip{down ? end : 0, down ? front.n - end : start, start, end};
      const VectorAccess<const T> source = !Pivoted && down && couples ? this->b : this->x.as_const();
      const Block<const T> input = source.at(this->factors.geometry, s, this->i).from(0, column);
      for (int r = team * Strips::height; r < all.rows; r += this->teams * Strips::height) {
        const Strip strip{all.first + r, smaller(Strips::height, all.rows - r), all.from, all.to};
        strips.template solve<Side::none>(front.top(), strip, input, y);
      }
    });
  }

 private:
  /// Exchanges reach into the next block row, so with them all of b moves first.
  TRELLIS_DEVICE void copy(int position, int column, int team, const Strips& strips) const {
    const Geometry& geometry = this->factors.geometry;
    const std::int64_t s = this->factors.schedule.system(position);
    if (!this->factors.answers(s)) return;
    const Block<const T> from = this->b.at(geometry, s, 0);
    const Block<T> to = this->x.at(geometry, s, 0);
    const Crew& crew = strips.crew;
    const int threads = this->teams * crew.threads();
    for (int c = column; c < column + strips.count(); ++c) {
      for (std::int64_t r = team * crew.threads() + crew.thread(); r < geometry.unknowns(s); r += threads)
        to(r, c) = this->has_failed(s) ? not_a_number<T>() : from(r, c);
    }
  }

  TRELLIS_DEVICE void exchange(int position, std::int64_t s, int n, const Strips& strips, const Block<T>& y) const {
    const SystemSizes sizes(this->factors.geometry, s);
    const int* pivots = this->factors.pivots_at(position) +
                        (sizes.first_unknown[sizes.first_row + this->i] - sizes.first_unknown[sizes.first_row]);
    constexpr int together = smaller(Strips::columns, 8);
    constexpr int share = pieces(Strips::columns, warps);
    const int first = strips.crew.warp * share;
    const int end = smaller(first + share, strips.count());
    for (int k = 0; k < n && first < end; k += panel_width)
      Exchange(pivots, k, smaller(panel_width, n - k), strips.crew.lane).apply<T, together>(y, first, end);
  }
};

/// The launches pay once a team takes longer than they do over a typical block, while much of the device would be idle.
template <class Strips, class T>
bool pays_to_solve_in_steps(const Instance& on, const Factors<T>& factors, std::int64_t columns) {
  const Tiers& tiers = factors.tiers;
  const std::int64_t teams = tiers.num_large * ((columns + Strips::columns - 1) / Strips::columns);
  const std::int64_t sizes = std::accumulate(tiers.large_sizes, tiers.large_sizes + tiers.large_rows, std::int64_t{0});
  if constexpr (Strips::columns == 1) {
    constexpr std::int64_t smallest_mean_block = 384;
    constexpr std::int64_t fewest_units_each = 8;
    return teams > 0 && teams * fewest_units_each <= on.units() && sizes >= smallest_mean_block * tiers.large_rows;
  } else {
    constexpr std::int64_t smallest_mean_block = 192;
    constexpr std::int64_t long_column = 4096 / sizeof(T);
    const std::int64_t most_warps = sizes >= long_column * tiers.large_rows ? 5 : 2;  // for each multiprocessor
    // Each step waits for the largest block of any system.
    constexpr std::int64_t most_ragged_systems = 8;
    return teams > 0 && teams * Strips::warps <= most_warps * on.units() &&
           sizes >= smallest_mean_block * tiers.large_rows &&
           (factors.geometry.has_common_size() || tiers.num_large <= most_ragged_systems);
  }
}

/// Solves the large systems, for vectors without gaps.
template <bool Pivoted, class Strips, class T>
void solve_in_steps(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x) {
  using Arguments = SolveArguments<T, Pivoted, Strips::columns>;
  Arguments at{factors, b, x};
  const auto run = [&](SolveStep step, int rows) {
    if (rows <= 0) return;
    at.step = step;
    at.teams = pieces(rows, Strips::height);
    const std::int64_t teams = factors.tiers.num_large * at.groups() * at.teams;
    if constexpr (Strips::columns == 1) {
      if (step == SolveStep::triangle)
        return launch(on, "trellis::solve::triangle", teams, SolveTriangle<T, Pivoted>{at});
    }
    launch(on, "trellis::solve::step", teams, SolveByStrips<T, Pivoted, Strips>{at});
  };
  const auto solve_block_row = [&] {
    const int n = factors.tiers.large_sizes[at.i];
    // Strips take a triangle of any size, and up to this one a further step would cost more than it shares.
    constexpr int largest_whole_triangle = 383;
    at.span = Strips::columns > 1 && n <= largest_whole_triangle ? largest_whole_triangle : Arguments::triangle_size;
    at.first = 0;
    run(SolveStep::couple, n);
    if (Pivoted && at.is_forward) run(SolveStep::exchange, 1);
    for (int t = 0, count = pieces(n, at.span); t < count; ++t) {
      at.first = (at.is_forward ? t : count - 1 - t) * at.span;
      run(SolveStep::triangle, 1);
      run(SolveStep::rest, at.is_forward ? n - at.first - at.span : at.first);
    }
  };
  if (Pivoted) run(SolveStep::copy, factors.largest_block);
  for (at.i = 0; at.i < factors.tiers.large_rows; ++at.i) solve_block_row();
  at.is_forward = false;
  while (--at.i >= 0) solve_block_row();
}

}  // namespace trellis::detail::gpu
