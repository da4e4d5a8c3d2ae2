#pragma once

// Spares `examine`, which has one team for a system, its walk through pivoted factors that are plainly sound. The
// factoring kernel has called each success plain, and this one takes that back if a column may have grown or its pivot
// may have cancelled.

#include <algorithm>

#include "backends/gpu/front.hpp"
#include "storage/row_growth.hpp"

namespace trellis::detail::gpu {

template <class T>
struct ScreenPivoted {
  using R = RealOf<T>;
  static constexpr int warps = 4;
  static constexpr int resident_teams = 8;
  /// The lanes that share a column. They read whole bursts, with a batch of loads in flight for each.
  static constexpr int lanes = 8;
  static constexpr int columns_at_once = warps * warp_width / lanes;
  struct Shared {};

  MatrixAccess<T> A;
  Factors<T> factors;
  std::int64_t first_position;
  int teams_across;  ///< Share the columns of a block row.
  int teams_along;   ///< Share the block rows of a system.

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t position = first_position + thread.team / (std::int64_t{teams_across} * teams_along);
    const std::int64_t s = factors.schedule.system(position);
    if (factors.outcomes[s].status != Status::ok) return;
    const auto along = static_cast<int>(thread.team / teams_across % teams_along);
    const auto across = static_cast<int>(thread.team % teams_across);
    const SystemSizes sizes(factors.geometry, s);

    const Front<T> before = Front<T>::at(sizes, -1, factors.values_at(position), true);
    Front<T> fronts[3] = {before, before, before};
    bool is_plain = true;
    for (int i = 0; i < sizes.rows; ++i) {
      fronts[0] = fronts[1];
      fronts[1] = fronts[2];
      fronts[2] = Front<T>::at(sizes, i, fronts[1].bottom().data, true);
      if (i % teams_along != along) continue;
      for (int first = across * columns_at_once + thread.warp * (warp_width / lanes); first < fronts[2].n;
           first += teams_across * columns_at_once) {
        is_plain &= has_plain_column(s, i, fronts, smaller(first + thread.lane / lanes, fronts[2].n - 1), thread.lane);
      }
    }
    if (!is_plain) factors.outcomes[s].row = pivoted_outcome(false).row;
  }

  /// `fronts` are those of steps i - 2 to i.
  TRELLIS_DEVICE bool has_plain_column(std::int64_t s, int i, const Front<T> (&fronts)[3], int k, int lane) const {
    const Front<T>& own = fronts[2];
    const R tallest =
        greater(measure(&own.top()(0, k), 1, k + 1, lane).most,
                greater(measure(&fronts[1].top()(0, fronts[1].n + k), 1, fronts[1].n, lane).most,
                        measure(&fronts[0].top()(0, fronts[0].n + fronts[1].n + k), 1, fronts[0].n, lane).most));
    const R pivot = magnitude(own.top()(k, k));
    const Block<const T> diagonal = A.diagonal(s, i);
    const Measure column = measure(&diagonal(0, k), diagonal.row_stride, own.n, lane);
    const bool is_plain = is_plain_pivoted_column<R>(tallest, pivot, column.most, factors.largest_block);
    if (ballot(!is_plain) == 0) return true;
    // `examine` also accepts a column within a quarter of the limit of its sum in A and of A's largest row sum. These
    // sums are smaller than those, and another half leaves room for its rounding.
    const Measure row = measure(&diagonal(k, 0), diagonal.column_stride, own.n, lane);
    const R sum = row.sum < column.sum ? row.sum : column.sum;
    return is_plain ||
           (sum <= largest<R> && is_plain_pivoted_column<R>(tallest, pivot, sum / 8, factors.largest_block));
  }

  struct Measure {
    R most = 0;
    R sum = 0;
  };

  static TRELLIS_DEVICE Measure measure(const T* entries, std::int64_t stride, int count, int lane) {
    const int own = lane % lanes;
    Measure found;
    const auto add = [&](R most, R sum) { found = {greater(most, found.most), found.sum + sum}; };
    in_batches(
        0, pieces(count - own, lanes), [&](int j) { return entries[(j * lanes + own) * stride]; },
        [&](T value) { add(magnitude(value), magnitude(value)); });
    TRELLIS_DEVICE_UNROLL
    for (int distance = 1; distance < lanes; distance *= 2)
      add(shuffle(found.most, lane ^ distance), shuffle(found.sum, lane ^ distance));
    return found;
  }
};

template <class T>
void screen_pivoted(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, std::int64_t first,
                    std::int64_t end, int largest_block) {
  using Kernel = ScreenPivoted<T>;
  // Enough teams to fill the device twice.
  const std::int64_t wanted = 2 * Kernel::resident_teams * on.units() / (end - first) + 1;
  const std::int64_t across = std::min<std::int64_t>(wanted, pieces(largest_block, Kernel::columns_at_once));
  const std::int64_t along = std::min(wanted / across, factors.longest);
  launch(on, "trellis::factor::screen", (end - first) * across * along,
         Kernel{A, factors, first, static_cast<int>(across), static_cast<int>(along)});
}

}  // namespace trellis::detail::gpu
