#include "methods/equilibrated/scales.hpp"

#include "methods/equilibrated/scaling.hpp"

namespace trellis::detail {

template <class T>
Scales<T>::Scales(const Instance& on, const Geometries& geometries) : geometries_(geometries) {
  const PackedBands bands(on, geometries);
  const std::int64_t unknowns = geometries.unknowns();
  carve(on, "trellis::Factorization::equilibrated", allocation_, [&](Carver& carver) {
    scaled_ = bands.carve<T>(carver, geometries.here);
    row_shifts_ = carver.take<int>(unknowns).data();
    column_shifts_ = carver.take<int>(unknowns).data();
  });
}

template <class T>
std::int64_t Scales<T>::tree_values() const {
  constexpr auto values_per_node = static_cast<std::int64_t>((sizeof(ExponentRange) + sizeof(T) - 1) / sizeof(T));
  return padded_rows(tree_size(geometries_) * values_per_node);
}

template <class T>
WorkspaceNeeds Scales<T>::needs(WorkspaceNeeds inner) const {
  inner.rows += tree_values() + shift_values();
  return inner;
}

template <class T>
const MatrixAccess<T>& Scales<T>::scale(const Instance& on, const Ranks<T>& ranks, const MatrixAccess<T>& A,
                                        const Active& active) const {
  for_each_stretch(on, "trellis::equilibrate::rows", geometries_, 1,
                   ChooseShifts<T>{A, ranks.borders(), {}, {}, row_shifts_}, active);
  for_each_stretch(on, "trellis::equilibrate::columns", geometries_, 1,
                   ChooseShifts<T>{A, ranks.borders(), row_shifts(), ranks.ghosts(on, row_shifts()), column_shifts_},
                   active);
  for_each_stretch(on, "trellis::equilibrate::scale", geometries_, 1,
                   ScaleMatrix<T>{A, row_shifts_, column_shifts_, scaled_}, active);
  return scaled_;
}

template <class T>
void Scales<T>::solve(const Instance& on, const Peers& peers, const Solvable<T>& inner, bool transposed,
                      const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch,
                      const Active& active) const {
  auto* const tree = reinterpret_cast<ExponentRange*>(take_vectors(scratch, tree_values(), x.columns).values.data);
  auto* const by_system = reinterpret_cast<int*>(take_vectors(scratch, shift_values(), x.columns).values.data);
  const int* const before = transposed ? column_shifts_ : row_shifts_;
  const int* const after = transposed ? row_shifts_ : column_shifts_;
  reduce_by_system(on, peers, "trellis::equilibrate::range", geometries_, x.columns, tree,
                   ChooseVectorShifts<T>{b, before, by_system, active});
  for_each_stretch(on, "trellis::equilibrate::b", geometries_, x.columns, ScaleVectors<T>{b, before, by_system, 1, x},
                   active);
  solve_active(inner, on, transposed, x.as_const(), x, scratch, active);
  for_each_stretch(on, "trellis::equilibrate::x", geometries_, x.columns,
                   ScaleVectors<T>{x.as_const(), after, by_system, -1, x}, active);
}

template <class T>
void Scales<T>::unscale(const Instance& on, Determinant<T>* by_system) const {
  const Buffer<typename UnscaleDeterminants<T>::Value> tree(on, "trellis::log_determinant::shifts",
                                                            tree_size(geometries_));
  reduce_by_system(on, one_rank<T>(), "trellis::equilibrate::determinants", geometries_, 1, tree.data(),
                   UnscaleDeterminants<T>{row_shifts_, column_shifts_, by_system});
  on.fence();
}

template <class T>
void Scales<T>::unscale_inverse(const Instance& on, const MatrixAccess<T>& G, const Active& active) const {
  for_each_stretch(on, "trellis::equilibrate::inverse", geometries_, 1,
                   ScaleMatrix<T>{G, column_shifts_, row_shifts_, G}, active);
}

TRELLIS_INSTANTIATE(class Scales)

}  // namespace trellis::detail
