#pragma once

// Lays out the order and the storage of the systems of a batch. The tables are built in parallel where the kernels run,
// and the host reads back only totals.

#include <cstdint>
#include <vector>

#include <trellis/tridiagonal/detail/geometries.hpp>
#include <trellis/tridiagonal/detail/instance.hpp>

#include "storage/factors.hpp"

namespace trellis::detail {

/// What planning must know of a family of kernels.
struct Packing {
  int width = 0;  ///< The systems in a pack of Format::packs, or zero for block rows.
  std::int64_t (*pack_values)(int n, std::int64_t rows) = nullptr;  ///< Linear in the rows, from one on.
  TierLimits tiers{};
  bool is_cholesky = false;
};

/// The fixed cost of a block row, in multiply-adds, so that among systems of tiny blocks the longest goes first.
inline constexpr double block_row_overhead = 256;

/// The multiply-adds of eliminating a block row of size n, with one of size m after it.
TRELLIS_INLINE double block_row_cost(double n, double m) {
  return n * (n * n * (1.0 / 3) + m * (n + m)) + block_row_overhead;
}

/// The systems that a plan is for.
struct Picked {
  Active active{};
  const Outcome* outcomes = nullptr;  ///< If given, only those that say `pivoted`.

  TRELLIS_INLINE bool is_all() const { return active.is_all() && outcomes == nullptr; }
  TRELLIS_INLINE bool has(std::int64_t s) const {
    return active.has(s) && (outcomes == nullptr || outcomes[s].pivoted);
  }
};

/// A Schedule and the size of its factors.
struct Plan {
  Format format = Format::block_rows;
  std::int64_t count = 0;
  int largest_block = 0;  ///< Of the whole batch, as are the next four.
  std::int64_t longest = 0;
  std::int64_t shortest = 0;
  bool periodic = false;
  std::int64_t unknowns = 0;
  std::int64_t num_values = 0;
  std::int64_t num_pivots = 0;
  Schedule schedule{};
  Tiers tiers{};
  std::vector<int> large_sizes;

  /// Fills in what `factors` knows of the batch. It must outlive them.
  template <class T>
  void describe_to(Factors<T>& factors) const {
    factors.format = format;
    factors.largest_block = largest_block;
    factors.longest = longest;
    factors.cancellation = cancellation_tolerance<RealOf<T>>(longest * largest_block);
    factors.schedule = schedule;
    factors.tiers = tiers;
    factors.tiers.large_sizes = large_sizes.data();
    factors.tiers.large_rows = std::ssize(large_sizes);
  }
};

struct SystemSize {
  std::int64_t values = 0;
  std::int64_t values_with_fill = 0;
  std::int64_t values_in_panels = 0;
  double cost = 0;
  int largest_block = 0;

  TRELLIS_INLINE std::int64_t values_in(Format format) const {
    return format == Format::pivoted_rows ? values_with_fill : format == Format::panels ? values_in_panels : values;
  }
};

/// For a uniform batch it launches nothing and allocates nothing, unless only some systems are picked. Otherwise its
/// calls fence the instance.
class Planner {
 public:
  /// The tables of `geometries` outlive the planner. Throws std::bad_alloc if the factors could not be addressed.
  Planner(const Instance& on, const Geometries& geometries);

  /// Turns to another batch. Allocates only if that has more systems.
  void measure(const Instance& on, const Geometries& geometries);

  const Geometry& geometry() const { return geometry_; }
  int largest_block() const { return batch_.largest_block; }

  /// A pack stores every lane at the length of its longest system. Tells whether that takes too much memory.
  bool is_wasteful(const Instance& on, const Packing& packing) const;

  /// Heaviest first. The result points into `tables`, whose size does not depend on which systems are picked.
  Plan plan(const Instance& on, const Packing& packing, bool pivots, Allocation& tables,
            const Picked& picked = {}) const;

 private:
  bool is_uniform() const { return geometry_.has_common_size() && geometry_.first_row.table == nullptr; }
  void plan_uniform(Plan& plan, const Packing& packing) const;

  Geometry geometry_;
  Plan batch_;  // what all plans have in common
  std::int64_t block_rows_ = 0;
  double values_ = 0;
  double heaviest_ = 0;
  Allocation allocation_;
  SystemSize* sizes_ = nullptr;  // null if all blocks have one size
};

}  // namespace trellis::detail
