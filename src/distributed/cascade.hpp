#pragma once

// Levels of Reduction, each of which works on what the one before it left.

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "distributed/separators.hpp"
#include "methods/partitioned/reduction.hpp"

namespace trellis::detail::ranks {

template <class T>
class Cascade {
 public:
  /// Allocates, and fences the instance. After the first level, `rows` is `reduced()`.
  void add(const Instance& on, const Geometries& rows, Separators separators, bool is_users_matrix) {
    count_flops(rows.on_host(), separators, flops_);
    const Separators& kept = separators_.emplace_back(std::move(separators));
    levels_.push_back(std::make_unique<Reduction<T>>(on, rows, kept.upload(on, rows.here), is_users_matrix));
    on.fence();
  }

  /// What the last level leaves.
  Geometries reduced() const { return {last().reduced().here, separators_.back().reduced.on_host()}; }
  const Separators& separators(std::size_t level) const { return separators_[level]; }
  const std::vector<std::unique_ptr<Reduction<T>>>& levels() const { return levels_; }
  const Reduction<T>& last() const { return *levels_.back(); }
  Flops flops() const { return flops_; }

  void reduce(const Instance& on, const MatrixAccess<T>& A, const RowReference<RealOf<T>>* rows, int* rejected) const {
    const MatrixAccess<T>* left = &A;
    for (const auto& level : levels_) {
      level->reduce(on, *left, rows, rejected);
      left = &level->complement();
      rows = level->references();
    }
  }

  /// rest(vectors, scratch) replaces the right-hand sides of what the last level left by the solution.
  template <class Rest>
  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch, const Rest& rest, std::size_t level = 0) const {
    const SplitVectors<T> split = levels_[level]->forward(on, transposed, b, scratch);
    if (level + 1 < levels_.size()) {
      solve(on, transposed, split.separators.as_const(), split.separators, scratch, rest, level + 1);
    } else {
      rest(split.separators, scratch);
    }
    levels_[level]->backward(on, transposed, split, x, scratch);
  }

 private:
  std::vector<std::unique_ptr<Reduction<T>>> levels_;
  std::vector<Separators> separators_;
  Flops flops_;
};

}  // namespace trellis::detail::ranks
