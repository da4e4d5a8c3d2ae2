#pragma once

// Substitution with the transposes of the factors of the panels family:
//   z_i = U_ii^-T (b_i - U_i-1,i^T z_i-1 - U_i-2,i^T z_i-2),
//   [ x_i ; x_i+1 ] = P_i^T [ L_ii^-T (z_i - L_i+1,i^T x_i+1) ; x_i+1 ].
// Each block row of factors is read once in a sweep, and acts at once on the neighbours that are still to come. A
// stored column is a row of the transpose, so every step is made of dot products down columns.

#include <utility>

#include "backends/cpu/panels_substitute.hpp"
#include "storage/stored_row.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// For one right-hand side. Its block rows lie in scratch, padded with zeros to whole vectors.
template <class T>
class OneColumnTransposed : public OneColumn<T> {
 public:
  static constexpr int group = group_size<T>;

  /// Vectors run past the end of a column of factors, but not past `limit`.
  explicit OneColumnTransposed(const T* limit) : OneColumn<T>(limit), limit_(limit) {}

  /// x[c] -= sum of block[c][r] known[r] over r < depth, for c < count. Past `depth`, `known` is padding.
  TRELLIS_INLINE void subtract_dots(T* x, Index count, Lines<const T> block, const T* known, Index depth) {
    if (depth == 0 || count == 0) return;
    if (limit_ - (block[count - 1] + depth) < width<T>) [[unlikely]] {
      for (Index c = 0; c < count; ++c) {
        for (Index r = 0; r < depth; ++r) x[c] = minus_product(x[c], block[c][r], known[r]);
      }
      return;
    }
    for (Index c = 0; c < count; c += tile_lines) {
      with_fixed<tile_lines>(count - c, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
        this->prefetcher.advance(Count * block.stride);
        subtract_tile<Count>(x + c, block.from(c, 0), known, depth);
      });
    }
  }

  TRELLIS_INLINE void solve_upper_corner(T* x, Index size, Lines<const T> U) const {
    for (Index c = 0; c < size; ++c) {
      T sum = x[c];
      for (Index r = 0; r < c; ++r) sum = minus_product(sum, U[c][r], x[r]);
      x[c] = has_safe_reciprocal(U[c][c]) ? sum * reciprocal(U[c][c]) : divide(sum, U[c][c]);
    }
  }

  TRELLIS_INLINE void solve_lower_corner(T* x, Index size, Lines<const T> L) const {
    for (Index c = size - 2; c >= 0; --c) {
      T sum = x[c];
      for (Index r = size - 1; r > c; --r) sum = minus_product(sum, L[c][r], x[r]);
      x[c] = sum;
    }
  }

 private:
  template <int Count>
  static TRELLIS_INLINE void subtract_tile(T* x, Lines<const T> columns, const T* known, Index depth) {
    using V = Vector<T>;
    const auto add = [](V a, V b) { return a + b; };
    Array<V, Count> straight = {};
    [[maybe_unused]] Array<V, Count> crossed = {};
    for (Index r = 0; r < depth; r += width<T>) {
      const V weights = load(known + r);
      TRELLIS_UNROLL
      for (int c = 0; c < Count; ++c) {
        straight[c] += load(columns[c] + r) * weights;
        if constexpr (is_complex<T>) crossed[c] += load(columns[c] + r) * exchange_lanes<1>(weights);
      }
    }
    TRELLIS_UNROLL
    for (int c = 0; c < Count; ++c) {
      if constexpr (is_complex<T>) {
        const V re = straight[c] - exchange_lanes<1>(straight[c]);
        const V im = crossed[c] + exchange_lanes<1>(crossed[c]);
        const V sum = reduce_lanes<2>(generate<V>([&](int lane) { return lane % 2 == 0 ? re[lane] : im[lane]; }), add);
        x[c] = x[c] - T{sum[0], sum[1]};
      } else {
        x[c] -= reduce_lanes(straight[c], add)[0];
      }
    }
  }

  const T* limit_;
};

/// For several right-hand sides, whose rows lie in scratch, `stride()` apart.
template <class T>
class ManyColumnsTransposed : public ManyColumns<T> {
 public:
  static constexpr int group = tile_lines;

  using ManyColumns<T>::ManyColumns;

  /// Transposes the block a tile at a time, for the product that every other kernel uses.
  void subtract_dots(T* x, Index count, Lines<const T> block, const T* known, Index height) {
    constexpr Index tile_depth = 64;
    const Index stride = this->stride();
    Array<T, tile_depth * tile_lines> weights;
    for (Index r = 0; r < height; r += tile_depth) {
      const Index rows = std::min(tile_depth, height - r);
      for (Index c = 0; c < count; c += tile_lines) {
        const Index lines = std::min<Index>(tile_lines, count - c);
        this->prefetcher.advance(lines * rows);
        Tiles<T>::copy(block.from(c, r).as_columns(), {weights, tile_lines, 1}, rows, lines);
        Tiles<T>::subtract({x + c * stride, stride}, lines, stride, {known + r * stride, stride}, {weights, tile_lines},
                           rows);
      }
    }
  }

