#pragma once

// Chooses the kernel family for a structure, and lays out the order and the storage of its systems.

#include <cstdint>
#include <span>
#include <vector>

#include "storage/factors.hpp"

namespace trellis::detail {

/// What planning must know of a back end and a scalar type.
struct KernelLimits {
  int largest_lane_block = 0;  ///< Zero if there are no `lanes` kernels for the scalar.
  int (*pack_width)(int n) = nullptr;
  std::int64_t (*pack_values)(int n, std::int64_t rows) = nullptr;
  /// The tier of a system, given its largest block. Null if the back end has no tiers.
  Tier (*tier)(int largest_block) = nullptr;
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
  Family family = Family::panels;
  std::int64_t count = 0;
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
};

class Planner {
 public:
  /// The tables of `geometry` are on the host, and outlive the planner. Throws std::bad_alloc if the factors could
  /// not be addressed.
  Planner(const Geometry& geometry, const KernelLimits& limits);

  int largest_block() const { return largest_block_; }
  std::int64_t longest() const { return longest_; }
  std::int64_t num_unknowns() const { return geometry_.first_unknown[geometry_.first_row[geometry_.num_systems]]; }

  /// Every system, with the family that suits the structure: the one place where kernels are chosen.
  Plan first_attempt() const;

  /// The systems whose outcome says `pivoted`, or all if there are no outcomes.
  Plan pivoting(std::span<const Outcome> outcomes) const;

 private:
  struct SystemSize {
    std::int64_t values = 0;
    std::int64_t values_with_fill = 0;
    double cost = 0;
    int largest_block = 0;
    Tier tier = Tier::small;
  };

  SystemSize measure(std::int64_t s) const;
  const SystemSize& size_of(std::int64_t s) const;
  std::int64_t system_at(std::int64_t position) const;
  Plan lanes() const;
  Plan block_rows(Family family, std::span<const Outcome> outcomes) const;
  void count_tier(Plan& plan, std::int64_t s, std::int64_t copies) const;

  Geometry geometry_;
  KernelLimits limits_;
  bool uniform_;
  std::vector<SystemSize> sizes_;    // one entry if the batch is uniform
  std::vector<std::int64_t> order_;  // empty if the batch is uniform
  int largest_block_ = 0;
  std::int64_t longest_ = 0;
};

}  // namespace trellis::detail
