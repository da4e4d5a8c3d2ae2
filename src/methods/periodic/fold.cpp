#include "methods/periodic/fold.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <utility>

#include "methods/order.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail {
namespace {

template <class T>
struct ScatterDeterminants {
  const std::int64_t* systems;
  const Determinant<T>* folded;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t item) const { by_system[systems[item]] = folded[item]; }
};

GeometryTables folded_sizes(const FoldMap& on_host, std::int64_t count) {
  GeometryTables tables;
  for (std::int64_t k = 0; k < count; ++k) {
    const FoldedRing ring = on_host.ring(k);
    tables.rows.append(ring.rows());
    for (std::int64_t m = 0; m < ring.rows(); ++m) {
      tables.sizes.append(std::int64_t{ring.rings.size(ring.s, m)} + ring.rings.size(ring.s, ring.second(m)));
    }
  }
  return tables;
}

}  // namespace

template <class T>
Fold<T>::Fold(const Geometries& rings, Pivoting pivoting, Use use) : rings_(rings), pivoting_(pivoting), use_(use) {
  const int n = rings.largest_block();
  if (n > std::numeric_limits<int>::max() / 2) throw std::bad_alloc();
  needs_ = {2 * n, padded_rows(rings.unknowns())};
}

template <class T>
void Fold<T>::choose(const Instance& on, std::vector<std::int64_t> systems, const Active& active) {
  if (is_laid_out_ && systems == systems_) return;
  const bool keeps = std::exchange(is_laid_out_, false) && !active.is_all();
  const Allocation old = keeps ? std::exchange(allocation_, {}) : Allocation();
  const std::int64_t* const old_systems = map_.systems;
  const MatrixAccess<T> old_matrix = matrix_;
  has_factors_ = false;
  systems_ = std::move(systems);
  if (systems_.empty()) return;
  tables_ = folded_sizes(map_on_host(), num_systems());
  bands_ = PackedBands(tables_.on_host());
  carve(on, "trellis::Factorization::folded", allocation_, [&](Carver& carver) {
    map_ = {rings_.here, tables_.upload(carver), carver.upload(systems_), tables_.sizes.total()};
    matrix_ = bands_.carve<T>(carver, map_.folded);
  });
  if (keeps) {
    for_each(on, "trellis::fold::keep", map_.unknowns,
             KeepFoldedRows<T>{map_of(active), matrix_, old_systems, old_matrix});
    on.fence();
  }
  const Geometries folded{map_.folded, tables_.on_host()};
  if (direct_) {
    direct_->replan(on, folded);
  } else {
    direct_ = std::make_unique<Direct<T>>(on, folded, nullptr, pivoting_, use_);
  }
  is_laid_out_ = true;
}

template <class T>
void Fold<T>::factor(const Instance& on, const MatrixAccess<T>& A, std::span<Outcome> outcomes, const Active& active) {
  for_each(on, "trellis::fold::matrix", map_.unknowns, FoldRows<T>{map_of(active), A, matrix_});
  const Report report = direct_->factor_some(on, matrix_, "", has_factors_ ? active.for_parts(map_.systems) : Active());
  has_factors_ = true;
  for (std::size_t k = 0; k < systems_.size(); ++k) {
    Outcome& outcome = outcomes[static_cast<std::size_t>(systems_[k])] = report[static_cast<std::int64_t>(k)];
    if (outcome.block_row < 0) continue;
    const Place place = map_on_host().ring(static_cast<std::int64_t>(k)).unfolded(outcome.block_row, outcome.row);
    outcome.block_row = place.i;
    outcome.row = place.r;
  }
}

template <class T>
VectorAccess<T> Fold<T>::solve(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                               std::span<T>& scratch, const Active& active) const {
  const VectorAccess<T> folded = take_vectors(scratch, map_.unknowns, b.columns);
  for_each(on, "trellis::fold::gather", map_.unknowns, FoldVectors<T, const T>{map_of(active), folded.values, b});
  direct_->solve_some(on, transposed, folded.as_const(), folded, scratch, active.for_parts(map_.systems));
  return folded;
}

template <class T>
void Fold<T>::scatter(const Instance& on, const VectorAccess<T>& folded, const VectorAccess<T>& x,
                      const Active& active) const {
  for_each(on, "trellis::fold::scatter", map_.unknowns, FoldVectors<T, T>{map_of(active), folded.values, x});
}

template <class T>
void Fold<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  const Buffer<Determinant<T>> folded(on, "trellis::determinant::folded", num_systems());
  direct_->determinants(on, folded.data());
  for_each(on, "trellis::determinant::folded", num_systems(),
           ScatterDeterminants<T>{map_.systems, folded.data(), by_system});
  on.fence();
}

TRELLIS_INSTANTIATE(class Fold)

}  // namespace trellis::detail
