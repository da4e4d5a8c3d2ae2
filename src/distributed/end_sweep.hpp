#pragma once

// A rank that holds the first or the last block rows of its systems needs no spikes. It eliminates from that end
// towards its one border, with the batch kernels and the flops of one node, and leaves the block row at the border.

#include <vector>

#include "distributed/summary.hpp"
#include "methods/direct/direct.hpp"

namespace trellis::detail::ranks {

/// For uniform ranges on the host: the side of their one border, -1 or 1. Otherwise zero.
int side_of_only_border(const Instance& on, const Geometry& local, const Node& own);

template <class T>
class EndSweep {
 public:
  EndSweep(const Instance& on, const Geometry& local, int side);

  const Direct<T>& direct() const { return direct_; }
  WorkspaceNeeds needs() const { return {n_, padded_rows(local_.num_systems * n_)}; }

  /// Fills the summary, and the entry of each system in `rejected`.
  void reduce(const Instance& on, const RangeAccess<T>& A, const Summary<T>& into, int* rejected);

  /// Leaves y in x, and returns the right-hand sides of the summary, from the front of `scratch`.
  VectorAccess<T> forward(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                          std::span<T>& scratch) const;
  void backward(const Instance& on, bool transposed, const VectorAccess<T>& at_border, const VectorAccess<T>& x,
                std::span<T> scratch) const;

 private:
  /// With the block rows in the order of elimination.
  MatrixAccess<T> oriented(const MatrixAccess<T>& A);
  template <class Value>
  VectorAccess<Value> oriented(VectorAccess<Value> v) const;

  Band<T> reversed(Band<T> band, std::int64_t count, std::vector<std::int64_t>& table) const;
  void summarize(const RangeAccess<T>& A, const MatrixAccess<T>& rows, const Summary<T>& into, std::int64_t s) const;
  void move_border_rows(const Instance& on, const VectorAccess<T>& x, const VectorAccess<T>& dense, bool into_x) const;

  Geometry local_;
  int n_;
  std::int64_t last_;
  int side_;
  Direct<T> direct_;
  std::vector<std::int64_t> tables_[3];  // Where each system starts in a reversed band that has no even steps.
};

}  // namespace trellis::detail::ranks
