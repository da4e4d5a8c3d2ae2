#pragma once

// Builds the tables of Cuts in parallel, where the kernels run.

#include <cstdint>

#include <trellis/tridiagonal/detail/geometries.hpp>
#include <trellis/tridiagonal/detail/instance.hpp>

#include "methods/partitioned/segments.hpp"
#include "methods/partitioned/separator_rows.hpp"

namespace trellis::detail {

struct ChosenSeparators {
  SeparatorRows rows;
  Allocation tables;
};

/// Fences the instance, unless all systems have one length.
ChosenSeparators space_evenly(const Instance& on, const Geometries& whole, std::int64_t longest);

/// The size of the largest separator. Fences the instance.
int widest_separator(const Instance& on, const SeparatorRows& rows);

class CutTables {
 public:
  /// Allocates, and fences the instance on the way. It must live until the next fence.
  CutTables(const Instance& on, const Geometries& whole, ChosenSeparators separators);

  const Cuts& cuts() const { return cuts_; }

  // The host has no copy of their tables.
  Geometries interiors() const { return {cuts_.interiors, of_interiors_, nullptr, nullptr}; }
  Geometries reduced() const { return {cuts_.reduced, of_reduced_, nullptr, nullptr}; }

 private:
  ChosenSeparators separators_;
  Allocation allocation_;
  Cuts cuts_;
  BatchTotals of_interiors_;
  BatchTotals of_reduced_;
};

}  // namespace trellis::detail
