#pragma once

// One tile of a row-wise LU without pivoting. A stripe R is a few vectors' worth of rows of a block row, and a tile a
// few of its columns J, in registers:
//   W = A[R, J] - L[R, K] U[K, J],   over the pivots K before both R and J;
//   left of the stripe's diagonal,  L[R, J] = W U[J, J]^-1;   right of it,  U[R, J] = L[R, R]^-1 W;
// and on it the first of those below a corner that is factored, and the second above. Everything is column-major, so
// vectors run down the columns of A and of the factors, and nothing is transposed.

#include "backends/cpu/partial.hpp"
#include "backends/cpu/sweep_ahead.hpp"
#include "backends/cpu/tiles.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// With their operands, the sums of a tile fill the registers. A complex product needs each operand turned as well.
template <class T>
inline constexpr int sweep_columns = vector_registers == 32 && !is_complex<T> ? 8
                                     : width<T> == 1                          ? 2
                                                                              : 4;
template <class T>
inline constexpr int most_stripe_vectors =
    (vector_registers == 32 || !is_complex<T>) && 3 * width<T> % sweep_columns<T> == 0 ? 3 : 2;

/// What the tiles of a stripe share.
template <class T>
struct Stripe {
  Index first_row = 0;
  Index rows = 0;
  Index before = 0;        ///< The size of the block row before, whose pivots come first.
  Vector<T>* L = nullptr;  ///< Its multipliers by pivot, with zeros on and above the diagonal.
  T* inverses = nullptr;   ///< By pivot.
  Ahead::Cursor ahead;
  Vector<T> tallest{};  ///< The largest multiplier.
};

/// One block of a block row, from the stripe's first row down.
template <class T>
struct StripeBlock {
  Lines<const T> A;
  Lines<T> factors;
  Lines<const T> earlier;  ///< The same columns of U in the block row before.
  Index columns = 0;
  int side = 0;
  Vector<T>* sums = nullptr;  ///< For each column, parts of its sum of |U|.
};

template <class T, int Vectors, int Columns>
class SweepTile {
  using V = Vector<T>;
  using R = RealOf<T>;
  static constexpr int height = Vectors * width<T>;
  static constexpr int group = sweep_columns<T>;

 public:
  /// Columns j and on of the block.
  static __attribute__((noinline)) void run(Stripe<T>& stripe, const StripeBlock<T>& block, Index j) {
    SweepTile tile(stripe, block, j);
    tile.run();
    stripe.ahead.done = tile.ahead_.done;
  }

 private:
  TRELLIS_INLINE SweepTile(Stripe<T>& stripe, const StripeBlock<T>& block, Index j)
      : stripe_(stripe),
        block_(block),
        ahead_(stripe.ahead),
        j_(j),
        count_(std::min<Index>(Columns, block.columns - j)),
        last_(static_cast<int>(stripe.rows) - (Vectors - 1) * width<T>) {}

  template <class Body>
  static TRELLIS_INLINE void each(const Body& body) {
    TRELLIS_UNROLL
    for (int c = 0; c < Columns; ++c) {
      TRELLIS_UNROLL
      for (int v = 0; v < Vectors; ++v) body(c, v);
    }
  }

  /// Past the block's last column, a tile repeats that.
  TRELLIS_INLINE Index column(int c) const {
    return j_ + (c <= Columns / 2 && Columns == group ? c : std::min<Index>(c, count_ - 1));
  }

