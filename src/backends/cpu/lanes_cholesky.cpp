// Cholesky factors of a uniform batch, with a system in each lane. The panels are stored by system all the same, so
// that the general steps can take over any one of them.

#include <cmath>
#include <utility>

#include "backends/cpu/lanes_block.hpp"
#include "backends/cpu/lanes_steps.hpp"
#include "backends/cpu/recurrences.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class V>
TRELLIS_INLINE V square_root(V v) {
  return generate<V>([&](int lane) { return std::sqrt(v[lane]); });
}

/// N is the block size, or zero to leave it to run time.
template <class T, int N>
class CholeskyPack {
  using V = Vector<T>;

 public:
  CholeskyPack(const CholeskyFactors<T>& factors, const PackOfChains<T>& pack)
      : factors_(factors), pack_(pack), rows_(factors.geometry.rows(0)) {
    for (int lane = 0; lane < width<T>; ++lane)
      values_[lane] = factors.values + factors.schedule.first_value[pack.systems[lane]];
  }

  /// Returns the lanes in which a pivot was not plainly safe.
  unsigned factor(const MatrixAccess<T>& A) {
    const Block<V> given = block(0);
    const Block<V> below = block(1);
    const Block<V> L = block(2);
    V* const stored = block(3).data;
    for (Index k = 0; k < rows_; ++k) {
      const int m = k + 1 < rows_ ? n() : 0;
      blocks_of(A.on, k, 1).gather(given.data);
      steps_.subtract(L, given, below, transpose_of(below), {n(), n(), k > 0 ? n() : 0, true});
      Array<V, most> roots;
      factor_diagonal(L, given, roots);
      if (m > 0) {
        blocks_of(A.below, k, 1).gather(below.data);
        steps_.divide(below, transpose_of(L), Divisor::upper, n(), n());
      }
      for (int c = 0; c < n(); ++c) {
        V* const column = stored + Index{c} * (n() + m);
        for_range<is_fixed>(0, n(), 1, [&](int r) { column[r] = r > c ? L(r, c) : V{}; });
        column[c] = roots[c];
        if (m > 0) for_range<is_fixed>(0, n(), 1, [&](int r) { column[n() + r] = below(r, c); });
      }
      panels(k, 1).scatter(stored);
    }
    unsigned doubtful = 0;
    for (int lane = 0; lane < width<T>; ++lane) doubtful |= is_plain_[lane] != 0 ? 0U : 1U << lane;
    return doubtful;
  }

  void sweep(const ChainVectors<T>& job) {
    Array<Array<V, most>, most_pack_columns> carried = {};
    for (Index k = 0; k < rows_ && job.forward; ++k) {
      const Block<V> panel = load_panel(k, 1);
      for (Index column = 0; column < job.x.columns; ++column) {
        Array<V, most> y;
        rows_of(job.b, k, column, 1).gather(y);
        V* const next = carried[column];
        for_range<is_fixed>(0, n(), 1, [&](int r) { y[r] += std::exchange(next[r], V{}); });
        for_range<is_fixed>(0, n(), 1, [&](int c) TRELLIS_INLINE_LAMBDA {
          const V known = y[c] *= panel(c, c);
          for_range<is_fixed>(c + 1, n(), 1, [&](int r) { y[r] -= panel(r, c) * known; });
          if (k + 1 < rows_) for_range<is_fixed>(0, n(), 1, [&](int r) { next[r] -= panel(n() + r, c) * known; });
        });
        rows_of(job.x, k, column, 1).scatter(y);
      }
    }
    const VectorAccess<const T> source = job.forward ? job.x.as_const() : job.b;
    for (Index k = rows_ - 1; k >= 0 && job.backward; --k) {
      const Block<V> panel = load_panel(k, -1);
      for (Index column = 0; column < job.x.columns; ++column) {
        Array<V, most> x;
        rows_of(source, k, column, -1).gather(x);
        V* const after = carried[column];
        for_range<is_fixed>(0, n(), 1, [&](int done) TRELLIS_INLINE_LAMBDA {
          const int c = n() - 1 - done;
          V sum = x[c];
          if (k + 1 < rows_) for_range<is_fixed>(0, n(), 1, [&](int r) { sum -= panel(n() + r, c) * after[r]; });
          for_range<is_fixed>(0, done, 1, [&](int j) { sum -= panel(n() - 1 - j, c) * x[n() - 1 - j]; });
          x[c] = sum * panel(c, c);
        });
        for_range<is_fixed>(0, n(), 1, [&](int r) { after[r] = x[r]; });
        rows_of(job.x, k, column, -1).scatter(x);
      }
    }
  }

  void invert(const MatrixAccess<T>& G) {
    const Block<V> diagonal = block(2);
    const Block<V> below = block(3);
    const Block<V> beside = block(4);
    for (Index k = rows_ - 1; k >= 0; --k) {
      const Block<V> panel = load_panel(k, -1);
      const bool is_last = k + 1 == rows_;
      if (!is_last) {
        steps_.subtract(below, {}, diagonal, panel.from(n(), 0), {n(), n(), n()});
        steps_.divide(below, panel, Divisor::lower, n(), n());
        steps_.for_each_place(n(), n(), [&](int r, int c) { beside(r, c) = below(c, r); });
        blocks_of<T>(G.below, k, -1).scatter(below.data);
        blocks_of<T>(G.above, k, -1).scatter(beside.data);
      }
      portable::invert_upper<LaneSteps<T, N>, V>(steps_, diagonal, transpose_of(panel), n(), splat(T{1}));
      if (!is_last) steps_.subtract(diagonal, diagonal, beside, panel.from(n(), 0), {n(), n(), n()});
      steps_.divide(diagonal, panel, Divisor::lower, n(), n());
      for (int c = 0; c < n(); ++c) {
        for (int r = 0; r < c; ++r) diagonal(r, c) = diagonal(c, r);
      }
      blocks_of<T>(G.on, k, -1).scatter(diagonal.data);
    }
  }