  void solve_upper_corner(T* x, Index size, Lines<const T> U) const {
    const Lines<T> rows{x, this->stride()};
    for (Index c = 0; c < size; ++c) {
      const bool safe = has_safe_reciprocal(U[c][c]);
      const T inverse = safe ? reciprocal(U[c][c]) : T{};
      for (Index v = 0; v < rows.stride; v += width<T>) {
        Vector<T> sum = load(rows[c] + v);
        for (Index r = 0; r < c; ++r) sum = minus_scaled(sum, load(rows[r] + v), U[c][r]);
        store(rows[c] + v, safe ? scaled(sum, inverse) : sum);
      }
      for (Index j = 0; !safe && j < rows.stride; ++j) rows[c][j] = divide(rows[c][j], U[c][c]);
    }
  }

  void solve_lower_corner(T* x, Index size, Lines<const T> L) const {
    const Lines<T> rows{x, this->stride()};
    for (Index c = size - 2; c >= 0; --c) {
      for (Index v = 0; v < rows.stride; v += width<T>) {
        Vector<T> sum = load(rows[c] + v);
        for (Index r = size - 1; r > c; --r) sum = minus_scaled(sum, load(rows[r] + v), L[c][r]);
        store(rows[c] + v, sum);
      }
    }
  }
};

/// One system's two sweeps, for the columns of the vectors from `first_column` on that `Steps` was made for. Three
/// block rows rotate through slots of scratch, and between the sweeps z waits in x.
template <class T, class Steps>
class TransposedSweeps {
 public:
  TransposedSweeps(const Factors<T>& factors, Index position, Index first_column, const Steps& steps, T* scratch,
                   Index slot)
      : geometry_(factors.geometry),
        row_(factors, position),
        first_column_(first_column),
        steps_(steps),
        current_(scratch),
        coming_(scratch + slot),
        spare_(scratch + 2 * slot) {}

  /// x = U^-T b.
  void forward(const VectorAccess<const T>& b, const VectorAccess<T>& x) {
    load(b, 0, current_);
    load(b, 1, coming_);
    for (; row_.exists(); row_.advance()) {
      const Index n = row_.n();
      const Index after = row_.after();
      load(b, row_.index() + 2, spare_);
      prefetch_row(row_.column(n + after + row_.fill()) + after * n, after * (after + n + row_.fill()));
      solve_upper(n);
      steps_.subtract_dots(coming_, after, columns(n), current_, n);
      steps_.subtract_dots(spare_, row_.fill(), columns(n + after), current_, n);
      save(current_, x, row_.index());
      spare_ = std::exchange(current_, std::exchange(coming_, spare_));
    }
  }

  void skip_forward() {
    while (row_.exists()) row_.advance();
  }

  /// x = P^T L^-T x. It starts where `forward` ended, past the last block row. `spare_` holds x_i+1 here.
  void backward(const VectorAccess<T>& x) {
    const VectorAccess<const T> z = x.as_const();
    load(z, row_.index() - 1, current_);
    for (row_.retreat(); row_.exists(); row_.retreat()) {
      const Index n = row_.n();
      const Index before = row_.before();
      load(z, row_.index() - 1, coming_);
      if (before > 0) {
        StoredRow<T> previous = row_;
        previous.retreat();
        prefetch_row(previous.column(-previous.before()), before * (before + previous.before()));
      }
      solve_lower(n);
      if (row_.pivots() != nullptr) undo_exchanges(n);
      steps_.subtract_dots(coming_, before, columns(-before), current_, n);
      save(spare_, x, row_.index() + 1);
      spare_ = std::exchange(current_, std::exchange(coming_, spare_));
    }
    save(spare_, x, 0);
  }

 private:
  static constexpr Index group = Steps::group;

  Lines<const T> columns(Index first) const { return {row_.column(first), row_.n()}; }

  TRELLIS_INLINE void load(const VectorAccess<const T>& from, Index i, T* slot) const {
    const Index n = geometry_.size(row_.system(), i);
    if (n > 0) steps_.load_rows(from.at(geometry_, row_.system(), i).from(0, first_column_), slot, n);
  }
  TRELLIS_INLINE void save(const T* slot, const VectorAccess<T>& to, Index i) const {
    const Index n = geometry_.size(row_.system(), i);
    if (n > 0) steps_.store_rows(slot, to.at(geometry_, row_.system(), i).from(0, first_column_), n);
  }

  TRELLIS_INLINE void prefetch_row(const T* first, Index count) {
    steps_.prefetcher.start(first, count <= Steps::most_prefetched() ? count : 0);
  }

  TRELLIS_INLINE void solve_upper(Index n) {
    for (Index first = 0; first < n; first += group) {
      const Index size = std::min(group, n - first);
      T* const part = current_ + first * steps_.stride();
      steps_.subtract_dots(part, size, columns(first), current_, first);
      steps_.solve_upper_corner(part, size, columns(first).from(0, first));
    }
  }

  TRELLIS_INLINE void solve_lower(Index n) {
    for (Index end = n; end > 0;) {
      const Index first = (end - 1) / group * group;
      T* const part = current_ + first * steps_.stride();
      steps_.subtract_dots(part, end - first, columns(first).from(0, end), current_ + end * steps_.stride(), n - end);
      steps_.solve_lower_corner(part, end - first, columns(first).from(0, first));
      end = first;
    }
  }

  TRELLIS_INLINE void undo_exchanges(Index n) {
    for (Index k = n - 1; k >= 0; --k) {
      const Index other = row_.pivots()[k];
      steps_.swap_rows(current_ + k * steps_.stride(),
                       (other < n ? current_ : spare_) + (other < n ? other : other - n) * steps_.stride());
    }
  }

  const Geometry& geometry_;
  StoredRow<T> row_;
  Index first_column_;
  Steps steps_;
  T* current_;
  T* coming_;
  T* spare_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
