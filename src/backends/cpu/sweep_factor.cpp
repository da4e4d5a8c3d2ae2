// Block LU without pivoting for blocks of any size, straight from A to the place of the factors. Each block row is cut
// into stripes of rows, and each stripe is swept from left to right in the tiles of sweep_tile.hpp. It only screens.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/sweep_tile.hpp"
#include "backends/cpu/tiny.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T>
class SweepFactor {
  using V = Vector<T>;
  static constexpr int group = sweep_columns<T>;

 public:
  static constexpr Index pivots(Index n) { return round_up(2 * n + group, cache_line_bytes); }
  static constexpr Index scratch_values(Index n) { return pivots(n) * ((most_stripe_vectors<T> + 1) * width<T> + 1); }

  SweepFactor(const MatrixAccess<T>& A, Index s, T* scratch, Index n)
      : A_(A), s_(s), sums_(reinterpret_cast<V*>(scratch)), next_sums_(sums_ + n) {
    stripe_.L = sums_ + pivots(n);
    stripe_.inverses = reinterpret_cast<T*>(stripe_.L + pivots(n) * most_stripe_vectors<T>);
  }

  Verdict run(T* values) {
    const SystemSizes sizes(A_.geometry, s_);
    std::fill_n(sums_, sizes[0], V{});
    const T* earlier = values;
    for (Index i = 0; i < sizes.rows() && !verdict_.rejected(); ++i) {
      const Index before = stripe_.before = sizes[i - 1];
      const Index n = sizes[i];
      const Lines<T> row{values, n};
      std::fill_n(next_sums_, sizes[i + 1], V{});
      if (n > 0) {
        diagonal_ = A_.diagonal(s_, i);
        blocks_[0] = {{}, row, {earlier, before}, before, -1};
        blocks_[1] = {{}, row.from(before, 0), {earlier + before * before, before}, n, 0, sums_};
        blocks_[2] = {{}, row.from(before + n, 0), {}, sizes[i + 1], 1, next_sums_};
        for (StripeBlock<T>& block : blocks_) {
          if (block.columns > 0) block.A = by_columns(A_.block(s_, i, i + block.side), block, n);
        }
        stripe_.ahead = ahead_.aim(A_, s_, sizes, i + 1, row[before + n + sizes[i + 1]], count_ticks(sizes, i));
        factor_block_row(n);
        if (before > 0) std::copy_n(stripe_.inverses + before, n, stripe_.inverses);
      }
      earlier = row[before];
      values = row[before + n + sizes[i + 1]];
      std::swap(sums_, next_sums_);
    }
    return verdict_;
  }

 private:
  /// A block whose columns have gaps is first copied to its place in the factors.
  static Lines<const T> by_columns(const Block<const T>& A, const StripeBlock<T>& block, Index n) {
    if (A.row_stride == 1 || n == 1) return {A.data, A.column_stride};
    Tiles<T>::copy(A, block.factors.as_columns(), n, block.columns);
    return block.factors;
  }

  /// About how many pivots the tiles of block row i apply, all together.
  static Index count_ticks(const SystemSizes& sizes, Index i) {
    const Index m = sizes[i - 1];
    const Index n = sizes[i];
    const Index stripes = divide_up(n, most_stripe_vectors<T> * width<T>);
    return (stripes * (m * (m + group) / 2 + n * (m + n / 3) + sizes[i + 1] * n / 2) + n * (n / 4 + sizes[i + 1] / 2)) /
               group +
           1;
  }

  void factor_block_row(Index n) {
    const Lines<const T> lu = blocks_[1].factors;
    for (Index first = 0; first < n && !verdict_.rejected(); first += stripe_.rows) {
      const Index left = divide_up(n - first, width<T>);
      // A stripe of one vector has too few sums to hide their latency, so four vectors go as two and two.
      const Index vectors = left == 4 ? 2 : std::min<Index>(left, most_stripe_vectors<T>);
      stripe_.first_row = first;
      stripe_.rows = std::min(vectors * width<T>, n - first);
      with_fixed<most_stripe_vectors<T>>(vectors, [&]<int Vectors>(Fixed<Vectors>) { sweep<Vectors>(); });
      screen(lu);
    }
  }

  template <int Vectors>
  void sweep() {
    for (StripeBlock<T>& block : blocks_) {
      Index j = 0;
      for (; block.columns - j > group / 2; j += group) {
        ahead_.turn(stripe_.ahead);
        SweepTile<T, Vectors, group>::run(stripe_, block, j);
      }
      if (j < block.columns) SweepTile<T, Vectors, group / 2>::run(stripe_, block, j);
      if (block.columns == 0) continue;
      block.A.data += stripe_.rows;
      block.factors.data += stripe_.rows;
    }
  }

  void screen(Lines<const T> lu) {
    Verdict verdict = verdict_;
    for (Index k = stripe_.first_row; k < stripe_.first_row + stripe_.rows; ++k)
      verdict.screen_column(reduce_lanes(sums_[k], std::plus<>())[0], lu[k][k], magnitude(diagonal_(k, k)));
    verdict.screen_multipliers(greatest_lane(stripe_.tallest)[0] > 1);
    verdict_ = verdict;
  }

  const MatrixAccess<T>& A_;
  Index s_;
  V* sums_;
  V* next_sums_;
  Stripe<T> stripe_;
  Ahead ahead_;
  Array<StripeBlock<T>, 3> blocks_;
  Block<const T> diagonal_;
  Verdict verdict_;
};

}  // namespace

template <class T>
Index sweep_share(int largest_block) {
  return SweepFactor<T>::scratch_values(largest_block);
}

template <class T>
Verdict factor_by_sweeps(const MatrixAccess<T>& A, Index s, T* values, T* scratch, int largest_block) {
  return SweepFactor<T>(A, s, scratch, largest_block).run(values);
}

TRELLIS_INSTANTIATE_FUNCTION(sweep_share)
TRELLIS_INSTANTIATE_FUNCTION(factor_by_sweeps)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
