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

/// One ring's way through the foldings. It ends at the first that is accurate row by row, or else takes the most
/// accurate of those that are stable.
class FoldingSearch {
 public:
  bool is_over() const { return over_; }

  /// Returns the folding to factor next, which is `tried` if that is the one to keep.
  Folding after(Folding tried, bool factored, const ProbeResult& probe, double limit) {
    constexpr double row_by_row = 8;  // The worst row is seldom further than this from the normwise error.
    if (tried == Folding::from_the_ends) {
      failed_ = !factored;
      // Growth can end in a zero pivot or an overflow. If no other folding does better, the matrix is the cause.
      if (std::isnan(probe.error.normwise)) best_ = tried;
    }
    // A singular matrix may escape its zero pivot in another order, but then x is not found.
    const bool stable = probe.error.normwise <= limit && (!failed_ || probe.found_x);
    if (stable && probe.error.componentwise < least_error_) {
      best_ = tried;
      least_error_ = probe.error.componentwise;
    }
    over_ = least_error_ <= row_by_row * limit || tried == Folding::natural;
    return over_ ? best_ : static_cast<Folding>(static_cast<int>(tried) + 1);
  }

 private:
  Folding best_ = Folding::abandoned;
  double least_error_ = std::numeric_limits<double>::infinity();
  bool failed_ = false;
  bool over_ = false;
};

GeometryTables folded_sizes(const FoldMap& on_host, std::int64_t count) {
  GeometryTables tables;
  for (std::int64_t k = 0; k < count; ++k) {
    const FoldedRing ring = on_host.ring(k);
    tables.rows.append(ring.rows());
    for (std::int64_t m = 0; m < ring.rows(); ++m) {
      tables.sizes.append(std::int64_t{ring.rings.size(ring.s, ring.first(m))} +
                          ring.rings.size(ring.s, ring.second(m)));
    }
  }
  return tables;
}

}  // namespace

template <class T>
Fold<T>::Fold(const Geometries& rings, Pivoting pivoting) : rings_(rings), pivoting_(pivoting) {
  const int n = largest_block_of(rings.on_host);
  if (n > std::numeric_limits<int>::max() / 2) throw std::bad_alloc();
  needs_ = {2 * n, padded_rows(count_unknowns(rings.on_host))};
}

template <class T>
void Fold<T>::choose(const Instance& on, std::vector<std::int64_t> systems) {
  if (is_first_folding_ && systems == systems_) return;
  is_first_folding_ = false;
  systems_ = std::move(systems);
  if (!systems_.empty()) start_over(on);
}

template <class T>
void Fold<T>::start_over(const Instance& on) {
  foldings_.assign(systems_.size(), Folding::from_the_ends);
  lay_out(on);
  is_first_folding_ = true;
}

template <class T>
void Fold<T>::lay_out(const Instance& on) {
  tables_ = folded_sizes(map_on_host(), num_systems());
  bands_ = PackedBands(tables_.on_host());
  carve(on, "trellis::Factorization::folded", allocation_, [&](Carver& carver) {
    map_ = {rings_.here, tables_.upload(carver), carver.upload(systems_), carver.upload(foldings_),
            tables_.sizes.total()};
    matrix_ = bands_.carve<T>(carver, map_.folded);
    probe_ = std::make_unique<Probe<T>>(on, carver, Geometries{map_.folded, tables_.on_host()}, matrix_,
                                        needs_.largest_block);
  });
  const Geometries folded{map_.folded, tables_.on_host()};
  if (direct_) {
    direct_->replan(on, folded);
  } else {
    direct_ = std::make_unique<Direct<T>>(on, folded, nullptr, pivoting_);
  }
}

template <class T>
void Fold<T>::factor(const Instance& on, const MatrixAccess<T>& A, std::span<Outcome> outcomes) {
  if (!is_first_folding_) start_over(on);
  const Report report = factor_stably(on, A);

  for (std::size_t k = 0; k < systems_.size(); ++k) {
    Outcome& outcome = outcomes[static_cast<std::size_t>(systems_[k])] = report[static_cast<std::int64_t>(k)];
    if (foldings_[k] == Folding::abandoned) outcome = {Status::unstable, true};
    if (outcome.block_row < 0) continue;
    const Place place = map_on_host().ring(static_cast<std::int64_t>(k)).unfolded(outcome.block_row, outcome.row);
    outcome.block_row = place.i;
    outcome.row = place.r;
  }
}

template <class T>
Report Fold<T>::factor_stably(const Instance& on, const MatrixAccess<T>& A) {
  // The rounding errors of a stable elimination can add up in proportion to the size of its blocks.
  const double limit = std::max(128.0, 2.0 * needs_.largest_block) * std::numeric_limits<RealOf<T>>::epsilon();
  std::vector<FoldingSearch> searches(systems_.size());
  while (true) {
    for_each(on, "trellis::fold::matrix", map_.unknowns, FoldRows<T>{map_, A, matrix_});
    Report report = direct_->factor(on, matrix_, "");
    if (std::ranges::all_of(searches, &FoldingSearch::is_over)) return report;

    const std::vector<ProbeResult> probes = probe_->run(on, *direct_);
    bool changed = false;
    for (std::size_t k = 0; k < searches.size(); ++k) {
      if (searches[k].is_over()) continue;
      const bool factored = report[static_cast<std::int64_t>(k)].status == Status::ok;
      const Folding next = searches[k].after(foldings_[k], factored, probes[k], limit);
      changed = std::exchange(foldings_[k], next) != next || changed;
    }
    if (!changed) return report;
    is_first_folding_ = false;
    lay_out(on);
  }
}

template <class T>
VectorAccess<T> Fold<T>::solve(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                               std::span<T>& scratch) const {
  const VectorAccess<T> folded = take_vectors(scratch, map_.unknowns, b.columns);
  for_each(on, "trellis::fold::gather", map_.unknowns, FoldVectors<T, const T>{map_, folded.values, b});
  direct_->solve(on, transposed, folded.as_const(), folded, scratch);
  return folded;
}

template <class T>
void Fold<T>::scatter(const Instance& on, const VectorAccess<T>& folded, const VectorAccess<T>& x) const {
  for_each(on, "trellis::fold::scatter", map_.unknowns, FoldVectors<T, T>{map_, folded.values, x});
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
