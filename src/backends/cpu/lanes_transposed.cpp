// Solves with the transposed factors of the lanes family, which read the stream of PackLayout from its end to its
// start:
//   z_i = U_ii^-T (b_i - U_i-1,i^T z_i-1);   x_i = L_ii^-T (z_i - L_i+1,i^T x_i+1).

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_sweeps.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// Hands out vectors in descending order, and prefetches well ahead of them.
template <class V>
class ReverseReader {
 public:
  explicit ReverseReader(const V* end) : end_(end) {}

  TRELLIS_INLINE const V* take(int count) {
    constexpr Index bytes_ahead = 4096;
    for (int byte = 0; byte < count * vector_bytes; byte += cache_line_bytes) prefetch(end_, -bytes_ahead - byte);
    return end_ -= count;
  }

 private:
  const V* end_;
};

/// x -= block^T neighbour, from the block's last column to its first.
template <int N, class V>
TRELLIS_INLINE void subtract_transposed(ReverseReader<V>& block, const V* neighbour, V* x) {
  TRELLIS_NO_UNROLL
  for (int c = N - 1; c >= 0; --c) {
    const V* column = block.take(N);
    V sum = x[c];
    TRELLIS_UNROLL
    for (int r = 0; r < N; ++r) sum -= column[r] * neighbour[r];
    x[c] = sum;
  }
}

/// Replaces z_i-1 in `z` by z_i, and spoils `b`. U_i-1,i follows U_ii in memory.
template <int N, class V>
__attribute__((noinline)) void solve_u_transposed(const V* u_diagonal, bool first, V* b, V* z) {
  ReverseReader<V> factors(u_diagonal + PackLayout{N, 0}.u_triangle() + (first ? 0 : N * N));
  if (!first) subtract_transposed<N>(factors, z, b);
  TRELLIS_UNROLL
  for (int c = 0; c < N; ++c) {
    const V* column = factors.take(c + 1);
    V sum = b[c];
    TRELLIS_UNROLL
    for (int r = 0; r < c; ++r) sum -= column[c - r] * z[r];
    z[c] = sum * column[0];
  }
}

/// Replaces x_i+1 in `x` by x_i, and spoils `z`. L_i+1,i follows L_ii in memory.
template <int N, class V>
__attribute__((noinline)) void solve_l_transposed(const V* l_diagonal, bool last, V* z, V* x) {
  ReverseReader<V> factors(l_diagonal + PackLayout{N, 0}.l_triangle() + (last ? 0 : N * N));
  if (!last) subtract_transposed<N>(factors, x, z);
  TRELLIS_UNROLL
  for (int c = N - 1; c >= 0; --c) {
    const V* column = factors.take(N - 1 - c);
    V sum = z[c];
    TRELLIS_UNROLL
    for (int r = N - 1; r > c; --r) sum -= column[r - c - 1] * x[r];
    x[c] = sum;
  }
}

template <class T, int N>
struct TransposedSteps {
  using V = Vector<T>;
  static constexpr bool ascends = false;

  static TRELLIS_INLINE void forward(const V* factors, PackLayout layout, Index i, bool /*first_use*/, V* b, V* z) {
    solve_u_transposed<N>(factors + layout.u_diagonal(i), i == 0, b, z);
  }
  static TRELLIS_INLINE void backward(const V* factors, PackLayout layout, Index i, bool last, bool /*first_use*/, V* z,
                                      V* x) {
    solve_l_transposed<N>(factors + layout.l_diagonal(i), last, z, x);
  }
};

}  // namespace

template <class T>
void solve_lanes_transposed(const Instance& on, const Factors<T>& factors, const Substitution<T>& job) {
  sweep_packs<TransposedSteps>(on, "trellis::lanes::solve_transposed", factors, job);
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_lanes_transposed)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
