// Substitution for tiny blocks and one column, in scalar registers. Each step finishes a block row, and at once
// subtracts it from those that follow:
//   [ y_i ; rest_i+1 ] = [ L_ii 0 ; L_i+1,i I ]^-1 P_i [ rest_i ; b_i+1 ],
//   x_i = U_ii^-1 rest_i,   rest_i-1 -= U_i-1,i x_i,   rest_i-2 -= U_i-2,i x_i.
// Without pivots there is neither P_i nor U_i-2,i.

#include "backends/cpu/tiny.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T, bool Pivoted>
class TinySweeps {
 public:
  TinySweeps(const Factors<T>& factors, Index position)
      : factors_(factors), position_(position), s_(factors.schedule.system(position)), sizes_(factors.geometry, s_) {}

  void forward(const VectorAccess<const T>& b, const VectorAccess<T>& x) {
    const T* stored = factors_.values_at(position_);
    [[maybe_unused]] const int* pivots = Pivoted ? factors_.pivots_at(position_) : nullptr;
    Block<const T> rhs = b.at(factors_.geometry, s_, 0);
    Block<T> y = x.at(factors_.geometry, s_, 0);
    int n = sizes_[0];
    for (int r = 0; r < n; ++r) rest_[r] = rhs(r, 0);
    for (Index i = 0; i < sizes_.rows(); ++i) {
      const int m = sizes_[i + 1];
      if (i + 1 < sizes_.rows()) rhs.data += b.step(n);
      const T* const lower = stored + Index{n} * (n + m + (Pivoted ? sizes_[i + 2] : 0));
      if (Pivoted || n == 0) {
        for (int r = 0; r < m; ++r) rest_[n + r] = rhs(r, 0);
      }
      if (n > 0) {
        with_fixed<most>(n, [&]<int N>(Fixed<N>) TRELLIS_INLINE_LAMBDA {
          if constexpr (Pivoted) {
            for (int k = 0; k < N; ++k) std::swap(rest_[k], rest_[*pivots++]);
          }
          forward_step<N>(stored, lower, m, Pivoted ? Block<const T>{rest_ + N, 1} : rhs, y);
        });
      }
      stored = lower + Index{n} * m;
      y.data += x.step(n);
      n = m;
    }
  }

  void backward(const VectorAccess<T>& x) {
    Index i = sizes_.rows() - 1;
    const T* end = factors_.values_after(position_);
    Block<T> own = x.at(factors_.geometry, s_, i);
    int n = sizes_[i];
    int after = 0;
    for (int r = 0; r < n; ++r) rest_[r] = own(r, 0);
    std::fill_n(far_, most, T{});
    for (; i >= 0; --i) {
      const int before = sizes_[i - 1];
      const int earlier = Pivoted ? sizes_[i - 2] : 0;
      // Counted back from the end of a diagonal block come that block, the lower one, any fill, and the upper one.
      const T* const diagonal = end - Index{n} * n;
      const T* const upper = diagonal - Index{before} * (2 * n + (Pivoted ? after : 0));
      const Block<T> previous{i > 0 ? own.data - x.step(before) : own.data, own.row_stride};
      if (n > 0) {
        with_fixed<most>(n, [&]<int N>(Fixed<N>) TRELLIS_INLINE_LAMBDA {
          const Known<N> known = finish<N>(diagonal, own);
          TRELLIS_NO_UNROLL
          for (int r = 0; r < before; ++r) {
            prefetch_part<N>(upper - Index{3} * N * r, -bytes_ahead);
            rest_[r] = known.subtract_from(Pivoted ? previous(r, 0) + far_[r] : previous(r, 0), upper + r, before);
          }
          const T* const fill = upper - Index{before} * (before + earlier) - Index{earlier} * N;
          TRELLIS_NO_UNROLL
          for (int r = 0; r < earlier; ++r) far_[r] = known.subtract_from(T{}, fill + r, earlier);
        });
      } else {
        for (int r = 0; r < before; ++r) rest_[r] = Pivoted ? previous(r, 0) + far_[r] : previous(r, 0);
        std::fill_n(far_, most, T{});
      }
      end = upper;
      own = previous;
      after = n;
      n = before;
    }
  }

 private:
  static constexpr int most = largest_tiny_block<T>;
  /// A few steps.
  static constexpr Index bytes_ahead = 2048;

  template <int N>
  struct Known {
    Array<T, N> values;

    /// From `sum`, the product with a row of a block of so many rows.
    TRELLIS_INLINE T subtract_from(T sum, const T* row, Index rows) const {
      TRELLIS_UNROLL
      for (int k = 0; k < N; ++k) sum = minus_product(sum, row[k * rows], values[k]);
      return sum;
    }
  };

  /// A row of three blocks.
  template <int N>
  static TRELLIS_INLINE void prefetch_part(const T* first, Index ahead) {
    TRELLIS_UNROLL
    for (Index bytes = 0; bytes < 3 * N * bytes_of<T>; bytes += cache_line_bytes) prefetch(first, ahead + bytes);
  }

  template <int N>
  TRELLIS_INLINE void forward_step(const T* diagonal, const T* lower, int m, const Block<const T>& next,
                                   const Block<T>& y) {
    Known<N> known;
    TRELLIS_UNROLL
    for (int r = 0; r < N; ++r) {
      T sum = rest_[r];
      TRELLIS_UNROLL
      for (int k = 0; k < r; ++k) sum = minus_product(sum, diagonal[r + k * N], known.values[k]);
      y(r, 0) = known.values[r] = sum;
    }
    TRELLIS_NO_UNROLL
    for (int r = 0; r < m; ++r) {
      prefetch_part<N>(diagonal + Index{3} * N * r, bytes_ahead);
      rest_[r] = known.subtract_from(next(r, 0), lower + r, m);
    }
  }

  template <int N>
  TRELLIS_INLINE Known<N> finish(const T* diagonal, const Block<T>& x) const {
    Known<N> known;
    TRELLIS_UNROLL
    for (int r = N - 1; r >= 0; --r) {
      T sum = rest_[r];
      TRELLIS_UNROLL
      for (int k = N - 1; k > r; --k) sum = minus_product(sum, diagonal[r + k * N], known.values[k]);
      const T pivot = diagonal[r + r * N];
      x(r, 0) = known.values[r] = !Pivoted || has_safe_reciprocal(pivot) ? sum * reciprocal(pivot) : divide(sum, pivot);
    }
    return known;
  }

  const Factors<T>& factors_;
  Index position_;
  Index s_;
  SystemSizes sizes_;
  Array<T, Index{2} * most> rest_;
  Array<T, most> far_;  // what the block row after next has subtracted
};

}  // namespace

template <class T>
void solve_tiny(const Factors<T>& factors, Index position, const Substitution<T>& job) {
  const auto run = [&](auto sweeps) {
    if (job.part != Sweep::backward) sweeps.forward(job.b, job.x);
    if (job.part != Sweep::forward) sweeps.backward(job.x);
  };
  if (factors.format == Format::pivoted_rows) return run(TinySweeps<T, true>(factors, position));
  run(TinySweeps<T, false>(factors, position));
}

TRELLIS_INSTANTIATE_FUNCTION(solve_tiny)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
