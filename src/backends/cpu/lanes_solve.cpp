// Solves with the factors of `lanes`.

#include "backends/cpu/families.hpp"
#include "backends/cpu/lanes_sweeps.hpp"

namespace trellis::detail::cpu {
namespace {

template <class T, int N>
struct PlainSteps {
  using V = Vector<T>;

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
void LanesSolve<T>::solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                          const VectorAccess<T>& x) {
  sweep_packs<PlainSteps>(threads, "trellis::lanes::solve", factors, b, x);
}

template struct LanesSolve<float>;
template struct LanesSolve<double>;

}  // namespace trellis::detail::cpu
