#include "methods/partitioned/both_ends.hpp"

#include <algorithm>

#include "backends/cpu/families.hpp"
#include "backends/cpu/kernels.hpp"
#include "backends/cpu/tasks.hpp"
#include "methods/order.hpp"
#include "numerics/stability.hpp"
#include "runtime/locate.hpp"

namespace trellis::detail {
namespace {

/// Lets a kernel run inside a task.
class ThisThread final : public cpu::Threads {
 public:
  int count() const override { return 1; }
  void run(const char* /*label*/, int workers, const std::function<void(int)>& work) const override {
    for (int worker = 0; worker < workers; ++worker) work(worker);
  }
};

/// The block row that leaves as much work before it as after it.
std::int64_t middle_of(const Geometry& geometry, std::int64_t s) {
  std::int64_t top = 0;
  std::int64_t bottom = geometry.rows(s) - 1;
  for (double lead = 0; top < bottom;)
    lead += lead <= 0 ? block_row_cost(geometry, s, top++) : -block_row_cost(geometry, s, --bottom);
  return top;
}

/// `count` blocks of system s, from block `first` downwards. `table` has room for them, or is null if they are evenly
/// spaced.
template <class T>
Band<T> reversed(Band<T> band, std::int64_t s, std::int64_t first, std::int64_t count, std::int64_t* table) {
  if (count <= 0) return {};
  const std::int64_t last = band.first_block[s] + first;
  Band<T> result{band.data + band.offset[last] + band.displacement(s),
                 {},
                 {nullptr, -band.offset.step},
                 band.row_stride,
                 band.column_stride};
  if (band.offset.table == nullptr || table == nullptr) return result;
  for (std::int64_t j = 0; j < count; ++j) table[j] = band.offset[last - j] - band.offset[last];
  result.offset.table = table;
  return result;
}

template <class T>
Band<T> one_system(Band<T> band, std::int64_t s, std::int64_t count) {
  if (count <= 0) return {};
  const std::int64_t first = band.first_block[s];
  const bool tabulated = band.offset.table != nullptr;
  return {band.data + (tabulated ? 0 : band.offset[first]) + band.displacement(s),
          {},
          {tabulated ? band.offset.table + first : nullptr, band.offset.step},
          band.row_stride,
          band.column_stride};
}

}  // namespace

template <class T>
BothEnds<T>::BothEnds(const Backend<T>& backend, const Geometry& geometry)
    : whole_(geometry), outcomes_(2 * static_cast<std::size_t>(geometry.num_systems)) {
  for (std::int64_t s = 0; s < whole_.num_systems; ++s) {
    const std::int64_t m = middle_of(whole_, s);
    const std::int64_t rows = whole_.rows(s);
    for (const std::int64_t length : {std::min(m + 1, rows), rows - m}) {
      const std::int64_t half = halves_.rows.count();
      halves_.rows.append(length);
      for (std::int64_t i = 0; i < length; ++i) halves_.sizes.append(whole_.size(s, block_row_of(half, i)));
      const Geometry so_far = halves_.on_host();
      std::int64_t values = 0;
      for (std::int64_t i = 0; i < length; ++i) values += block_row_values(so_far, half, i, false);
      first_value_.append(values);
    }
    middles_.rows.append(1);
    middles_.sizes.append(whole_.size(s, m));
  }
  if (!whole_.has_common_size()) reversed_offsets_.resize(3 * static_cast<std::size_t>(halves_.sizes.count()));

  factors_.geometry = halves_.on_host();
  factors_.schedule = {halves_.rows.count(), nullptr, first_value_.on_host(), {}};
  factors_.largest_block = largest_block_of(whole_);
  factors_.excused_multiplier = excused_when_reordered<RealOf<T>>(factors_.largest_block);
  factors_.outcomes = outcomes_.data();
  factors_.any_rejected = &any_rejected_;
  bands_ = PackedBands(middles_.on_host());
  const auto workers = static_cast<int>(std::min<std::int64_t>(backend.queue().threads->count(), halves_.rows.count()));
  carve(backend.memory(), "trellis::Factorization::factors", allocation_, [&](Carver& carver) {
    factors_.values = carver.take<T>(first_value_.total()).data();
    scratch_ = carver.take<T>(cpu::Kernels<T>::factor_scratch(workers, factors_.largest_block));
    complement_ = bands_.carve<T>(backend.memory(), carver, middles_.on_host());
  });
  middle_ = std::make_unique<Direct<T>>(backend, Geometries{middles_.on_host(), middles_.on_host()}, nullptr,
                                        Pivoting::when_needed, Use::attempt_only);
}

template <class T>
std::int64_t BothEnds<T>::block_row_of(std::int64_t half, std::int64_t i) const {
  return half % 2 == 0 ? i : whole_.rows(half / 2) - 1 - i;
}

template <class T>
MatrixAccess<T> BothEnds<T>::view_of_half(const MatrixAccess<T>& A, std::int64_t half) {
  const Geometry& halves = factors_.geometry;
  const std::int64_t s = half / 2;
  const std::int64_t rows = halves.rows(half);
  if (half % 2 == 0)
    return {halves, one_system(A.below, s, rows - 1), one_system(A.on, s, rows), one_system(A.above, s, rows - 1)};
  const auto table = [&](int band) {
    return reversed_offsets_.empty() ? nullptr : reversed_offsets_.data() + 3 * halves.first_row[half] + band * rows;
  };
  const std::int64_t last = whole_.rows(s) - 1;
  return {halves, reversed(A.above, s, last - 1, rows - 1, table(0)), reversed(A.on, s, last, rows, table(1)),
          reversed(A.below, s, last - 1, rows - 1, table(2))};
}

template <class T>
void BothEnds<T>::factor_half(const MatrixAccess<T>& A, std::int64_t half, std::span<T> scratch) {
  Factors<T> one = factors_;
  one.values += factors_.schedule.first_value[half];
  one.schedule = {1, &half, {}, {}};
  cpu::PanelsFactor<T>::factor(ThisThread(), view_of_half(A, half), one, scratch);
}

template <class T>
void BothEnds<T>::join(const MatrixAccess<T>& A, std::int64_t s) const {
  const Geometry& halves = factors_.geometry;
  const std::int64_t n = complement_.geometry.size(s, 0);
  if (n == 0) return;
  const Block<const T> diagonal = A.diagonal(s, halves.rows(2 * s) - 1);
  const Block<T> S = writable(complement_.diagonal(s, 0));
  for (std::int64_t c = 0; c < n; ++c) {
    for (std::int64_t r = 0; r < n; ++r) S(r, c) = diagonal(r, c);
  }
  for (const std::int64_t half : {2 * s, 2 * s + 1}) {
    const std::int64_t before = halves.size(half, halves.rows(half) - 2);
    T* const last = factors_.values + factors_.schedule.first_value[half + 1] - n * n;
    const T* const L = last - n * before;
    const T* const U = L - before * n;
    for (std::int64_t c = 0; c < n; ++c) {
      for (std::int64_t k = 0; k < before; ++k) {
        for (std::int64_t r = 0; r < n; ++r) S(r, c) = minus_product(S(r, c), L[r + k * n], U[k + c * before]);
      }
      for (std::int64_t r = 0; r < n; ++r) last[r + c * n] = from_real<T>(r == c ? 1 : 0);
    }
  }
}

template <class T>
std::vector<std::int64_t> BothEnds<T>::factor(const Backend<T>& backend, const MatrixAccess<T>& A) {
  const cpu::Threads& threads = *backend.queue().threads;
  const std::int64_t share = cpu::PanelsFactor<T>::share(factors_.largest_block);
  cpu::for_each_task(threads, "trellis::both_ends::factor", cpu::workers_for(threads, std::ssize(scratch_), share),
                     factors_.schedule.count, [&](std::int64_t half, int worker) {
                       factor_half(
                           A, half,
                           scratch_.subspan(static_cast<std::size_t>(worker * share), static_cast<std::size_t>(share)));
                     });
  cpu::for_each_task(threads, "trellis::both_ends::join", threads.count(), whole_.num_systems,
                     [&](std::int64_t s, int /*worker*/) { join(A, s); });
  const Report middle = middle_->factor(backend, complement_, "");

  std::vector<std::int64_t> rejected;
  for (std::int64_t s = 0; s < whole_.num_systems; ++s) {
    if (middle[s].pivoted || !factors_.answers(2 * s) || !factors_.answers(2 * s + 1)) rejected.push_back(s);
  }
  return rejected;
}

template <class T>
WorkspaceNeeds BothEnds<T>::needs() const {
  return {factors_.largest_block, padded_rows(halves_.sizes.total()) + padded_rows(middles_.sizes.total())};
}

template <class T>
void BothEnds<T>::solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b,
                        const VectorAccess<T>& x, std::span<T> scratch) const {
  if (b.columns == 0) return;
  const cpu::Threads& threads = *backend.queue().threads;
  const Geometry& halves = factors_.geometry;
  const Geometry& middles = complement_.geometry;
  const VectorAccess<T> y = take_vectors(scratch, halves_.sizes.total(), b.columns);
  const VectorAccess<T> middle = take_vectors(scratch, middles_.sizes.total(), b.columns);
  const auto sweep = transposed ? cpu::PanelsTransposed<T>::solve : cpu::PanelsSolve<T>::solve;
  const auto for_entries = [&](int rows, const auto& visit) {
    for (std::int64_t column = 0; column < b.columns; ++column) {
      for (int r = 0; r < rows; ++r) visit(r, column);
    }
  };
  // Only the top half takes the middle block row from b, and gives it to x.
  const auto for_block_rows = [&](const char* label, const auto& visit) {
    cpu::for_each_task(threads, label, threads.count(), halves.num_systems, [&](std::int64_t half, int /*worker*/) {
      for (std::int64_t i = 0; i < halves.rows(half) - half % 2; ++i)
        visit(half / 2, block_row_of(half, i), y.at(halves, half, i));
    });
  };
  const auto for_middles = [&](const auto& visit) {
    for (std::int64_t s = 0; s < whole_.num_systems; ++s) {
      if (middles.size(s, 0) == 0) continue;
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
  sweep(threads, factors_, y.as_const(), y, scratch, cpu::Sweep::forward);
  for_middles([](T& top, T& bottom, T& joined) { joined = top + bottom; });
  middle_->solve(backend, transposed, middle.as_const(), middle, scratch);
  for_middles([](T& top, T& bottom, T& joined) { top = bottom = joined; });
  sweep(threads, factors_, y.as_const(), y, scratch, cpu::Sweep::backward);
  for_block_rows("trellis::both_ends::scatter", [&](std::int64_t s, std::int64_t i, const Block<T>& from) {
    const Block<T> to = x.at(whole_, s, i);
    for_entries(whole_.size(s, i), [&](int r, std::int64_t c) { to(r, c) = from(r, c); });
  });
}

template <class T>
void BothEnds<T>::determinants(const Backend<T>& backend, Determinant<T>* by_system) const {
  std::vector<Determinant<T>> by_half(outcomes_.size());
  cpu::Kernels<T>::determinants(*backend.queue().threads, factors_, by_half.data());
  middle_->determinants(backend, by_system);
  for (std::size_t half = 0; half < by_half.size(); ++half) by_system[half / 2] *= by_half[half];
}

template class BothEnds<float>;
template class BothEnds<double>;
template class BothEnds<Complex<float>>;
template class BothEnds<Complex<double>>;

}  // namespace trellis::detail
