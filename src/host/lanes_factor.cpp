// The `lanes` family's factor, which streams each block row to memory as it is eliminated, and its fused solve, which
// applies L at once and keeps only U and y for the way back.

#include "host/families.hpp"
#include "host/lanes_eliminate.hpp"
#include "host/lanes_substitute.hpp"
#include "host/tasks.hpp"

namespace trellis::detail::host {
namespace {

/// Writes vectors in ascending order, past the caches or not.
template <class V, bool Streaming>
struct FactorWriter {
  V* next;

  TRELLIS_INLINE void put(V value) {
    if constexpr (Streaming) {
      stream(next++, value);
    } else {
      *next++ = value;
    }
  }

  template <int N>
  TRELLIS_INLINE void put_block(const V* block) {
    _Pragma("GCC unroll 4") for (int e = 0; e < N * N; ++e) put(block[e]);
  }
};

/// Larger triangles are a small enough part of the work to be written by loops.
constexpr int largest_unrolled_triangle = 8;

template <bool Streaming, class T, int N>
TRELLIS_INLINE void store_l(const LaneElimination<T, N>& row, bool first, Vector<T>* l_diagonal) {
  constexpr bool unrolled = N <= largest_unrolled_triangle;
  FactorWriter<Vector<T>, Streaming> out{first ? l_diagonal : l_diagonal - Index{N} * N};
  if (!first) out.template put_block<N>(row.lower);
  for_range<unrolled>(0, N, 1, [&](int c) TRELLIS_INLINE_LAMBDA {
    for_range<unrolled>(c + 1, N, 1, [&](int r) TRELLIS_INLINE_LAMBDA { out.put(row.diagonal[r + c * N]); });
  });
}

template <bool Streaming, class T, int N>
TRELLIS_INLINE void store_u(const LaneElimination<T, N>& row, bool last, Vector<T>* u_diagonal) {
  constexpr bool unrolled = N <= largest_unrolled_triangle;
  FactorWriter<Vector<T>, Streaming> out{last ? u_diagonal : u_diagonal - Index{N} * N};
  if (!last) out.template put_block<N>(row.upper);
  for_range<unrolled>(0, N, 1, [&](int from_end) TRELLIS_INLINE_LAMBDA {
    const int c = N - 1 - from_end;
    out.put(row.inverse_pivots[c]);
    for_range<unrolled>(1, c + 1, 1,
                        [&](int above) TRELLIS_INLINE_LAMBDA { out.put(row.diagonal[c - above + c * N]); });
  });
}

template <class T, int N>
bool factor_pack(const PackJob<T>& job, Test test, Vector<T>* values) {
  const PackLayout layout{N, job.pack.longest()};
  const bool decided =
      job.template eliminate<N>(test, [&](const LaneElimination<T, N>& row, Index i) TRELLIS_INLINE_LAMBDA {
        store_l<true>(row, i == 0, values + layout.l_diagonal(i));
        store_u<true>(row, i == layout.rows - 1, values + layout.u_diagonal(i));
      });
  finish_streaming();
  return decided;
}

/// The vectors that the fused solve keeps for a block row: U_i,i+1, U_ii and y_i.
constexpr Index kept_per_row(Index n) { return n * n + PackLayout{n, 1}.u_triangle() + n; }

template <class T, int N>
bool solve_pack_fused(const PackJob<T>& job, Test test, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                      Vector<T>* kept) {
  using V = Vector<T>;
  constexpr PackLayout one_row{N, 1};
  const Partition& partition = job.factors.partition;
  const Index rows = job.pack.longest();
  const auto u_diagonal = [&](Index i) { return kept + (rows - 1 - i) * kept_per_row(N) + one_row.block(); };
  const PackVectors<T> vectors(job.pack, partition, b, x);
  const PackVectors<T> next_vectors(job.next_pack, partition, b, x);

  Array<V, N> neighbour;
  const bool decided =
      job.template eliminate<N>(test, [&](const LaneElimination<T, N>& row, Index i) TRELLIS_INLINE_LAMBDA {
        Array<V, one_row.block() + one_row.l_triangle()> L;
        Array<V, N> given;
        vectors.template prefetch_after<N>(i, next_vectors);
        vectors.b.template gather_column<N>(i, 0, given);
        store_l<false>(row, i == 0, L + one_row.block());
        substitute_forward<N, Source::cache>(L + one_row.block(), i == 0, given, neighbour);
        store_u<false>(row, i == rows - 1, u_diagonal(i));
        std::copy_n(neighbour, N, u_diagonal(i) + one_row.u_triangle());
      });
  if (!decided) return false;

  Pack<T> accepted = job.pack;
  accepted.keep_accepted(job.factors);
  const LaneBlocks<T> solution(accepted, partition, x);
  const Index last = accepted.longest() - 1;
  for (Index i = last; i >= 0; --i) {
    substitute_backward<N, Source::cache>(u_diagonal(i), i == last, u_diagonal(i) + one_row.u_triangle(), neighbour);
    solution.template scatter_column<N>(i, 0, neighbour);
  }
  return true;
}

}  // namespace

template <class T>
void LanesFactor<T>::factor(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors) {
  auto kernel = factor_pack<T, 1>;
  with_fixed<largest_lane_block>(A.partition.common_size(), [&]<int N>(Fixed<N>) { kernel = factor_pack<T, N>; });
  TestChoice tests;
  for_each_task(threads, "trellis::lanes::factor", threads.count(), pack_count<T>(factors.schedule),
                [&](Index index, int) {
                  tests.run([&](Test test) {
                    return kernel({A, factors, index}, test,
                                  reinterpret_cast<Vector<T>*>(factors.values + factors.schedule.first_value[index]));
                  });
                });
}

template <class T>
Index LanesFactor<T>::fused_share(int n, Index longest) {
  return round_up(longest * kept_per_row(n) * width<T>, cache_line_bytes / bytes_of<T>);
}

template <class T>
void LanesFactor<T>::solve_fused(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors,
                                 const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch) {
  const int n = A.partition.common_size();
  auto kernel = solve_pack_fused<T, 1>;
  with_fixed<largest_lane_block>(n, [&]<int N>(Fixed<N>) { kernel = solve_pack_fused<T, N>; });
  const Index share = fused_share(n, Pack<T>(factors, 0).longest());
  TestChoice tests;
  for_each_task(threads, "trellis::lanes::solve_fused", workers_for(threads, std::ssize(scratch), share),
                pack_count<T>(factors.schedule), [&](Index index, int worker) {
                  tests.run([&](Test test) {
                    return kernel({A, factors, index}, test, b, x,
                                  reinterpret_cast<Vector<T>*>(scratch.data() + worker * share));
                  });
                });
}

template struct LanesFactor<float>;
template struct LanesFactor<double>;

}  // namespace trellis::detail::host
