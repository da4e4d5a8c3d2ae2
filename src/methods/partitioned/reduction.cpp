#include "methods/partitioned/reduction.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "backends/recurrences.hpp"
#include "methods/order.hpp"
#include "methods/partitioned/reduction_factor.hpp"
#include "methods/partitioned/reduction_growth.hpp"
#include "methods/partitioned/reduction_inverse.hpp"
#include "methods/partitioned/reduction_solve.hpp"

namespace trellis::detail {
namespace {

/// For a GPU, whose warps then read columns: an item is a row of one column of S, or after those a row to judge. A
/// run of rows goes through all its columns before the next, which keeps its blocks of A in cache.
template <class T>
struct SeparatorEntries {
  static constexpr std::int64_t run = 64;

  static std::int64_t count(const Cuts& cuts) {
    return (cuts.reduced_unknowns + run - 1) / run * run * (cuts.largest_separator + 1);
  }

  JudgeSeparators<T> judge;
  MatrixAccess<T> S;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Cuts& cuts = judge.spikes.cuts;
    const std::int64_t unknown = item / run / (cuts.largest_separator + 1) * run + item % run;
    if (unknown >= cuts.reduced_unknowns) return;
    const SeparatorRow row(cuts, unknown);
    if (cuts.skips_separator(row.j)) return;
    const auto c = static_cast<int>(item / run % (cuts.largest_separator + 1));
    if (c == cuts.largest_separator) return judge(row.j, row.r);
    FormComplement<T, 1>{judge.spikes, judge.test.A, S}(row.j, row.r, c);
  }
};

/// For the host, which then fetches each block once: an item is a separator.
template <class T>
struct WholeSeparators {
  static constexpr int span = 8;

  JudgeSeparators<T> judge;
  MatrixAccess<T> S;

  TRELLIS_INLINE void operator()(std::int64_t j) const {
    const Cuts& cuts = judge.spikes.cuts;
    if (cuts.skips_separator(j)) return;
    const int n = cuts.separator_unknowns(j).count;
    for (int r = 0; r < n; ++r) judge(j, r);
    for (int c = 0; c < cuts.largest_separator; ++c) {
      for (int first = 0; first < n; first += span) FormComplement<T, span>{judge.spikes, judge.test.A, S}(j, first, c);
    }
  }
};

}  // namespace

template <class T>
Reduction<T>::Reduction(const Instance& on, const Geometries& geometries, ChosenSeparators separators,
                        bool is_first_level)
    : tables_(on, geometries, std::move(separators)) {
  const Cuts& sizes = spikes_.cuts = tables_.cuts();
  const PackedBands bands(on, reduced());
  const std::int64_t columns = sizes.spike_columns();
  constexpr std::int64_t line = 64 / sizeof(T);
  // An odd number of cache lines keeps the columns of V out of each other's cache sets.
  const std::int64_t stride = ((sizes.interior_unknowns + line - 1) / line | 1) * line;
  carve(on, "trellis::Factorization::spikes", allocation_, [&](Carver& carver) {
    spikes_.V = {carver.take<T>(stride * std::max<std::int64_t>(columns, 1)).data(), 1, stride};
    spikes_.B = {carver.take<T>(sizes.reduced_unknowns * 2 * sizes.largest_end).data(), 1, sizes.reduced_unknowns};
    complement_ = bands.carve<T>(carver, spikes_.cuts.reduced);
    references_ = carver.take<Reference>(sizes.reduced_unknowns).data();
    weights_ = carver.take<RealOf<T>>(sizes.interior_unknowns).data();
    pivots_ = carver.take<T>(is_first_level ? 0 : sizes.interior_unknowns).data();
    flags_ = carver.take<SpikeFlags>(1).data();
    addresses_ = carver.take<std::int64_t>(LocateSegments<T>::tables * sizes.interiors.num_systems).data();
  });
  const Geometries interiors = tables_.interiors();
  const std::int64_t most_unknowns = interiors.longest() * interiors.largest_block() + 1;
  negligible_weight_ =
      static_cast<RealOf<T>>(1 + std::sqrt(JudgeSpikes<T>::limit(most_unknowns) / static_cast<double>(most_unknowns)));
  interiors_ = std::make_unique<Direct<T>>(on, interiors, nullptr, Pivoting::when_needed, Use::attempt_only);
  const Stage<T>& stage = interiors_->last_stage();
  const std::optional<std::int64_t> for_spikes = stage.choice.kernels->spikes_scratch(on, stage.plan, columns);
  has_spike_kernel_ = for_spikes.has_value();
  carve(on, "trellis::Factorization::spikes", for_scratch_, [&](Carver& carver) {
    scratch_ =
        carver.take<T>(std::max(for_spikes.value_or(0), solve_scratch<T>(on, stage.plan.largest_block, columns)));
  });
}

