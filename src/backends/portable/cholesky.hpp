#pragma once

// Cholesky factorization of a chain, and substitution with it; storage/chains.hpp has the panels.
//   [ L_kk ; L_k+1,k ; F_k ] L_kk^H = [ A_kk - L_k,k-1 L_k,k-1^H ; A_k+1,k ; -F_k-1 L_k,k-1^H ]
// The first spike is the block of A that couples the separator behind, which loses F_k F_k^H in each step.

#include "backends/portable/steps.hpp"

namespace trellis::detail::portable {

/// An item is a position in the schedule.
template <class T>
struct FactorChains {
  MatrixAccess<T> A;
  CholeskyFactors<T> factors;

  template <class Steps>
  TRELLIS_INLINE void operator()(Steps& steps, std::int64_t position, T* /*scratch*/) const {
    const Chain chain = factors.chain(position);
    if (!factors.active.has(chain.system)) return;
    const Outcome outcome = eliminate(steps, chain);
    steps.for_each_place(1, 1, [&](int /*r*/, int /*c*/) { factors.record(position, chain.system, outcome); });
  }

  template <class Steps>
  TRELLIS_INLINE Outcome eliminate(Steps& steps, const Chain& chain) const {
    const std::int64_t s = chain.system;
    CholeskyPanel<T> last = factors.before(chain);
    const int q = last.q;
    const Block<T> behind = q > 0 ? factors.fill_of(s, chain.ahead - 1) : Block<T>{};
    if (q > 0) steps.subtract(behind, {}, behind, behind, {q, q, 0, true});
    Outcome outcome;
    for (std::int64_t k = 0; k < chain.rows && outcome.status == Status::ok; ++k) {
      const CholeskyPanel<T> panel = last.next(chain.size(A.geometry, k + 1));
      const int n = panel.n;
      if (k + 1 < chain.rows) expect_step(steps, chain, k + 1, panel.next(chain.size(A.geometry, k + 2)));
      if (n > 0) {
        const Block<const T> diagonal = A.diagonal(s, chain.row(k));
        steps.subtract(panel.diagonal(), diagonal, last.below(), adjoint_of(last.below()), {n, n, last.n, true});
        if (panel.m > 0) steps.copy(panel.below(), chain.coupling(A, k), panel.m, n);
        if (q > 0) {
          const Input<T> given = k == 0 ? chain.coupling(A, -1).adjoint() : Input<T>();
          steps.subtract(panel.spike(), given, last.spike(), adjoint_of(last.below()), {q, n, last.n});
        }
        steps.factor(panel);
        judge(steps, panel.diagonal(), diagonal, n, s, chain.row(k), outcome);
        if (q > 0) steps.subtract(behind, behind, panel.spike(), adjoint_of(panel.spike()), {q, q, n, true});
      }
      last = panel;
    }
    if (last.m > 0 && outcome.status == Status::ok) reach_separator(steps, chain, last);
    return outcome;
  }

  /// Adds what the pivots of block row i show to the outcome.
  template <class Steps>
  TRELLIS_INLINE void judge(Steps& steps, const Block<T>& L, const Block<const T>& diagonal, int n, std::int64_t s,
                            std::int64_t i, Outcome& outcome) const {
    const auto root = [&](int r) { return real_part(L(r, r)); };
    // The first pivot that failed outweighs the later ones, and those that only cancelled.
    const auto worst = static_cast<int>(steps.greatest(n, [&](int r) {
      if (!is_positive_pivot(root(r))) return static_cast<unsigned>(n - r + 1);
      return factors.has_cancelled(root(r) * root(r), real_part(diagonal(r, r)), s, i, r) ? 1U : 0U;
    }));
    if (worst == 1) outcome.nearly_singular = true;
    if (worst > 1) outcome = failed_pivot(root(n + 1 - worst), i, n + 1 - worst);
  }

 private:
  template <class Steps>
  TRELLIS_INLINE void expect_step(Steps& steps, const Chain& chain, std::int64_t k,
                                  const CholeskyPanel<T>& panel) const {
    const std::int64_t later = chain.step > 0 ? chain.row(k + 1) : chain.row(k);
    expect_block(steps, A, chain.system, chain.row(k), chain.row(k));
    expect_block(steps, A, chain.system, later, later - 1);
    steps.expect_to_write(panel.data, panel.values());
  }

