#pragma once

// The kernels of a one-shot solve of long scalar systems: the levels of reduction.hpp, with no factors stored. A thread
// solves one segment in registers, once for the reduced system, and again when its separators are known:
//   [ y  v  w ] = A_II^-1 [ b_I  C_before  C_after ];     x_I = y - v x_before - w x_after.
// Separators are the last rows of each `stride`. The stability test is that of reduction_growth.hpp.

#include "methods/partitioned/reduction.hpp"
#include "methods/partitioned/scalar_levels.hpp"
#include "numerics/stability.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail {

/// What a segment gives at one of its ends.
template <class T>
struct SegmentEnd {
  T y;
  T v;
  T w;

  TRELLIS_INLINE RealOf<T> weight() const { return 1 + magnitude(v) + magnitude(w); }
};

/// One level: systems of one length, with blocks of one.
template <class T>
struct ScalarLevel {
  /// A segment's three columns fit a GPU thread's registers, and its doubles fill a cache line.
  static constexpr int stride = 16;

  MatrixAccess<T> A;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  RowReference<RealOf<T>>* references;  ///< Null for the user's own matrix.
  SegmentEnd<T>* ends;                  ///< Two for each segment.
  ScalarFlags* flags;

  TRELLIS_INLINE std::int64_t rows() const { return A.geometry.first_row.step; }
  TRELLIS_INLINE std::int64_t separators() const { return rows() / stride; }
  TRELLIS_INLINE std::int64_t segments() const { return separators() + 1; }

  /// Zero beyond the ends of the system.
  TRELLIS_INLINE T lower(std::int64_t s, std::int64_t i) const { return i > 0 ? entry(A.below, s, i - 1) : T{}; }
  TRELLIS_INLINE T diagonal(std::int64_t s, std::int64_t i) const { return entry(A.on, s, i); }
  TRELLIS_INLINE T upper(std::int64_t s, std::int64_t i) const { return i + 1 < rows() ? entry(A.above, s, i) : T{}; }

  template <class Value>
  TRELLIS_INLINE Value& at(const VectorAccess<Value>& v, std::int64_t s, std::int64_t i) const {
    return v.values.data[s * rows() * v.values.row_stride + v.displacement[s] + i * v.step(1)];
  }

  /// Rejects the batch unless row i meets both conditions. Returns the reference that it judged by.
  TRELLIS_INLINE RowReference<RealOf<T>> judge(std::int64_t s, std::int64_t i,
                                               const RowGrowth<RealOf<T>>& growth) const {
    const auto given =
        references != nullptr ? references[s * rows() + i] : RowReference<RealOf<T>>{growth.a_sum, growth.a_diagonal};
    if (!given.bounds(growth)) set_flag(&flags->rejected);
    return given;
  }

 private:
  static TRELLIS_INLINE T entry(const Band<T>& band, std::int64_t s, std::int64_t j) {
    return *band.block(s, j, 1, 1).data;
  }
};

/// An item is a segment. Both passes are one kernel, so that they round alike.
template <class T>
struct SolveSegments {
  using R = RealOf<T>;
  static constexpr int most = ScalarLevel<T>::stride - 1;
  /// While y and the separators are within this, and the spikes within the limit on multipliers, x cannot overflow.
  static constexpr R safe_size = largest<R> / (4 * multiplier_limit<R>);

  ScalarLevel<T> level;
  bool finishes;
  const T* known;  ///< The separators' solution, if it finishes.

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    if (finishes && level.references == nullptr && (level.flags->rejected | level.flags->may_overflow) != 0) return;
    const std::int64_t s = item / level.segments();
    const std::int64_t g = item % level.segments();
    const std::int64_t first = g * ScalarLevel<T>::stride;
    const int count = g < level.separators() ? most : static_cast<int>(level.rows() - first);

