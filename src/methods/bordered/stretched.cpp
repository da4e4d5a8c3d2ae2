#include "methods/bordered/stretched.hpp"

#include <limits>
#include <new>

#include "methods/bordered/stretching.hpp"
#include "storage/tabulate.hpp"

namespace trellis::detail {

using namespace stretching;

template <class T>
Stretched<T>::Stretched(const Instance& on, const ArrowBorder<T>& border) : border_(border) {
  const Geometries& whole = border.whole();
  const auto bounds = summarize_items<Bounds>(on, "trellis::factor::stretch", whole.here.num_systems,
                                              MeasureGroups{whole.here}, whole.longest());
  if (bounds.largest_block > std::numeric_limits<int>::max()) throw std::bad_alloc();
  needs_ = {static_cast<int>(bounds.largest_block), padded_rows(bounds.unknowns)};
}

template <class T>
void Stretched<T>::factor(const Instance& on, const Arrow<T>& M, const bool* accepted, Outcome* outcomes) {
  constexpr const char* label = "trellis::factor::stretch";
  const std::int64_t systems = M.whole.num_systems;
  const Tabulated rows =
      tabulate(on, "trellis::Factorization::groups", for_rows_, systems, CountGroups{M.whole, accepted});
  const Tabulated sizes = tabulate(on, "trellis::Factorization::group_sizes", for_sizes_, rows.lengths.total,
                                   GroupSize{M.whole, rows.offsets});
  geometries_ = {{systems, rows.offsets, sizes.offsets},
                 {rows.lengths.total, sizes.lengths.total, rows.lengths.most, sizes.lengths.most},
                 nullptr,
                 nullptr};
  if (direct_) {
    direct_->replan(on, geometries_);
  } else {
    direct_ = std::make_unique<Direct<T>>(on, geometries_, nullptr, Pivoting::always);
  }

  typename ChooseGlue<T>::Value* partial = nullptr;
  carve(on, "trellis::Factorization::glue", for_glue_, [&](Carver& carver) {
    glue_ = carver.take<int>(2 * border_.corners().unknowns()).data();
    partial = carver.take<typename ChooseGlue<T>::Value>(2 * border_.pieces().slots).data();
  });
  const Glue glue{border_.corners().here, glue_};
  reduce_in_pieces(on, label, border_.pieces(), 2, partial, ChooseGlue<T>{M, glue});
  const OwnedBands<T> S(on, "trellis::Factorization::stretched", geometries_);
  for_each_stretch(on, label, geometries_, 1, StretchMatrix<T>{M, glue, S.blocks});
  direct_->factor(on, S.blocks, "");
  for_each(on, label, systems, ShrinkOutcomes{M.whole, geometries_.here, direct_->outcomes(), outcomes});
  on.fence();
}

template <class T>
void Stretched<T>::solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                         std::span<T> scratch) const {
  constexpr const char* label = "trellis::solve::stretch";
  const VectorAccess<T> y = take_vectors(scratch, geometries_.unknowns(), x.columns);
  for_each_stretch(on, label, geometries_, x.columns, StretchVectors<const T>{border_.whole().here, b, y.values});
  direct_->solve(on, transposed, y.as_const(), y, scratch);
  for_each_stretch(on, label, geometries_, x.columns, StretchVectors<T>{border_.whole().here, x, y.values});
}

template <class T>
void Stretched<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  constexpr const char* label = "trellis::determinant::stretched";
  const Buffer<Determinant<T>> found(on, label, geometries_.here.num_systems);
  direct_->determinants(on, found.data());
  for_each(on, label, geometries_.here.num_systems,
           ShrinkDeterminants<T>{geometries_.here, {border_.corners().here, glue_}, found.data(), by_system});
  on.fence();
}

template <class T>
void Stretched<T>::invert(const Instance& on, const MatrixAccess<T>& G) const {
  constexpr const char* label = "trellis::selected_inverse::stretched";
  const OwnedBands<T> inverse(on, label, geometries_);
  direct_->invert(on, inverse.blocks, {});
  for_each_stretch(on, label, geometries_, 1, ShrinkInverse<T>{border_.whole().here, inverse.blocks, G});
  on.fence();
}

TRELLIS_INSTANTIATE(class Stretched)

}  // namespace trellis::detail
