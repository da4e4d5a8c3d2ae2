#include "methods/partitioned/both_ends.hpp"

#include <algorithm>

#include "backends/recurrences.hpp"
#include "methods/order.hpp"
#include "numerics/stability.hpp"
#include "runtime/locate.hpp"
#include "runtime/tasks.hpp"
#include "runtime/this_thread.hpp"
#include "storage/couplings.hpp"

namespace trellis::detail {
namespace {

template <class T>
RealOf<T> row_sum(const MatrixAccess<T>& A, std::int64_t s, std::int64_t i, int r) {
  RealOf<T> sum = 0;
  for (int side = -1; side <= 1; ++side) {
    const Coupling<T> part = coupling(A, false, s, i, side);
    for (int c = 0; c < part.width; ++c) sum += magnitude(part.block(r, c));
  }
  return sum;
}

/// The block row that leaves as much work before it as after it.
std::int64_t middle_of(const Geometry& geometry, std::int64_t s) {
  const auto cost = [&](std::int64_t i) { return block_row_cost(geometry.size(s, i), geometry.size(s, i + 1)); };
  std::int64_t top = 0;
  std::int64_t bottom = geometry.rows(s) - 1;
  for (double lead = 0; top < bottom;) lead += lead <= 0 ? cost(top++) : -cost(--bottom);
  return top;
}

/// `count` blocks of system s, from block `first` downwards. `table` has room for them, or is null if they are evenly
/// spaced.
template <class T>
Band<T> reversed(Band<T> band, std::int64_t s, std::int64_t first, std::int64_t count, std::int64_t* table) {
  if (count <= 0) return {};
  const std::int64_t last = band.first_block[s] + first;
  Band<T> result{band.data + band.offset[last] + band.displacement[s],
                 {},
                 {nullptr, -band.offset.step},
                 band.row_stride,
                 band.column_stride};
  if (band.offset.table == nullptr || table == nullptr) return result;
  for (std::int64_t j = 0; j < count; ++j) table[j] = band.offset[last - j] - band.offset[last];
  result.offset.table = table;
  return result;
}

}  // namespace

template <class T>
BothEnds<T>::BothEnds(const Instance& on, const Geometry& geometry) : whole_(geometry) {
  for (std::int64_t s = 0; s < whole_.num_systems; ++s) {
    const std::int64_t m = middle_of(whole_, s);
    const std::int64_t rows = whole_.rows(s);
    for (const std::int64_t length : {std::min(m + 1, rows), rows - m}) {
      const std::int64_t half = halves_.rows.count();
      halves_.rows.append(length);
      owners_.push_back(s);
      for (std::int64_t i = 0; i < length; ++i) halves_.sizes.append(whole_.size(s, block_row_of(half, i)));
    }
    middles_.rows.append(1);
    middles_.sizes.append(whole_.size(s, m));
  }
  if (!whole_.has_common_size()) reversed_offsets_.resize(3 * static_cast<std::size_t>(halves_.sizes.count()));

  const Planner planner(on, {halves_.on_host(), halves_.on_host()});
  stage_.choice = choose_kernels<T>(on, {.geometry = planner.geometry(), .needs_block_rows = true});
  stage_.plan = planner.plan(on, {}, false, stage_.tables);
  stage_.plan.schedule.systems = {1};
  stage_.factors = {.geometry = planner.geometry()};
  share_ = stage_.scratch_needed(ThisThread());
  stage_.set_up(on, "trellis::Factorization::factors", share_ * std::min<std::int64_t>(on.units(), stage_.plan.count));

  const PackedBands bands(middles_.on_host());
  carve(on, "trellis::Factorization::factors", allocation_, [&](Carver& carver) {
    complement_ = bands.carve<T>(carver, middles_.on_host());
    middle_pivots_ = carver.take<T>(middles_.sizes.total()).data();
  });
  middle_ = std::make_unique<Direct<T>>(on, Geometries{middles_.on_host(), middles_.on_host()}, nullptr,
                                        Pivoting::when_needed, Use::attempt_only);
}

template <class T>
std::int64_t BothEnds<T>::block_row_of(std::int64_t half, std::int64_t i) const {
  return half % 2 == 0 ? i : whole_.rows(half / 2) - 1 - i;
}

template <class T>
MatrixAccess<T> BothEnds<T>::view_of_half(const MatrixAccess<T>& A, std::int64_t half,
                                          std::span<std::int64_t> tables) const {
  const Geometry& halves = stage_.factors.geometry;
  const std::int64_t s = half / 2;
  const std::int64_t rows = halves.rows(half);
  if (half % 2 == 0)
    return {halves, one_system(A.below, s, rows - 1), one_system(A.on, s, rows), one_system(A.above, s, rows - 1)};
  const auto table = [&](int band) {
    return tables.empty() ? nullptr : tables.data() + 3 * halves.first_row[half] + band * rows;
  };
  const std::int64_t last = whole_.rows(s) - 1;
  return {halves, reversed(A.above, s, last - 1, rows - 1, table(0)), reversed(A.on, s, last, rows, table(1)),
          reversed(A.below, s, last - 1, rows - 1, table(2))};
}

template <class T>
Factors<T> BothEnds<T>::factors_of(const std::int64_t& half) const {
  Factors<T> one = stage_.factors;
  one.schedule.count = 1;
  one.schedule.systems.table = &half;
  return one;
}

template <class T>
void BothEnds<T>::factor_half(const MatrixAccess<T>& A, std::int64_t half, std::span<T> scratch) {
  const Factors<T> one = factors_of(half);
  const MatrixAccess<T> view = view_of_half(A, half, reversed_offsets_);
  stage_.choice.kernels->factor(ThisThread(), view, one, scratch);
  examine(ThisThread(), view, one, scratch);
}

template <class T>
void BothEnds<T>::join(const MatrixAccess<T>& A, std::int64_t s) const {
  const Geometry& halves = stage_.factors.geometry;
  const std::int64_t n = complement_.geometry.size(s, 0);
  if (n == 0) return;
  const Block<const T> diagonal = A.diagonal(s, halves.rows(2 * s) - 1);
  const Block<T> S = writable(complement_.diagonal(s, 0));
  for (std::int64_t c = 0; c < n; ++c) {
    for (std::int64_t r = 0; r < n; ++r) S(r, c) = diagonal(r, c);
  }
  for (const std::int64_t half : {2 * s, 2 * s + 1}) stage_.choice.kernels->reopen_last_row(stage_.factors, half, S);
}

template <class T>
std::vector<std::int64_t> BothEnds<T>::factor(const Instance& on, const MatrixAccess<T>& A, const Active& active) {
  for_each_task(on, "trellis::both_ends::factor", workers_for(on, std::ssize(stage_.scratch), share_),
                stage_.factors.schedule.count, [&](std::int64_t half, int worker) {
                  if (!active.has(half / 2)) return;
                  factor_half(A, half,
                              stage_.scratch.subspan(static_cast<std::size_t>(worker * share_),
                                                     static_cast<std::size_t>(share_)));
                });
  for_each_task(on, "trellis::both_ends::join", on.units(), whole_.num_systems, [&](std::int64_t s, int /*worker*/) {
    if (active.has(s)) join(A, s);
  });
  const Report middle = middle_->factor_some(on, complement_, "", active);

  middle_->pivots(on, middle_pivots_);
  const Geometry& middles = complement_.geometry;
  std::erase_if(rejected_, [&](std::int64_t s) { return active.has(s); });
  for (std::int64_t s = 0; s < whole_.num_systems; ++s) {
    if (!active.has(s)) continue;
    bool stands =
        is_plain(middle[s]) && is_plain(stage_.factors.outcomes[2 * s]) && is_plain(stage_.factors.outcomes[2 * s + 1]);
    for (int k = 0; stands && k < middles.size(s, 0); ++k) {
      const std::int64_t i = stage_.factors.geometry.rows(2 * s) - 1;
      const T pivot = middle_pivots_[first_unknown_of(middles, s) + k];
      stands = keeps_half<RealOf<T>>(magnitude(pivot), magnitude(A.diagonal(s, i)(k, k))) &&
               row_sum(complement_, s, 0, k) <= level_growth_limit * row_sum(A, s, i, k);
    }
    if (!stands) rejected_.push_back(s);
  }
  std::ranges::sort(rejected_);
  return rejected_;
}

template <class T>
WorkspaceNeeds BothEnds<T>::needs() const {
  return {stage_.factors.largest_block, padded_rows(halves_.sizes.total()) + padded_rows(middles_.sizes.total())};
}

template <class T>
std::string BothEnds<T>::describe() const {
  return section("from both ends, since each system is long and has two threads", stage_.choice.describe()) +
         section("the middle block rows", middle_->describe());
}

template <class T>
void BothEnds<T>::solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                             const VectorAccess<T>& x, std::span<T> scratch, const Active& active) const {
  const Geometry& halves = stage_.factors.geometry;
  const Geometry& middles = complement_.geometry;
  const VectorAccess<T> y = take_vectors(scratch, halves_.sizes.total(), b.columns);
  const VectorAccess<T> middle = take_vectors(scratch, middles_.sizes.total(), b.columns);
  const auto sweep = [&](Sweep part) {
    stage_.solve(on, {transposed, y.as_const(), y, part}, scratch, active.for_parts(owners_.data()));
  };
  const auto for_entries = [&](int rows, const auto& visit) {
    for (std::int64_t column = 0; column < b.columns; ++column) {
      for (int r = 0; r < rows; ++r) visit(r, column);
    }
  };
  // Only the top half takes the middle block row from b, and gives it to x.
  const auto for_block_rows = [&](const char* label, const auto& visit) {
    for_each_task(on, label, on.units(), halves.num_systems, [&](std::int64_t half, int /*worker*/) {
      for (std::int64_t i = 0; i < halves.rows(half) - half % 2 && active.has(half / 2); ++i)
        visit(half / 2, block_row_of(half, i), y.at(halves, half, i));
    });
  };
  const auto for_middles = [&](const auto& visit) {
    for (std::int64_t s = 0; s < whole_.num_systems; ++s) {
      if (middles.size(s, 0) == 0 || !active.has(s)) continue;
      const Block<T> top = y.at(halves, 2 * s, halves.rows(2 * s) - 1);
      const Block<T> bottom = y.at(halves, 2 * s + 1, halves.rows(2 * s + 1) - 1);
      const Block<T> joined = middle.at(middles, s, 0);
      for_entries(middles.size(s, 0), [&](int r, std::int64_t c) { visit(top(r, c), bottom(r, c), joined(r, c)); });
    }
  };

  for_block_rows("trellis::both_ends::gather", [&](std::int64_t s, std::int64_t i, const Block<T>& to) {
    const Block<const T> from = b.at(whole_, s, i);
    for_entries(whole_.size(s, i), [&](int r, std::int64_t c) { to(r, c) = from(r, c); });
  });
  for_middles([](T& /*top*/, T& bottom, T& /*joined*/) { bottom = T{}; });
  sweep(Sweep::forward);
  for_middles([](T& top, T& bottom, T& joined) { joined = top + bottom; });
  middle_->solve_some(on, transposed, middle.as_const(), middle, scratch, active);
  for_middles([](T& top, T& bottom, T& joined) { top = bottom = joined; });
  sweep(Sweep::backward);
  for_block_rows("trellis::both_ends::scatter", [&](std::int64_t s, std::int64_t i, const Block<T>& from) {
    const Block<T> to = x.at(whole_, s, i);
    for_entries(whole_.size(s, i), [&](int r, std::int64_t c) { to(r, c) = from(r, c); });
  });
}

