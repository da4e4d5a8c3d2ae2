#pragma once

// A batch's geometry where the kernels run, and what the host can know of it without a copy of its tables.

#include <algorithm>
#include <cstdint>

#include <trellis/detail/table_state.hpp>
#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

struct BatchTotals {
  static constexpr int unknown = -1;

  std::int64_t block_rows = 0;
  std::int64_t unknowns = 0;
  std::int64_t longest = unknown;
  std::int64_t largest_block = unknown;
};

class Geometries {
 public:
  Geometries() = default;

  /// From tables that the host has already.
  Geometries(const Geometry& its_here, const Geometry& on_host) : here(its_here), host_(on_host) {
    totals_.block_rows = on_host.first_row[on_host.num_systems];
    totals_.unknowns = on_host.first_unknown[totals_.block_rows];
  }

  /// From those of a Structure, which must outlive it.
  Geometries(const Geometry& its_here, const BatchTotals& totals, const TableState* rows, const TableState* sizes)
      : here(its_here), host_(its_here), totals_(totals), rows_(rows), sizes_(sizes) {}

  Geometry here;

  std::int64_t block_rows() const { return totals_.block_rows; }
  std::int64_t unknowns() const { return totals_.unknowns; }
  bool is_uniform() const { return here.has_common_size() && here.first_row.table == nullptr; }

  /// The most block rows in a system.
  std::int64_t longest() const {
    return totals_.longest != BatchTotals::unknown ? totals_.longest
                                                   : greatest_length(host_.first_row, host_.num_systems);
  }

  int largest_block() const {
    return static_cast<int>(totals_.largest_block != BatchTotals::unknown
                                ? totals_.largest_block
                                : greatest_length(host_.first_unknown, block_rows()));
  }

  /// The first call may have to copy the tables from a device, and wait for that.
  Geometry on_host() const {
    Geometry geometry = host_;
    if (rows_ != nullptr) geometry.first_row.table = rows_->on_host(here.first_row.table);
    if (sizes_ != nullptr) geometry.first_unknown.table = sizes_->on_host(here.first_unknown.table);
    geometry.periodic = here.periodic;
    return geometry;
  }

 private:
  static std::int64_t greatest_length(const Offsets& offsets, std::int64_t count) {
    std::int64_t most = 0;
    for (std::int64_t k = 0; k < (offsets.table != nullptr ? count : std::min<std::int64_t>(count, 1)); ++k)
      most = std::max(most, offsets.length(k));
    return most;
  }

  Geometry host_;
  BatchTotals totals_;
  const TableState* rows_ = nullptr;
  const TableState* sizes_ = nullptr;
};

}  // namespace trellis::detail
