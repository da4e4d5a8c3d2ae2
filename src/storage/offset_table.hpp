#pragma once

// The sizes of a small batch that the host lays out for itself.

#include <cstdint>
#include <vector>

#include <trellis/tridiagonal/detail/access.hpp>

#include "runtime/memory.hpp"

namespace trellis::detail {

/// Offsets that are built a length at a time, and need no table while the lengths are equal.
class OffsetTable {
 public:
  void append(std::int64_t length, std::int64_t times = 1);
  /// Gives it a table even if the lengths are equal.
  void tabulate();

  std::int64_t count() const { return count_; }
  std::int64_t total() const { return on_host()[count_]; }
  Offsets on_host() const { return {table_.empty() ? nullptr : table_.data(), step_}; }
  Offsets upload(Carver& carver) const { return {carver.upload(table_), step_}; }

 private:
  std::vector<std::int64_t> table_;
  std::int64_t step_ = 0;
  std::int64_t count_ = 0;
};

struct GeometryTables {
  OffsetTable rows;   ///< A length for each system.
  OffsetTable sizes;  ///< A length for each block row.
  bool periodic = false;

  Geometry on_host() const { return {rows.count(), rows.on_host(), sizes.on_host(), periodic}; }
  Geometry upload(Carver& carver) const { return {rows.count(), rows.upload(carver), sizes.upload(carver), periodic}; }
};

}  // namespace trellis::detail
