#include "methods/equilibrated/equilibrated.hpp"

#include "methods/equilibrated/scaling.hpp"

namespace trellis::detail {

template <class T>
Equilibrated<T>::Equilibrated(const Instance& on, const Geometries& geometries, Outcome* outcomes,
                              FactorOptions options)
    : geometries_(geometries), bands_(geometries.on_host) {
  options.equilibrate = false;
  inner_ = make_method<T>(on, geometries, outcomes, options);
  const std::int64_t unknowns = count_unknowns(geometries.on_host);
  carve(on, "trellis::Factorization::equilibrated", allocation_, [&](Carver& carver) {
    scaled_ = bands_.carve<T>(carver, geometries.here);
    row_shifts_ = carver.take<int>(unknowns).data();
    column_shifts_ = carver.take<int>(unknowns).data();
  });
}

template <class T>
std::int64_t Equilibrated<T>::tree_values() const {
  constexpr auto values_per_node = static_cast<std::int64_t>((sizeof(ExponentRange) + sizeof(T) - 1) / sizeof(T));
  return padded_rows(tree_size(count_unknowns(geometries_.on_host)) * values_per_node);
}

template <class T>
std::int64_t Equilibrated<T>::shift_values() const {
  return padded_rows(geometries_.on_host.num_systems);
}

template <class T>
WorkspaceNeeds Equilibrated<T>::needs() const {
  WorkspaceNeeds all = inner_->needs();
  all.rows += tree_values() + shift_values();
  return all;
}

template <class T>
Report Equilibrated<T>::factor(const Instance& on, const MatrixAccess<T>& A, const std::string& label) {
  for_each_stretch(on, "trellis::equilibrate::rows", geometries_, 1, ChooseShifts<T>{A, nullptr, row_shifts_});
  for_each_stretch(on, "trellis::equilibrate::columns", geometries_, 1,
                   ChooseShifts<T>{A, row_shifts_, column_shifts_});
  for_each_stretch(on, "trellis::equilibrate::scale", geometries_, 1,
                   ScaleMatrix<T>{A, row_shifts_, column_shifts_, scaled_});
  return inner_->factor(on, scaled_, label);
}

template <class T>
void Equilibrated<T>::solve(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                            const VectorAccess<T>& x, std::span<T> scratch) const {
  auto* const tree = reinterpret_cast<ExponentRange*>(take_vectors(scratch, tree_values(), x.columns).values.data);
  auto* const by_system = reinterpret_cast<int*>(take_vectors(scratch, shift_values(), x.columns).values.data);
  const int* const before = transposed ? column_shifts_ : row_shifts_;
  const int* const after = transposed ? row_shifts_ : column_shifts_;
  reduce_by_system(on, "trellis::equilibrate::range", geometries_, x.columns, tree,
                   ChooseVectorShifts<T>{b, before, by_system});
  for_each_stretch(on, "trellis::equilibrate::b", geometries_, x.columns, ScaleVectors<T>{b, before, by_system, 1, x});
  inner_->solve(on, transposed, x.as_const(), x, scratch);
  for_each_stretch(on, "trellis::equilibrate::x", geometries_, x.columns,
                   ScaleVectors<T>{x.as_const(), after, by_system, -1, x});
}

template <class T>
void Equilibrated<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  const Buffer<typename UnscaleDeterminants<T>::Value> tree(on, "trellis::log_determinant::shifts",
                                                            tree_size(count_unknowns(geometries_.on_host)));
  inner_->determinants(on, by_system);
  reduce_by_system(on, "trellis::equilibrate::determinants", geometries_, 1, tree.data(),
                   UnscaleDeterminants<T>{row_shifts_, column_shifts_, by_system});
  on.fence();
}

TRELLIS_INSTANTIATE(class Equilibrated)

}  // namespace trellis::detail
