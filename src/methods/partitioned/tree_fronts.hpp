#pragma once

// The kernels of a ReflectionTree. Each column of a node's pair exchanges its largest entry to the top, and is then
// reflected. That leaves a front as
//   [ R  S_before  S_after ]
//   [ 0      the link      ],
// with the reflections in place of the zeros.

#include <trellis/tridiagonal/detail/active.hpp>
#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>

#include "methods/partitioned/tree_nodes.hpp"
#include "methods/partitioned/tree_reflections.hpp"
#include "numerics/householder.hpp"
#include "runtime/flag.hpp"
#include "runtime/kokkos.hpp"
#include "runtime/locate.hpp"

namespace trellis::detail {

/// What one column of a pair did to the rows.
struct RowStep {
  double weight;
  int partner;
};

template <class T>
struct StridedColumn {
  T* data;
  std::int64_t stride;

  TRELLIS_INLINE T& operator[](int r) const { return data[r * stride]; }
};

template <class T>
struct TreeFront : TreeNode {
  Block<T> values;  ///< By rows, so that neighbouring threads or lanes can each take a column.
  RowStep* steps;

  TRELLIS_INLINE StridedColumn<T> column(int c) const { return {values.from(0, c).data, values.row_stride}; }

  /// Applies step k, or its transpose, to y.
  template <class Column>
  TRELLIS_INLINE void apply(int k, bool transposed, const Column& y) const {
    if (!transposed) exchange(k, y);
    apply_reflection<T>(column(k), steps[k].weight, k, rows(), transposed, y);
    if (transposed) exchange(k, y);
  }

  /// Applies step k to the columns from `first` on, `Count` at a time while so many are left.
  template <int Count>
  TRELLIS_INLINE void apply_from(int k, int first) const {
    for (; first + Count <= columns(); first += Count) {
      for (int c = first; c < first + Count; ++c) exchange(k, column(c));
      apply_reflection<T, Count>(column(k), steps[k].weight, k, rows(), false, column(first));
    }
    if constexpr (Count > 1) apply_from<Count / 4>(k, first);
  }

  template <class Column>
  TRELLIS_INLINE void exchange(int k, const Column& y) const {
    const T top = y[k];
    y[k] = y[steps[k].partner];
    y[steps[k].partner] = top;
  }
};

/// The trees of some systems of a batch.
template <class T>
struct Forest {
  Geometry geometry;
  const std::int64_t* systems = nullptr;  ///< By tree.
  std::int64_t trees = 0;
  Offsets first_node;   ///< By tree.
  Offsets first_value;  ///< By node.
  T* values = nullptr;
  RowStep* steps = nullptr;  ///< By unknown of the batch.
  Active active{};

  TRELLIS_INLINE TreeFront<T> front(std::int64_t tree, std::int64_t k) const {
    const TreeNode node(geometry, systems[tree], k);
    T* const data = values + first_value[first_node[tree] + k - 1];
    return {node, {data, node.columns(), 1}, steps + first_unknown(node)};
  }

  TRELLIS_INLINE std::int64_t tree_of(std::int64_t node) const { return index_of(first_node, trees, node); }
  /// `node` counts through all trees.
  TRELLIS_INLINE std::int64_t pair_of(std::int64_t tree, std::int64_t node) const {
    return node - first_node[tree] + 1;
  }

  TRELLIS_INLINE std::int64_t first_unknown(const TreeNode& node) const {
    return geometry.first_unknown[geometry.first_row[node.s] + 2 * node.own.k - 2];
  }
};

/// The nodes whose lowest bit is `reach`. An item is a place among them in one tree, which a short one may not have.
struct FrontLevel {
  std::int64_t reach;
  std::int64_t places;

  TRELLIS_INLINE std::int64_t tree(std::int64_t item) const { return item / places; }
  TRELLIS_INLINE std::int64_t node(std::int64_t item) const { return (2 * (item % places) + 1) * reach; }

  template <class T>
  TRELLIS_INLINE bool has(const Forest<T>& forest, std::int64_t item) const {
    return node(item) <= forest.first_node.length(tree(item)) && forest.active.has(forest.systems[tree(item)]);
  }
};

template <class T>
struct FactorFronts {
  Forest<T> forest;
  FrontLevel level;
  MatrixAccess<T> A;
  int* rejected;  ///< By tree.

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t item, std::byte* scratch) const {
    if (level.has(forest, item))
      factor(crew, level.tree(item), forest.front(level.tree(item), level.node(item)), scratch);
  }

