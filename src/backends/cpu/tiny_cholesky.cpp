// Cholesky factorization of a chain of tiny blocks without a spike, with a column in a vector or a few. Each step runs
// code for its own block size. The roots are taken beside the chain of pivots, which only waits for a division.

#include "backends/cpu/recurrences.hpp"
#include "backends/cpu/tiny_column.hpp"
#include "backends/portable/steps.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T>
class TinyCholesky {
  using R = RealOf<T>;
  static constexpr int most = largest_tiny_block<T>;
  using Whole = Column<T, most>;

 public:
  TinyCholesky(const MatrixAccess<T>& A, const CholeskyFactors<T>& factors, const Chain& chain)
      : A_(A), factors_(factors), chain_(chain) {}

  /// Tells whether every pivot was plainly safe. Otherwise nothing that it wrote counts.
  bool run() {
    const SystemSizes sizes(A_.geometry, chain_.system);
    T* out = factors_.values + chain_.first_value;
    const T* const end = factors_.values + chain_.end_value;
    int n = 0;
    for (Index k = -1; k < chain_.rows && is_plain_; ++k) {
      const int m = sizes[chain_.row(k + 1)];
      // A step stores whole vectors, whose ends the next one overwrites. Near the end it works apart.
      const int stored = n * (n + m);
      const bool is_followed = end - out >= stored + Whole::parts * width<T>;
      Block<const T> diagonal{zeros, 1, 0};
      if (m > 0 && (chain_.step > 0 || k + 1 < chain_.rows))
        diagonal = by_columns(A_.on.block(chain_.system, chain_.row(k + 1), m, m), m, m, spare_[0]);
      if (n > 0) {
        with_fixed<most>(
            n, [&]<int N>(Fixed<N>) TRELLIS_INLINE_LAMBDA { step<N>(k, m, diagonal, is_followed ? out : staged_); });
      } else {
        finish<0>(m, diagonal, nullptr, nullptr, 0);
      }
      if (!is_followed) std::copy_n(staged_, stored, out);
      out += stored;
      n = m;
    }
    if (n == 0 || !is_plain_) return is_plain_;
    const Block<T> share = factors_.share_ahead(chain_);
    for (int c = 0; c < n; ++c) {
      for (int r = c; r < n; ++r) share(r, c) = value_in<T>(complement_[c].part[r / width<T>], r % width<T>);
    }
    return true;
  }

 private:
  static constexpr Array<T, Whole::parts * width<T>> zeros = {};
  /// A few steps.
  static constexpr Index bytes_ahead = 1024;

  template <int N>
  TRELLIS_INLINE void step(Index k, int m, const Block<const T>& diagonal, T* to) {
    Block<const T> lower{zeros, 1, 0};
    if (m > 0 && chain_.step > 0) {
      lower = by_columns(A_.below.block(chain_.system, chain_.row(k), m, N), m, N, spare_[1]);
    } else if (m > 0) {
      lower = {spare_[1], 1, most};
      const Input<T> given = chain_.coupling(A_, k);
      for (int r = 0; r < m; ++r) for_each_fixed<N>([&](int c) { spare_[1][r + c * most] = given(r, c); });
    }
    const Index ahead = chain_.step * bytes_ahead;
    const ColumnReader<T, most> read(m);
    // Columns of L times their roots, and their rows on the diagonal over those.
    Array<Column<T, N>, N> top;
    Array<Whole, N> bottom;
    Array<R, N> inverses;
    bool is_plain = true;
    for_each_fixed<N>([&]<int J>(Fixed<J>) TRELLIS_INLINE_LAMBDA {
      prefetch(&lower(0, J), ahead);
      prefetch(to, bytes_ahead + 2 * J * N * bytes_of<T>);
      prefetch(to, bytes_ahead + (2 * J + 1) * N * bytes_of<T>);
      top[J].each([&](int p) TRELLIS_INLINE_LAMBDA { top[J].part[p] = complement_[J].part[p]; });
      bottom[J] = read(&lower(0, J));
      for_each_fixed<J>([&]<int K>(Fixed<K>) TRELLIS_INLINE_LAMBDA {
        const Spread<T> entry = spread<T, J % width<T>>(top[K].part[J / width<T>]);
        const Spread<T> u{entry.re * inverses[K], entry.im * -inverses[K]};
        top[J].each([&](int p) TRELLIS_INLINE_LAMBDA {
          if (p >= J / width<T>) top[J].part[p] = u.subtract_from(top[J].part[p], top[K].part[p]);
        });
        Whole::each([&](int p) TRELLIS_INLINE_LAMBDA {
          bottom[J].part[p] = u.subtract_from(bottom[J].part[p], bottom[K].part[p]);
        });
      });
      const R pivot = real_part(value_in<T>(top[J].part[J / width<T>], J % width<T>));
      inverses[J] = 1 / pivot;
      is_plain &= is_plain_root<R>(pivot, a_diagonal_[J]);
    });
    is_plain_ = is_plain;
    if (!is_plain) return;
    for_each_fixed<N>([&]<int J>(Fixed<J>) TRELLIS_INLINE_LAMBDA {
      const R scale = std::sqrt(inverses[J]);
      T* const column = to + J * (N + m);
      top[J].each([&](int p) TRELLIS_INLINE_LAMBDA { top[J].part[p] *= scale; });
      top[J].store_whole(column);
      if constexpr (is_complex<T>) column[J].im = 0;
      Whole::each([&](int p) TRELLIS_INLINE_LAMBDA { bottom[J].part[p] *= scale; });
      bottom[J].store_whole(column + N);
    });
    finish<N>(m, diagonal, bottom, to + N, N + m);
  }

  /// The next diagonal block, less the square of `below`, which is also in memory as `stored`.
  template <int N>
  TRELLIS_INLINE void finish(int m, const Block<const T>& diagonal, [[maybe_unused]] const Whole* below,
                             [[maybe_unused]] const T* stored, [[maybe_unused]] Index stride) {
    const ColumnReader<T, most> read(m);
    TRELLIS_NO_UNROLL
    for (int c = 0; c < m; ++c) {
      prefetch(&diagonal(0, c), chain_.step * bytes_ahead);
      Whole column = read(&diagonal(0, c));
      a_diagonal_[c] = real_part(diagonal(c, c));
      for_each_fixed<N>([&](int k) TRELLIS_INLINE_LAMBDA {
        const T weight = conjugate(stored[c + k * stride]);
        Whole::each([&](int p) TRELLIS_INLINE_LAMBDA {
          column.part[p] = minus_scaled(column.part[p], below[k].part[p], weight);
        });
      });
      complement_[c] = column;
    }
  }

  const MatrixAccess<T>& A_;
  const CholeskyFactors<T>& factors_;
  const Chain& chain_;
  bool is_plain_ = true;
  Array<Whole, most> complement_;
  Array<R, most> a_diagonal_;
  Array<Array<T, Index{most} * most>, 2> spare_;
  Array<T, 2 * most * most + Whole::parts * width<T>> staged_;
};

}  // namespace

template <class T>
bool factor_tiny_chain(const MatrixAccess<T>& A, const CholeskyFactors<T>& factors, const Chain& chain) {
  return TinyCholesky<T>(A, factors, chain).run();
}

TRELLIS_INSTANTIATE_FUNCTION(factor_tiny_chain)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
