// Solves with the factors of the lanes family.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_spikes.hpp"
#include "backends/cpu/lanes_sweeps.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T, int N>
struct PlainSteps {
  using V = Vector<T>;
  static constexpr bool ascends = true;

  static TRELLIS_INLINE void forward(const V* factors, PackLayout layout, Index i, bool first_use, V* b, V* y) {
    const auto step = first_use ? substitute_forward<N, Source::memory, V> : substitute_forward<N, Source::cache, V>;
    step(factors + layout.l_diagonal(i), i == 0, b, y);
  }
  static TRELLIS_INLINE void backward(const V* factors, PackLayout layout, Index i, bool last, bool first_use, V* y,
                                      V* x) {
    const auto step = first_use ? substitute_backward<N, Source::memory, V> : substitute_backward<N, Source::cache, V>;
    step(factors + layout.u_diagonal(i), last, y, x);
  }
};

}  // namespace

template <class T>
void solve_lanes(const Instance& on, const Factors<T>& factors, const Substitution<T>& job) {
  sweep_packs<PlainSteps>(on, "trellis::lanes::solve", factors, job);
}

template <class T>
Index spikes_share(int n, Index longest, Index columns) {
  return round_up(PackSpikes<T>::kept_vectors(n, longest, columns) * width<T>, cache_line_bytes / bytes_of<T>);
}

template <class T>
void solve_lane_spikes(const Instance& on, const Factors<T>& factors, const VectorAccess<T>& V, Index first_late,
                       std::span<T> scratch) {
  const int n = factors.geometry.common_size();
  const Index share = spikes_share<T>(n, factors.longest, V.columns);
  SpikeSteps<T> steps{};
  with_fixed<largest_lane_block>(
      n, [&]<int N>(Fixed<N>) { steps = {PlainSteps<T, N>::forward, PlainSteps<T, N>::backward}; });
  for_each_task(on, "trellis::lanes::spikes", workers_for(on, std::ssize(scratch), share),
                pack_count<T>(factors.schedule), [&](Index index, int worker) {
                  PackSpikes<T>(factors, index, V, scratch.data() + worker * share).solve(steps, first_late);
                });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_lanes)
TRELLIS_INSTANTIATE_REAL_FUNCTION(spikes_share)
TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_lane_spikes)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
