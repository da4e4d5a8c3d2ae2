#pragma once

// The strips of team_solve.hpp for dozens of right-hand sides or more, as the transpose of a TeamTile: each warp has 16
// columns of x, and the team shares the factors. Back substitution is forward substitution on the unknowns in reverse.

#include "backends/gpu/team_solve.hpp"
#include "backends/gpu/team_tile.hpp"

namespace trellis::detail::gpu {

template <class T, bool Pivoted, int Size>
struct WideStrips {
  static constexpr int warps = TeamTile<T, Size>::warps;
  static constexpr int resident_teams = 8 / warps;
  static constexpr int columns = Size;
  static constexpr int height = Size;
  using Shared = typename TeamTile<T, Size>::Shared;

  Crew crew;
  int live_columns;
  Shared& shared;
  int warp_in_team;

  TRELLIS_DEVICE int count() const { return live_columns; }

  template <Side S, class Input, class Output>
  TRELLIS_DEVICE void solve(Columns<T> lu, const Strip& strip, const Input& input, const Output& x) const {
    constexpr int direction = S == Side::upper ? -1 : 1;
    const int origin = S == Side::upper ? strip.first + strip.rows - 1 : strip.first;
    const int first_known = S == Side::upper ? strip.to - 1 : strip.from;
    const int depth = strip.to - strip.from;
    const Strided<T> factors{&lu(origin, first_known), direction * lu.stride, direction};
    const auto as_rows = []<class Value>(const Block<Value>& v, int first) {
      return Block<Value>{&v(first, 0), v.column_stride, direction * v.row_stride};
    };
    const Block<T> result = as_rows(x, origin);

    TeamTile<T, Size> tile(live_columns, strip.rows, shuffle(crew.warp, 0), crew.lane, shared);
    tile.load(as_rows(input, origin));
    tile.subtract_product(as_rows(x, first_known), factors, depth, S != Side::none);
    if constexpr (S == Side::none) {
      tile.store(result);
    } else {
      constexpr bool any_pivot = Pivoted && S == Side::upper;
      tile.template solve<any_pivot>(factors.from(depth, 0), S == Side::lower, result);
    }
    sync_team();
  }
};

}  // namespace trellis::detail::gpu
