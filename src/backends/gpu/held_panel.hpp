#pragma once

// LU with partial pivoting of a narrow panel in the registers of a team, `Sets` rows in each thread. Rows stay with
// their threads, and only their positions are exchanged. A row moves one place to the left with each column, so that
// the loop indexes no register.

#include "backends/gpu/pivot_steps.hpp"

namespace trellis::detail::gpu {

template <class T, int Warps, int Sets>
class HeldPanel {
 public:
  static constexpr int most_rows = Sets * Warps * warp_width;

  /// Each warp offers its best row whole, so a column takes one synchronization.
  struct Offer {
    alignas(16) T values[panel_width];
    T inverse;            ///< Of the first value.
    Candidate candidate;  ///< Its `row` is the position.
    int origin;
  };
  struct Shared {
    Offer offers[2][Warps];  ///< Columns use the two halves in turn.
    T pivots[panel_width];
  };

  TRELLIS_DEVICE HeldPanel(const Crew& crew, Shared& shared) : crew_(crew), shared_(shared) {}

  /// As `factor_panel`, but it leaves each row where it was: the exchanges are still to be applied to the panel too.
  TRELLIS_DEVICE Outcome factor(const Stacked<T>& columns, int rows, const Panel& panel, std::int64_t i, int* pivots) {
    const bool has_rows = crew_.warp * warp_width < rows;
    // The warp with the fewest rows stores those of U.
    const bool stores = crew_.warp == Warps - 1;
    const bool reads_offer = crew_.lane < smaller(pieces(rows, warp_width), Warps);
    load(columns, rows, panel.width);
    TRELLIS_DEVICE_NO_UNROLL
    for (int k = 0; k < panel.width; ++k) {
      Offer* const offers = shared_.offers[k & 1];
      if (has_rows) make_offer(offers[crew_.warp]);
      sync_team();
      if (!has_rows && !stores) continue;
      const Offer& chosen = offers[winner(reads_offer ? offers[crew_.lane].candidate : Candidate{0, most_rows})];
      if (has_rows) eliminate(k, chosen, rows);
      if (!stores || k + crew_.lane >= panel.width) continue;
      columns(chosen.origin, k + crew_.lane) = chosen.values[crew_.lane];
      if (crew_.lane != 0) continue;
      pivots[panel.first + k] = panel.first + chosen.candidate.row;
      shared_.pivots[k] = chosen.values[0];
    }
    sync_team();
    return outcome(panel, i);
  }

 private:
  static constexpr int done = -1;

  TRELLIS_DEVICE int origin(int t) const { return t * crew_.threads() + crew_.thread(); }

  /// The lane with the best candidate. The upper halves of the magnitudes nearly always decide.
  TRELLIS_DEVICE int winner(const Candidate& own) const {
    const auto high = static_cast<unsigned>(own.bits >> 32);
    LaneMask best = ballot(high == warp_max(high, crew_.lane));
    if ((best & (best - 1)) != 0) best = ballot(own.row == best_in_warp(own, crew_.lane).row);
    return first_lane(best);
  }

  TRELLIS_DEVICE void load(const Stacked<T>& columns, int rows, int width) {
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Sets; ++t) {
      positions_[t] = origin(t) < rows ? origin(t) : done;
      places_[t] = columns.row(origin(t));
      const int count = origin(t) < rows ? width : 0;
      const T* entry = places_[t].data;
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < panel_width; ++c) {
        values_[t][c] = c < count ? *entry : T{};
        entry = opaque(entry + places_[t].stride);
      }
    }
  }

  TRELLIS_DEVICE void make_offer(Offer& offer) const {
    Candidate best{0, most_rows};
    T pivot = from_real<T>(1);
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Sets; ++t) {
      if (positions_[t] != done) best.consider({ordered_bits(magnitude(values_[t][0])), positions_[t]});
      if (positions_[t] == best.row) pivot = values_[t][0];
    }
    // Every lane inverts its own candidate while the warp compares them.
    const T inverse = fast_reciprocal(pivot);
    if (winner(best) != crew_.lane) return;
    offer.candidate = best;
    offer.inverse = inverse;
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Sets; ++t) {
      if (positions_[t] != best.row) continue;
      offer.origin = origin(t);
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < panel_width; ++c) offer.values[c] = values_[t][c];
    }
  }

  TRELLIS_DEVICE void eliminate(int k, const Offer& chosen, int rows) {
    const int position = chosen.candidate.row;
    const T pivot = chosen.values[0];
    for_first<Sets>(pieces(rows - crew_.warp * warp_width, Warps * warp_width), [&]<int t>(Constant<t>) {
      T multiplier = values_[t][0] * chosen.inverse;
      if (!has_safe_reciprocal(pivot)) [[unlikely]] {
        multiplier = divide(values_[t][0], pivot);
      }
      TRELLIS_DEVICE_UNROLL
      for (int c = 1; c < panel_width; ++c)
        values_[t][c - 1] = minus_product(values_[t][c], multiplier, chosen.values[c]);
      positions_[t] = positions_[t] == position ? done : positions_[t] == k ? position : positions_[t];
      if (positions_[t] != done) places_[t](0, k) = multiplier;
    });
  }

  /// The steps after a failure do no harm, so the pivots are looked at only at the end.
  TRELLIS_DEVICE Outcome outcome(const Panel& panel, std::int64_t i) const {
    const bool fails = crew_.lane < panel.width && status_of_pivot(shared_.pivots[crew_.lane]) != Status::ok;
    const LaneMask failed = ballot(fails);
    if (failed == 0) return {Status::ok, true};
    const int k = first_lane(failed);
    return {status_of_pivot(shared_.pivots[k]), true, panel.first + k, i};
  }

  const Crew& crew_;
  Shared& shared_;
  T values_[Sets][panel_width];
  Columns<T> places_[Sets];
  int positions_[Sets];
};

}  // namespace trellis::detail::gpu
