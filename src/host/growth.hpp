#pragma once

// The sums that the stability test needs, for the rows of a window. Pivot k adds |l_rk| times the sum of row k of |U|
// to the sum of row r of |L||U|, and |l_rk| |u_kr| to its diagonal entry.

#include "host/tiles.hpp"
#include "kernels/stability.hpp"

namespace trellis::detail::host {

/// Reads on to the end of a vector.
template <class T>
TRELLIS_INLINE RealOf<T> sum_magnitudes(const T* line, Index length) {
  using V = Vector<T>;
  V sum{};
  Index v = 0;
  for (; v + width<T> < length; v += width<T>) sum += absolute(load(line + v));
  sum += positions<T>() < static_cast<RealOf<T>>(length - v) ? absolute(load(line + v)) : V{};
  return reduce_lanes(sum, [](V a, V b) { return a + b; })[0];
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

  /// Adds what `count` pivots do to the diagonal of |L||U| in rows first .. end - 1. U starts at column `first`.
  void add_to_diagonal(Lines<const T> L, Lines<const T> U, Index count, Index first, Index end) const {
    T* const diagonal = lu_diagonal_.data;
    for (Index k = 0; k < count; ++k) {
      for_each_multiplier(L[k], k, first, end, [&](Index r, V l) TRELLIS_INLINE_LAMBDA {
        store(diagonal + r, load(diagonal + r) + magnitudes<T>(l) * magnitudes<T>(load(U[k] + r - first)));
      });
    }
  }

  /// Adds `count` pivots to the row sums, and judges their rows. Their `u_sum` and diagonal must be complete.
  void judge(Lines<const T> L, Index count, Index height, Verdict& verdict) const {
    T* const sums = lu_sum_.data;
    V most{};
    for (Index k = 0; k < count; ++k) {
      const R weight = u_sum[k];
      V column_most{};
      for_each_multiplier(L[k], k, 0, height, [&](Index r, V l) TRELLIS_INLINE_LAMBDA {
        store(sums + r, load(sums + r) + magnitudes<T>(l) * weight);
        column_most = greater(is_complex<T> ? l * l + exchange_lanes<1>(l * l) : absolute(l), column_most);
      });
      most = greater(column_most, most);
    }
    Verdict found = verdict;
    found.add_multiplier(greatest_lane(most)[0]);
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

  /// Calls body(r, vector) for column k of L in rows first .. end - 1, with zero on and above the diagonal.
  template <class Body>
  static TRELLIS_INLINE void for_each_multiplier(const T* column, Index k, Index first, Index end, const Body& body) {
    Index r = first;
    if (k >= first) {
      r = k & -Index{width<T>};
      body(r, positions<T>() > static_cast<R>(k - r) ? load(column + r) : V{});
      r += width<T>;
    }
    for (; r < end; r += width<T>) body(r, load(column + r));
  }

  RowValues<T> lu_sum_;
  RowValues<T> lu_diagonal_;
  Lines<T> all_;
};

}  // namespace trellis::detail::host