 private:
  static constexpr bool is_fixed = N > 0;
  static constexpr int most = largest_of_step<N>;

  TRELLIS_INLINE int n() const { return is_fixed ? N : factors_.largest_block; }
  TRELLIS_INLINE Index height(Index k) const { return k + 1 < rows_ ? 2 * n() : n(); }
  TRELLIS_INLINE Block<V> block(Index k) { return {scratch_ + k * n() * n(), 1, n()}; }

  template <class Value = const T>
  TRELLIS_INLINE PackBlock<Value> blocks_of(const Band<T>& band, Index k, int direction) const {
    return {n(), n(), direction, [&](int lane) TRELLIS_INLINE_LAMBDA {
              const Block<T> own = writable(band.block(pack_.systems[lane], k, n(), n()));
              return Block<Value>{own.data, own.row_stride, own.column_stride};
            }};
  }

  template <class Value>
  TRELLIS_INLINE PackBlock<Value> rows_of(const VectorAccess<Value>& v, Index k, Index column, int direction) const {
    return {n(), 1, direction, [&](int lane) TRELLIS_INLINE_LAMBDA {
              return v.at(factors_.geometry, pack_.systems[lane], k).from(0, column);
            }};
  }

  TRELLIS_INLINE PackBlock<T> panels(Index k, int direction) const {
    return {height(k) * n(), 1, direction, [&](int lane) { return Block<T>{values_[lane] + 2 * k * n() * n(), 1, 0}; }};
  }

  /// With the reciprocals of its diagonal, in the first two blocks.
  TRELLIS_INLINE Block<V> load_panel(Index k, int direction) {
    const Block<V> panel{scratch_, 1, height(k)};
    panels(k, direction).gather(panel.data);
    for_range<is_fixed>(0, n(), 1, [&](int c) { panel(c, c) = 1 / panel(c, c); });
    return panel;
  }

  /// Leaves the reciprocals of the roots on the diagonal. The roots are taken beside the chain of pivots.
  TRELLIS_INLINE void factor_diagonal(const Block<V>& L, const Block<V>& given, V* roots) {
    Array<V, most> inverses;
    for_range<is_fixed>(0, n(), 1, [&](int c) TRELLIS_INLINE_LAMBDA {
      for_range<is_fixed>(0, c, 2, [&](int k) TRELLIS_INLINE_LAMBDA {
        const V first = L(c, k) * inverses[k];
        if (k + 1 == c) return for_range<is_fixed>(c, n(), 1, [&](int r) { L(r, c) -= L(r, k) * first; });
        const V second = L(c, k + 1) * inverses[k + 1];
        for_range<is_fixed>(c, n(), 1, [&](int r) { L(r, c) = L(r, c) - L(r, k) * first - L(r, k + 1) * second; });
      });
      is_plain_ &= is_plain_root<T>(L(c, c), given(c, c));
      roots[c] = is_plain_ != 0 ? L(c, c) : splat(T{1});
      inverses[c] = 1 / roots[c];
    });
    for_range<is_fixed>(0, n(), 1, [&](int c) TRELLIS_INLINE_LAMBDA {
      roots[c] = square_root(roots[c]);
      // A doubtful lane goes on with zeros, which cannot overflow.
      const V scale = is_plain_ != 0 ? roots[c] * inverses[c] : V{};
      L(c, c) = scale;
      for_range<is_fixed>(c + 1, n(), 1, [&](int r) { L(r, c) *= scale; });
    });
  }

  const CholeskyFactors<T>& factors_;
  const PackOfChains<T>& pack_;
  Index rows_;
  Array<T*, width<T>> values_;
  Mask<T> is_plain_ = V{} == V{};
  LaneSteps<T, N> steps_;
  Array<V, Index{5} * most * most> scratch_;
};

}  // namespace

template <class T>
unsigned PackOfChains<T>::run(const portable::FactorChains<T>& job) const {
  unsigned doubtful = 0;
  with_step_size(job.factors.largest_block,
                 [&]<int N>(Fixed<N>) { doubtful = CholeskyPack<T, N>(job.factors, *this).factor(job.A); });
  return doubtful;
}

template <class T>
unsigned PackOfChains<T>::run(const portable::SweepChains<T>& job) const {
  with_step_size(job.factors.largest_block,
                 [&]<int N>(Fixed<N>) { CholeskyPack<T, N>(job.factors, *this).sweep(job.job); });
  return 0;
}

template <class T>
unsigned PackOfChains<T>::run(const portable::InvertChains<T>& job) const {
  with_step_size(job.factors.largest_block,
                 [&]<int N>(Fixed<N>) { CholeskyPack<T, N>(job.factors, *this).invert(job.G); });
  return 0;
}

TRELLIS_FOR_EACH_REAL(TRELLIS_INSTANTIATE_ONE, struct PackOfChains)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