    SegmentEnd<T> row[std::size_t{most}] = {};
    const Verdict verdict = eliminate(s, first, count, row);
    substitute(count, row);
    if (finishes) return finish(s, g, count, row);
    if (verdict.rejected() || verdict.has(Verdict::cancelled)) set_flag(&level.flags->rejected);
    keep_ends(item, count, row);
    judge(s, first, count, row);
  }

 private:
  /// Leaves each row divided by its pivot: y and v after the forward sweep, and the superdiagonal in w.
  TRELLIS_INLINE Verdict eliminate(std::int64_t s, std::int64_t first, int count, SegmentEnd<T>* row) const {
    Verdict verdict;
    SegmentEnd<T> previous{T{}, from_real<T>(-1), T{}};
    T previous_inverse{};
    R previous_sum = 0;
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < most; ++k) {
      if (k >= count) continue;
      const T a = level.lower(s, first + k);
      const T d = level.diagonal(s, first + k);
      const T c = level.upper(s, first + k);
      const T pivot = minus_product(d, a, previous.w);
      const T inverse = reciprocal(pivot);
      if (!finishes) {
        const T l = a * previous_inverse;
        const R right = k + 1 < count ? magnitude(c) : R{0};
        const R sum = magnitude(pivot) + right;
        verdict.add_multiplier(l);
        verdict.add_row<T>({(k > 0 ? magnitude(a) : R{0}) + magnitude(d) + right, magnitude(d),
                            magnitude(l) * previous_sum + sum, magnitude(a) * magnitude(previous.w) + magnitude(pivot)},
                           pivot);
        if (level.references != nullptr)
          verdict.add_pivot(magnitude(pivot), level.references[s * level.rows() + first + k].diagonal);
        previous_inverse = inverse;
        previous_sum = sum;
      }
      previous = {minus_product(level.at(level.b, s, first + k), a, previous.y) * inverse, -(a * previous.v) * inverse,
                  c * inverse};
      row[k] = previous;
    }
    return verdict;
  }

  static TRELLIS_INLINE void substitute(int count, SegmentEnd<T>* row) {
    TRELLIS_DEVICE_UNROLL
    for (int k = most - 2; k >= 0; --k) {
      if (k + 1 >= count) continue;
      const T u = row[k].w;
      row[k] = {minus_product(row[k].y, u, row[k + 1].y), minus_product(row[k].v, u, row[k + 1].v),
                -(u * row[k + 1].w)};
    }
  }

  TRELLIS_INLINE void keep_ends(std::int64_t item, int count, const SegmentEnd<T>* row) const {
    level.ends[2 * item] = count > 0 ? row[0] : SegmentEnd<T>{};
    level.ends[2 * item + 1] = row[most - 1];  // only a whole segment has a separator after it
  }

  TRELLIS_INLINE void judge(std::int64_t s, std::int64_t first, int count, const SegmentEnd<T>* row) const {
    bool light = level.references == nullptr;
    bool is_safe = true;
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < most; ++k) {
      light = light && is_light<R>(row[k].weight());
      is_safe &= magnitude(row[k].y) <= safe_size;
    }
    if (!is_safe) set_flag(&level.flags->may_overflow);
    if (light) return;
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < most; ++k) {
      if (k >= count) continue;
      const R a = magnitude(level.lower(s, first + k));
      const R d = magnitude(level.diagonal(s, first + k));
      const R c = magnitude(level.upper(s, first + k));
      const R before = k > 0 ? row[k > 0 ? k - 1 : 0].weight() : R{1};
      const R after = k + 1 < most ? row[k + 1 < most ? k + 1 : 0].weight() : R{1};
      level.judge(s, first + k, {a + d + c, 0, a * before + d * row[k].weight() + c * after, 0});
      if (row[k].weight() > multiplier_limit<R>) set_flag(&level.flags->may_overflow);
    }
  }

  TRELLIS_INLINE void finish(std::int64_t s, std::int64_t g, int count, const SegmentEnd<T>* row) const {
    const std::int64_t first = g * ScalarLevel<T>::stride;
    const T before = g > 0 ? known[s * level.separators() + g - 1] : T{};
    const T after = g < level.separators() ? known[s * level.separators() + g] : T{};
    bool is_safe = true;
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < most; ++k) {
      if (k >= count) continue;
      const T x = minus_product(minus_product(row[k].y, row[k].v, before), row[k].w, after);
      level.at(level.x, s, first + k) = x;
      is_safe &= magnitude(x) <= safe_size;
    }
    if (!is_safe && level.references != nullptr) set_flag(&level.flags->may_overflow);
    if (g < level.separators()) level.at(level.x, s, first + most) = after;
  }
};

/// Forms the next level. An item is a separator.
template <class T>
struct JoinSegments {
  ScalarLevel<T> level;
  ScalarLevel<T> next;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t s = item / level.separators();
    const std::int64_t j = item % level.separators();
    const std::int64_t i = (j + 1) * ScalarLevel<T>::stride - 1;
    const SegmentEnd<T> before = level.ends[2 * (item + s) + 1];
    const SegmentEnd<T> after = level.ends[2 * (item + s) + 2];
    const T a = level.lower(s, i);
    const T d = level.diagonal(s, i);
    const T c = level.upper(s, i);
    if (j > 0) writable(next.A.lower(s, j))(0, 0) = -(a * before.v);
    writable(next.A.diagonal(s, j))(0, 0) = minus_product(minus_product(d, a, before.w), c, after.v);
    if (j + 1 < level.separators()) writable(next.A.upper(s, j))(0, 0) = -(c * after.w);
    next.at(next.x, s, j) = minus_product(minus_product(level.at(level.b, s, i), a, before.y), c, after.y);
    next.references[item] =
        level.judge(s, i,
                    {magnitude(a) + magnitude(d) + magnitude(c), magnitude(d),
                     magnitude(a) * before.weight() + magnitude(d) + magnitude(c) * after.weight(),
                     magnitude(a) * magnitude(before.w) + magnitude(d) + magnitude(c) * magnitude(after.v)});
  }
};

}  // namespace trellis::detail
