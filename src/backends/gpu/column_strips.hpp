#pragma once

// The strips of team_solve.hpp for one right-hand side: a lane for each row. The crew's warps share the columns of the
// product, and its first warp substitutes by shuffles.

#include "backends/gpu/divisor.hpp"
#include "backends/gpu/team_solve.hpp"

namespace trellis::detail::gpu {

template <class T, bool Pivoted, int Warps, int Batch = 8>
struct ColumnStrips {
  static constexpr int warps = Warps;
  static constexpr int resident_teams = larger((sizeof(T) <= 8 ? 32 : 16) / Warps, 1);
  static constexpr int columns = 1;
  static constexpr int height = warp_width;
  /// The columns of the factors that a warp asks for before it uses the first.
  static constexpr int batch = Batch;
  /// A large team copies the diagonal tile during the product, so that the substitution does not wait for memory.
  static constexpr bool stages_tile = Warps > 4 && int{sizeof(T)} * warp_width* warp_width <= 32 * 1024;
  struct Shared {
    T partial[Warps][warp_width];
    T tile[stages_tile ? warp_width * warp_width : 1];
  };

  Crew crew;
  int live_columns;
  Shared& shared;
  int warp_in_team;

  static TRELLIS_DEVICE int count() { return 1; }

  template <Side S, class Input, class Output>
  TRELLIS_DEVICE void solve(Columns<T> lu, const Strip& strip, const Input& input, const Output& x) const {
    const bool has_row = crew.lane < strip.rows;
    const Columns<T> row = lu.from(strip.first + crew.lane, 0);
    T value = has_row && crew.warp == 0 ? input(strip.first + crew.lane, 0) : T{};
    const T pivot = S == Side::upper && has_row && crew.warp == 0 ? row(0, strip.first + crew.lane) : from_real<T>(1);
    Columns<T> in_tile = row.from(0, strip.first);
    if constexpr (stages_tile && S != Side::none) {
      const Columns<T> staged{shared.tile + crew.lane, warp_width};
      for (int c = crew.warp; c < strip.rows && has_row; c += Warps) start_copy(&staged(0, c), &in_tile(0, c));
      in_tile = staged;
    }
    value = subtract_known(value, row, has_row, strip, x);
    if constexpr (stages_tile) wait_for_copies();
    if (crew.warps > 1) {
      shared.partial[crew.warp][crew.lane] = value;
      sync_team();
      for (int w = 1; w < Warps && crew.warp == 0; ++w) value = value + shared.partial[w][crew.lane];
    }
    if (crew.warp == 0) {
      if constexpr (S == Side::lower) value = substitute_lower(value, in_tile, strip.rows);
      if constexpr (S == Side::upper) value = substitute_upper(value, in_tile, strip.rows, pivot);
      if (has_row) x(strip.first + crew.lane, 0) = value;
    }
    crew.sync();
  }

  template <class Output>
  TRELLIS_DEVICE T subtract_known(T value, Columns<T> row, bool has_row, const Strip& strip, const Output& x) const {
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = strip.from + crew.warp * batch; first < strip.to; first += crew.warps * batch) {
      const int left = strip.to - first;
      const T known = crew.lane < smaller(left, batch) ? x(first + crew.lane, 0) : T{};
      const int mine = has_row ? left : 0;
      T entries[batch];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) entries[j] = j < mine ? row(0, first + j) : T{};
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) value = minus_product(value, entries[j], shuffle(known, j));
    }
    return value;
  }

  TRELLIS_DEVICE T substitute_lower(T value, Columns<T> row, int rows) const {
    const int mine = crew.lane < rows ? crew.lane : 0;
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < rows - 1; first += batch) {
      T entries[batch];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) entries[j] = first + j < mine ? row(0, first + j) : T{};
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) {
        const T known = shuffle(value, first + j);
        if (first + j < mine) value = minus_product(value, entries[j], known);
      }
    }
    return value;
  }

  TRELLIS_DEVICE T substitute_upper(T value, Columns<T> row, int rows, T pivot) const {
    const Divisor<T, Pivoted> over_pivot(pivot);
    TRELLIS_DEVICE_NO_UNROLL
    for (int last = rows - 1; last > 0; last -= batch) {
      T entries[batch];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) entries[j] = last - j > crew.lane ? row(0, last - j) : T{};
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) {
        const T known = shuffle(over_pivot(value), larger(last - j, 0));
        if (last - j > crew.lane) value = minus_product(value, entries[j], known);
      }
    }
    return over_pivot(value);
  }
};

/// The largest team that has the registers.
template <class T, bool Pivoted>
using LargeColumnStrips = ColumnStrips<T, Pivoted, 1024 / warp_width / (sizeof(T) <= 8 ? 1 : 2)>;

}  // namespace trellis::detail::gpu