template <class T>
void BothEnds<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  std::vector<Determinant<T>> by_half(static_cast<std::size_t>(stage_.plan.count));
  std::vector<T> pivots(static_cast<std::size_t>(stage_.plan.unknowns));
  stage_.choice.kernels->pivots(on, stage_.factors, pivots.data());
  multiply_pivots(on, stage_.factors.geometry, pivots.data(), by_half.data());
  middle_->determinants(on, by_system);
  for (std::size_t half = 0; half < by_half.size(); ++half) by_system[half / 2].join(by_half[half]);
}

template <class T>
void BothEnds<T>::invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const {
  const Geometry& halves = stage_.factors.geometry;
  std::vector<std::int64_t> middles;
  middles.reserve(static_cast<std::size_t>(whole_.num_systems));
  for (std::int64_t s = 0; s < whole_.num_systems; ++s)
    middles.push_back(G.on.first_block[s] + std::max<std::int64_t>(halves.rows(2 * s) - 1, 0));
  MatrixAccess<T> of_middles{complement_.geometry, {}, G.on, {}};
  of_middles.on.first_block = {middles.data()};
  middle_->invert(on, of_middles, active);

  std::vector<std::int64_t> tables(reversed_offsets_.size());
  for_each_task(on, "trellis::both_ends::invert", on.units(), halves.num_systems,
                [&](std::int64_t half, int /*worker*/) {
                  if (active.has(half / 2))
                    stage_.choice.kernels->recurrences().invert_lu(ThisThread(), factors_of(half),
                                                                   view_of_half(G, half, tables), true);
                });
}

TRELLIS_INSTANTIATE(class BothEnds)

}  // namespace trellis::detail
