#pragma once

#include "backends/portable/cholesky.hpp"
#include "backends/portable/invert_cholesky.hpp"
#include "backends/recurrences.hpp"

namespace trellis::detail::portable {

/// An item is a block row of the batch.
template <class T>
struct SubtractLowRank {
  LowRank<T> job;

  template <class Steps>
  TRELLIS_INLINE void operator()(Steps& steps, std::int64_t block_row, T* /*scratch*/) const {
    const Geometry& geometry = job.G.geometry;
    const Place at = place_of_block_row(geometry, block_row);
    TRELLIS_DEVICE_NO_UNROLL
    for (int side = -1; side <= 1 && job.active.has(at.s); ++side) {
      const int columns = geometry.size(at.s, at.i + side);
      if (columns == 0) continue;
      const Block<T> block = writable(job.G.block(at.s, at.i, at.i + side));
      steps.subtract(block, block, job.V.from(geometry.first_unknown[block_row], 0),
                     transpose_of(job.Q.from(geometry.first_unknown[block_row + side], 0)),
                     {geometry.size(at.s, at.i), columns, job.rank});
    }
  }
};

/// The work of one launch: `groups` items for each position.
struct Items {
  std::int64_t positions;
  int largest_block;
  bool has_common_size;
  const Tiers* tiers = nullptr;  ///< Null if the positions are not sorted.
  int scratch_blocks = 0;        ///< For each item under way, of the size of its largest.
  std::int64_t groups = 1;

  std::int64_t count() const { return positions * groups; }
  std::int64_t scratch_values(std::int64_t n) const { return scratch_blocks * n * n; }
};

/// Runner::run(on, label, items, kernel) calls kernel(steps, item, scratch) for each item, with the back end's steps.
/// Runner::sweep_group(columns) tells how many of those a sweep takes at once.
template <class T, class Runner>
class BySteps : public Recurrences<T> {
 public:
  void cholesky(const Instance& on, const MatrixAccess<T>& A, const CholeskyFactors<T>& factors) const override {
    Runner::run(on, "trellis::cholesky::factor", items_of(factors), FactorChains<T>{A, factors});
  }

  void sweep(const Instance& on, const CholeskyFactors<T>& factors, const ChainVectors<T>& job) const override {
    const SweepChains<T> kernel{factors, job, Runner::sweep_group(job.x.columns)};
    Runner::run(on, "trellis::cholesky::solve", items_of(factors, 0, kernel.groups()), kernel);
  }

  void invert_cholesky(const Instance& on, const CholeskyFactors<T>& factors, const MatrixAccess<T>& separators,
                       const MatrixAccess<T>& G) const override {
    Runner::run(on, "trellis::selected_inverse::cholesky", items_of(factors, factors.chains != nullptr ? 2 : 0),
                InvertChains<T>{factors, separators, G});
  }

  void invert_lu(const Instance& on, const Factors<T>& factors, const MatrixAccess<T>& G,
                 bool from_last_row) const override {
    const Items items{factors.schedule.count, factors.largest_block, factors.geometry.has_common_size(),
                      factors.format != Format::packs ? &factors.tiers : nullptr,
                      factors.format == Format::pivoted_rows ? 1 : 0};
    Runner::run(on, "trellis::selected_inverse::lu", items, InvertSystems<T>{factors, G, from_last_row});
  }

  void subtract_low_rank(const Instance& on, const Geometries& geometries, const LowRank<T>& job) const override {
    if (job.rank == 0) return;
    Runner::run(on, "trellis::selected_inverse::correct",
                {geometries.block_rows(), geometries.largest_block(), geometries.here.has_common_size()},
                SubtractLowRank<T>{job});
  }

 private:
  static Items items_of(const CholeskyFactors<T>& factors, int scratch_blocks = 0, std::int64_t groups = 1) {
    return {factors.schedule.count,
            factors.largest_block,
            factors.geometry.has_common_size(),
            factors.chains == nullptr ? &factors.tiers : nullptr,
            scratch_blocks,
            groups};
  }
};

}  // namespace trellis::detail::portable
