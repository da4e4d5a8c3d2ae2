#pragma once

// Substitution through one block row of a pack, on factors in the order of PackLayout:
//   y_i = L_ii^-1 (b_i - L_i,i-1 y_i-1);   x_i = U_ii^-1 (y_i - U_i,i+1 x_i+1).

#include "backends/cpu/lanes_pack.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Where the factors that a sweep reads are likely to be.
enum class Source : bool { cache, memory };

/// Reads vectors in ascending order. From memory it prefetches a page ahead, or the next span of addresses as four
/// streams where the processor gains from that.
template <class V, Source From>
class FactorReader {
 public:
  explicit FactorReader(const V* first) : next_(first) {}

  TRELLIS_INLINE const V* take(int count) {
    if constexpr (From == Source::memory) {
      if (in_streams_) {
        TRELLIS_UNROLL
        for (int byte = 0; byte < count * vector_bytes; byte += cache_line_bytes) prefetch_for(byte);
      } else {
        TRELLIS_UNROLL
        for (int byte = 0; byte < count * vector_bytes; byte += cache_line_bytes) prefetch(next_, byte + page);
      }
    }
    return std::exchange(next_, next_ + count);
  }

 private:
  static constexpr Index page = 4096;
  /// Two spans fit an L2 cache, and each stream is many pages long.
  static constexpr std::uintptr_t span = 1 << 17;
  static constexpr std::uintptr_t streams = 4;

  TRELLIS_INLINE void prefetch_for(int byte) const {
    const std::uintptr_t within = (reinterpret_cast<std::uintptr_t>(next_) + static_cast<std::uintptr_t>(byte)) % span;
    const std::uintptr_t stream = within / cache_line_bytes % streams;
    prefetch(next_, byte + static_cast<Index>(span - within + stream * (span / streams) + within / streams));
  }

  const V* next_;
  bool in_streams_ = gains_from_streams();
};

/// x -= block * neighbour.
template <int N, class V, Source From>
TRELLIS_INLINE void subtract_neighbour(FactorReader<V, From>& block, const V* neighbour, V* x) {
  TRELLIS_NO_UNROLL
  for (int c = 0; c < N; ++c) {
    const V* column = block.take(N);
    TRELLIS_UNROLL
    for (int r = 0; r < N; ++r) x[r] -= column[r] * neighbour[c];
  }
}

/// Replaces y_i-1 in `y` by y_i. The first block row has no L_i,i-1.
template <int N, Source From, class V>
__attribute__((noinline)) void substitute_forward(const V* l_diagonal, bool first, const V* b, V* y) {
  FactorReader<V, From> factors(first ? l_diagonal : l_diagonal - Index{N} * N);
  Array<V, N> sum;
  TRELLIS_UNROLL
  for (int r = 0; r < N; ++r) sum[r] = b[r];
  if (!first) subtract_neighbour<N>(factors, y, sum);
  TRELLIS_UNROLL
  for (int c = 0; c < N; ++c) {
    const V* column = factors.take(N - 1 - c);
    y[c] = sum[c];
    TRELLIS_UNROLL
    for (int r = c + 1; r < N; ++r) sum[r] -= column[r - c - 1] * sum[c];
  }
}

/// Replaces x_i+1 in `x` by x_i. The last block row has no U_i,i+1.
template <int N, Source From, class V>
__attribute__((noinline)) void substitute_backward(const V* u_diagonal, bool last, const V* y, V* x) {
  FactorReader<V, From> factors(last ? u_diagonal : u_diagonal - Index{N} * N);
  Array<V, N> sum;
  TRELLIS_UNROLL
  for (int r = 0; r < N; ++r) sum[r] = y[r];
  if (!last) subtract_neighbour<N>(factors, x, sum);
  TRELLIS_UNROLL
  for (int c = N - 1; c >= 0; --c) {
    const V* column = factors.take(c + 1);
    x[c] = sum[c] *= column[0];
    TRELLIS_UNROLL
    for (int r = c - 1; r >= 0; --r) sum[r] -= column[c - r] * sum[c];
  }
}

/// The right-hand sides and solutions of a pack.
template <class T>
struct PackVectors {
  LaneBlocks<const T> b;
  LaneBlocks<T> x;
  bool has_gaps;

  PackVectors(const Pack<T>& pack, const Geometry& geometry, const VectorAccess<const T>& all_b,
              const VectorAccess<T>& all_x)
      : b(pack, geometry, all_b), x(pack, geometry, all_x), has_gaps(all_x.block_row_gap != 0) {}

  /// About four cache lines.
  static constexpr Index rows_ahead(int n) { return divide_up(4 * Index{cache_line_bytes}, bytes_of<T> * n); }

  /// Prefetches the first column of block row i, counting on into the next pack.
  template <int N>
  TRELLIS_INLINE void prefetch_row(Index i, const PackVectors& next) const {
    b.upcoming(i, next.b).template prefetch_values<N>(0);
    x.upcoming(i, next.x).template prefetch_values<N>(0);
  }

  template <int N>
  TRELLIS_INLINE void prefetch_after(Index i, const PackVectors& next) const {
    prefetch_row<N>(i + rows_ahead(N), next);
  }

  /// The same for another column of b, where columns do not share cache lines.
  template <int N>
  TRELLIS_INLINE void prefetch_column_after(Index i, Index column, const PackVectors& next) const {
    b.upcoming(i + rows_ahead(N), next.b).template prefetch_values<N, Cache::second>(column * b.column_stride());
  }

  /// On the way back: block rows that lie far apart share few cache sets, and have pushed each other out by then.
  template <int N>
  TRELLIS_INLINE void prefetch_earlier(Index i) const {
    if (has_gaps && i >= 0) x.upcoming(i, x).template prefetch_values<N>(0);
  }
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
