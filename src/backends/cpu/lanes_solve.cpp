// Solves with the factors of the lanes family.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_columns.hpp"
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
RowSteps<T> plain_steps(int n) {
  RowSteps<T> steps{};
  with_fixed<largest_lane_block>(
      n, [&]<int N>(Fixed<N>) { steps = {PlainSteps<T, N>::forward, PlainSteps<T, N>::backward}; });
  return steps;
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_lanes)
TRELLIS_INSTANTIATE_REAL_FUNCTION(plain_steps)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
