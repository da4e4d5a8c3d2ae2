#include "distributed/end_sweep.hpp"

#include <algorithm>

#include "runtime/tasks.hpp"

namespace trellis::detail::ranks {

int side_of_only_border(const Instance& on, const Geometry& local, const Node& own) {
  if (on.is_device() || !is_uniform(local) || count_unknowns(local) == 0) return 0;
  const auto side_of = [](const Stretch& one) { return (one.after.exists() ? 1 : 0) - (one.before.exists() ? 1 : 0); };
  const int side = side_of(own.front());
  return std::ranges::all_of(own, [&](const Stretch& one) { return side_of(one) == side; }) ? side : 0;
}

template <class T>
EndSweep<T>::EndSweep(const Instance& on, const Geometry& local, int side)
    : local_(local),
      n_(local.common_size()),
      last_(local.rows(0) - 1),
      side_(side),
      direct_(on, {local, local}, nullptr, Pivoting::when_needed, Use::attempt_only) {}

template <class T>
Band<T> EndSweep<T>::reversed(Band<T> band, std::int64_t count, std::vector<std::int64_t>& table) const {
  if (count == 0) return {};
  const std::int64_t step = band.offset.step;
  if (band.offset.table == nullptr && band.first_block.table == nullptr && band.displacement.table == nullptr) {
    band.data += (count - 1) * step;
    band.displacement.step += band.first_block.step * step;
  } else {
    table.clear();
    for (std::int64_t s = 0; s < local_.num_systems; ++s)
      table.push_back(band.block(s, count - 1, 0, 0).data - band.data);
    band.displacement = {0, table.data()};
  }
  band.first_block = {};
  band.offset = {nullptr, -step};
  return band;
}

template <class T>
MatrixAccess<T> EndSweep<T>::oriented(const MatrixAccess<T>& A) {
  if (side_ > 0) return A;
  return {A.geometry, reversed(A.above, last_, tables_[0]), reversed(A.on, last_ + 1, tables_[1]),
          reversed(A.below, last_, tables_[2])};
}

template <class T>
template <class Value>
VectorAccess<Value> EndSweep<T>::oriented(VectorAccess<Value> v) const {
  if (side_ > 0) return v;
  const std::int64_t step = v.step(n_);
  v.values.data += last_ * step;
  v.block_row_gap -= 2 * step;
  return v;
}

template <class T>
void EndSweep<T>::summarize(const RangeAccess<T>& A, const MatrixAccess<T>& rows, const Summary<T>& into,
                            std::int64_t s) const {
  const Outline& outline = into.outlines[s];
  const int n = n_;
  const int beyond = outline.size(side_);
  const int inner = last_ > 0 ? n : 0;
  const Block<const T> diagonal = rows.on.block(s, last_, n, n);
  const Block<const T> towards_end = inner > 0 ? rows.below.block(s, last_ - 1, n, n) : Block<const T>{};
  const Block<const T> across = beyond > 0 ? A.end(s, side_, n, beyond) : Block<const T>{};
  const Block<T> S = into.block(outline, 0, 0);
  const Block<T> coupling = into.block(outline, 0, side_);
  for (int r = 0; r < n; ++r) {
    RealOf<T> sum = 0;
    for (int c = 0; c < inner; ++c) sum += magnitude(towards_end(r, c));
    for (int c = 0; c < n; ++c) sum += magnitude(S(r, c) = diagonal(r, c));
    for (int c = 0; c < beyond; ++c) sum += magnitude(coupling(r, c) = across(r, c));
    into.references[outline.unknown + r] = {sum, magnitude(diagonal(r, r))};
  }
}

template <class T>
void EndSweep<T>::reduce(const Instance& on, const RangeAccess<T>& A, const Summary<T>& into, int* rejected) {
  const MatrixAccess<T> rows = oriented(A.local);
  direct_.factor(on, rows, "");
  const Stage<T>& stage = direct_.last_stage();
  for_each_task(on, "trellis::distributed::summarize", on.units(), local_.num_systems,
                [&](std::int64_t position, int /*worker*/) {
                  const std::int64_t s = stage.factors.schedule.system(position);
                  summarize(A, rows, into, s);
                  rejected[s] = is_plain(stage.factors.outcomes[s]) ? 0 : 1;
                  if (rejected[s] == 0)
                    stage.choice.kernels->reopen_last_row(stage.factors, position, into.block(into.outlines[s], 0, 0));
                });
}

template <class T>
void EndSweep<T>::move_border_rows(const Instance& on, const VectorAccess<T>& x, const VectorAccess<T>& dense,
                                   bool into_x) const {
  for_each_task(on, "trellis::distributed::border_rows", on.units(), local_.num_systems,
                [&](std::int64_t s, int /*worker*/) {
                  const Block<T> own = x.at(local_, s, last_);
                  const Block<T> packed = dense.values.from(s * n_, 0);
                  for (std::int64_t c = 0; c < x.columns; ++c) {
                    for (int r = 0; r < n_; ++r) (into_x ? own : packed)(r, c) = (into_x ? packed : own)(r, c);
                  }
                });
}

template <class T>
VectorAccess<T> EndSweep<T>::forward(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                                     const VectorAccess<T>& x, std::span<T>& scratch) const {
  const VectorAccess<T> at_border = take_dense_vectors(scratch, local_.num_systems * n_, x.columns);
  direct_.last_stage().solve(on, {transposed, oriented(b), oriented(x), Sweep::forward}, scratch);
  move_border_rows(on, oriented(x), at_border, false);
  return at_border;
}

template <class T>
void EndSweep<T>::backward(const Instance& on, bool transposed, const VectorAccess<T>& at_border,
                           const VectorAccess<T>& x, std::span<T> scratch) const {
  move_border_rows(on, oriented(x), at_border, true);
  direct_.last_stage().solve(on, {transposed, oriented(x).as_const(), oriented(x), Sweep::backward}, scratch);
}

TRELLIS_INSTANTIATE(class EndSweep)

}  // namespace trellis::detail::ranks
