#include "methods/periodic/fold.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <utility>

#include "methods/order.hpp"
#include "storage/tabulate.hpp"

namespace trellis::detail {
namespace {

template <class T>
struct ScatterDeterminants {
  const std::int64_t* systems;
  const Determinant<T>* folded;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t item) const { by_system[systems[item]] = folded[item]; }
};

struct FoldedLengths {
  FoldMap map;

  TRELLIS_INLINE std::int64_t operator()(std::int64_t k) const { return map.ring(k).rows(); }
};

struct FoldedSizes {
  FoldMap map;

  TRELLIS_INLINE std::int64_t operator()(std::int64_t block_row) const {
    const Place place = place_of_block_row(map.folded, block_row);
    const FoldedRing ring = map.ring(place.s);
    return std::int64_t{map.rings.size(ring.s, place.i)} + map.rings.size(ring.s, ring.second(place.i));
  }
};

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
  const Memory old = keeps ? std::exchange(memory_, {}) : Memory();
  const std::int64_t* const old_systems = map_.systems;
  const MatrixAccess<T> old_matrix = matrix_;
  has_factors_ = false;
  systems_ = std::move(systems);
  if (systems_.empty()) return;
  const Geometries folded = lay_out(on);
  if (keeps) {
    for_each(on, "trellis::fold::keep", map_.unknowns,
             KeepFoldedRows<T>{map_of(active), matrix_, old_systems, old_matrix});
    on.fence();
  }
  if (direct_) {
    direct_->replan(on, folded);
  } else {
    direct_ = std::make_unique<Direct<T>>(on, folded, nullptr, pivoting_, use_);
  }
  is_laid_out_ = true;
}

template <class T>
Geometries Fold<T>::lay_out(const Instance& on) {
  constexpr const char* tables_label = "trellis::Factorization::folded_tables";
  map_ = {rings_.here, {num_systems(), {}, {}}};
  carve(on, tables_label, memory_.systems, [&](Carver& carver) { map_.systems = carver.upload(systems_); });
  const Tabulated rows = tabulate(on, tables_label, memory_.rows, num_systems(), FoldedLengths{map_});
  map_.folded.first_row = rows.offsets;
  const Tabulated sizes = tabulate(on, tables_label, memory_.sizes, rows.lengths.total, FoldedSizes{map_});
  map_.folded.first_unknown = sizes.offsets;
  map_.unknowns = sizes.lengths.total;

  const Geometries folded(map_.folded, {rows.lengths.total, map_.unknowns, rows.lengths.most, sizes.lengths.most},
                          nullptr, nullptr);
  const PackedBands bands(on, folded);
  carve(on, "trellis::Factorization::folded", memory_.values,
        [&](Carver& carver) { matrix_ = bands.carve<T>(carver, map_.folded); });
  return folded;
}

template <class T>
void Fold<T>::factor(const Instance& on, const MatrixAccess<T>& A, std::span<Outcome> outcomes, const Active& active) {
  for_each(on, "trellis::fold::matrix", map_.unknowns, FoldRows<T>{map_of(active), A, matrix_});
  const Report report = direct_->factor_some(on, matrix_, "", has_factors_ ? active.for_parts(map_.systems) : Active());
  has_factors_ = true;
  for (std::size_t k = 0; k < systems_.size(); ++k) {
    Outcome& outcome = outcomes[static_cast<std::size_t>(systems_[k])] = report[static_cast<std::int64_t>(k)];
    if (outcome.block_row < 0) continue;
    const Place place = FoldedRing{rings_.on_host(), systems_[k]}.unfolded(outcome.block_row, outcome.row);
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