  TRELLIS_INLINE void run() {
    const Index first = stripe_.first_row;
    const Lines<const T> own{block_.factors.data - first, block_.factors.stride};
    const bool is_left = block_.side < 0 || (block_.side == 0 && j_ < first);
    each([&](int c, int v) TRELLIS_INLINE_LAMBDA {
      if (v * vector_bytes % cache_line_bytes != 0) return;
      prefetch(block_.A[column(c)], Index{v} * vector_bytes);
      prefetch(block_.factors[column(c)], Index{v} * vector_bytes);
    });
    // Summing from zero keeps the rounding of small products away from a dominant entry, and gives A time to arrive.
    each([&](int c, int v) TRELLIS_INLINE_LAMBDA { w_[c][v] = V{}; });
    if (block_.side <= 0) subtract(stripe_.L, block_.earlier, block_.side < 0 ? j_ : stripe_.before);
    if (block_.side >= 0) subtract(stripe_.L + stripe_.before * Vectors, own, is_left ? j_ : first);
    TRELLIS_UNROLL
    for (int c = 0; c < Columns; ++c) {
      const T* const a = block_.A[column(c)];
      TRELLIS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        w_[c][v] += v + 1 < Vectors ? load(a + v * width<T>) : last_.load(a + v * width<T>);
      }
    }
    if (is_left) return divide_by(block_.side < 0 ? block_.earlier : own, (block_.side < 0 ? 0 : stripe_.before) + j_);
    pass_pivots<0>(block_.side == 0 ? j_ - first : height);
  }

  TRELLIS_INLINE void subtract(const V* L, Lines<const T> U, Index depth) {
    Array<const T*, Columns> u;
    TRELLIS_UNROLL
    for (int c = 0; c < Columns; ++c) u[c] = U[column(c)];
    TRELLIS_NO_UNROLL
    for (Index k = 0; k < depth; ++k, L += Vectors) {
      ahead_.tick();
      each([&](int c, int v) TRELLIS_INLINE_LAMBDA { w_[c][v] = minus_scaled(w_[c][v], L[v], u[c][k]); });
    }
  }

  TRELLIS_INLINE void store_column(int c) const {
    T* const to = block_.factors[j_ + c];
    TRELLIS_UNROLL
    for (int v = 0; v + 1 < Vectors; ++v) store(to + v * width<T>, w_[c][v]);
    last_.store(to + (Vectors - 1) * width<T>, w_[c][Vectors - 1]);
  }

  TRELLIS_INLINE void divide_by(Lines<const T> U, Index pivot) {
    V* const L = stripe_.L + pivot * Vectors;
    const T* const inverses = stripe_.inverses + pivot;
    V tallest = stripe_.tallest;
    TRELLIS_UNROLL
    for (int c = 0; c < Columns; ++c) {
      if (c >= count_) break;
      ahead_.tick();
      const T* const u = U[j_ + c] + j_;
      TRELLIS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        TRELLIS_UNROLL
        for (int k = 0; k < c; ++k) w_[c][v] = minus_scaled(w_[c][v], w_[k][v], u[k]);
        L[c * Vectors + v] = w_[c][v] = scaled(w_[c][v], inverses[c]);
        tallest = greater(magnitudes<T>(w_[c][v]), tallest);
      }
      store_column(c);
    }
    stripe_.tallest = tallest;
  }

  /// Takes row P of the stripe, times its multipliers `l`, from the rows under it in columns `first` and on.
  template <int P>
  TRELLIS_INLINE void apply_pivot(const V* l, int first) {
    ahead_.tick();
    TRELLIS_UNROLL
    for (int c = first; c < Columns; ++c) {
      const Spread<T> u = spread<T, P % width<T>>(w_[c][P / width<T>]);
      TRELLIS_UNROLL
      for (int v = (P + 1) / width<T>; v < Vectors; ++v) w_[c][v] = u.subtract_from(w_[c][v], l[v]);
    }
  }

  /// Applies the stripe's own pivots from number P on, up to `corner`, where the tile meets the diagonal.
  template <int P>
  TRELLIS_INLINE void pass_pivots(Index corner) {
    if constexpr (P < height) {
      if (P < stripe_.rows) {
        V* const L = stripe_.L + (stripe_.before + stripe_.first_row + P) * Vectors;
        if (corner == P) return factor_corner<P>(L);
        for_each_fixed<std::min(group, height - P)>([&]<int K>(Fixed<K>) TRELLIS_INLINE_LAMBDA {
          if constexpr (P + K + 1 < height) {
            if (K != group / 2 || P + K + 1 < stripe_.rows) apply_pivot<P + K>(L + K * Vectors, 0);
          }
        });
        return pass_pivots<P + group>(corner);
      }
    }
    finish<height>();
  }

  template <int P>
  TRELLIS_INLINE void factor_corner(V* L) {
    T* const inverses = stripe_.inverses + stripe_.before + j_;
    V tallest = stripe_.tallest;
    for_each_fixed<std::min(group, height - P)>([&]<int K>(Fixed<K>) TRELLIS_INLINE_LAMBDA {
      constexpr int own = (P + K) / width<T>;
      Array<V, Vectors> l = {};
      if constexpr (K < Columns) {
        if (K < count_) {
          const T inverse = inverses[K] = reciprocal(value_in<T>(w_[K][own], (P + K) % width<T>));
          const auto is_below = positions<T>() > R{(P + K) % width<T>};
          TRELLIS_UNROLL
          for (int v = own; v < Vectors; ++v) {
            l[v] = v > own ? scaled(w_[K][v], inverse) : is_below ? scaled(w_[K][v], inverse) : V{};
            w_[K][v] = v > own ? l[v] : is_below ? l[v] : w_[K][v];
            tallest = greater(magnitudes<T>(l[v]), tallest);
          }
          apply_pivot<P + K>(l, K + 1);
        }
      }
      TRELLIS_UNROLL
      for (int v = own; v < Vectors; ++v) L[K * Vectors + v] = l[v];
    });
    stripe_.tallest = tallest;
    finish<P>();
  }

  /// Stores the tile, whose column c belongs to U down to row P + c.
  template <int P>
  TRELLIS_INLINE void finish() {
    V* const sums = block_.sums + j_;
    TRELLIS_UNROLL
    for (int c = 0; c < Columns; ++c) {
      if (c >= count_) break;
      V sum = sums[c];
      TRELLIS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        if ((v + 1) * width<T> - 1 <= P + c) {
          sum += absolute(w_[c][v]);
        } else if (v * width<T> <= P + c) {
          sum += positions<T>() <= static_cast<R>(P + c - v * width<T>) ? absolute(w_[c][v]) : V{};
        }
      }
      sums[c] = sum;
      store_column(c);
    }
  }

  Stripe<T>& stripe_;
  const StripeBlock<T>& block_;
  Ahead::Cursor ahead_;
  const Index j_;
  const Index count_;
  const FirstValues<T> last_;
  Array<Array<V, Vectors>, Columns> w_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
