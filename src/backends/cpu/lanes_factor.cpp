// The lanes family's factor, which writes each block row as it is eliminated, and its fused solve, which
// applies L at once and keeps only U and y for the way back.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_eliminate.hpp"
#include "backends/cpu/lanes_substitute.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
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
__attribute__((noinline)) void store_in_cache(const LaneElimination<T, N>& row, PackLayout layout, Index i,
                                              Vector<T>* values) {
  store_l<false>(row, i == 0, values + layout.l_diagonal(i));
  store_u<false>(row, i == layout.rows - 1, values + layout.u_diagonal(i));
}

/// Factors of up to this size for each thread are still in its cache when a solve follows.
constexpr Index most_cached_bytes = Index{1} << 20;

template <class T, int N, int Most>
bool factor_gang(const MatrixAccess<T>& A, const Factors<T>& factors, const Gang& gang, Test test, bool streams) {
  GangElimination<T, N, Most> elimination(A, factors, gang, test);
  const bool decided = elimination.run([&](int g, const LaneElimination<T, N>& row, Index i) TRELLIS_INLINE_LAMBDA {
    const PackLayout layout{N, elimination.rows(g)};
    auto* const values = reinterpret_cast<Vector<T>*>(factors.values + factors.schedule.first_value[gang.first + g]);
    if (!streams) return store_in_cache(row, layout, i, values);
    store_l<true>(row, i == 0, values + layout.l_diagonal(i));
    store_u<true>(row, i == layout.rows - 1, values + layout.u_diagonal(i));
  });
  if (streams) finish_streaming();
  return decided;
}

/// The vectors that the fused solve keeps for a block row: U_i,i+1, U_ii and y_i.
constexpr Index kept_per_row(Index n) { return n * n + PackLayout{n, 1}.u_triangle() + n; }

template <class T, int N, int Most>
bool solve_gang_fused(const MatrixAccess<T>& A, const Factors<T>& factors, const Gang& gang, Test test,
                      const VectorAccess<const T>& b, const VectorAccess<T>& x, Vector<T>* kept) {
  using V = Vector<T>;
  constexpr PackLayout one_row{N, 1};
  const Geometry& geometry = factors.geometry;
  GangElimination<T, N, Most> elimination(A, factors, gang, test);
  const Index rows = elimination.rows(0);  // The longest come first.
  const auto u_diagonal = [&](int g, Index i) {
    return kept + ((rows - i) * elimination.count() - 1 - g) * kept_per_row(N) + one_row.block();
  };
  PerPack<PackVectors<T>, Most> vectors;
  for (int g = 0; g < elimination.count(); ++g) vectors[g].emplace(elimination.pack(g), geometry, b, x);
  const PackVectors<T> next(Pack<T>(factors, gang.end()), geometry, b, x);
  const Lookahead lookahead(elimination.count(), PackVectors<T>::rows_ahead(N));

  Array<Array<V, N>, Most> neighbour;
  const bool decided = elimination.run([&](int g, const LaneElimination<T, N>& row, Index i) TRELLIS_INLINE_LAMBDA {
    Array<V, one_row.block() + one_row.l_triangle()> L;
    Array<V, N> given;
    const auto [soon, ahead] = lookahead.after(g, i);
    vectors[soon]->b.upcoming(ahead, next.b).template prefetch_values<N>(0);
    // Block rows of x that lie far apart would not stay in the cache until the way back.
    if (!vectors[g]->has_gaps) vectors[g]->x.upcoming(ahead, next.x).template prefetch_values<N>(0);
    vectors[g]->b.template gather_column<N>(i, 0, given);
    store_l<false>(row, i == 0, L + one_row.block());
    substitute_forward<N, Source::cache>(L + one_row.block(), i == 0, given, neighbour[g]);
    store_u<false>(row, i == elimination.rows(g) - 1, u_diagonal(g, i));
    std::copy_n(neighbour[g], N, u_diagonal(g, i) + one_row.u_triangle());
  });
  if (!decided) return false;

  const auto y = [&](int g, Index i) { return u_diagonal(g, i) + one_row.u_triangle(); };
  Array<Index, Most> last = {};
  for (int g = 0; g < elimination.count(); ++g) {
    Pack<T> accepted = elimination.pack(g);
    accepted.keep_accepted(factors);
    last[g] = accepted.longest() - 1;
    for (Index i = last[g]; i >= 0; --i) {
      substitute_backward<N, Source::cache>(u_diagonal(g, i), i == last[g], y(g, i), neighbour[g]);
      std::copy_n(neighbour[g], N, y(g, i));
    }
    // A value that is not finite has reached the first unknown.
    for (int lane = 0; lane < accepted.count; ++lane) {
      if (accepted.rows[lane] == 0 || is_finite(neighbour[g][0][lane])) continue;
      factors.record_attempt(accepted.system[lane], {Verdict::unsound});
      accepted.rows[lane] = 0;
    }
    vectors[g]->x = LaneBlocks<T>(accepted, geometry, x);
  }
  for (Index i = rows - 1; i >= 0; --i) {
    for (int g = elimination.count() - 1; g >= 0; --g) {
      if (i > last[g]) continue;
      vectors[g]->template prefetch_earlier<N>(i - 2);
      vectors[g]->x.template scatter_column<N>(i, 0, y(g, i));
    }
  }
  return true;
}