  /// For blocks up to one. A thread works in memory of its own, since a GPU's first cache keeps no other stores.
  TRELLIS_INLINE void operator()(std::int64_t item) const {
    if (!level.has(forest, item)) return;
    const TreeFront<T> stored = forest.front(level.tree(item), level.node(item));
    T values[4 * 6];
    RowStep steps[2];
    factor(in_kernel::ThreadCrew<false>{}, level.tree(item), {stored, {values, stored.columns(), 1}, steps}, nullptr);
    for (int k = 0; k < stored.rows() * stored.columns(); ++k) stored.values.data[k] = values[k];
    for (int k = 0; k < stored.width(); ++k) stored.steps[k] = steps[k];
  }

 private:
  template <class Crew>
  KOKKOS_FUNCTION void factor(const Crew& crew, std::int64_t tree, const TreeFront<T>& front,
                              [[maybe_unused]] std::byte* scratch) const {
    crew.for_each(std::int64_t{front.rows()} * front.columns(), [&](std::int64_t k) { front.values.data[k] = T{}; });
    crew.sync();
    load_link(crew, tree, front, front.before, front.own);
    load_link(crew, tree, front, front.own, front.after);
    crew.sync();
    if constexpr (Crew::alone) {
      for (int k = 0; k < front.width(); ++k) {
        start_step(front, k);
        front.template apply_from<16>(k, k + 1);
      }
    } else {
      TeamReflections<T>(front.values, front.rows(), front.columns(), scratch)
          .reflect(crew, front.width(), front.steps);
    }
    crew.for_each(front.columns(), [&](int c) {
      bool finite = true;
      for (int r = 0; r < front.width(); ++r) finite &= is_finite(front.values(r, c));
      if (!finite) set_flag(rejected + tree);
    });
  }

  template <class Crew>
  KOKKOS_FUNCTION void load_link(const Crew& crew, std::int64_t tree, const TreeFront<T>& front, const Pair& from,
                                 const Pair& to) const {
    const int w = front.width();
    const bool is_before = to.k == front.own.k;
    const auto load = [&](const auto& entry) {
      in_kernel::for_each_place(crew, from.width() + to.width(), from.second + to.first, [&](auto c, auto r) {
        const auto row = r < from.second ? r + (is_before ? w : from.first)
                                         : r - from.second + (is_before ? 0 : w + front.before.second);
        const auto column =
            c < from.width() ? c + (is_before ? w : 0) : c - from.width() + (is_before ? 0 : w + front.before.width());
        front.values(row, column) = entry(r, c);
      });
    };
    if (to.k == from.k + 1) return load([&](auto r, auto c) { return entry_of_link(front.s, from, to, r, c); });
    const TreeFront<T> child = forest.front(tree, TreeNode::between(from.k, to.k));
    load(child.values.from(child.width(), child.width()));
  }

  /// For neighbouring pairs.
  TRELLIS_INLINE T entry_of_link(std::int64_t s, const Pair& from, const Pair& to, std::int64_t r,
                                 std::int64_t c) const {
    const std::int64_t i = r < from.second ? 2 * from.k - 1 : 2 * from.k;
    const Pair& pair = c < from.width() ? from : to;
    if (c >= from.width()) c -= from.width();
    const std::int64_t j = c < pair.first ? 2 * pair.k - 2 : 2 * pair.k - 1;
    if (j < i - 1 || j > i + 1) return T{};
    return A.block(s, i, j)(r < from.second ? r : r - from.second, c < pair.first ? c : c - pair.first);
  }

  TRELLIS_INLINE static void start_step(const TreeFront<T>& front, int k) {
    const StridedColumn<T> column = front.column(k);
    int partner = k;
    for (int r = k + 1; r < front.rows(); ++r) {
      if (magnitude(column[r]) > magnitude(column[partner])) partner = r;
    }
    front.steps[k].partner = partner;
    front.exchange(k, column);
    make_reflection<T>(column, k, front.rows());
    front.steps[k].weight = reflection_weight(column, k, front.rows());
  }
};

