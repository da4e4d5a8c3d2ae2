#pragma once

// The fast path. Each rank reduces its range to the block rows that couple to other ranks. Each join of the tree stacks
// two such summaries and reduces them again, and at the root no block row is left. A solve takes the right-hand sides
// up the same tree and the solution down. Every level is a Reduction, which also judges whether it was safe.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "distributed/ranges.hpp"
#include "distributed/separators.hpp"
#include "distributed/summary.hpp"
#include "methods/order.hpp"
#include "methods/partitioned/reduction.hpp"
#include "runtime/for_each.hpp"
#include "runtime/for_each_crew.hpp"

namespace trellis::detail::ranks {

template <class T>
class Tree {
 public:
  /// Allocates all that it needs, and fences the instance. It does not communicate.
  Tree(const Instance& on, Ranges& ranges, const Geometries& local, bool segments)
      : ranges_(ranges), systems_(local.on_host.num_systems) {
    for (Geometries left = local;; left = levels_.back()->reduced()) {
      const bool cuts = segments && needs_segments(left.on_host);
      levels_.push_back(make_level(on, left, choose_separators(left.on_host, ranges.own, cuts)));
      if (!cuts) break;
    }
    const std::vector<Outline> outlines = outlines_of(ranges.own);
    carve(on, label, allocation_, [&](Carver& carver) {
      own_ = Summary<T>::carve(carver, outlines);
      rejected_ = carver.take<int>(systems_);
    });
    on.fence();
    for (std::size_t k = 0; k < ranges.joins.size(); ++k) add_merge(on, k);
    make_room_to_send(on, summary(merges_.size()));
  }

  WorkspaceNeeds needs() const { return needs_; }
  std::string describe() const { return levels_.front()->describe(); }
  std::int64_t message_rows() const { return message_rows_; }

  /// Collective. Sets `rejected` to what this rank found. A rank in trouble still sends, and what it sends is ignored.
  void factor(const Instance& on, const RangeAccess<T>& A, std::span<int> rejected, Trouble& trouble) {
    Communicator& communicator = ranges_.communicator;
    trouble.attempt([&] { reduce_own(on, A); });
    for (std::size_t k = 0; k < merges_.size(); ++k) {
      communicator.receive(&on, ranges_.joins[k].partner, merges_[k].theirs.message());
      trouble.attempt([&] { reduce_joined(on, summary(k), merges_[k]); });
    }
    communicator.send(&on, ranges_.parent, summary(merges_.size()).message());
    on.download(rejected, rejected_.data());
    on.fence();
    communicator.counts().flops += flops_.factor;
  }

  /// Collective. x may be b. What it writes for a rejected system means nothing.
  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const {
    solve_own(on, transposed, 0, b, x, scratch);
    ranges_.communicator.counts().flops += flops_.solve * b.columns;
  }

 private:
  static constexpr const char* label = "trellis::distributed::Factorization::interfaces";

  /// This rank's work in one join.
  struct Merge {
    GeometryTables tables;
    Allocation allocation;
    Summary<T> theirs;
    Summary<T> both;
    MatrixAccess<T> joined;
    RowReference<RealOf<T>>* references = nullptr;
    std::unique_ptr<Reduction<T>> reduction;
  };

  const Summary<T>& summary(std::size_t num_joins) const { return num_joins == 0 ? own_ : merges_[num_joins - 1].both; }

  std::unique_ptr<Reduction<T>> make_level(const Instance& on, const Geometries& rows, const Separators& separators) {
    count_flops(rows.on_host, separators, flops_);
    auto level = std::make_unique<Reduction<T>>(on, rows, separators, levels_.empty());
    on.fence();
    needs_.largest_block = std::max(needs_.largest_block, level->needs().largest_block);
    needs_.rows += level->needs().rows;
    return level;
  }

  void make_room_to_send(const Instance& on, const Summary<T>& message) {
    ranges_.communicator.reserve(&on, message.message().size_bytes());
    needs_.rows += padded_rows(message.unknowns);
    message_rows_ = std::max(message_rows_, message.unknowns);
  }

  void add_merge(const Instance& on, std::size_t k) {
    const Join& join = ranges_.joins[k];
    const std::vector<Outline> ours = outlines_of(ranges_.node(k));
    const std::vector<Outline> theirs = outlines_of(join.theirs);
    const std::vector<Outline> both = outlines_of(join.both);
    Merge& merge = merges_.emplace_back();
    for (std::size_t s = 0; s < join.both.size(); ++s) {
      merge.tables.rows.append(ours[s].rows + theirs[s].rows);
      for (const Outline& half : {ours[s], theirs[s]}) {
        for (int i = 0; i < half.rows; ++i) merge.tables.sizes.append(half.size(i));
      }
    }
    const Geometry on_host = merge.tables.on_host();
    const PackedBands bands(on_host);
    carve(on, label, merge.allocation, [&](Carver& carver) {
      merge.theirs = Summary<T>::carve(carver, theirs);
      merge.both = Summary<T>::carve(carver, both);
      merge.joined = bands.carve<T>(carver, merge.tables.upload(carver));
      merge.references = carver.take<RowReference<RealOf<T>>>(merge.tables.sizes.total()).data();
    });
    on.fence();
    merge.reduction = make_level(on, {merge.joined.geometry, on_host}, choose_separators(on_host, join.both, false));
    needs_.rows += padded_rows(merge.tables.sizes.total());
    make_room_to_send(on, merge.theirs);
  }

