#pragma once

// The steps of substitution with one column-major block of factors, in two forms: for one right-hand side, where
// vectors run down the block's columns, and for several, where they run along the rows of x. Either holds a block row
// of x in padded scratch.

#include "backends/cpu/tiles.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Prefetches the factors of the next block row at the pace at which those of this one are used.
template <class T>
class RowPrefetcher {
 public:
  /// Completes the range before, and starts on `count` values.
  TRELLIS_INLINE void start(const T* first, Index count) {
    advance_to(end_);
    first_ = first;
    done_ = wanted_ = 0;
    end_ = count * bytes_of<T>;
  }

  TRELLIS_INLINE void advance(Index count) {
    wanted_ += count * bytes_of<T>;
    advance_to(std::min(wanted_, end_));
  }

 private:
  /// The processor follows a stream in each page by itself, so one core may draw more from memory in several.
  static constexpr Index streams = 4;
  static constexpr Index page_bytes = 4096;

  TRELLIS_INLINE void advance_to(Index byte) {
    Index done = done_;
    if (end_ <= page_bytes || !gains_from_streams()) {
      for (; done < byte; done += cache_line_bytes) prefetch(first_, done);
    }
    const Index part = round_up(divide_up(end_, streams), cache_line_bytes);
    for (; done < byte; done += streams * cache_line_bytes) {
      TRELLIS_UNROLL
      for (Index stream = 0; stream < streams; ++stream) prefetch(first_, done / streams + stream * part);
    }
    done_ = done;
  }

  const T* first_ = nullptr;
  Index done_ = 0;
  Index wanted_ = 0;
  Index end_ = 0;
};

template <class T>
class OneColumn {
 public:
  /// The processor prefetches the long columns of more values than this by itself, and they would not stay in L2.
  /// One that reads best in a single stream takes over sooner.
  static Index most_prefetched() { return (Index{gains_from_streams() ? 256 : 48} << 10) / bytes_of<T>; }

  RowPrefetcher<T> prefetcher;

  /// Vectors run past the end of a column of factors, but not past `limit`.
  explicit OneColumn(const T* limit) : limit_(limit) {}

  static constexpr Index stride() { return 1; }

  TRELLIS_INLINE void load_rows(const Block<const T>& from, T* x, Index n) const {
    store(x + (n & -Index{width<T>}), Vector<T>{});
    Tiles<T>::copy(from, {x, 1, 0}, n, 1);
  }
  TRELLIS_INLINE void store_rows(const T* x, const Block<T>& to, Index n) const {
    Tiles<T>::copy(Block<const T>{x, 1, 0}, to, n, 1);
  }
  TRELLIS_INLINE void swap_rows(T* a, T* b) const { std::swap(*a, *b); }

  /// x -= block * known, for a block of n by m.
  TRELLIS_INLINE void subtract(T* x, Index n, Lines<const T> block, const T* known, Index m) {
    if (limit_ - block[m] < width<T>) [[unlikely]] {
      for (Index c = 0; c < m; ++c) {
        for (Index r = 0; r < n; ++r) x[r] = minus_product(x[r], block[c][r], known[c]);
      }
      return;
    }
    for (Index c = 0; c < m; c += tile_lines) {
      with_fixed<tile_lines>(m - c, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
        prefetcher.advance(Count * block.stride);
        subtract_columns<Count>(x, n, block.from(c, 0), known + c);
      });
    }
  }

  TRELLIS_INLINE void solve_lower(T* x, Index n, Lines<const T> L) {
    Index first = 0;
    for (; first + group < n; first += group) {
      prefetcher.advance(group * n);
      solve_lower_corner<group>(x + first, L.from(first, first));
      subtract_group(x + first + group, n - first - group, L.from(first, first + group), x + first);
    }
    with_fixed<group>(n - first, [&]<int Size>(Fixed<Size>) TRELLIS_INLINE_LAMBDA {
      solve_lower_corner<Size>(x + first, L.from(first, first));
    });
  }

  TRELLIS_INLINE void solve_upper(T* x, Index n, Lines<const T> U) {
    Index first = (n - 1) / group * group;
    prefetcher.advance((n - first) * n);
    with_fixed<group>(n - first, [&]<int Size>(Fixed<Size>) TRELLIS_INLINE_LAMBDA {
      solve_upper_corner<Size>(x + first, U.from(first, first));
      subtract_columns<Size>(x, first, U.from(first, 0), x + first);
    });
    for (first -= group; first >= 0; first -= group) {
      prefetcher.advance(group * n);
      solve_upper_corner<group>(x + first, U.from(first, first));
      subtract_group(x, first, U.from(first, 0), x + first);
    }
  }

 private:
  static constexpr int group = group_size<T>;

  template <int Count>
  static TRELLIS_INLINE void subtract_columns(T* x, Index n, Lines<const T> columns, const T* known) {
    Array<T, Count> weights;
    TRELLIS_UNROLL
    for (int c = 0; c < Count; ++c) weights[c] = known[c];
    for (Index r = 0; r < n; r += width<T>) {
      // Summing from zero keeps the products out of the chain of updates to x.
      Vector<T> sum{};
      TRELLIS_UNROLL
      for (int c = 0; c < Count; ++c) sum = minus_scaled(sum, load(columns[c] + r), weights[c]);
      store(x + r, load(x + r) + sum);
    }
  }

  static TRELLIS_INLINE void subtract_group(T* x, Index n, Lines<const T> columns, const T* known) {
    subtract_columns<group>(x, n, columns, known);
  }

  template <int Size>
  static TRELLIS_INLINE void solve_lower_corner(T* x, Lines<const T> L) {
    TRELLIS_UNROLL
    for (int r = 1; r < Size; ++r) {
      T sum = x[r];
      TRELLIS_UNROLL
      for (int c = 0; c < r; ++c) sum = minus_product(sum, L[c][r], x[c]);
      x[r] = sum;
    }
  }

  template <int Size>
  static TRELLIS_INLINE void solve_upper_corner(T* x, Lines<const T> U) {
    TRELLIS_UNROLL
    for (int r = Size - 1; r >= 0; --r) {
      T sum = x[r];
      TRELLIS_UNROLL
      for (int c = Size - 1; c > r; --c) sum = minus_product(sum, U[c][r], x[c]);
      x[r] = divide(sum, U[r][r]);
    }
  }

  const T* limit_;
};

