#include "methods/cholesky/chained.hpp"

#include <algorithm>

#include "methods/cholesky/cancellation.hpp"
#include "methods/cholesky/separators.hpp"
#include "methods/order.hpp"
#include "methods/partitioned/reduction_factor.hpp"
#include "runtime/side_by_side.hpp"
#include "storage/owned_bands.hpp"
#include "storage/tabulate.hpp"

namespace trellis::detail {
namespace {

constexpr const char* factors_label = "trellis::Cholesky::factors";

/// The most block rows in a segment, or zero for natural order.
std::int64_t segment_rows(const Instance& on, const Geometries& geometries, Order order, Partitioning partitioning) {
  if (order == Order::natural) return 0;
  if (on.is_device() || partitioning == Partitioning::always) return segment_length;
  // Spikes nearly triple the arithmetic, and keep the host's kernel for tiny blocks out.
  const std::int64_t fewest_threads = geometries.largest_block() <= 8 ? 24 : 8;
  if (order == Order::both_ends || fewest_threads * geometries.block_rows() > on.units() * geometries.longest())
    return geometries.longest() / 2;
  constexpr std::int64_t segments_per_thread = 4;
  return std::max(segment_length, geometries.block_rows() / (segments_per_thread * on.units()));
}

}  // namespace

template <class T>
Chained<T>::Chained(const Instance& on, const Geometries& geometries, Outcome* outcomes, Partitioning partitioning,
                    std::int64_t unknowns)
    : Triangular<T>(geometries),
      choice_(choose_kernels<T>(on, {.geometry = geometries.here, .needs_block_rows = true})),
      tolerance_(cancellation_tolerance<RealOf<T>>(unknowns)) {
  factors_.geometry = geometries.here;
  factors_.largest_block = geometries.largest_block();
  carve(on, "trellis::Cholesky::outcomes", for_outcomes_, [&](Carver& carver) {
    factors_.outcomes = outcomes != nullptr ? outcomes : carver.take<Outcome>(geometries.here.num_systems).data();
    system_weights_ = carver.take<RealOf<T>>(geometries.here.num_systems).data();
    factors_.needs_more = carver.take<int>(1).data();
  });
  FactorOptions options;
  options.partitioning = partitioning;
  const std::int64_t length = segment_rows(on, geometries, order_for<T>(on, geometries, options), partitioning);
  length > 0 ? lay_out_segments(on, length, unknowns) : lay_out_whole(on);
}

template <class T>
void Chained<T>::lay_out_whole(const Instance& on) {
  const Packing packing{0, nullptr, choice_.kernels->recurrences().tiers(), true};
  const Plan plan = Planner(on, this->geometries_).plan(on, packing, false, tables_);
  factors_.schedule = plan.schedule;
  factors_.tiers = plan.tiers;
  carve(on, factors_label, allocation_,
        [&](Carver& carver) { factors_.values = carver.take<T>(plan.num_values).data(); });
  if (!this->geometries_.here.has_common_size()) open_side_streams(on);
}

template <class T>
void Chained<T>::lay_out_segments(const Instance& on, std::int64_t length, std::int64_t unknowns) {
  const Cuts& cuts = cuts_.emplace(on, this->geometries_, space_evenly(on, this->geometries_, length)).cuts();
  const Geometries reduced = cuts_->reduced();
  const std::int64_t count = factors_.schedule.count = cuts.interiors.num_systems;
  const Tabulated values = tabulate(on, "trellis::Cholesky::chains", tables_, count, ChainValues{cuts});
  const PackedBands bands(on, reduced);
  Chain* chains = nullptr;
  carve(on, factors_label, allocation_, [&](Carver& carver) {
    factors_.values = carver.take<T>(values.lengths.total).data();
    factors_.reduced = bands.carve<T>(carver, reduced.here);
    factors_.fill = factors_.reduced.on;
    factors_.fill.data = carver.take<T>(bands.diagonal_values()).data();
    factors_.chains = chains = carver.take<Chain>(count).data();
    factors_.by_chain = carver.take<Outcome>(count).data();
    chain_weights_ = carver.take<RealOf<T>>(count).data();
    separator_references_ = carver.take<RealOf<T>>(reduced.unknowns()).data();
  });
  for_each(on, "trellis::cholesky::chains", count, WriteChains{cuts, values.offsets, chains});
  const bool cuts_again = length == segment_length && reduced.longest() > 2 * segment_length;
  separators_ = std::make_unique<Chained>(on, reduced, nullptr, cuts_again ? Partitioning::always : Partitioning::never,
                                          unknowns);
  separators_->refer_to(separator_references_);
}

template <class T>
WorkspaceNeeds Chained<T>::needs() const {
  return {0, cuts_ ? 2 * padded_rows(cuts_->cuts().reduced_unknowns) + separators_->needs().rows : 0};
}

template <class T>
std::string Chained<T>::describe() const {
  if (!cuts_) return section("Cholesky in natural order", choice_.describe());
  return section(concatenate("Cholesky in ", factors_.schedule.count,
                             " segments, since the systems are long and few or the options ask"),
                 choice_.describe()) +
         section("their separators", separators_->describe());
}

template <class T>
Report Chained<T>::factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                               const Active& active) {
  const std::int64_t systems = factors_.geometry.num_systems;
  if (attempt(on, A, active)) return {label, systems};
  settle(on, A, weigh(on, A, active), active);
  return {label, read_back(on, factors_.outcomes, systems)};
}

