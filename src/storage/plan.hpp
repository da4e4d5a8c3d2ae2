#pragma once

// Lays out the order and the storage of the systems of a batch.

#include <cstdint>
#include <span>
#include <vector>

#include "storage/factors.hpp"

namespace trellis::detail {

/// What planning must know of a family of kernels.
struct Packing {
  int width = 0;  ///< The systems in a pack of Format::packs, or zero for block rows.
  std::int64_t (*pack_values)(int n, std::int64_t rows) = nullptr;
  Tier (*tier)(int largest_block) = nullptr;  ///< Of a system. Null if the family has no tiers.
};

/// The fixed cost of a block row, in multiply-adds, so that among systems of tiny blocks the longest goes first.
inline constexpr double block_row_overhead = 256;

/// The multiply-adds of eliminating block row i.
inline double block_row_cost(const Geometry& geometry, std::int64_t s, std::int64_t i) {
  const double n = geometry.size(s, i);
  const double m = geometry.size(s, i + 1);
  return n * (n * n / 3 + m * (n + m)) + block_row_overhead;
}

/// A Schedule and the size of its factors, on the host. An empty table stands for the identity, or for equal steps.
struct Plan {
  Format format = Format::block_rows;
  std::int64_t count = 0;
  int largest_block = 0;  ///< Of the whole batch, as are the next four.
  std::int64_t longest = 0;
  std::int64_t shortest = 0;
  bool periodic = false;
  std::int64_t unknowns = 0;
  std::vector<std::int64_t> systems;
  std::vector<std::int64_t> first_value;
  std::vector<std::int64_t> first_pivot;
  std::int64_t value_step = 0;
  std::int64_t pivot_step = 0;
  std::int64_t num_values = 0;
  std::int64_t num_pivots = 0;
  std::int64_t num_large = 0;
  std::int64_t num_medium = 0;
  int largest_small_block = 0;
  std::vector<int> large_sizes;

  /// Fills in what `factors` knows of the batch. It must outlive them.
  template <class T>
  void describe_to(Factors<T>& factors) const {
    factors.format = format;
    factors.largest_block = largest_block;
    factors.longest = longest;
    factors.cancellation = cancellation_tolerance<RealOf<T>>(longest * largest_block);
    factors.tiers = {num_large, num_medium, largest_small_block, large_sizes.data(), std::ssize(large_sizes)};
  }
};

class Planner {
 public:
  enum class Sorting : bool { none, heaviest_first };

  /// The tables of `geometry` are on the host, and outlive the planner. Throws std::bad_alloc if the factors could
  /// not be addressed.
  explicit Planner(const Geometry& geometry, Sorting sorting = Sorting::heaviest_first);

  const Geometry& geometry() const { return geometry_; }
  int largest_block() const { return largest_block_; }

  /// A pack stores every lane at the length of its longest system. Tells whether that takes too much memory.
  bool is_wasteful(const Packing& packing) const;

  /// For the systems whose outcome says `pivoted`, or all if there are no outcomes.
  Plan plan(const Packing& packing, bool pivots, std::span<const Outcome> outcomes = {}) const;

 private:
  struct SystemSize {
    std::int64_t values = 0;
    std::int64_t values_with_fill = 0;
    double cost = 0;
    int largest_block = 0;
  };

  SystemSize measure(std::int64_t s) const;
  const SystemSize& size_of(std::int64_t s) const;
  std::int64_t system_at(std::int64_t position) const;
  void lay_out_packs(Plan& plan, const Packing& packing) const;
  void lay_out_block_rows(Plan& plan, const Packing& packing, std::span<const Outcome> outcomes) const;
  void count_tier(Plan& plan, const Packing& packing, std::int64_t s, std::int64_t copies) const;

  Geometry geometry_;
  bool uniform_;
  SystemSize common_;  // if the batch is uniform; the next two are then empty
  std::vector<SystemSize> sizes_;
  std::vector<std::int64_t> order_;
  int largest_block_ = 0;
  std::int64_t longest_ = 0;
  std::int64_t shortest_ = 0;
  double values_ = 0;
};

}  // namespace trellis::detail
