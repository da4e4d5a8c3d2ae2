#include "methods/partitioned/levels.hpp"

#include <algorithm>

#include "methods/order.hpp"
#include "methods/partitioned/reduction_growth.hpp"

namespace trellis::detail {

template <class T>
Levels<T>::Levels(const Backend<T>& backend, const Geometries& geometries, Order order) {
  Geometries left = geometries;
  // Another level pays only if it saves more block rows than its own segments have.
  do {
    const bool closes = left.on_host.periodic && (order == Order::natural ||
                                                  (!levels_.empty() && longest_of(left.on_host) <= 2 * segment_length));
    const std::int64_t length = order == Order::long_segments && levels_.empty() ? long_segment_length : segment_length;
    levels_.push_back(std::make_unique<Reduction<T>>(
        backend, left, closes ? last_block_rows(left.on_host) : evenly_spaced(left.on_host, length)));
    left = levels_.back()->reduced();
  } while (left.on_host.periodic || longest_of(left.on_host) > 2 * segment_length);
  last_ = std::make_unique<Direct<T>>(backend, left, nullptr, Pivoting::when_needed, Use::attempt_only);
  carve(backend.memory(), "trellis::Factorization::rejected", allocation_,
        [&](Carver& carver) { rejected_ = carver.take<int>(geometries.on_host.num_systems); });
  backend.memory().fence();
}

template <class T>
std::vector<std::int64_t> Levels<T>::factor(const Backend<T>& backend, const MatrixAccess<T>& A) {
  const Queue queue = backend.queue();
  fill(queue, "trellis::reduce::clear", rejected_.data(), std::ssize(rejected_), 0);
  if (A.geometry.periodic)
    for_each(queue, "trellis::reduce::short_rings", std::ssize(rejected_), JudgeShortRings<T>{A, rejected_.data()});
  const MatrixAccess<T>* left = &A;
  const typename Reduction<T>::Reference* references = nullptr;
  for (const auto& level : levels_) {
    level->reduce(backend, *left, references, rejected_.data());
    left = &level->complement();
    references = level->references();
  }
  if (last_->factor(backend, *left, "").num_pivoted() > 0) {
    for_each(queue, "trellis::reduce::reject", std::ssize(rejected_),
             PassOnRejections{last_->outcomes(), nullptr, rejected_.data()});
  }

  std::vector<int> flags(rejected_.size());
  backend.memory().download(std::as_writable_bytes(std::span(flags)), std::as_bytes(rejected_));
  backend.memory().fence();
  std::vector<std::int64_t> systems;
  for (std::size_t s = 0; s < flags.size(); ++s) {
    if (flags[s] != 0) systems.push_back(static_cast<std::int64_t>(s));
  }
  return systems;
}

template <class T>
WorkspaceNeeds Levels<T>::needs() const {
  WorkspaceNeeds all{levels_.front()->needs().largest_block, 0};
  for (const auto& level : levels_) all.rows += level->needs().rows;
  return all;
}

template <class T>
void Levels<T>::solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b,
                      const VectorAccess<T>& x, std::span<T> scratch) const {
  if (b.columns > 0) solve_from(0, backend, transposed, b, x, scratch);
}

template <class T>
void Levels<T>::solve_from(std::size_t level, const Backend<T>& backend, bool transposed,
                           const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch) const {
  if (level == levels_.size()) return last_->solve(backend, transposed, b, x, scratch);
  const SplitVectors<T> split = levels_[level]->forward(backend, transposed, b, scratch);
  solve_from(level + 1, backend, transposed, split.separators.as_const(), split.separators, scratch);
  levels_[level]->backward(backend, transposed, split, x, scratch);
}

template <class T>
void Levels<T>::determinants(const Backend<T>& backend, Determinant<T>* by_system) const {
  last_->determinants(backend, by_system);
  for (const auto& level : levels_) level->multiply_determinants(backend, by_system);
}

template class Levels<float>;
template class Levels<double>;
template class Levels<Complex<float>>;
template class Levels<Complex<double>>;

}  // namespace trellis::detail
