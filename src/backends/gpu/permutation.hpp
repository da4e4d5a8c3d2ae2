#pragma once

// Up to Count consecutive row exchanges in a front, composed by a team into one permutation of the rows they touch.

#include "backends/gpu/pivot_steps.hpp"

namespace trellis::detail::gpu {

template <class T, int Count, int Warps>
class Permutation {
 public:
  /// Row k is exchanged with row pivots[k], for k in [first, end) in turn.
  TRELLIS_DEVICE Permutation(const Front<T>& front, const int* pivots, int first, int end, const Crew& crew)
      : rows_(whole(front)), group_(crew.thread() / group_threads) {
    // A slot for each row at either end of an exchange; or, if there are enough, one for every row, in order.
    const bool has_all = front.n + front.m - first <= 2 * Count;
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < slots; ++t) {
      const int slot = t * group_threads + crew.thread() % group_threads;
      const int k = first + slot - Count;
      from_[t] = to_[t] = has_all || slot < Count ? first + slot : k < end ? pivots[k] : unused;
    }
    for (int k = end - 1; k >= first; --k) {
      const int partner = pivots[k];
      TRELLIS_DEVICE_UNROLL
      for (int& row : from_) row = row == k ? partner : row == partner ? k : row;
    }
  }

  /// Permutes columns [first, end). Two slots may have the same row to fill; they then write the same value. The team
  /// must be synchronized before it reads them.
  TRELLIS_DEVICE void apply(int first, int end) const {
    TRELLIS_DEVICE_NO_UNROLL
    for (; first < end; first += groups * together) {
      const int own = first + group_ * together;
      T values[slots][together];
      each(from_, own, end, [&](int t, int j, const T* entry, bool moves) { values[t][j] = moves ? *entry : T{}; });
      sync_team();
      each(to_, own, end, [&](int t, int j, T* entry, bool moves) {
        if (moves) *entry = values[t][j];
      });
    }
  }

 private:
  static constexpr int unused = -1;
  static constexpr int group_threads = smaller(2 * Count, Warps* warp_width);
  /// Threads beyond the slots take other columns.
  static constexpr int groups = Warps * warp_width / group_threads;
  static constexpr int slots = 2 * Count / group_threads;
  /// The columns in flight, which take as many registers as a tile.
  static constexpr int together = larger((sizeof(T) <= 8 ? 32 : 16) / slots, 1);

  template <class Visit>
  TRELLIS_DEVICE void each(const int (&rows)[slots], int first, int end, const Visit& visit) const {
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < slots; ++t) {
      const int count = from_[t] != to_[t] ? end - first : 0;
      Columns<T> row = rows_.from(rows[t], first);
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < together; ++j) {
        visit(t, j, row.data, j < count);
        row.data = opaque(row.data + row.stride);
      }
    }
  }

  Stacked<T> rows_;
  int group_;
  int to_[slots];
  int from_[slots];
};

}  // namespace trellis::detail::gpu
