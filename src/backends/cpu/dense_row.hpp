#pragma once

// The dense steps for one row, as in a solve with one column, whose vectors run along the right operand.

#include "backends/cpu/simd.hpp"
#include "backends/portable/steps.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The row has no gaps. `right` has none either in its rows, and is then not conjugated, or in its columns, and is.
template <class T>
struct OneRow {
  using V = Vector<T>;
  static constexpr int together = 4;

  static bool takes(const Input<T>& right) {
    return (right.column_stride == 1 && !(is_complex<T> && right.is_conjugated)) ||
           (right.row_stride == 1 && (!is_complex<T> || right.is_conjugated));
  }

  /// out -= left right
  static TRELLIS_INLINE void subtract(T* out, const T* left, const Input<T>& right, Index columns, Index depth) {
    const bool by_rows = right.column_stride == 1 && !(is_complex<T> && right.is_conjugated);
    for (Index first = 0; first < (by_rows ? depth : columns); first += together) {
      with_fixed<together>((by_rows ? depth : columns) - first, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
        if (by_rows) return subtract_rows<Count>(out, left + first, right.from(first, 0), columns);
        subtract_dots<Count>(out + first, left, right.from(0, first), depth);
      });
    }
  }

  static void divide_by_upper(T* x, const Input<T>& U, Index n) {
    for (Index first = 0; first < n; first += together) {
      with_fixed<together>(n - first, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
        divide_corner<Count, 1>(x + first, U.from(first, first));
        subtract_rows<Count>(x + first + Count, x + first, U.from(first, first + Count), n - first - Count);
      });
    }
  }

  static void divide_by_lower(T* x, const Input<T>& L, Index n) {
    for (Index end = n; end > 0; end -= together) {
      with_fixed<together>(end, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
        if (end < n) subtract_dots<Count>(x + end - Count, x + end, L.from(end, end - Count), n - end);
        divide_corner<Count, -1>(x + end - 1, L.from(end - Count, end - Count).reversed(Count));
      });
    }
  }

 private:
  template <int Count, int Step>
  static TRELLIS_INLINE void divide_corner(T* x, const Input<T>& U) {
    Array<T, Count> known;
    TRELLIS_UNROLL
    for (Index c = 0; c < Count; ++c) {
      T value = x[c * Step];
      TRELLIS_UNROLL
      for (Index k = 0; k < c; ++k) value = minus_product(value, known[k], U(k, c));
      x[c * Step] = known[c] = value * reciprocal(U(c, c));
    }
  }

  template <int Count>
  static TRELLIS_INLINE void subtract_rows(T* out, const T* left, const Input<T>& right, Index columns) {
    Array<T, Count> known;
    std::copy_n(left, Count, known);
    const auto row = [&](int k) { return right.data + k * right.row_stride; };
    Index c = 0;
    for (; c + width<T> <= columns; c += width<T>) {
      for (int k = 0; k < Count && c * bytes_of<T> % cache_line_bytes == 0; ++k) prefetch(row(k) + c, bytes_ahead);
      V sum = load(out + c);
      for_each_fixed<Count>([&](int k) TRELLIS_INLINE_LAMBDA { sum = minus_scaled(sum, load(row(k) + c), known[k]); });
      store(out + c, sum);
    }
    for (; c < columns; ++c) {
      T sum = out[c];
      for_each_fixed<Count>([&](int k) TRELLIS_INLINE_LAMBDA { sum = minus_product(sum, row(k)[c], known[k]); });
      out[c] = sum;
    }
  }

  template <int Count>
  static TRELLIS_INLINE void subtract_dots(T* out, const T* left, const Input<T>& right, Index depth) {
    const auto column = [&](int c) { return right.data + c * right.column_stride; };
    Array<T, Count> sums;
    std::copy_n(out, Count, sums);
    Index k = 0;
    if (depth >= 2 * width<T>) {
      // The real and the imaginary part of a product with a conjugate are each a sum over all lanes.
      Array<V, Count> re = {};
      [[maybe_unused]] Array<V, Count> im = {};
      for (; k + width<T> <= depth; k += width<T>) {
        const V known = load(left + k);
        for_each_fixed<Count>([&](int c) TRELLIS_INLINE_LAMBDA {
          if (k * bytes_of<T> % cache_line_bytes == 0) prefetch(column(c) + k, -bytes_ahead);
          re[c] += known * load(column(c) + k);
          if constexpr (is_complex<T>) im[c] -= quarter_turn(known) * load(column(c) + k);
        });
      }
      const auto total = [](V v) { return reduce_lanes(v, std::plus<>())[0]; };
      for_each_fixed<Count>([&](int c) TRELLIS_INLINE_LAMBDA {
        if constexpr (is_complex<T>) {
          sums[c] = sums[c] - T{total(re[c]), total(im[c])};
        } else {
          sums[c] -= total(re[c]);
        }
      });
    }
    for (; k < depth; ++k) {
      for_each_fixed<Count>(
          [&](int c) TRELLIS_INLINE_LAMBDA { sums[c] = minus_product(sums[c], left[k], conjugate(column(c)[k])); });
    }
    std::copy_n(sums, Count, out);
  }

  /// Rows are read by a forward sweep, and columns by a backward one.
  static constexpr Index bytes_ahead = 8192;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
