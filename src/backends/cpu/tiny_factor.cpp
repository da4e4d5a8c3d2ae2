// Block LU without pivoting for tiny blocks, with a column in a vector or a few. Step i holds the first block column of
//   [ S_i        upper_i      ]
//   [ lower_i+1  diagonal_i+1 ]
// in registers and factors it, and then takes the columns of the second through those multipliers, one by one.

#include "backends/cpu/tiny_column.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T>
class TinyFactor {
 public:
  TinyFactor(const MatrixAccess<T>& A, Index s, T* values) : A_(A), s_(s), out_(values) {}

  Verdict run(const T* end) {
    const SystemSizes sizes(A_.geometry, s_);
    // The lower half of a system that is eliminated from both ends runs backwards through its matrix.
    if (sizes.rows() > 1 && A_.diagonal(s_, sizes.rows() - 1).data < A_.diagonal(s_, 0).data)
      matrix_ahead_ = -bytes_ahead;
    int n = 0;
    for (Index i = -1; i < sizes.rows(); ++i) {
      const int m = sizes[i + 1];
      // A step stores whole vectors, whose ends the next one overwrites. Near the end it works apart.
      const int stored = n * (n + 2 * m);
      const bool is_followed = end - out_ >= stored + Whole::parts * width<T>;
      T* const to = is_followed ? out_ : staged_;
      if (n > 0) {
        with_fixed<most>(n, [&]<int N>(Fixed<N>) TRELLIS_INLINE_LAMBDA { step<N>(i, m, to); });
      } else {
        start(i + 1, m);
      }
      if (!is_followed) std::copy_n(staged_, stored, out_);
      out_ += stored;
      n = m;
      if (verdict_.has(Verdict::unsound | Verdict::grown) && verdict().rejected()) break;
    }
    return verdict();
  }

 private:
  using R = RealOf<T>;
  using V = Vector<T>;
  static constexpr int most = largest_tiny_block<T>;
  using Whole = Column<T, most>;

  /// A column of U has at most twice `most` entries. If none is larger than this, times a_kk, then its sum is plain.
  static constexpr R tallest_allowed = R{growth_limit} / (2 * 8);
  static_assert(most <= 8);

  Verdict verdict() const {
    Verdict all = verdict_;
    all.screen_multipliers(greatest_lane(multipliers_)[0] > 1);
    if (greatest_lane(excess_)[0] > 0) all.findings |= Verdict::unjudged;
    return all;
  }

  /// Block row i has nothing to its left.
  void start(Index i, int m) {
    if (m == 0) return;
    const Block<const T> diagonal = by_columns(A_.diagonal(s_, i), m, m, spare_[0]);
    const ColumnReader<T, most> read(m);
    for (int c = 0; c < m; ++c) {
      complement_[c] = read(&diagonal(0, c));
      a_diagonal_[c] = magnitude(diagonal(c, c));
    }
  }

  /// Takes a column of the front through step K.
  template <int K, int N>
  static TRELLIS_INLINE void eliminate(Column<T, N>& top, Whole& bottom, const Column<T, N>& below,
                                       const Whole& lower) {
    const Spread<T> u = spread<T, K % width<T>>(top.part[K / width<T>]);
    top.each([&](int p) TRELLIS_INLINE_LAMBDA {
      if (K + 1 < std::min(N, (p + 1) * width<T>)) top.part[p] = u.subtract_from(top.part[p], below.part[p]);
    });
    bottom.each([&](int p) TRELLIS_INLINE_LAMBDA { bottom.part[p] = u.subtract_from(bottom.part[p], lower.part[p]); });
  }

