#pragma once

// The sums that the stability test needs, for the rows of a window. Pivot k adds |l_rk| times the sum of row k of |U|
// to the sum of row r of |L||U|, and |l_rk| |u_kr| to its diagonal entry.

#include "backends/cpu/tiles.hpp"
#include "numerics/stability.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The sums of the magnitudes in a vector's worth of rows, row r from column first + start(r), which is less than a
/// vector on. The rows must be padded with zeros after `length`.
template <class T, class Start>
TRELLIS_INLINE Vector<T> row_sums(Lines<const T> rows, Index first, Index length, const Start& start) {
  using V = Vector<T>;
  Array<V, width<T>> sums;
  TRELLIS_UNROLL
  for (int r = 0; r < width<T>; ++r) {
    sums[r] = positions<T>() >= static_cast<RealOf<T>>(start(r)) ? absolute(load(rows[r] + first)) : V{};
  }
  for (Index c = first + width<T>; c < length; c += width<T>) {
    TRELLIS_UNROLL
    for (int r = 0; r < width<T>; ++r) sums[r] += absolute(load(rows[r] + c));
  }
  transpose<T>(sums);
  TRELLIS_UNROLL
  for (int r = 1; r < width<T>; ++r) sums[0] += sums[r];
  return is_complex<T> ? sums[0] + exchange_lanes<1>(sums[0]) : sums[0];
}

/// The same from column `first` of every row.
template <class T>
TRELLIS_INLINE Vector<T> row_sums(Lines<const T> rows, Index first, Index length) {
  const Index skipped = first & (width<T> - 1);
  return row_sums(rows, first - skipped, length, [&](int) { return skipped; });
}

/// Real numbers, spaced like values of T so that they line up with vectors of them.
template <class T>
struct RowValues {
  T* data;

  TRELLIS_INLINE RealOf<T>& operator[](Index r) const {
    if constexpr (is_complex<T>) {
      return data[r].re;
    } else {
      return data[r];
    }
  }
};

template <class T>
class Growth {
 public:
  using V = Vector<T>;
  using R = RealOf<T>;

  RowValues<T> a_sum;
  RowValues<T> a_diagonal;
  RowValues<T> u_sum;

  static constexpr Index values(Index height) { return arrays * spacing(height); }

  Growth(T* scratch, Index height) : Growth(Lines<T>{scratch, spacing(height)}) {}

  /// The same, with rows counted from r.
  Growth from(Index r) const { return Growth(all_.from(0, r)); }

  /// Prepares for `count` new rows after the first.
  TRELLIS_INLINE void start_rows(Index first, Index count) const {
    for (Index r = first; r < first + count + width<T>; r += width<T>) {
      store(lu_sum_.data + r, V{});
      store(lu_diagonal_.data + r, V{});
    }
  }

  /// Drops `done` rows, and moves up the `count` that follow.
  TRELLIS_INLINE void drop_rows(Index done, Index count) const {
    for (Index r = 0; r < count; r += width<T>) {
      for (const RowValues<T>& array : {a_sum, a_diagonal, lu_sum_, lu_diagonal_})
        store(array.data + r, load(array.data + done + r));
    }
  }

  /// Adds `count` columns, which are not padded, to `a_sum`.
  void add_columns_of_a(Lines<const T> columns, Index count, Index height) const {
    Index r = 0;
    for (; r + width<T> <= height; r += width<T>) {
      V sum = load(a_sum.data + r);
      for (Index c = 0; c < count; ++c) sum += magnitudes<T>(load(columns[c] + r));
      store(a_sum.data + r, sum);
    }
    for (; r < height; ++r) {
      for (Index c = 0; c < count; ++c) a_sum[r] += magnitude(columns[c][r]);
    }
  }

  /// Sets `u_sum` for the first `count` rows of a window, from the diagonal on.
  TRELLIS_INLINE void sum_upper(Lines<const T> U, Index count, Index length) const {
    for (Index k = 0; k < count; k += width<T>)
      store(u_sum.data + k, row_sums(U.from(k, 0), k, length, [](int r) { return r; }));
  }

  /// Adds what `count` pivots do to rows first .. end - 1 of |L||U|. `first` is zero or past the pivots, and U starts
  /// at that column. The row sums need the pivots' whole `u_sum`, so they may have to wait for another pass than the
  /// diagonal.
  template <bool Diagonal, bool Sums>
  void add_pivots(Lines<const T> L, Lines<const T> U, Index count, Index first, Index end) {
    for (Index k = 0; k < count; k += tile_lines) {
      with_fixed<tile_lines>(count - k, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
        add_pivot_tile<Diagonal, Sums, Count>(L.from(k, 0), U.from(k, 0), k, first, end);
      });
    }
  }

  /// Judges the rows of `count` pivots, and the multipliers added so far.
  void judge(Lines<const T> L, Index count, Verdict& verdict) const {
    Verdict found = verdict;
    found.add_multiplier(greatest_lane(largest_multiplier_)[0]);
    for (Index k = 0; k < count; ++k) {
      const T pivot = L[k][k];
      found.add_row({a_sum[k], a_diagonal[k], lu_sum_[k] + u_sum[k], lu_diagonal_[k] + magnitude(pivot)}, pivot);
    }
    verdict = found;
  }

 private:
  static constexpr Index arrays = 5;

  static constexpr Index spacing(Index height) { return padded_stride<T>(height + 2 * width<T>); }

  explicit Growth(Lines<T> all)
      : a_sum{all[0]}, a_diagonal{all[1]}, u_sum{all[2]}, lu_sum_{all[3]}, lu_diagonal_{all[4]}, all_(all) {}

  template <bool Diagonal, bool Sums, int Count>
  TRELLIS_INLINE void add_pivot_tile(Lines<const T> L, Lines<const T> U, Index k, Index first, Index end) {
    T* const diagonal = lu_diagonal_.data;
    T* const sums = lu_sum_.data;
    Array<R, Count> weights = {};
    for (int j = 0; j < Count && Sums; ++j) weights[j] = u_sum[k + j];
    V most = largest_multiplier_;
    const auto add_vector = [&](Index r, bool masked) TRELLIS_INLINE_LAMBDA {
      V to_diagonal{};
      V to_sum{};
      V tile_most{};
      TRELLIS_UNROLL
      for (int j = 0; j < Count; ++j) {
        V l = load(L[j] + r);
        if (masked) l = positions<T>(r - k) > static_cast<R>(j) ? l : V{};
        if constexpr (Diagonal) to_diagonal += magnitudes<T>(l) * magnitudes<T>(load(U[j] + r - first));
        to_sum += magnitudes<T>(l) * weights[j];
        tile_most = greater(magnitudes<T>(l), tile_most);
      }
      if constexpr (Diagonal) store(diagonal + r, load(diagonal + r) + to_diagonal);
      if constexpr (Sums) store(sums + r, load(sums + r) + to_sum);
      most = greater(tile_most, most);
    };
    Index r = std::max(first, k & -Index{width<T>});
    for (; r < k + Count; r += width<T>) add_vector(r, true);
    for (; r < end; r += width<T>) add_vector(r, false);
    if constexpr (Sums) largest_multiplier_ = most;
  }

  V largest_multiplier_{};
  RowValues<T> lu_sum_;
  RowValues<T> lu_diagonal_;
  Lines<T> all_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
