// The selected inverse from packs, by the steps of portable/invert_lu.hpp on blocks whose entries are vectors.

#include "backends/cpu/lanes_block.hpp"
#include "backends/cpu/lanes_pack.hpp"
#include "backends/cpu/lanes_steps.hpp"
#include "backends/cpu/recurrences.hpp"
#include "backends/portable/invert_lu.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// N is the block size, or zero to leave it to run time.
template <class T, int N>
class PackInverse {
  using V = Vector<T>;

 public:
  PackInverse(const Factors<T>& factors, Index pack, const MatrixAccess<T>& G)
      : G_(G),
        pack_(factors, pack),
        layout_{G.geometry.common_size(), pack_.longest()},
        values_(reinterpret_cast<V*>(factors.values + factors.schedule.first_value[pack])) {
    pack_.keep_accepted(factors);
  }

  void run() {
    const Block<V> lu = block(0);
    portable::WindowRow<V> window[3] = {{block(1), block(2), n()}, {block(3), block(4), 0}, {{}, {}, 0}};
    for (Index i = layout_.rows - 1; i >= 0; --i) {
      const int m = window[1].rows;
      if (i > 0) {
        steps_.expect(values_ + layout_.l_diagonal(i - 1), layout_.block() + layout_.l_triangle());
        steps_.expect(values_ + layout_.u_diagonal(i) + layout_.u_triangle(), layout_.block() + layout_.u_triangle());
      }
      unpack(i, lu);
      const Block<V> below{m > 0 ? values_ + layout_.l_diagonal(i + 1) - layout_.block() : values_, 1, n()};
      const Block<V> beside{m > 0 ? values_ + layout_.u_diagonal(i) - layout_.block() : values_, 1, n()};
      const portable::LuStep<V> step{n(), m, 0, lu, below, beside};
      portable::open_window(steps_, step, window, splat(T{1}));
      portable::divide_window(steps_, step, window);
      scatter(G_.on, i, 0, window[0].left.data);
      scatter(G_.above, i, 1, window[0].right.data);
      scatter(G_.below, i, 1, window[1].left.data);
      std::swap(window[0].left, window[1].right);
      window[1].rows = n();
    }
  }

 private:
  TRELLIS_INLINE int n() const { return N > 0 ? N : static_cast<int>(layout_.n); }
  Block<V> block(Index k) { return {scratch_ + k * n() * n(), 1, n()}; }

  void unpack(Index i, const Block<V>& lu) const {
    const V* L = values_ + layout_.l_diagonal(i);
    const V* U = values_ + layout_.u_diagonal(i) + layout_.u_triangle();
    for (int c = 0; c < n(); ++c) {
      for (int r = 0; r <= c; ++r) lu(r, c) = *--U;
      for (int r = c + 1; r < n(); ++r) lu(r, c) = *L++;
    }
  }

  /// To block j of a band, of which a system has `missing` fewer than block rows.
  void scatter(const Band<T>& band, Index j, int missing, const V* from) const {
    PackBlock<T>(n(), n(), -1, [&](int lane) TRELLIS_INLINE_LAMBDA {
      return j < pack_.rows[lane] - missing ? writable(band.block(pack_.system[lane], j, n(), n())) : Block<T>{};
    }).scatter(from);
  }

  const MatrixAccess<T>& G_;
  Pack<T> pack_;
  PackLayout layout_;
  V* values_;
  LaneSteps<T, N> steps_;
  Array<V, Index{5} * largest_of_step<N> * largest_of_step<N>> scratch_;
};

}  // namespace

template <class T>
void invert_packs(const Instance& on, const Factors<T>& factors, const MatrixAccess<T>& G) {
  constexpr const char* label = "trellis::selected_inverse::lanes";
  const int n = factors.geometry.common_size();
  for_each_task(on, label, on.units(), pack_count<T>(factors.schedule), [&](Index pack, int /*worker*/) {
    with_step_size(n, [&]<int N>(Fixed<N>) { PackInverse<T, N>(factors, pack, G).run(); });
  });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(invert_packs)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