  template <class Steps>
  TRELLIS_INLINE void reach_separator(Steps& steps, const Chain& chain, const CholeskyPanel<T>& last) const {
    const std::int64_t s = chain.system;
    const Input<T> diagonal = chain.step > 0 ? Input<T>(A.diagonal(s, chain.row(chain.rows))) : Input<T>();
    steps.subtract(factors.share_ahead(chain), diagonal, last.below(), adjoint_of(last.below()),
                   {last.m, last.m, last.n, true});
    if (last.q == 0) return;
    steps.subtract(writable(factors.reduced.lower(s, chain.ahead)),
                   chain.rows == 0 ? chain.coupling(A, -1) : Input<T>(), last.below(), adjoint_of(last.spike()),
                   {last.m, last.q, last.n});
  }
};

/// An item is a group of columns of a chain. It works on their transposes, so that every step divides from the right.
template <class T>
struct SweepChains {
  CholeskyFactors<T> factors;
  ChainVectors<T> job;
  int group;  ///< The columns that share one pass over the factors.

  TRELLIS_INLINE std::int64_t groups() const { return (job.x.columns + group - 1) / group; }

  template <class Steps>
  TRELLIS_INLINE void operator()(Steps& steps, std::int64_t item, T* /*scratch*/) const {
    const Chain chain = factors.chain(item / groups());
    if (!factors.active.has(chain.system)) return;
    const std::int64_t first = item % groups() * group;
    const Part part{chain, first, job.x.columns - first < group ? static_cast<int>(job.x.columns - first) : group};
    if (factors.outcomes[chain.system].status != Status::ok) {
      for (std::int64_t k = 0; k < chain.rows; ++k)
        fill_block(steps, rows_of(job.x, part, k), part.count, chain.size(factors.geometry, k), not_a_number<T>());
      return;
    }
    if (job.forward) forward(steps, part);
    if (job.backward) backward(steps, part);
  }

 private:
  struct Part {
    Chain chain;
    std::int64_t first;
    int count;
  };

  template <class Value>
  TRELLIS_INLINE Block<Value> rows_of(const VectorAccess<Value>& v, const Part& part, std::int64_t k) const {
    return transpose_of(v.at(factors.geometry, part.chain.system, part.chain.row(k)).from(0, part.first));
  }

  TRELLIS_INLINE Block<T> share(int side, const Part& part, std::int64_t separator) const {
    return transpose_of(job.share(side).at(factors.reduced.geometry, part.chain.system, separator).from(0, part.first));
  }

  template <class Steps>
  TRELLIS_INLINE void forward(Steps& steps, const Part& part) const {
    const Chain& chain = part.chain;
    CholeskyPanel<T> last = factors.before(chain);
    const Block<T> behind = last.q > 0 ? share(1, part, chain.ahead - 1) : Block<T>{};
    if (last.q > 0) fill_block(steps, behind, part.count, last.q, T{});
    Block<T> known{};
    for (std::int64_t k = 0; k < chain.rows; ++k) {
      const CholeskyPanel<T> panel = last.next(chain.size(factors.geometry, k + 1));
      if (k + 1 < chain.rows)
        steps.expect(panel.next(0).data, panel.next(chain.size(factors.geometry, k + 2)).values());
      const Block<T> y = rows_of(job.x, part, k);
      steps.subtract(y, rows_of(job.b, part, k), known, transpose_of(last.below()), {part.count, panel.n, last.n});
      steps.divide(y, transpose_of(panel.diagonal()), Divisor::upper, part.count, panel.n);
      if (panel.q > 0) steps.subtract(behind, behind, y, transpose_of(panel.spike()), {part.count, panel.q, panel.n});
      known = y;
      last = panel;
    }
    if (last.m == 0) return;
    steps.subtract(share(chain.step > 0 ? 0 : 1, part, chain.ahead), {}, known, transpose_of(last.below()),
                   {part.count, last.m, last.n});
  }

  template <class Steps>
  TRELLIS_INLINE void backward(Steps& steps, const Part& part) const {
    const Chain& chain = part.chain;
    CholeskyPanel<T> panel = factors.after(chain);
    Block<T> known = panel.n > 0 ? rows_of(job.x, part, chain.rows) : Block<T>{};
    for (std::int64_t k = chain.rows - 1; k >= 0; --k) {
      panel = panel.previous(chain.size(factors.geometry, k));
      if (k > 0) {
        const CholeskyPanel<T> coming = panel.previous(chain.size(factors.geometry, k - 1));
        steps.expect(coming.data, coming.values());
      }
      const Block<T> x = rows_of(job.x, part, k);
      const Input<T> y = job.forward ? Input<T>(x) : Input<T>(rows_of(job.b, part, k));
      steps.subtract(x, y, known, {panel.below(), true}, {part.count, panel.n, panel.m});
      if (panel.q > 0)
        steps.subtract(x, x, rows_of(job.x, part, -1), {panel.spike(), true}, {part.count, panel.n, panel.q});
      steps.divide(x, {panel.diagonal(), true}, Divisor::lower, part.count, panel.n);
      known = x;
    }
  }
};

}  // namespace trellis::detail::portable