template <class T>
class ManyColumns {
 public:
  /// The products read a block across its columns, which no processor prefetches. This much fits an L3 cache.
  static constexpr Index most_prefetched() { return (Index{8} << 20) / bytes_of<T>; }

  RowPrefetcher<T> prefetcher;

  explicit ManyColumns(Index columns) : columns_(columns), stride_(round_up(columns, width<T>)) {}

  Index stride() const { return stride_; }

  void load_rows(const Block<const T>& from, T* x, Index n) const {
    for (Index r = 1; r <= n && columns_ < stride_; ++r) store(x + r * stride_ - width<T>, Vector<T>{});
    Tiles<T>::copy(from, {x, stride_, 1}, n, columns_);
  }
  void store_rows(const T* x, const Block<T>& to, Index n) const {
    Tiles<T>::copy(Block<const T>{x, stride_, 1}, to, n, columns_);
  }
  void swap_rows(T* a, T* b) const { swap_lines(a, b, columns_); }

  void subtract(T* x, Index n, Lines<const T> block, const T* known, Index m) {
    for (Index c = 0; c < m; c += depth) {
      const Index count = std::min(depth, m - c);
      for (Index r = 0; r < n; r += tile_lines) {
        prefetcher.advance(tile_lines * count);
        Tiles<T>::subtract({x + r * stride_, stride_}, std::min<Index>(tile_lines, n - r), columns_,
                           {known + c * stride_, stride_}, block.from(c, r), count);
      }
    }
  }

  void solve_lower(T* x, Index n, Lines<const T> L) {
    for (Index first = 0; first < n; first += depth) {
      const Index size = std::min(depth, n - first);
      const Lines<T> part{x + first * stride_, stride_};
      for (Index r = 0; r < size; r += tile_lines) {
        prefetcher.advance(tile_lines * n);
        Tiles<T>::solve_lower(part, r, std::min(r + tile_lines, size), columns_, L.from(first, first));
      }
      if (first + size < n) subtract(part[size], n - first - size, L.from(first, first + size), part.data, size);
    }
  }

  void solve_upper(T* x, Index n, Lines<const T> U) {
    const Lines<T> rows{x, stride_};
    for (Index end = n; end > 0;) {
      const Index first = (end - 1) / depth * depth;
      for (Index known = end; known > first;) {
        const Index r = (known - 1) / tile_lines * tile_lines;
        prefetcher.advance(tile_lines * n);
        Tiles<T>::subtract(rows.from(r, 0), known - r, columns_, rows.from(known, 0), U.from(known, r), end - known);
        with_fixed<tile_lines>(known - r,
                               [&]<int Size>(Fixed<Size>) { solve_upper_corner<Size>(rows.from(r, 0), U.from(r, r)); });
        known = r;
      }
      subtract(x, first, U.from(first, 0), rows[first], end - first);
      end = first;
    }
  }

 private:
  /// The rows of x that one product reads; with a chunk of columns they stay in the L1 cache.
  static constexpr Index depth = 32;

  template <int Size>
  void solve_upper_corner(Lines<T> x, Lines<const T> U) const {
    Array<T, Size> inverses;
    for (int r = 0; r < Size; ++r) {
      if (!has_safe_reciprocal(U[r][r])) return solve_upper_by_division(x, U, Size);
      inverses[r] = reciprocal(U[r][r]);
    }
    for (Index v = 0; v < stride_; v += width<T>) {
      Array<Vector<T>, Size> solved;
      TRELLIS_UNROLL
      for (int r = Size - 1; r >= 0; --r) {
        solved[r] = load(x[r] + v);
        TRELLIS_UNROLL
        for (int c = Size - 1; c > r; --c) solved[r] = minus_scaled(solved[r], solved[c], U[c][r]);
        solved[r] = scaled(solved[r], inverses[r]);
        store(x[r] + v, solved[r]);
      }
    }
  }

  __attribute__((noinline)) void solve_upper_by_division(Lines<T> x, Lines<const T> U, Index size) const {
    for (Index r = size - 1; r >= 0; --r) {
      for (Index j = 0; j < columns_; ++j) {
        for (Index c = size - 1; c > r; --c) x[r][j] = minus_product(x[r][j], U[c][r], x[c][j]);
        x[r][j] = divide(x[r][j], U[r][r]);
      }
    }
  }

  Index columns_;
  Index stride_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
