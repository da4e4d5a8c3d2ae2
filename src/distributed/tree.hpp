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

#include "distributed/launch.hpp"
#include "distributed/ranges.hpp"
#include "distributed/separators.hpp"
#include "distributed/summary.hpp"
#include "methods/partitioned/reduction.hpp"

namespace trellis::detail::ranks {

template <class T>
class Tree {
 public:
  /// Allocates all that it needs, and fences the instance. It does not communicate.
  Tree(const Backend<T>& backend, Residence residence, Ranges& ranges, const Geometries& local, bool segments)
      : ranges_(ranges), residence_(residence), systems_(local.on_host.num_systems) {
    for (Geometries left = local;; left = levels_.back()->reduced()) {
      const bool cuts = segments && needs_segments(left.on_host);
      levels_.push_back(make_level(backend, left, choose_separators(left.on_host, ranges.own, cuts)));
      if (!cuts) break;
    }
    const Memory& memory = backend.memory();
    const std::vector<Outline> outlines = outlines_of(ranges.own);
    carve(memory, label, allocation_, [&](Carver& carver) {
      own_ = Summary<T>::carve(memory, carver, outlines);
      rejected_ = carver.take<int>(systems_);
    });
    memory.fence();
    for (std::size_t k = 0; k < ranges.joins.size(); ++k) add_merge(backend, k);
    make_room_to_send(summary(merges_.size()));
  }

  WorkspaceNeeds needs() const { return needs_; }
  std::int64_t message_rows() const { return message_rows_; }

  /// Collective. Sets `rejected` to what this rank found. A rank in trouble still sends, and what it sends is ignored.
  void factor(const Backend<T>& backend, const RangeAccess<T>& A, std::span<int> rejected, Trouble& trouble) {
    Communicator& communicator = ranges_.communicator;
    const Source source{&backend.memory(), residence_};
    trouble.attempt([&] { reduce_own(backend, A); });
    for (std::size_t k = 0; k < merges_.size(); ++k) {
      communicator.receive(source, ranges_.joins[k].partner, merges_[k].theirs.message());
      trouble.attempt([&] { reduce_joined(backend, summary(k), merges_[k]); });
    }
    communicator.send(source, ranges_.parent, summary(merges_.size()).message());
    backend.memory().download(std::as_writable_bytes(rejected), std::as_bytes(rejected_));
    backend.memory().fence();
    communicator.counts().flops += flops_.factor;
  }

