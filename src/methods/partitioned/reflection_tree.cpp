#include "methods/partitioned/reflection_tree.hpp"

#include <algorithm>
#include <bit>

#include "methods/direct/stage.hpp"
#include "methods/order.hpp"
#include "methods/partitioned/segments.hpp"
#include "methods/partitioned/tree_offsets.hpp"
#include "methods/partitioned/tree_probe.hpp"
#include "methods/partitioned/tree_team_solve.hpp"
#include "runtime/by_unknown.hpp"
#include "runtime/for_each_crew.hpp"

namespace trellis::detail {
namespace {

constexpr const char* tree_tables_label = "trellis::Factorization::tree_tables";

/// A system that is so many times shorter than the longest costs little in natural order.
constexpr std::int64_t much_shorter = 64;

/// Up to this block size a front has too few columns to share among a GPU's threads.
constexpr int largest_lone_block = 1;

/// The teams that factor `count` fronts of blocks up to size n: a thread for each column, in whole warps.
template <class T>
Crews factoring_crews(const Instance& on, std::int64_t count, int n) {
  const std::int64_t bytes = on.is_device() ? TeamReflections<T>::scratch_bytes(4 * n) : 0;
  return {count, n, (bytes + 63) / 64 * 64, 0, (6 * std::min(n, 1 << 10) + 31) / 32 * 32};
}

template <class T>
Crews solving_crews(std::int64_t count, int n) {
  return {count, n, (SolveFrontsByTeams<T>::scratch_bytes(n) + 63) / 64 * 64, 0, n <= 16 ? 32 : n <= 32 ? 64 : 128};
}

struct ListLengths {
  Geometry geometry;
  std::int64_t* systems_then_lengths;

  TRELLIS_INLINE void operator()(std::int64_t k) const {
    systems_then_lengths[k] = geometry.rows(systems_then_lengths[k]);
  }
};

template <class T>
struct ClearTreeRejections {
  Forest<T> forest;
  int* rejected;

  TRELLIS_INLINE void operator()(std::int64_t tree) const {
    if (forest.active.has(forest.systems[tree])) rejected[tree] = 0;
  }
};

template <class T>
struct CopyStretches {
  VectorAccess<const T> from;
  VectorAccess<T> to;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const Block<const T> input = from.at(geometry, at.s, at.i);
    const Block<T> output = to.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) output(r, column) = input(r, column);
  }
};

FrontLevel level_of(std::int64_t reach, std::int64_t nodes) { return {reach, (nodes / reach + 1) / 2}; }

}  // namespace

template <class T>
std::vector<std::int64_t> ReflectionTree<T>::lengths_of(const Instance& on, const std::vector<std::int64_t>& systems) {
  std::int64_t* list = nullptr;
  carve(on, tree_tables_label, for_lengths_, [&](Carver& carver) { list = carver.upload(systems); });
  for_each(on, tree_tables_label, std::ssize(systems), ListLengths{geometries_.here, list});
  return read_back(on, list, std::ssize(systems));
}

template <class T>
std::vector<std::int64_t> ReflectionTree<T>::candidates(const Instance& on, const std::vector<std::int64_t>& rejected,
                                                        bool always) {
  if (rejected.empty()) return {};
  const std::vector<std::int64_t> lengths = lengths_of(on, rejected);
  const std::int64_t longest = std::ranges::max(lengths);
  std::vector<std::int64_t> chosen;
  std::int64_t block_rows = 0;
  for (std::size_t k = 0; k < rejected.size(); ++k) {
    if (lengths[k] <= std::max(segment_length, longest / much_shorter)) continue;
    chosen.push_back(rejected[k]);
    block_rows += lengths[k];
  }
  if (!always && !pays_to_reflect(on, geometries_.largest_block(), block_rows, longest)) chosen.clear();
  return chosen;
}

