#pragma once

// Householder QR of long open systems in the order of cyclic reduction. Elimination with pivots can grow exponentially
// in that order, and reflections cannot grow at all. See tree_nodes.hpp and tree_fronts.hpp.

#include <cstdint>
#include <span>
#include <vector>

#include "methods/method.hpp"
#include "methods/partitioned/tree_fronts.hpp"
#include "storage/offset_table.hpp"

namespace trellis::detail {

template <class T>
class ReflectionTree {
 public:
  explicit ReflectionTree(const Geometries& geometries) : geometries_(geometries) {}

  /// Those of the `rejected` systems that are long enough. Unless `always`, there are none where natural order would be
  /// faster. Fences the instance.
  std::vector<std::int64_t> candidates(const Instance& on, const std::vector<std::int64_t>& rejected, bool always);

  /// Chooses these systems, and forgets any others. Allocates if they need more than it holds, and fences the instance.
  void lay_out(const Instance& on, const std::vector<std::int64_t>& systems);

  /// Factors the chosen systems that are active. Returns those that it can solve, also from earlier calls: the others
  /// are not finite, or may be singular. Fences the instance.
  std::vector<std::int64_t> factor(const Instance& on, const MatrixAccess<T>& A, const Active& active);

  /// Unless x is b, the active systems must be among the chosen ones.
  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             const Active& active) const;

  /// Writes an entry for each system of the batch. Allocates and fences.
  void determinants(const Instance& on, Determinant<T>* by_system) const;

 private:
  std::vector<std::int64_t> lengths_of(const Instance& on, const std::vector<std::int64_t>& systems);
  Forest<T> forest_of(const Active& active) const;

  Geometries geometries_;
  std::vector<std::int64_t> systems_;
  std::int64_t most_nodes_ = 0;
  OffsetTable nodes_;
  Allocation for_lengths_;
  Allocation tables_;
  Allocation value_table_;
  Allocation allocation_;
  Forest<T> forest_;
  std::span<std::byte> scratch_;
  T* probe_ = nullptr;
  int* rejected_ = nullptr;
};

}  // namespace trellis::detail