  /// Collective. x may be b. What it writes for a rejected system means nothing.
  void solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const {
    solve_own(backend, transposed, 0, b, x, scratch);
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

  std::unique_ptr<Reduction<T>> make_level(const Backend<T>& backend, const Geometries& rows,
                                           const Separators& separators) {
    count_flops(rows.on_host, separators, flops_);
    auto level = std::make_unique<Reduction<T>>(backend, rows, separators);
    backend.memory().fence();
    needs_.largest_block = std::max(needs_.largest_block, level->needs().largest_block);
    needs_.rows += level->needs().rows;
    return level;
  }

  void make_room_to_send(const Summary<T>& message) {
    ranges_.communicator.reserve(residence_, message.message().size_bytes());
    needs_.rows += padded_rows(message.unknowns);
    message_rows_ = std::max(message_rows_, message.unknowns);
  }

  void add_merge(const Backend<T>& backend, std::size_t k) {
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
    const Memory& memory = backend.memory();
    carve(memory, label, merge.allocation, [&](Carver& carver) {
      merge.theirs = Summary<T>::carve(memory, carver, theirs);
      merge.both = Summary<T>::carve(memory, carver, both);
      merge.joined = bands.carve<T>(memory, carver, merge.tables.upload(memory, carver));
      merge.references = carver.take<RowReference<RealOf<T>>>(merge.tables.sizes.total()).data();
    });
    memory.fence();
    merge.reduction =
        make_level(backend, {merge.joined.geometry, on_host}, choose_separators(on_host, join.both, false));
    needs_.rows += padded_rows(merge.tables.sizes.total());
    make_room_to_send(merge.theirs);
  }

  void summarize(const Queue& queue, const Reduction<T>& level, const Summary<T>& into) const {
    for_each_lane(queue, "trellis::distributed::summarize", systems_,
                  Summarize<T>{into, level.complement(), level.references()});
  }

  void reduce_own(const Backend<T>& backend, const RangeAccess<T>& A) {
    const Queue queue = backend.queue();
    fill(queue, "trellis::distributed::clear", rejected_.data(), systems_, 0);
    levels_.front()->reduce(backend, A.local, nullptr, rejected_.data());
    for (std::size_t k = 1; k < levels_.size(); ++k) {
      levels_[k]->reduce(backend, levels_[k - 1]->complement(), levels_[k - 1]->references(), rejected_.data());
    }
    summarize(queue, *levels_.back(), own_);
    for_each_lane(queue, "trellis::distributed::add_ends", systems_, AddEnds<T>{own_, A.before, A.after});
  }

  void reduce_joined(const Backend<T>& backend, const Summary<T>& ours, const Merge& merge) {
    for_each_lane(backend.queue(), "trellis::distributed::join", systems_,
                  JoinSummaries<T>{ours, merge.theirs, merge.both, merge.joined, merge.references});
    merge.reduction->reduce(backend, merge.joined, merge.references, rejected_.data());
    summarize(backend.queue(), *merge.reduction, merge.both);
  }

  void solve_own(const Backend<T>& backend, bool transposed, std::size_t level, const VectorAccess<const T>& b,
                 const VectorAccess<T>& x, std::span<T> scratch) const {
    const SplitVectors<T> split = levels_[level]->forward(backend, transposed, b, scratch);
    if (level + 1 < levels_.size()) {
      solve_own(backend, transposed, level + 1, split.separators.as_const(), split.separators, scratch);
    } else {
      solve_node(backend, transposed, 0, split.separators, scratch);
    }
    levels_[level]->backward(backend, transposed, split, x, scratch);
  }

  /// Replaces the right-hand sides of this rank's summary after k joins by the solution.
  void solve_node(const Backend<T>& backend, bool transposed, std::size_t k, const VectorAccess<T>& ours,
                  std::span<T> scratch) const {
    Communicator& communicator = ranges_.communicator;
    const Source source{&backend.memory(), residence_};
    const bool at_top = k == merges_.size();
    const std::int64_t rows = at_top ? summary(k).unknowns : merges_[k].theirs.unknowns;
    const Block<T> packed{take_vectors(scratch, rows, ours.columns).values.data, 1, rows};
    const std::span<T> message(packed.data, static_cast<std::size_t>(rows * ours.columns));
    if (at_top) {
      constexpr const char* name = "trellis::distributed::copy_message";
      for_each(backend.queue(), name, std::ssize(message), CopyVectors<T>{rows, packed, ours.values});
      communicator.send(source, ranges_.parent, message);
      communicator.receive(source, ranges_.parent, message);
      for_each(backend.queue(), name, std::ssize(message), CopyVectors<T>{rows, ours.values, packed});
      return;
    }
    const Merge& merge = merges_[k];
    const VectorAccess<T> joined = take_vectors(scratch, merge.tables.sizes.total(), ours.columns);
    const auto move = [&](bool apart) {
      for_each_lane(backend.queue(), "trellis::distributed::join_vectors", systems_,
                    JoinVectors<T>{summary(k).outlines, merge.theirs.outlines, ours.values, packed, joined, apart});
    };
    communicator.receive(source, ranges_.joins[k].partner, message);
    move(false);
    const SplitVectors<T> split = merge.reduction->forward(backend, transposed, joined.as_const(), scratch);
    solve_node(backend, transposed, k + 1, split.separators, scratch);
    merge.reduction->backward(backend, transposed, split, joined, scratch);
    move(true);
    communicator.send(source, ranges_.joins[k].partner, message);
  }

  Ranges& ranges_;
  Residence residence_;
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