  template <int N>
  TRELLIS_INLINE void step(Index i, int m, T* to) {
    using Top = Column<T, N>;
    Block<const T> lower{spare_[0], 1, 0};
    Block<const T> upper;
    Block<const T> diagonal;
    if (m > 0) {
      lower = by_columns(A_.below.block(s_, i, m, N), m, N, spare_[0]);
      upper = by_columns(A_.above.block(s_, i, N, m), N, m, spare_[1]);
      diagonal = by_columns(A_.on.block(s_, i + 1, m, m), m, m, spare_[2]);
    }
    const ColumnReader<T, most> read_bottom(m);
    const ColumnReader<T, N> read_top(N);
    V multipliers = multipliers_;
    V excess = excess_;
    Verdict verdict = verdict_;

    Array<Top, N> below;
    Array<Whole, N> L;
    for_each_fixed<N>([&]<int J>(Fixed<J>) TRELLIS_INLINE_LAMBDA {
      Top top;
      top.each([&](int p) TRELLIS_INLINE_LAMBDA { top.part[p] = complement_[J].part[p]; });
      prefetch(&lower(0, J), matrix_ahead_);
      prefetch(to, bytes_ahead + J * N * bytes_of<T>);
      L[J] = read_bottom(&lower(0, J));
      for_each_fixed<J>([&]<int K>(Fixed<K>) TRELLIS_INLINE_LAMBDA { eliminate<K>(top, L[J], below[K], L[K]); });

      const T pivot = value_in<T>(top.part[J / width<T>], J % width<T>);
      const R allowed = tallest_allowed * a_diagonal_[J];
      verdict.screen_column(R{growth_limit} / tallest_allowed * std::max(allowed, magnitude(pivot)), pivot,
                            a_diagonal_[J]);
      const T inverse = reciprocal(pivot);
      top.each([&](int p) TRELLIS_INLINE_LAMBDA {
        const auto is_below = positions<T>(Index{p} * width<T>) > R{J};
        below[J].part[p] = is_below ? scaled(top.part[p], inverse) : V{};
        if (J + 1 < N) multipliers = greater(magnitudes<T>(below[J].part[p]), multipliers);
        if (J > 0) excess = greater((is_below ? V{} : magnitudes<T>(top.part[p])) - allowed, excess);
        top.part[p] = is_below ? below[J].part[p] : top.part[p];
      });
      top.store_whole(to + J * N);
      Whole::each([&](int p) TRELLIS_INLINE_LAMBDA {
        L[J].part[p] = scaled(L[J].part[p], inverse);
        multipliers = greater(magnitudes<T>(L[J].part[p]), multipliers);
      });
    });

    to += N * N;
    TRELLIS_NO_UNROLL
    for (int c = 0; c < m; ++c, to += N) {
      prefetch(&upper(0, c), matrix_ahead_);
      prefetch(&diagonal(0, c), matrix_ahead_);
      prefetch(to, bytes_ahead);
      prefetch(to + Index{N} * m, bytes_ahead);
      Top top = read_top(&upper(0, c));
      Whole bottom = read_bottom(&diagonal(0, c));
      a_diagonal_[c] = magnitude(diagonal(c, c));
      for_each_fixed<N>([&]<int K>(Fixed<K>) TRELLIS_INLINE_LAMBDA { eliminate<K>(top, bottom, below[K], L[K]); });
      top.store_whole(to);
      complement_[c] = bottom;
      top.each([&](int p) TRELLIS_INLINE_LAMBDA {
        excess = greater(magnitudes<T>(top.part[p]) - tallest_allowed * a_diagonal_[c], excess);
      });
    }
    for_each_fixed<N>([&]<int J>(Fixed<J>) TRELLIS_INLINE_LAMBDA { L[J].store_whole(to + Index{J} * m); });
    multipliers_ = multipliers;
    excess_ = excess;
    verdict_ = verdict;
  }

  /// A few steps.
  static constexpr Index bytes_ahead = 1024;

  const MatrixAccess<T>& A_;
  Index s_;
  T* out_;
  Index matrix_ahead_ = bytes_ahead;
  Verdict verdict_;
  V multipliers_{};  // The largest magnitudes. A NaN is lost here, but reaches a pivot.
  V excess_{};
  Array<Whole, most> complement_;
  Array<R, most> a_diagonal_;
  Array<Array<T, Index{most} * most>, 3> spare_;
  Array<T, 3 * most * most + Whole::parts * width<T>> staged_;
};

}  // namespace

template <class T>
Verdict factor_tiny(const MatrixAccess<T>& A, Index s, T* values, const T* end) {
  return TinyFactor<T>(A, s, values).run(end);
}

TRELLIS_INSTANTIATE_FUNCTION(factor_tiny)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
