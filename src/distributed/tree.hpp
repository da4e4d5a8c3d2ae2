#pragma once

// The fast path. Each rank reduces its range to the block rows that couple to other ranks. Each join of the tree stacks
// two such summaries and reduces them again, and at the root no block row is left. There the two ends of a ring meet,
// so its last join is a ring too. A solve takes the right-hand sides up the same tree and the solution down. Every
// level also judges whether it was safe.

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "distributed/cascade.hpp"
#include "distributed/end_sweep.hpp"
#include "distributed/lines.hpp"
#include "distributed/meeting.hpp"

namespace trellis::detail::ranks {

struct TreeOptions {
  bool wants_segments = false;  ///< To share a few long ranges among threads.
  bool allows_segments = true;
  bool only_reductions = false;  ///< So that `line_levels` describes it.
};

template <class T>
class Tree {
 public:
  /// Allocates all that it needs, and fences the instance. It does not communicate.
  Tree(const Instance& on, Ranges& ranges, const Geometries& local, const TreeOptions& options);

  WorkspaceNeeds needs() const { return needs_; }
  std::string describe() const;
  std::int64_t message_rows() const { return message_rows_; }

  /// Collective. Sets `rejected` to what this rank found. A rank in trouble still sends, and what it sends is ignored.
  void factor(const Instance& on, const RangeAccess<T>& A, std::span<int> rejected, Trouble& trouble);

  /// Collective. x may be b. What it writes for a rejected system means nothing.
  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const;

  /// Multiplies each system's entry by the determinants of what this rank eliminated. Allocates and fences.
  void multiply_determinants(const Instance& on, Determinant<T>* by_system) const;

  /// From this rank's range upwards. The first has no matrix.
  std::vector<LineLevel<T>> line_levels() const;

 private:
  /// This rank's work in one join: a meeting, or else a cascade on the stacked summaries.
  struct Merge {
    Summary<T> theirs;
    Summary<T> both;
    std::unique_ptr<Meeting<T>> meeting;
    GeometryTables tables;
    Allocation allocation;
    MatrixAccess<T> joined;
    RowReference<RealOf<T>>* references = nullptr;
    Cascade<T> cascade;
  };

  const Summary<T>& summary(std::size_t num_joins) const { return num_joins == 0 ? own_ : merges_[num_joins - 1].both; }

  void set_up_own(const Instance& on, const TreeOptions& options);
  void set_up_stack(const Instance& on, std::size_t k, const std::vector<Outline>& ours,
                    const std::vector<Outline>& theirs);
  void count(const WorkspaceNeeds& needs, const Flops& flops = {});
  void count(const Cascade<T>& cascade);
  void reduce_own(const Instance& on, const RangeAccess<T>& A);
  void reduce_joined(const Instance& on, const Summary<T>& ours, const Merge& merge);
  void solve_node(const Instance& on, bool transposed, std::size_t k, const VectorAccess<T>& ours,
                  std::span<T> scratch) const;

  Ranges& ranges_;
  Geometries local_;
  std::int64_t systems_;
  std::unique_ptr<EndSweep<T>> sweep_;  // or else the cascade
  Cascade<T> cascade_;
  Allocation allocation_;
  Summary<T> own_;
  int* rejected_ = nullptr;
  std::deque<Merge> merges_;  // which never moves them
  WorkspaceNeeds needs_;
  std::int64_t message_rows_ = 0;
  Flops flops_;
};

}  // namespace trellis::detail::ranks
