#pragma once

// A solve with the factors of the lanes family, plain or transposed: a forward sweep that leaves y in x, and a backward
// sweep. `Steps<T, N>` has the two steps through one block row, `forward` and `backward`, which replace the solution of
// the neighbouring block row by that of this one. `first_use` tells that no other column has just brought these factors
// into the cache. `ascends` tells that they read the factors in the order of PackLayout.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_substitute.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Columns that share one pass over the factors. Their neighbouring block rows must fit the L1 cache beside a block.
inline constexpr Index columns_per_sweep = 16;

/// One plain sweep alone reads half of each pack, so FactorReader would prefetch the other half. This takes the same
/// four streams on into the next pack instead.
template <class V>
class HalfPrefetcher {
 public:
  HalfPrefetcher(const V* first, Index length, Index pack)
      : first_(first),
        bytes_(length * vector_bytes),
        gap_((pack - length) * vector_bytes),
        span_(static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::clamp<Index>(bytes_, 1, 1 << 17))))) {}

  __attribute__((noinline)) void pass(Index vectors) {
    constexpr Index streams = 4;
    for (read_ += vectors * vector_bytes; done_ < read_; done_ += cache_line_bytes) {
      const Index within = done_ & (span_ - 1);
      const Index target =
          done_ - within + span_ + within / cache_line_bytes % streams * (span_ / streams) + within / streams;
      prefetch(first_, target < bytes_ ? target : target + gap_);
    }
  }

 private:
  const V* first_;
  Index bytes_;
  Index gap_;
  Index span_;
  Index read_ = 0;
  Index done_ = 0;
};

template <template <class, int> class Steps, class T, int N>
void sweep_pack(const Vector<T>* factors, PackLayout layout, Index rows, const PackVectors<T>& vectors,
                const PackVectors<T>& next, Index first_column, Index columns, Sweep part) {
  constexpr Index rows_back = 4;  // Far enough to hide the latency of the outer cache.
  const bool is_half = part != Sweep::both && Steps<T, N>::ascends;
  const Index l_length = layout.l_diagonal(layout.rows - 1) + layout.l_triangle();
  HalfPrefetcher<Vector<T>> half(part == Sweep::forward ? factors : factors + l_length,
                                 part == Sweep::forward ? l_length : layout.size() - l_length, layout.size());
  Array<Array<Vector<T>, N>, columns_per_sweep> neighbour;
  Array<Vector<T>, N> given;
  for (Index i = part == Sweep::backward ? rows : 0; i < rows; ++i) {
    vectors.template prefetch_after<N>(i, next);
    if (is_half) half.pass(layout.block() + layout.l_triangle());
    for (Index c = 0; c < columns; ++c) {
      vectors.b.template gather_column<N>(i, first_column + c, given);
      if (first_column + c > 0) vectors.template prefetch_column_after<N>(i, first_column + c, next);
      Steps<T, N>::forward(factors, layout, i, c == 0 && !is_half, given, neighbour[c]);
      vectors.x.template scatter_column<N>(i, first_column + c, neighbour[c]);
    }
  }
  for (Index i = part == Sweep::forward ? -1 : rows - 1; i >= 0; --i) {
    vectors.template prefetch_earlier<N>(i - rows_back);
    if (is_half) half.pass(layout.block() + layout.u_triangle());
    if (part == Sweep::backward) next.x.upcoming(i, next.x).template prefetch_values<N, Cache::second>(0);
    for (Index c = 0; c < columns; ++c) {
      vectors.x.template gather_column<N>(i, first_column + c, given);
      Steps<T, N>::backward(factors, layout, i, i == rows - 1, c == 0 && !is_half, given, neighbour[c]);
      vectors.x.template scatter_column<N>(i, first_column + c, neighbour[c]);
    }
  }
}

template <template <class, int> class Steps, class T>
void sweep_packs(const Instance& on, const char* label, const Factors<T>& factors, const Substitution<T>& job) {
  const VectorAccess<const T>& b = job.b;
  const VectorAccess<T>& x = job.x;
  const int n = factors.geometry.common_size();
  auto sweep = sweep_pack<Steps, T, 1>;
  with_fixed<largest_lane_block>(n, [&]<int N>(Fixed<N>) { sweep = sweep_pack<Steps, T, N>; });

  const Index sweeps = divide_up(x.columns, columns_per_sweep);
  const auto solve_pack = [&](Index task, int /*worker*/) {
    const Index index = task / sweeps;
    const Index first_column = task % sweeps * columns_per_sweep;
    Pack<T> pack(factors, index);
    const PackLayout layout{n, pack.longest()};
    pack.keep_accepted(factors);
    if (pack.longest() == 0) return;
    sweep(reinterpret_cast<const Vector<T>*>(factors.values + factors.schedule.first_value[index]), layout,
          pack.longest(), {pack, factors.geometry, b, x}, {Pack<T>(factors, index + 1), factors.geometry, b, x},
          first_column, std::min(columns_per_sweep, x.columns - first_column), job.part);
  };
  for_each_task(on, label, on.units(), pack_count<T>(factors.schedule) * sweeps, solve_pack);
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
