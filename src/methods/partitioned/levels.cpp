#include "methods/partitioned/levels.hpp"

#include <algorithm>

#include "methods/order.hpp"
#include "methods/partitioned/reduction_growth.hpp"
#include "storage/owned_bands.hpp"

namespace trellis::detail {

template <class T>
Levels<T>::Levels(const Instance& on, const Geometries& geometries, Order order) {
  Geometries left = geometries;
  // Another level pays only if it saves more block rows than its own segments have.
  do {
    const bool closes =
        left.here.periodic && (order == Order::natural || (!levels_.empty() && left.longest() <= 2 * segment_length));
    const std::int64_t length = order == Order::long_segments && levels_.empty() ? long_segment_length : segment_length;
    levels_.push_back(std::make_unique<Reduction<T>>(on, left, space_evenly(on, left, closes ? whole_ring : length),
                                                     levels_.empty()));
    left = levels_.back()->reduced();
  } while (left.here.periodic || left.longest() > 2 * segment_length);
  last_ = std::make_unique<Direct<T>>(on, left, nullptr, Pivoting::when_needed, Use::attempt_only);
  carve(on, "trellis::Factorization::rejected", allocation_, [&](Carver& carver) {
    rejected_ = carver.take<int>(geometries.here.num_systems);
    last_pivots_ = carver.take<T>(left.unknowns()).data();
  });
  on.fence();
}

template <class T>
std::vector<std::int64_t> Levels<T>::factor(const Instance& on, const MatrixAccess<T>& A, const Active& active) {
  for_each(on, "trellis::reduce::clear", std::ssize(rejected_), ClearRejections{rejected_.data(), active});
  if (A.geometry.periodic)
    for_each(on, "trellis::reduce::short_rings", std::ssize(rejected_),
             JudgeShortRings<T>{A, rejected_.data(), active});
  const MatrixAccess<T>* left = &A;
  const typename Reduction<T>::Reference* references = nullptr;
  for (const auto& level : levels_) {
    level->reduce(on, *left, references, rejected_.data(), active);
    left = &level->complement();
    references = level->references();
  }
  if (!is_plain(last_->factor_some(on, *left, "", active))) {
    for_each(on, "trellis::reduce::reject", std::ssize(rejected_),
             PassOnRejections{last_->outcomes(), nullptr, rejected_.data()});
  }

  last_->pivots(on, last_pivots_);
  for_each_stretch(on, "trellis::reduce::judge_pivots", levels_.back()->reduced(), 1,
                   JudgePivots<T>{last_pivots_, references, rejected_.data()}, active);
  const std::vector<int> flags = read_back(on, rejected_.data(), std::ssize(rejected_));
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
std::string Levels<T>::describe() const {
  std::string text;
  for (const auto& level : levels_) text += level->describe();
  return text + section("what is left of the separators", last_->describe());
}

template <class T>
void Levels<T>::solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                           const VectorAccess<T>& x, std::span<T> scratch, const Active& active) const {
  solve_from(0, on, transposed, b, x, scratch, active);
}

template <class T>
void Levels<T>::solve_from(std::size_t level, const Instance& on, bool transposed, const VectorAccess<const T>& b,
                           const VectorAccess<T>& x, std::span<T> scratch, const Active& active) const {
  if (level == levels_.size()) return last_->solve_some(on, transposed, b, x, scratch, active);
  const SplitVectors<T> split = levels_[level]->forward(on, transposed, b, scratch, active);
  solve_from(level + 1, on, transposed, split.separators.as_const(), split.separators, scratch, active);
  levels_[level]->backward(on, transposed, split, x, scratch, active);
}

template <class T>
void Levels<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  last_->determinants(on, by_system);
  for (const auto& level : levels_) level->multiply_determinants(on, by_system);
}

template <class T>
void Levels<T>::invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const {
  std::vector<OwnedBands<T>> inverses;
  inverses.reserve(levels_.size());
  for (const auto& level : levels_)
    inverses.emplace_back(on, "trellis::selected_inverse::separators", level->reduced());
  last_->invert(on, inverses.back().blocks, active);
  for (std::size_t k = levels_.size(); k-- > 0;)
    levels_[k]->invert(on, inverses[k].blocks, k > 0 ? inverses[k - 1].blocks : G, active);
}

TRELLIS_INSTANTIATE(class Levels)

}  // namespace trellis::detail
