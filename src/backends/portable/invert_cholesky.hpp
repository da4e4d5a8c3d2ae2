#pragma once

// The selected inverse G of a chain of Cholesky factors, in place in G, from its last step to its first. With p the
// separator behind,
//   [ G_k+1,k ; G_p,k ] = -[ G_k+1,k+1  G_k+1,p ; G_p,k+1  G_pp ] [ L_k+1,k ; F_k ] inverse(L_kk),
//   G_kk = (inverse(L_kk^H) - G_k,k+1 L_k+1,k - G_k,p F_k) inverse(L_kk).

#include "backends/portable/invert_lu.hpp"

namespace trellis::detail::portable {

/// An item is a position in the schedule. A chain with a spike needs two blocks of scratch, for G_p,k+1 and G_p,k.
template <class T>
struct InvertChains {
  CholeskyFactors<T> factors;
  MatrixAccess<T> separators;
  MatrixAccess<T> G;

  template <class Steps>
  TRELLIS_INLINE void operator()(Steps& steps, std::int64_t position, T* scratch) const {
    const Chain chain = factors.chain(position);
    const std::int64_t s = chain.system;
    if (factors.outcomes[s].status != Status::ok) {
      const std::int64_t first = chain.step > 0 ? chain.first : chain.row(chain.rows - 1);
      const bool with_separator = chain.step > 0 && chain.ahead != Chain::none;
      return fill_system(steps, G, s, first, first + chain.rows + (with_separator ? 1 : 0), not_a_number<T>());
    }
    CholeskyPanel<T> panel = factors.after(chain);
    const int q = panel.q;
    Known known;
    if (panel.n > 0) known.next = separators.diagonal(s, chain.ahead);
    if (panel.n > 0 && chain.step > 0)
      steps.copy(writable(G.diagonal(s, chain.row(chain.rows))), known.next, panel.n, panel.n);
    if (q > 0) {
      known.behind = separators.diagonal(s, chain.ahead - 1);
      known.across = separators.upper(s, chain.ahead - 1);
    }
    for (std::int64_t k = chain.rows - 1; k >= 0; --k) {
      panel = panel.previous(chain.size(factors.geometry, k));
      if (k > 0) expect_step(steps, chain, k - 1, panel.previous(chain.size(factors.geometry, k - 1)));
      const Block<T> across{q > 0 ? scratch + k % 2 * factors.largest_block * q : nullptr, 1, q};
      const Block<T> diagonal = writable(G.diagonal(s, chain.row(k)));
      if (panel.n > 0) take_step(steps, chain, k, panel, known, across, diagonal);
      known.next = diagonal;
      known.across = across;
    }
    if (q == 0 || panel.n == 0) return;
    steps.copy(writable(G.upper(s, chain.first - 1)), known.across, q, panel.n);
    steps.copy(writable(G.lower(s, chain.first)), known.across.adjoint(), panel.n, q);
  }

 private:
  /// G_k+1,k+1, G_p,k+1 and G_pp.
  struct Known {
    Input<T> next;
    Input<T> across;
    Input<T> behind;
  };

  template <class Steps>
  TRELLIS_INLINE void expect_step(Steps& steps, const Chain& chain, std::int64_t k,
                                  const CholeskyPanel<T>& panel) const {
    steps.expect(panel.data, panel.values());
    if constexpr (Steps::fetches_to_write) {
      expect_block(steps, G, chain.system, chain.row(k + 1), chain.row(k));
      expect_block(steps, G, chain.system, chain.row(k), chain.row(k + 1));
      expect_block(steps, G, chain.system, chain.row(k), chain.row(k));
    }
  }

  template <class Steps>
  TRELLIS_INLINE void take_step(Steps& steps, const Chain& chain, std::int64_t k, const CholeskyPanel<T>& panel,
                                const Known& known, const Block<T>& across, const Block<T>& diagonal) const {
    const auto [data, n, m, q] = panel;
    const Input<T> L = panel.diagonal();
    invert_upper(steps, diagonal, L.adjoint(), n, from_real<T>(1));
    if (m > 0) {
      const Block<T> below = writable(G.block(chain.system, chain.row(k + 1), chain.row(k)));
      const Block<T> beside = writable(G.block(chain.system, chain.row(k), chain.row(k + 1)));
      steps.subtract(below, {}, known.next, panel.below(), {m, n, m});
      if (q > 0) steps.subtract(below, below, known.across.adjoint(), panel.spike(), {m, n, q});
      steps.divide(below, L, Divisor::lower, m, n);
      steps.copy(beside, adjoint_of(below), n, m);
      steps.subtract(diagonal, diagonal, beside, panel.below(), {n, n, m});
    }
    if (q > 0) {
      steps.subtract(across, {}, known.across, panel.below(), {q, n, m});
      steps.subtract(across, across, known.behind, panel.spike(), {q, n, q});
      steps.divide(across, L, Divisor::lower, q, n);
      steps.subtract(diagonal, diagonal, adjoint_of(across), panel.spike(), {n, n, q});
    }
    steps.divide(diagonal, L, Divisor::lower, n, n);
    steps.for_each_place(n, n, [&](int r, int c) {
      if (r < c) diagonal(r, c) = conjugate(diagonal(c, r));
      if (is_complex<T> && r == c) diagonal(r, r) = from_real<T>(real_part(diagonal(r, r)));
    });
  }
};

}  // namespace trellis::detail::portable
