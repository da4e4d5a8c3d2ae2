#pragma once

// Work and reductions over the unknowns of a batch, shared out evenly whatever the sizes of its systems. The functors
// are handed stretches of one block row, for one column of the vectors at a time.

#include <cstdint>

#include <trellis/tridiagonal/detail/active.hpp>
#include <trellis/tridiagonal/detail/geometries.hpp>

#include "runtime/for_each.hpp"
#include "runtime/locate.hpp"
#include "runtime/peers.hpp"

namespace trellis::detail {

/// Rows [first, end) of block row i of system s. Row r of the block row is unknown `origin + r` of the batch.
struct Stretch {
  std::int64_t s;
  std::int64_t i;
  std::int64_t origin;
  int first;
  int end;
};

/// Every `step`-th row of a stretch. Neighbouring threads of a device take the rows between.
struct Comb : Stretch {
  int step = 1;

  template <class Body>
  TRELLIS_INLINE void each(const Body& body) const {
    for (std::int64_t r = first; r < end; r += step) body(r);
  }
};

/// Cuts the unknowns [first, end) of the batch into stretches.
class Stretches {
 public:
  TRELLIS_INLINE Stretches(const Geometry& geometry, std::int64_t first, std::int64_t end)
      : geometry_(geometry), next_(first), end_(end) {
    if (first >= end) return;
    block_row_ = index_of(geometry.first_unknown, count_block_rows(geometry), first);
    s_ = index_of(geometry.first_row, geometry.num_systems, block_row_);
  }

  TRELLIS_INLINE bool any() const { return next_ < end_; }

  TRELLIS_INLINE Stretch take() {
    while (geometry_.first_unknown[block_row_ + 1] <= next_) ++block_row_;
    while (geometry_.first_row[s_ + 1] <= block_row_) ++s_;
    const std::int64_t origin = geometry_.first_unknown[block_row_];
    const std::int64_t limit = geometry_.first_unknown[block_row_ + 1];
    const auto first = static_cast<int>(next_ - origin);
    next_ = limit < end_ ? limit : end_;
    return {s_, block_row_ - geometry_.first_row[s_], origin, first, static_cast<int>(next_ - origin)};
  }

 private:
  const Geometry& geometry_;
  std::int64_t next_;
  std::int64_t end_;
  std::int64_t block_row_ = 0;
  std::int64_t s_ = 0;
};

/// `Lanes` items share a span of unknowns.
template <class Work, int Lanes = 1>
struct StretchKernel {
  Geometry geometry;
  std::int64_t unknowns;
  std::int64_t span;
  std::int64_t spans_per_column;
  Work work;
  Active active;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t column = item / Lanes / spans_per_column;
    const std::int64_t first = item / Lanes % spans_per_column * span;
    const auto lane = static_cast<int>(item % Lanes);
    for (Stretches all(geometry, first, first + span < unknowns ? first + span : unknowns); all.any();) {
      Comb comb{all.take(), Lanes};
      if (!active.has(comb.s) || (Lanes > 1 && lane >= comb.end - comb.first)) continue;
      comb.first += lane;
      work(geometry, comb, column);
    }
  }
};

/// A device's thread takes one unknown, so that a warp's are adjacent. A host thread takes enough to pay for finding
/// them.
inline constexpr int host_stretch = 64;

/// Calls work(geometry, stretch, column) so that each unknown of the active systems is covered once for each column.
template <class Work>
void for_each_stretch(const Instance& on, const char* label, const Geometry& here, std::int64_t unknowns,
                      std::int64_t columns, const Work& work, const Active& active = {}) {
  const std::int64_t span = on.is_device() ? 1 : host_stretch;
  const std::int64_t items = (unknowns + span - 1) / span;
  for_each(on, label, items * columns, StretchKernel<Work>{here, unknowns, span, items, work, active});
}

template <class Work>
void for_each_stretch(const Instance& on, const char* label, const Geometries& geometries, std::int64_t columns,
                      const Work& work, const Active& active = {}) {
  for_each_stretch(on, label, geometries.here, geometries.unknowns(), columns, work, active);
}

/// The same for light work, which takes a Comb. Where block rows are long, a device's thread then finds its place once
/// for many unknowns.
template <class Work>
void for_each_comb(const Instance& on, const char* label, const Geometries& geometries, std::int64_t columns,
                   const Work& work, const Active& active = {}) {
  constexpr int lanes = 32;
  constexpr std::int64_t span = 8 * std::int64_t{lanes};
  if (!on.is_device() || geometries.unknowns() < lanes * geometries.block_rows())
    return for_each_stretch(on, label, geometries, columns, work, active);
  const std::int64_t spans = (geometries.unknowns() + span - 1) / span;
  for_each(on, label, spans * lanes * columns,
           StretchKernel<Work, lanes>{geometries.here, geometries.unknowns(), span, spans, work, active});
}