template <class T>
void Reduction<T>::reduce(const Instance& on, const MatrixAccess<T>& A, const Reference* rows, int* rejected,
                          const Active& active) {
  const Spikes<T> spikes = spikes_of(active);
  const Cuts& cuts = spikes.cuts;
  if (!is_plain(interiors_->factor_some(on, locate_interiors(on, A), "", cuts.active_segments()))) {
    for_each(on, "trellis::reduce::reject", cuts.interiors.num_systems,
             PassOnRejections{interiors_->outcomes(), cuts.segments, rejected});
  }
  if (rows != nullptr) interiors_->pivots(on, pivots_);
  compute_spikes(on, A, spikes);

  const GrowthTest<T> test{A, rows, weights_, rejected};
  const std::int64_t run = run_length(on);
  const WeighSpikes<T> weigh{spikes.V, cuts.interior_unknowns, cuts.spike_columns(), run, weights_, negligible_weight_,
                             flags_};
  if (active.is_all()) {
    for_each(on, "trellis::reduce::weigh", (cuts.interior_unknowns + run - 1) / run, weigh);
  } else {
    for_each_interior_run(on, "trellis::reduce::weigh", cuts, weigh);
  }
  const int parts = on.is_device() ? cuts.spike_columns() : 1;
  for_each_interior_run(on, "trellis::reduce::judge_interiors", cuts,
                        JudgeInteriors<T>{{spikes, test}, flags_, parts, pivots_});

  const JudgeSeparators<T> judge{spikes, test, references_};
  constexpr const char* label = "trellis::reduce::separators";
  if (on.is_device()) {
    for_each(on, label, SeparatorEntries<T>::count(cuts), SeparatorEntries<T>{judge, complement_});
  } else {
    for_each(on, label, cuts.num_separators, WholeSeparators<T>{judge, complement_});
  }
}

template <class T>
MatrixAccess<T> Reduction<T>::locate_interiors(const Instance& on, const MatrixAccess<T>& A) const {
  const LocateSegments<T> kernel{spikes_.cuts, A, addresses_, flags_};
  for_each(on, "trellis::reduce::locate", spikes_.cuts.interiors.num_systems, kernel);
  return kernel.interiors();
}

template <class T>
Spikes<T> Reduction<T>::spikes_of(const Active& active) const {
  Spikes<T> spikes = spikes_;
  spikes.cuts.active = active;
  return spikes;
}

template <class T>
void Reduction<T>::compute_spikes(const Instance& on, const MatrixAccess<T>& A, const Spikes<T>& spikes) const {
  const Cuts& cuts = spikes.cuts;
  const VectorAccess<T> V{spikes.V, cuts.spike_columns()};
  if (V.columns == 0) return;
  const bool in_one_kernel = has_spike_kernel_ && cuts.active.is_all();
  if (!cuts.active.is_all()) {
    for_each_interior_run(on, "trellis::reduce::clear", cuts, ClearSpikes<T>{spikes.V});
  } else if (!in_one_kernel) {
    fill(on, "trellis::reduce::clear", V.values.data, V.values.column_stride * V.columns, T{});
  }
  for_each(on, "trellis::reduce::load_couplings", cuts.interiors.num_systems * cuts.largest_end,
           LoadCouplings<T>{spikes, A});
  if (!in_one_kernel) return interiors_->solve_some(on, false, V.as_const(), V, scratch_, cuts.active_segments());
  const Stage<T>& stage = interiors_->last_stage();
  stage.choice.kernels->solve_spikes(on, stage.factors, V, cuts.closes_rings ? V.columns : cuts.spike_column(1),
                                     scratch_);
}

template <class T>
WorkspaceNeeds Reduction<T>::needs() const {
  const Cuts& cuts = spikes_.cuts;
  return {std::max(interiors_->needs().largest_block, cuts.largest_separator),
          padded_rows(cuts.interior_unknowns) + padded_rows(cuts.reduced_unknowns)};
}

