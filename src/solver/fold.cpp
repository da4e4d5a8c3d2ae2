#include "solver/fold.hpp"

#include <algorithm>
#include <limits>
#include <new>
#include <utility>

#include "kernels/locate.hpp"
#include "solver/for_each.hpp"
#include "solver/order.hpp"

namespace trellis::detail {
namespace {

/// The row of ring s that row r of its folded block row m is.
TRELLIS_INLINE Place unfolded(const Partition& rings, std::int64_t s, std::int64_t m, int r) {
  const int n = rings.size(s, m);
  return r < n ? Place{s, m, r} : Place{s, rings.rows(s) - 1 - m, r - n};
}

/// An item is a row of the folded matrix. Blocks of a ring of one or two block rows fall on each other, and add up.
template <class T>
struct FoldRows {
  FoldMap map;
  MatrixAccess<T> A;
  MatrixAccess<T> folded;

  TRELLIS_INLINE void operator()(std::int64_t unknown) const {
    const Place to = place_of_unknown(map.folded, unknown);
    for (int side = -1; side <= 1; ++side) {
      const int columns = map.folded.size(to.s, to.i + side);
      if (columns == 0) continue;
      const Block<T> block = writable(folded.beside(to.s, to.i, side));
      for (int c = 0; c < columns; ++c) block(to.r, c) = T{};
    }

    const Place from = unfolded(map.rings, map.systems[to.s], to.i, to.r);
    for (int part = 0; part < 3; ++part) {
      const int side = part == 2 ? 0 : 2 * part - 1;  // in the order of BlockRowEntries
      const std::int64_t j = map.rings.neighbour(from.s, from.i, side);
      const int columns = map.rings.size(from.s, j);
      if (columns == 0) continue;
      const std::int64_t mirror = map.rings.rows(from.s) - 1 - j;
      const std::int64_t m = j <= mirror ? j : mirror;
      const Block<const T> source = A.beside(from.s, from.i, side);
      const Block<T> block = writable(folded.block(to.s, to.i, m)).from(0, m == j ? 0 : map.rings.size(from.s, m));
      for (int c = 0; c < columns; ++c) block(to.r, c) = block(to.r, c) + source(from.r, c);
    }
  }
};

/// An item is a folded unknown. It is read from the ring's vectors if those are const, and written to them otherwise.
template <class T, class Ring>
struct FoldVectors {
  FoldMap map;
  Block<T> folded;
  VectorAccess<Ring> ring;

  TRELLIS_INLINE void operator()(std::int64_t unknown) const {
    const Place here = place_of_unknown(map.folded, unknown);
    const Place there = unfolded(map.rings, map.systems[here.s], here.i, here.r);
    const Block<Ring> rows = ring.at(map.rings, there.s, there.i);
    for (std::int64_t column = 0; column < ring.columns; ++column) {
      if constexpr (std::is_const_v<Ring>) {
        folded(unknown, column) = rows(there.r, column);
      } else {
        rows(there.r, column) = folded(unknown, column);
      }
    }
  }
};

template <class T>
struct ScatterDeterminants {
  const std::int64_t* systems;
  const Determinant<T>* folded;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t item) const { by_system[systems[item]] = folded[item]; }
};

PartitionTables folded_sizes(const Partition& rings, const std::vector<std::int64_t>& systems) {
  PartitionTables tables;
  for (const std::int64_t s : systems) {
    const std::int64_t rows = rings.rows(s);
    tables.rows.append((rows + 1) / 2);
    for (std::int64_t m = 0; 2 * m < rows; ++m) {
      tables.sizes.append(std::int64_t{rings.size(s, m)} + (2 * m + 1 < rows ? rings.size(s, rows - 1 - m) : 0));
    }
  }
  return tables;
}

}  // namespace

template <class T>
Fold<T>::Fold(const Partitions& rings, Pivoting pivoting) : rings_(rings), pivoting_(pivoting) {
  const int n = largest_block_of(rings.on_host);
  if (n > std::numeric_limits<int>::max() / 2) throw std::bad_alloc();
  needs_ = {2 * n, padded_rows(count_unknowns(rings.on_host))};
}

template <class T>
void Fold<T>::choose(const Backend<T>& backend, std::vector<std::int64_t> systems) {
  if (is_laid_out_ && systems == systems_) return;
  is_laid_out_ = false;
  systems_ = std::move(systems);
  if (systems_.empty()) return;
  const Memory& memory = backend.memory();
  tables_ = folded_sizes(rings_.on_host, systems_);
  bands_ = PackedBands(tables_.on_host());
  carve(memory, "trellis::Factorization::folded", allocation_, [&](Carver& carver) {
    map_ = {rings_.here, tables_.upload(memory, carver), carver.upload(memory, systems_), tables_.sizes.total()};
    matrix_ = bands_.carve<T>(memory, carver, map_.folded);
  });
  const Partitions folded{map_.folded, tables_.on_host()};
  if (direct_) {
    direct_->replan(backend, folded);
  } else {
    direct_ = std::make_unique<Direct<T>>(backend, folded, nullptr, pivoting_);
  }
  is_laid_out_ = true;
}

template <class T>
void Fold<T>::factor(const Backend<T>& backend, const MatrixAccess<T>& A, std::span<Outcome> outcomes) {
  for_each(backend.queue(), "trellis::fold::matrix", map_.unknowns, FoldRows<T>{map_, A, matrix_});
  const Report report = direct_->factor(backend, matrix_, "");
  for (std::size_t k = 0; k < systems_.size(); ++k) {
    Outcome& outcome = outcomes[static_cast<std::size_t>(systems_[k])] = report[static_cast<std::int64_t>(k)];
    if (outcome.status == Status::ok) continue;
    const Place place = unfolded(rings_.on_host, systems_[k], outcome.block_row, outcome.row);
    outcome.block_row = place.i;
    outcome.row = place.r;
  }
}

template <class T>
VectorAccess<T> Fold<T>::solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b,
                               std::span<T>& scratch) const {
  const VectorAccess<T> folded = take_vectors(scratch, map_.unknowns, b.columns);
  for_each(backend.queue(), "trellis::fold::gather", map_.unknowns, FoldVectors<T, const T>{map_, folded.values, b});
  direct_->solve(backend, transposed, folded.as_const(), folded, scratch);
  return folded;
}

template <class T>
void Fold<T>::scatter(const Backend<T>& backend, const VectorAccess<T>& folded, const VectorAccess<T>& x) const {
  for_each(backend.queue(), "trellis::fold::scatter", map_.unknowns, FoldVectors<T, T>{map_, folded.values, x});
}

template <class T>
void Fold<T>::determinants(const Backend<T>& backend, Determinant<T>* by_system) const {
  Allocation allocation;
  Determinant<T>* folded = nullptr;
  carve(backend.memory(), "trellis::determinant::folded", allocation,
        [&](Carver& carver) { folded = carver.take<Determinant<T>>(num_systems()).data(); });
  direct_->determinants(backend, folded);
  for_each(backend.queue(), "trellis::determinant::folded", num_systems(),
           ScatterDeterminants<T>{map_.systems, folded, by_system});
  backend.memory().fence();
}

template class Fold<float>;
template class Fold<double>;
template class Fold<Complex<float>>;
template class Fold<Complex<double>>;

}  // namespace trellis::detail