// A reduction goes up a tree over the unknowns of the whole batch, in which each node has `tree_width` children. Each
// system then gathers the few nodes and leaves that cover it exactly. So no thread's chain is long, no table is needed,
// and the order of every sum depends on the structure alone. A Reducer has
//   Value, which starts as Value{} and has join(other);
//   add(value, geometry, stretch, column);
//   finish(value, s, column), which is called once for each system and column, with the value of all ranks.

inline constexpr std::int64_t tree_width = 64;

inline std::int64_t tree_nodes(const Geometries& batch) { return batch.unknowns() / (tree_width - 1); }

/// The Values of scratch that a reduction needs for each column.
inline std::int64_t tree_size(const Geometries& batch) { return tree_nodes(batch) + batch.here.num_systems; }

template <class Reducer>
struct Tree {
  using Value = typename Reducer::Value;

  Geometry geometry;
  std::int64_t unknowns;
  std::int64_t nodes_per_column;
  Value* nodes;  ///< Level after level. One of n nodes has n / tree_width above it.
  Reducer reducer;

  TRELLIS_INLINE void add_leaves(Value& value, std::int64_t first, std::int64_t end, std::int64_t column) const {
    for (Stretches all(geometry, first, end); all.any();) reducer.add(value, geometry, all.take(), column);
  }
  TRELLIS_INLINE static void add_nodes(Value& value, const Value* level, std::int64_t first, std::int64_t end) {
    for (std::int64_t k = first; k < end; ++k) value.join(level[k]);
  }
};

/// Fills the `count` nodes from `start` on. Their children are leaves if they are the first.
template <class Reducer>
struct TreeLevel {
  Tree<Reducer> tree;
  std::int64_t children;
  std::int64_t start;
  std::int64_t count;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t column = item / count;
    const std::int64_t first = item % count * tree_width;
    typename Reducer::Value* const nodes = tree.nodes + column * tree.nodes_per_column;
    typename Reducer::Value value{};
    if (start == 0) {
      tree.add_leaves(value, first, first + tree_width, column);
    } else {
      tree.add_nodes(value, nodes + children, first, first + tree_width);
    }
    nodes[start + item % count] = value;
  }
};

template <class Reducer>
struct TreeGather {
  Tree<Reducer> tree;
  typename Reducer::Value* totals;  ///< Takes the values, if other ranks have yet to join theirs.

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t column = item / tree.geometry.num_systems;
    const std::int64_t s = item % tree.geometry.num_systems;
    std::int64_t first = first_unknown_of(tree.geometry, s);
    std::int64_t end = first_unknown_of(tree.geometry, s + 1);
    typename Reducer::Value value{};
    std::int64_t level = -1;  // where its nodes start; the leaves are not stored
    for (std::int64_t count = tree.unknowns; first < end; count /= tree_width) {
      const std::int64_t first_parent = (first + tree_width - 1) / tree_width;
      const std::int64_t end_parent = end / tree_width;
      const bool climbs = first_parent < end_parent;
      for (int side = 0; side < (climbs ? 2 : 1); ++side) {
        const std::int64_t from = side == 0 ? first : end_parent * tree_width;
        const std::int64_t to = side == 0 && climbs ? first_parent * tree_width : end;
        if (level < 0) {
          tree.add_leaves(value, from, to, column);
        } else {
          tree.add_nodes(value, tree.nodes + column * tree.nodes_per_column + level, from, to);
        }
      }
      level = level < 0 ? 0 : level + count;
      first = first_parent;
      end = end_parent;
    }
    if (totals == nullptr) return tree.reducer.finish(value, s, column);
    totals[item] = value;
  }
};

template <class Reducer>
struct FinishTotals {
  Reducer reducer;
  const typename Reducer::Value* totals;
  std::int64_t systems;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    reducer.finish(totals[item], item % systems, item / systems);
  }
};

template <class Reducer>
void reduce_by_system(const Instance& on, const Peers& peers, const char* label, const Geometries& geometries,
                      std::int64_t columns, typename Reducer::Value* scratch, const Reducer& reducer) {
  const std::int64_t systems = geometries.here.num_systems;
  const std::int64_t unknowns = geometries.unknowns();
  const Tree<Reducer> tree{geometries.here, unknowns, tree_nodes(geometries), scratch, reducer};
  // No system can use a node wider than itself.
  std::int64_t widest = geometries.is_uniform() && unknowns > 0 ? geometries.here.unknowns(0) : unknowns;
  for (TreeLevel<Reducer> level{tree, 0, 0, unknowns / tree_width}; widest >= tree_width; widest /= tree_width) {
    for_each(on, label, level.count * columns, level);
    level = {tree, level.start, level.start + level.count, level.count / tree_width};
  }
  const std::int64_t results = systems * columns;
  typename Reducer::Value* const totals = peers.are_spread() ? scratch + tree.nodes_per_column * columns : nullptr;
  for_each(on, label, results, TreeGather<Reducer>{tree, totals});
  if (!peers.are_spread()) return;
  peers.combine(on, totals, results);
  for_each(on, label, results, FinishTotals<Reducer>{reducer, totals, systems});
}

}  // namespace trellis::detail