template <class T>
bool Chained<T>::attempt(const Instance& on, const MatrixAccess<T>& A, const Active& active) {
  eliminate(on, A, active, lowered(on, factors_.needs_more));
  const bool is_plain = read_flag(on, factors_.needs_more) == 0;
  return all_plain_ = is_plain && (all_plain_ || active.is_all());
}

template <class T>
const RealOf<T>* Chained<T>::weigh(const Instance& on, const MatrixAccess<T>& A, const Active& active) const {
  constexpr const char* label = "trellis::cholesky::weigh";
  CholeskyFactors<T> some = factors_;
  some.active = active;
  for_each(on, label, some.schedule.count, WeighChains<T>{A, some, cuts_ ? chain_weights_ : system_weights_});
  if (cuts_)
    for_each(on, label, A.geometry.num_systems, JoinWeights<RealOf<T>>{cuts_->cuts(), chain_weights_, system_weights_});
  return system_weights_;
}

template <class T>
void Chained<T>::eliminate(const Instance& on, const MatrixAccess<T>& A, const Active& active, int* flag) const {
  CholeskyFactors<T> some = factors_;
  some.active = active;
  some.needs_more = flag;
  some.schedule.follow(A);
  choice_.kernels->recurrences().cholesky(on, A, some);
  if (!cuts_) return;
  for_each(on, "trellis::factor::outcomes", some.geometry.num_systems, ClearOutcomes{some.outcomes, active});
  for_each_stretch(on, "trellis::cholesky::separators", cuts_->reduced(), 1,
                   JoinShares<T>{cuts_->cuts(), A, some, separator_references_}, active);
  separators_->eliminate(on, some.reduced, active, flag);
}

template <class T>
void Chained<T>::settle(const Instance& on, const MatrixAccess<T>& A, const RealOf<T>* heaviest,
                        const Active& active) const {
  CholeskyFactors<T> some = factors_;
  some.active = active;
  for_each(on, "trellis::cholesky::excuse", some.schedule.count, ExcuseChains<T>{A, some, heaviest, tolerance_});
  if (!cuts_) return;
  separators_->settle(on, factors_.reduced, heaviest, active);
  for_each(on, "trellis::cholesky::outcomes", factors_.geometry.num_systems,
           SettleOutcomes{cuts_->cuts(), factors_.by_chain, separators_->outcomes(), factors_.outcomes, active});
}

template <class T>
void Chained<T>::sweep(const Instance& on, Sweep part, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                       std::span<T> scratch, const Active& active) const {
  const Recurrences<T>& recurrences = choice_.kernels->recurrences();
  CholeskyFactors<T> some = factors_;
  some.active = active;
  ChainVectors<T> job{part != Sweep::backward, part != Sweep::forward, b, x};
  if (!cuts_) return recurrences.sweep(on, some, job);

  constexpr const char* label = "trellis::cholesky::separators";
  const Cuts& cuts = cuts_->cuts();
  job.from_before = take_vectors(scratch, cuts.reduced_unknowns, x.columns);
  job.from_after = take_vectors(scratch, cuts.reduced_unknowns, x.columns);
  if (job.forward) recurrences.sweep(on, some, {true, false, b, x, job.from_before, job.from_after});
  for_each_stretch(on, label, cuts_->reduced(), x.columns, GatherSeparators<T>{cuts, job}, active);
  separators_->sweep(on, part, job.from_before.as_const(), job.from_before, scratch, active);
  for_each_stretch(on, label, cuts_->reduced(), x.columns, PlaceSeparators<T>{cuts, job, some.outcomes}, active);
  if (job.backward) recurrences.sweep(on, some, {false, true, job.forward ? x.as_const() : b, x});
}

template <class T>
void Chained<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  constexpr const char* label = "trellis::determinant::cholesky";
  const std::int64_t count = factors_.schedule.count;
  if (!cuts_) return for_each(on, label, count, MultiplyRoots<T>{factors_, by_system});
  const Buffer<Determinant<T>> by_chain(on, label, count);
  separators_->determinants(on, by_system);
  for_each(on, label, count, MultiplyRoots<T>{factors_, by_chain.data()});
  for_each(on, label, count, MultiplySegments<T>{cuts_->cuts(), by_chain.data(), by_system});
  on.fence();
}

template <class T>
void Chained<T>::invert(const Instance& on, const MatrixAccess<T>& G, const Active& /*active*/) const {
  const Recurrences<T>& recurrences = choice_.kernels->recurrences();
  if (!cuts_) return recurrences.invert_cholesky(on, factors_, {}, G);
  const OwnedBands<T> of_separators(on, "trellis::selected_inverse::separators", cuts_->reduced());
  separators_->invert(on, of_separators.blocks, {});
  recurrences.invert_cholesky(on, factors_, of_separators.blocks, G);
  on.fence();
}

TRELLIS_INSTANTIATE(class Chained)

}  // namespace trellis::detail
