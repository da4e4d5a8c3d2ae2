#include "methods/bordered/border.hpp"

#include "methods/bordered/border_steps.hpp"
#include "storage/tabulate.hpp"

namespace trellis::detail {
namespace {

using namespace border_steps;

constexpr const char* label = "trellis::solve::border";

struct PartSize {
  Geometry whole;
  bool is_border;

  TRELLIS_INLINE std::int64_t operator()(std::int64_t s) const {
    const int width = whole.size(s, whole.rows(s) - 1);
    return is_border ? width : whole.unknowns(s) - width;
  }
};

Geometries as_block_rows(const Instance& on, const char* name, Allocation& table, const PartSize& size) {
  const std::int64_t systems = size.whole.num_systems;
  const auto [offsets, lengths] = tabulate(on, name, table, systems, size);
  return {
      {systems, {nullptr, 1}, offsets}, {systems, lengths.total, systems > 0 ? 1 : 0, lengths.most}, nullptr, nullptr};
}

}  // namespace

template <class T>
ArrowBorder<T>::ArrowBorder(const Instance& on, const Geometries& core, const Geometries& whole)
    : core_(core), whole_(whole) {
  merged_ = as_block_rows(on, "trellis::Factorization::lengths", for_lengths_, {whole.here, false});
  corners_ = as_block_rows(on, "trellis::Factorization::widths", for_widths_, {whole.here, true});
  complement_ = {on, "trellis::Factorization::corners", corners_};
  pieces_.merged = merged_.here;
  pieces_.corners = corners_.here;
  pieces_.shortest = on.is_device() ? 64 : 1024;
  pieces_.are_interleaved = on.is_device();
  const Tabulated slots = tabulate(on, "trellis::Factorization::pieces", for_slots_, whole.here.num_systems, pieces_);
  pieces_.first_slot = slots.offsets;
  pieces_.slots = slots.lengths.total;
  pieces_.border_unknowns = corners_.unknowns();
  carve(on, "trellis::Factorization::border_sums", allocation_, [&](Carver& carver) {
    sums_ = carver.take<BorderSum<T>>(corners_.unknowns() * widest()).data();
    partial_ = carver.take<BorderSum<T>>(pieces_.slots * widest()).data();
  });
}

template <class T>
VectorAccess<T> ArrowBorder<T>::take_spike(Carver& carver) const {
  const std::int64_t stride = padded_rows(core_.unknowns());
  return {{carver.take<T>(stride * widest()).data(), 1, stride}, widest()};
}

template <class T>
void ArrowBorder<T>::load(const Instance& on, const Arrow<T>& M, const VectorAccess<T>& right,
                          const VectorAccess<T>& bottom) const {
  for_each_comb(on, "trellis::factor::border", merged_, widest(), LoadSpikes<T>{M, right.values, bottom.values});
}

template <class T>
void ArrowBorder<T>::form_complement(const Instance& on, const Arrow<T>& M, const VectorAccess<T>& P,
                                     const VectorAccess<T>& Q) const {
  reduce_in_pieces(on, "trellis::factor::corner", pieces_, widest(), partial_,
                   SubtractFromCorner<T>{M, {P.values, M.is_hermitian}, Q.values, complement(), sums()});
}

template <class T>
std::int64_t ArrowBorder<T>::partial_rows() const {
  constexpr auto per_slot = static_cast<std::int64_t>((sizeof(BorderSum<T>) + sizeof(T) - 1) / sizeof(T));
  return padded_rows(pieces_.slots * per_slot);
}

template <class T>
std::int64_t ArrowBorder<T>::rows_needed() const {
  return padded_rows(core_.unknowns()) + padded_rows(corners_.unknowns()) + partial_rows();
}

template <class T>
BorderVectors<T> ArrowBorder<T>::gather(const Instance& on, const VectorAccess<const T>& b,
                                        std::span<T>& scratch) const {
  const BorderVectors<T> v{take_vectors(scratch, core_.unknowns(), b.columns),
                           take_vectors(scratch, corners_.unknowns(), b.columns)};
  for_each_comb(on, label, b.block_row_gap == 0 ? merged_ : core_, b.columns,
                MovePart<const T>{whole_.here, b, v.core.values, false});
  for_each_stretch(on, label, corners_, b.columns, MovePart<const T>{whole_.here, b, v.border.values, true});
  return v;
}

template <class T>
void ArrowBorder<T>::scatter(const Instance& on, const BorderVectors<T>& v, const VectorAccess<T>& x,
                             const Active& active) const {
  for_each_comb(on, label, x.block_row_gap == 0 ? merged_ : core_, x.columns,
                MovePart<T>{whole_.here, x, v.core.values, false}, active);
  for_each_stretch(on, label, corners_, x.columns, MovePart<T>{whole_.here, x, v.border.values, true}, active);
}

template <class T>
void ArrowBorder<T>::project(const Instance& on, const VectorAccess<T>& P, bool conjugates, const BorderVectors<T>& v,
                             std::span<T> scratch) const {
  reduce_in_pieces(on, label, pieces_, v.core.columns, reinterpret_cast<BorderSum<T>*>(scratch.data()),
                   Project<T>{corners_.here, {P.values, conjugates}, v});
}

template <class T>
void ArrowBorder<T>::expand(const Instance& on, const VectorAccess<T>& P, const BorderVectors<T>& v) const {
  for_each_comb(on, label, merged_, v.core.columns, Expand<T>{corners_.here, P.values, v});
}

template <class T>
void ArrowBorder<T>::complete_inverse(const Instance& on, const Solvable<T>& method,
                                      const VectorAccess<T>& solved_right, const Arrow<T>& G,
                                      const Active& active) const {
  if (widest() == 0) return;
  constexpr const char* name = "trellis::selected_inverse::border";
  const std::int64_t values = padded_rows(whole_.unknowns()) * widest();
  const Buffer<T> memory(on, name, values + workspace_values<T>(on, method.needs(), widest()));
  std::span<T> scratch = memory;
  const VectorAccess<T> columns = take_vectors(scratch, whole_.unknowns(), widest());
  for (const bool transposed : {false, true}) {
    fill(on, name, memory.data(), values, T{});
    for_each_stretch(on, name, corners_, 1, PlaceUnits<T>{whole_.here, columns});
    method.solve(on, transposed, columns.as_const(), columns, scratch);
    for_each_stretch(on, name, whole_, widest(), WriteBorder<T>{G, columns.values, transposed});
  }
  const VectorAccess<T> bottom = gather(on, columns.as_const(), scratch).core;
  general_kernels<T>(on).recurrences().subtract_low_rank(
      on, core_, {G.A, solved_right.as_const().values, bottom.as_const().values, widest(), active});
  on.fence();
}

TRELLIS_INSTANTIATE(class ArrowBorder)

}  // namespace trellis::detail