template <class T>
SplitVectors<T> Reduction<T>::forward(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                                      std::span<T>& scratch, const Active& active) const {
  const Spikes<T> spikes = spikes_of(active);
  const Cuts& cuts = spikes.cuts;
  const SplitVectors<T> split{take_vectors(scratch, cuts.interior_unknowns, b.columns),
                              take_dense_vectors(scratch, cuts.reduced_unknowns, b.columns)};
  for_each_interior_run(on, "trellis::solve::gather_interiors", cuts, GatherInteriors<T>{b, split.interiors.values});
  if (!transposed)
    interiors_->solve_some(on, false, split.interiors.as_const(), split.interiors, scratch, cuts.active_segments());
  for_each(on, "trellis::solve::reduce", cuts.reduced_unknowns * b.columns,
           ReduceVectors<T>{spikes, transposed, b, split});
  return split;
}

template <class T>
void Reduction<T>::backward(const Instance& on, bool transposed, const SplitVectors<T>& split, const VectorAccess<T>& x,
                            std::span<T> scratch, const Active& active) const {
  const Spikes<T> spikes = spikes_of(active);
  const Cuts& cuts = spikes.cuts;
  if (transposed) {
    for_each(on, "trellis::solve::subtract_couplings", cuts.interiors.num_systems * cuts.largest_end,
             SubtractTransposedCouplings<T>{spikes, split});
    interiors_->solve_some(on, true, split.interiors.as_const(), split.interiors, scratch, cuts.active_segments());
  }
  for_each_interior_run(on, "trellis::solve::scatter_interiors", cuts,
                        ScatterInteriors<T>{spikes.V, !transposed, split, x});
  for_each(on, "trellis::solve::scatter_separators", cuts.reduced_unknowns,
           ScatterSeparators<T>{cuts, split.separators.values, x});
}

template <class T>
void Reduction<T>::multiply_determinants(const Instance& on, Determinant<T>* by_system) const {
  const std::int64_t segments = spikes_.cuts.interiors.num_systems;
  const Buffer<Determinant<T>> by_segment(on, "trellis::determinant::segments", segments);
  interiors_->determinants(on, by_segment.data());
  for_each(on, "trellis::determinant::segments", segments,
           MultiplySegments<T>{spikes_.cuts, by_segment.data(), by_system});
  on.fence();
}

template <class T>
void Reduction<T>::invert(const Instance& on, const MatrixAccess<T>& separators, const MatrixAccess<T>& G,
                          const Active& active) const {
  constexpr const char* label = "trellis::selected_inverse::spikes";
  const Spikes<T> spikes = spikes_of(active);
  const Cuts& cuts = spikes.cuts;
  VectorAccess<T> Q{spikes.V, cuts.spike_columns()};
  LocateSegments<T> locate{cuts, G, nullptr, nullptr};
  std::span<T> scratch;
  Allocation allocation;
  carve(on, label, allocation, [&](Carver& carver) {
    Q.values.data = carver.take<T>(Q.values.column_stride * Q.columns).data();
    locate.addresses = carver.take<std::int64_t>(LocateSegments<T>::tables * cuts.interiors.num_systems).data();
    locate.flags = carver.take<SpikeFlags>(1).data();
    scratch = carver.take<T>(workspace_values<T>(on, interiors_->needs(), Q.columns));
  });
  for_each(on, label, cuts.interiors.num_systems, locate);
  interiors_->invert(on, locate.interiors(), cuts.active_segments());
  fill(on, label, Q.values.data, Q.values.column_stride * Q.columns, T{});
  for_each(on, label, LoadInverseRows<T>::count(cuts), LoadInverseRows<T>{spikes, separators, Q.values});
  interiors_->solve_some(on, true, Q.as_const(), Q, scratch, cuts.active_segments());
  const LowRank<T> correction{locate.interiors(),
                              {spikes.V.data, 1, spikes.V.column_stride},
                              Q.as_const().values,
                              cuts.spike_columns(),
                              cuts.active_segments()};
  interiors_->last_stage().choice.kernels->recurrences().subtract_low_rank(on, tables_.interiors(), correction);
  for_each(on, label, WriteSeparatorBlocks<T>::count(cuts), WriteSeparatorBlocks<T>{spikes, separators, Q.values, G});
  on.fence();
}

TRELLIS_INSTANTIATE(class Reduction)

}  // namespace trellis::detail