/// The packs, of `one_pack` kept values each, that a thread has scratch for. The matrix streams through the same cache,
/// so more would be pushed out before the way back. Two still read twice as much of each page, unless neither would
/// stay.
template <class T>
int fused_gang(int n, Index one_pack) {
  const Index fit = most_cached_bytes / bytes_of<T> / std::max<Index>(one_pack, 1);
  return static_cast<int>(std::min<Index>(fit == 0 ? 1 : std::max<Index>(fit / 2, 2), largest_gang(n)));
}

template <class T>
int gang_size_for(const MatrixAccess<T>& A, const Factors<T>& factors, const Instance& on) {
  if (!lies_by_block_row(A)) return 1;
  return gang_size(largest_gang(A.geometry.common_size()), pack_count<T>(factors.schedule), on.units());
}

}  // namespace

template <class T>
void factor_lanes(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors) {
  const Gangs gangs{pack_count<T>(factors.schedule), gang_size_for(A, factors, on)};
  auto kernel = factor_gang<T, 1, 1>;
  with_fixed<largest_lane_block>(A.geometry.common_size(), [&]<int N>(Fixed<N>) {
    kernel = gangs.size == 1 ? factor_gang<T, N, 1> : factor_gang<T, N, largest_gang(N)>;
  });
  const bool streams = factors.schedule.first_value[gangs.packs] * bytes_of<T> > most_cached_bytes * on.units();
  TestChoice tests;
  for_each_task(on, "trellis::lanes::factor", on.units(), gangs.count(), [&](Index index, int) {
    tests.run([&](Test test) { return kernel(A, factors, gangs[index], test, streams); });
  });
}

template <class T>
Index fused_share(int n, Index longest) {
  const Index one_pack = longest * kept_per_row(n) * width<T>;
  return round_up(one_pack * fused_gang<T>(n, one_pack), cache_line_bytes / bytes_of<T>);
}

template <class T>
void solve_lanes_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                       const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch) {
  const int n = A.geometry.common_size();
  const Index longest = factors.longest;
  const Index share = fused_share<T>(n, longest);
  const Gangs gangs{pack_count<T>(factors.schedule),
                    std::min(gang_size_for(A, factors, on), fused_gang<T>(n, longest * kept_per_row(n) * width<T>))};
  auto kernel = solve_gang_fused<T, 1, 1>;
  with_fixed<largest_lane_block>(n, [&]<int N>(Fixed<N>) {
    kernel = gangs.size == 1 ? solve_gang_fused<T, N, 1> : solve_gang_fused<T, N, largest_gang(N)>;
  });
  TestChoice tests;
  for_each_task(on, "trellis::lanes::solve_fused", workers_for(on, std::ssize(scratch), share), gangs.count(),
                [&](Index index, int worker) {
                  auto* const kept = reinterpret_cast<Vector<T>*>(scratch.data() + worker * share);
                  tests.run([&](Test test) { return kernel(A, factors, gangs[index], test, b, x, kept); });
                });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(factor_lanes)
TRELLIS_INSTANTIATE_REAL_FUNCTION(fused_share)
TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_lanes_fused)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