/// A solve goes up the tree and then down, in place. Nodes of one level write to different block rows.
enum class TreeSweep : std::uint8_t { reflect, substitute, substitute_transposed, reflect_transposed };

/// An item is a column of x at a place of the level.
template <class T>
struct SolveFronts {
  Forest<T> forest;
  FrontLevel level;
  TreeSweep sweep;
  VectorAccess<T> x;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t place = item / x.columns;
    if (!level.has(forest, place)) return;
    const TreeFront<T> front = forest.front(level.tree(place), level.node(place));
    const SystemVector<T> vector{forest.geometry, x, front.s, item % x.columns};
    if (sweep == TreeSweep::substitute) return substitute(front, vector);
    if (sweep == TreeSweep::substitute_transposed) return substitute_transposed(level.tree(place), front, vector);
    const bool transposed = sweep == TreeSweep::reflect_transposed;
    const FrontVector<T> y(vector, front);
    for (int k = 0; k < front.width(); ++k) front.apply(transposed ? front.width() - 1 - k : k, transposed, y);
  }

  /// Calls use(S, known, rows) for each lower node that borders on this one, where S is that node's part in this one's
  /// columns. A node gathers from those, since two of them can share a level.
  template <class Use>
  TRELLIS_INLINE void for_lower_nodes(std::int64_t tree, const TreeFront<T>& front, const SystemVector<T>& vector,
                                      const Use& use) const {
    for (std::int64_t distance = 1; distance < level.reach; distance *= 2) {
      for (std::int64_t k = front.own.k - distance; k <= front.own.k + distance; k += 2 * distance) {
        if (k > forest.first_node.length(tree)) break;
        const TreeFront<T> lower = forest.front(tree, k);
        use(lower.values.from(0, lower.width() + (k < front.own.k ? lower.before.width() : 0)), vector.at(lower.own),
            lower.width());
      }
    }
  }

 private:
  TRELLIS_INLINE static void substitute(const TreeFront<T>& front, const SystemVector<T>& vector) {
    const TwoBlockRows<T> own = vector.at(front.own);
    const TwoBlockRows<T> before = vector.at(front.before);
    const TwoBlockRows<T> after = vector.at(front.after);
    const int w = front.width();
    const int first_after = w + front.before.width();
    for (int r = w - 1; r >= 0; --r) {
      T value = own[r];
      for (int c = w; c < first_after; ++c) value = minus_product(value, front.values(r, c), before[c - w]);
      for (int c = first_after; c < front.columns(); ++c)
        value = minus_product(value, front.values(r, c), after[c - first_after]);
      for (int c = r + 1; c < w; ++c) value = minus_product(value, front.values(r, c), own[c]);
      own[r] = divide(value, front.values(r, r));
    }
  }

  TRELLIS_INLINE void substitute_transposed(std::int64_t tree, const TreeFront<T>& front,
                                            const SystemVector<T>& vector) const {
    const TwoBlockRows<T> own = vector.at(front.own);
    for_lower_nodes(tree, front, vector, [&](const Block<T>& S, const TwoBlockRows<T>& known, int rows) {
      for (int c = 0; c < front.width(); ++c) {
        for (int r = 0; r < rows; ++r) own[c] = minus_product(own[c], S(r, c), known[r]);
      }
    });
    for (int c = 0; c < front.width(); ++c) {
      T value = own[c];
      for (int r = 0; r < c; ++r) value = minus_product(value, front.values(r, c), own[r]);
      own[c] = divide(value, front.values(c, c));
    }
  }
};

/// An item is a node. Writes its pivots, each with the sign of its step.
template <class T>
struct ListTreePivots {
  Forest<T> forest;
  T* by_unknown;

  TRELLIS_INLINE void operator()(std::int64_t node) const {
    const std::int64_t tree = forest.tree_of(node);
    const TreeFront<T> front = forest.front(tree, forest.pair_of(tree, node));
    for (int k = 0; k < front.width(); ++k)
      by_unknown[forest.first_unknown(front) + k] =
          front.steps[k].partner == k ? -front.values(k, k) : front.values(k, k);
  }
};

}  // namespace trellis::detail