template <class T>
void ReflectionTree<T>::lay_out(const Instance& on, const std::vector<std::int64_t>& systems) {
  systems_.clear();
  if (systems.empty()) return;
  const std::vector<std::int64_t> lengths = lengths_of(on, systems);
  most_nodes_ = count_pairs(std::ranges::max(lengths));
  nodes_ = {};
  for (const std::int64_t length : lengths) nodes_.append(count_pairs(length));

  forest_.geometry = geometries_.here;
  forest_.trees = std::ssize(systems);
  carve(on, tree_tables_label, tables_, [&](Carver& carver) {
    forest_.systems = carver.upload(systems);
    forest_.first_node = nodes_.upload(carver);
    rejected_ = carver.take<int>(forest_.trees).data();
  });
  const Tabulated fronts = tabulate_fronts(on, tree_tables_label, value_table_, nodes_.total(), forest_);
  forest_.first_value = fronts.offsets;
  carve(on, "trellis::Factorization::tree", allocation_, [&](Carver& carver) {
    forest_.values = carver.take<T>(fronts.lengths.total).data();
    probe_ = carver.take<T>(geometries_.unknowns()).data();
    forest_.steps = carver.take<RowStep>(geometries_.unknowns()).data();
    scratch_ = carver.take<std::byte>(factoring_crews<T>(on, nodes_.total(), geometries_.largest_block()).memory(on));
  });
  systems_ = systems;
}

template <class T>
Forest<T> ReflectionTree<T>::forest_of(const Active& active) const {
  Forest<T> some = forest_;
  some.active = active;
  return some;
}

template <class T>
std::vector<std::int64_t> ReflectionTree<T>::factor(const Instance& on, const MatrixAccess<T>& A,
                                                    const Active& active) {
  if (systems_.empty()) return {};
  constexpr const char* label = "trellis::factor::tree";
  const Forest<T> forest = forest_of(active);
  const int n = geometries_.largest_block();
  for_each(on, label, forest.trees, ClearTreeRejections<T>{forest, rejected_});
  for (std::int64_t reach = 1; reach <= most_nodes_; reach *= 2) {
    const FactorFronts<T> kernel{forest, level_of(reach, most_nodes_), A, rejected_};
    const std::int64_t items = forest.trees * kernel.level.places;
    if (n <= largest_lone_block) {
      for_each(on, label, items, kernel);
    } else {
      for_each_crew(on, label, factoring_crews<T>(on, items, n), kernel, scratch_);
    }
  }
  const VectorAccess<T> probe{{probe_, 1, 0}, 1};
  const int shares = on.is_device() ? n : 1;
  for (int round = 0; round < ProbeRows<T>::rounds; ++round) {
    for_each(on, label, nodes_.total() * shares, ProbeRows<T>{forest, A, probe_, shares, round, nullptr});
    solve(on, false, probe.as_const(), probe, active);
    for_each(on, label, nodes_.total() * shares, ProbeRows<T>{forest, A, probe_, shares, round, rejected_});
  }

  const std::vector<int> rejected = read_back(on, rejected_, forest.trees);
  std::vector<std::int64_t> sound;
  for (std::size_t k = 0; k < systems_.size(); ++k) {
    if (rejected[k] == 0) sound.push_back(systems_[k]);
  }
  return sound;
}

template <class T>
void ReflectionTree<T>::solve(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                              const VectorAccess<T>& x, const Active& active) const {
  constexpr const char* label = "trellis::solve::tree";
  if (b.values.data != x.values.data)
    for_each_stretch(on, label, geometries_, x.columns, CopyStretches<T>{b, x}, active);
  const auto sweep = [&](std::int64_t reach, TreeSweep kind) {
    const SolveFronts<T> kernel{forest_of(active), level_of(reach, most_nodes_), kind, x};
    const std::int64_t items = forest_.trees * kernel.level.places * x.columns;
    const Crews crews = solving_crews<T>(items, geometries_.largest_block());
    if (geometries_.largest_block() > largest_lone_block && crews.has_team_scratch(on)) {
      for_each_crew(on, label, crews, SolveFrontsByTeams<T>{kernel});
    } else {
      for_each(on, label, items, kernel);
    }
  };
  const auto top = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(most_nodes_)));
  for (std::int64_t reach = 1; reach <= top; reach *= 2)
    sweep(reach, transposed ? TreeSweep::substitute_transposed : TreeSweep::reflect);
  for (std::int64_t reach = top; reach > 0; reach /= 2)
    sweep(reach, transposed ? TreeSweep::reflect_transposed : TreeSweep::substitute);
}

template <class T>
void ReflectionTree<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  constexpr const char* label = "trellis::determinant::tree";
  const Buffer<T> pivots(on, label, geometries_.unknowns());
  fill(on, label, pivots.data(), geometries_.unknowns(), T{});
  for_each(on, label, nodes_.total(), ListTreePivots<T>{forest_, pivots.data()});
  multiply_pivots(on, geometries_.here, pivots.data(), by_system);
  on.fence();
}

TRELLIS_INSTANTIATE(class ReflectionTree)

}  // namespace trellis::detail
