// The selected inverse from packs, by the steps of portable/invert_lu.hpp on blocks whose entries are vectors.

#include "backends/cpu/dense_steps.hpp"
#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_pack.hpp"
#include "backends/cpu/recurrences.hpp"
#include "backends/portable/invert_lu.hpp"
#include "runtime/memory.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// The operands of one step have one row stride. A triangle holds the reciprocals of its diagonal.
template <class T>
class LaneSteps : public ThreadSteps<Vector<T>> {
  using V = Vector<T>;

 public:
  void subtract(const Block<V>& out, const Input<V>& from, const Input<V>& left, const Input<V>& right,
                const Extents& extents) {
    for_row_runs(extents.rows, 1, tile_vectors<T>, [&](Index first, Index rows) TRELLIS_INLINE_LAMBDA {
      run({lines_of(out.from(first, 0)), lines_of(from.from(first, 0).stored()), lines_of(left.from(first, 0).stored()),
           right, extents.columns, extents.depth},
          out, rows);
    });
  }

  void divide(const Block<V>& X, const Input<V>& triangle, Divisor kind, int rows, int n) {
    const Block<V> Y = is_lower(kind) ? reversed_columns(X, n) : X;
    const Input<V> U = is_lower(kind) ? triangle.reversed(n) : triangle;
    Array<V, largest_lane_block> inverses;
    for (int c = 0; c < n; ++c) inverses[c] = kind == Divisor::unit_lower ? splat(T{1}) : U(c, c);
    for_row_runs(rows, 1, tile_vectors<T>, [&](Index first, Index count) TRELLIS_INLINE_LAMBDA {
      const Index zeros = kind == Divisor::upper_of_upper ? first : 0;
      const Lines<T> lines = lines_of(Y.from(first, zeros));
      run({lines, lines, lines, U.from(zeros, zeros), n - zeros, 0, inverses + zeros}, Y, count);
    });
  }

 private:
  template <class Value, class Lane = std::conditional_t<std::is_const_v<Value>, const T, T>>
  static Lines<Lane> lines_of(const Block<Value>& block) {
    return {reinterpret_cast<Lane*>(block.data), block.column_stride * width<T>};
  }

  TRELLIS_INLINE void run(RowTiles<T, V> tiles, const Block<V>& out, Index rows) {
    tiles.step = out.row_stride * width<T>;
    tiles.last = (rows - 1) * tiles.step;
    tiles.run(rows, this->expected_);
  }
};

template <class T>
class PackInverse {
  using V = Vector<T>;

 public:
  static constexpr Index scratch_blocks = 5;

  PackInverse(const Factors<T>& factors, Index pack, const MatrixAccess<T>& G, V* scratch)
      : G_(G),
        pack_(factors, pack),
        layout_{G.geometry.common_size(), pack_.longest()},
        n_(G.geometry.common_size()),
        values_(reinterpret_cast<V*>(factors.values + factors.schedule.first_value[pack])),
        scratch_(scratch) {
    pack_.keep_accepted(factors);
  }

  void run() {
    const Block<V> lu = block(0);
    portable::WindowRow<V> window[3] = {{block(1), block(2), n_}, {block(3), block(4), 0}, {{}, {}, 0}};
    for (Index i = layout_.rows - 1; i >= 0; --i) {
      const int m = window[1].rows;
      if (i > 0) {
        steps_.expect(values_ + layout_.l_diagonal(i - 1), layout_.block() + layout_.l_triangle());
        steps_.expect(values_ + layout_.u_diagonal(i) + layout_.u_triangle(), layout_.block() + layout_.u_triangle());
      }
      unpack(i, lu);
      const Block<V> below{m > 0 ? values_ + layout_.l_diagonal(i + 1) - layout_.block() : values_, 1, n_};
      const Block<V> beside{m > 0 ? values_ + layout_.u_diagonal(i) - layout_.block() : values_, 1, n_};
      const portable::LuStep<V> step{n_, m, 0, lu, below, beside};
      portable::open_window(steps_, step, window, splat(T{1}));
      portable::divide_window(steps_, step, window);
      scatter(G_.on, i, 0, window[0].left.data);
      scatter(G_.above, i, 1, window[0].right.data);
      scatter(G_.below, i, 1, window[1].left.data);
      std::swap(window[0].left, window[1].right);
      window[1].rows = n_;
    }
  }

 private:
  Block<V> block(Index k) const { return {scratch_ + k * layout_.block(), 1, n_}; }

  void unpack(Index i, const Block<V>& lu) const {
    const V* L = values_ + layout_.l_diagonal(i);
    const V* U = values_ + layout_.u_diagonal(i) + layout_.u_triangle();
    for (int c = 0; c < n_; ++c) {
      for (int r = 0; r <= c; ++r) lu(r, c) = *--U;
      for (int r = c + 1; r < n_; ++r) lu(r, c) = *L++;
    }
  }

  /// To block j of a band, of which a system has `missing` fewer than block rows.
  void scatter(const Band<T>& band, Index j, int missing, const V* from) const {
    Array<Block<T>, width<T>> to = {};
    bool is_whole = layout_.block() >= width<T>;
    for (int lane = 0; lane < width<T>; ++lane) {
      if (j < pack_.rows[lane] - missing) to[lane] = writable(band.block(pack_.system[lane], j, n_, n_));
      is_whole = is_whole && to[lane].row_stride == 1 && to[lane].column_stride == n_;
    }
    for (Index start = 0; start < layout_.block() && is_whole; start += width<T>) {
      const Index first = std::min(start, layout_.block() - width<T>);
      Array<V, width<T>> square;
      std::copy_n(from + first, width<T>, square);
      transpose<T>(square);
      TRELLIS_UNROLL
      for (int lane = 0; lane < width<T>; ++lane) {
        if (start * bytes_of<T> % cache_line_bytes == 0)
          prefetch<Cache::second>(to[lane].data, (first - band.offset.step) * bytes_of<T>);
        store(to[lane].data + first, square[lane]);
      }
    }
    for (int lane = 0; lane < width<T> && !is_whole; ++lane) {
      if (to[lane].data != nullptr)
        steps_.for_each_place(n_, n_, [&](int r, int c) { to[lane](r, c) = from[r + c * n_][lane]; });
    }
  }

  const MatrixAccess<T>& G_;
  Pack<T> pack_;
  PackLayout layout_;
  int n_;
  V* values_;
  V* scratch_;
  LaneSteps<T> steps_;
};

}  // namespace

template <class T>
void invert_packs(const Instance& on, const Factors<T>& factors, const MatrixAccess<T>& G) {
  constexpr const char* label = "trellis::selected_inverse::lanes";
  const Index n = factors.geometry.common_size();
  const Index share = round_up(PackInverse<T>::scratch_blocks * n * n * width<T>, cache_line_bytes);
  const Buffer<T> scratch(on, label, share * on.units());
  for_each_task(on, label, on.units(), pack_count<T>(factors.schedule), [&](Index pack, int worker) {
    PackInverse<T>(factors, pack, G, reinterpret_cast<Vector<T>*>(scratch.data() + worker * share)).run();
  });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(invert_packs)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