  void summarize(const Instance& on, const Reduction<T>& level, const Summary<T>& into) const {
    for_each_crew(on, "trellis::distributed::summarize", {systems_},
                  Summarize<T>{into, level.complement(), level.references()});
  }

  void reduce_own(const Instance& on, const RangeAccess<T>& A) {
    fill(on, "trellis::distributed::clear", rejected_.data(), systems_, 0);
    levels_.front()->reduce(on, A.local, nullptr, rejected_.data());
    for (std::size_t k = 1; k < levels_.size(); ++k) {
      levels_[k]->reduce(on, levels_[k - 1]->complement(), levels_[k - 1]->references(), rejected_.data());
    }
    summarize(on, *levels_.back(), own_);
    for_each_crew(on, "trellis::distributed::add_ends", {systems_}, AddEnds<T>{own_, A.before, A.after});
  }

  void reduce_joined(const Instance& on, const Summary<T>& ours, const Merge& merge) {
    for_each_crew(on, "trellis::distributed::join", {systems_},
                  JoinSummaries<T>{ours, merge.theirs, merge.both, merge.joined, merge.references});
    merge.reduction->reduce(on, merge.joined, merge.references, rejected_.data());
    summarize(on, *merge.reduction, merge.both);
  }

  void solve_own(const Instance& on, bool transposed, std::size_t level, const VectorAccess<const T>& b,
                 const VectorAccess<T>& x, std::span<T> scratch) const {
    const SplitVectors<T> split = levels_[level]->forward(on, transposed, b, scratch);
    if (level + 1 < levels_.size()) {
      solve_own(on, transposed, level + 1, split.separators.as_const(), split.separators, scratch);
    } else {
      solve_node(on, transposed, 0, split.separators, scratch);
    }
    levels_[level]->backward(on, transposed, split, x, scratch);
  }

  /// Replaces the right-hand sides of this rank's summary after k joins by the solution.
  void solve_node(const Instance& on, bool transposed, std::size_t k, const VectorAccess<T>& ours,
                  std::span<T> scratch) const {
    Communicator& communicator = ranges_.communicator;
    const bool at_top = k == merges_.size();
    const std::int64_t rows = at_top ? summary(k).unknowns : merges_[k].theirs.unknowns;
    const Block<T> packed{take_vectors(scratch, rows, ours.columns).values.data, 1, rows};
    const std::span<T> message(packed.data, static_cast<std::size_t>(rows * ours.columns));
    if (at_top) {
      constexpr const char* name = "trellis::distributed::copy_message";
      for_each(on, name, std::ssize(message), CopyVectors<T>{rows, packed, ours.values});
      communicator.send(&on, ranges_.parent, message);
      communicator.receive(&on, ranges_.parent, message);
      for_each(on, name, std::ssize(message), CopyVectors<T>{rows, ours.values, packed});
      return;
    }
    const Merge& merge = merges_[k];
    const VectorAccess<T> joined = take_vectors(scratch, merge.tables.sizes.total(), ours.columns);
    const auto move = [&](bool apart) {
      for_each_crew(on, "trellis::distributed::join_vectors", {systems_},
                    JoinVectors<T>{summary(k).outlines, merge.theirs.outlines, ours.values, packed, joined, apart});
    };
    communicator.receive(&on, ranges_.joins[k].partner, message);
    move(false);
    const SplitVectors<T> split = merge.reduction->forward(on, transposed, joined.as_const(), scratch);
    solve_node(on, transposed, k + 1, split.separators, scratch);
    merge.reduction->backward(on, transposed, split, joined, scratch);
    move(true);
    communicator.send(&on, ranges_.joins[k].partner, message);
  }

  Ranges& ranges_;
  std::int64_t systems_;
  std::vector<std::unique_ptr<Reduction<T>>> levels_;
  Allocation allocation_;
  Summary<T> own_;
  std::span<int> rejected_;
  std::deque<Merge> merges_;  // which never moves them
  WorkspaceNeeds needs_;
  std::int64_t message_rows_ = 0;
  Flops flops_;
};

}  // namespace trellis::detail::ranks
