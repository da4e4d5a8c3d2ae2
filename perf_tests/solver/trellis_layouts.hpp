#pragma once

// Where Trellis's matrices and a View keep what problem.hpp writes.

#include <cstdint>
#include <trellis/tridiagonal.hpp>
#include <vector>

#include "solver/problem.hpp"

namespace trellis::bench {

inline Structure<> structure_of(const Batch& batch) {
  const Boundary boundary = batch.periodic ? Boundary::periodic : Boundary::open;
  if (batch.is_uniform()) {
    return make_uniform_structure(Exec(), batch.systems, batch.rows.most, batch.size.most, boundary);
  }
  std::vector<std::vector<int>> sizes;
  for_each_system(batch, [&](const std::vector<int>& system) { sizes.push_back(system); });
  return make_structure(Exec(), sizes, boundary);
}

template <class View>
KOKKOS_FUNCTION Strided<typename View::value_type> strided(const View& view) {
  return {view.data(), static_cast<std::int64_t>(view.stride(0)), static_cast<std::int64_t>(view.stride(1))};
}

// If `transposed`, A is given the transpose of the problem's matrix, which must not be periodic.
template <class Matrix>
struct MatrixLayout {
  Matrix A;
  bool transposed;

  KOKKOS_FUNCTION Strided<typename Matrix::value_type> block(const BlockRow& row, Band band) const {
    const std::int64_t s = row.system;
    const std::int64_t i = row.index;
    if (!transposed)
      return strided(band == Band::lower ? A.lower(s, i) : band == Band::upper ? A.upper(s, i) : A.diagonal(s, i));
    const auto mirrored = strided(band == Band::lower   ? A.upper(s, i - 1)
                                  : band == Band::upper ? A.lower(s, i + 1)
                                                        : A.diagonal(s, i));
    return {mirrored.data, mirrored.column_stride, mirrored.row_stride};
  }
};

template <class T>
struct MatrixLayout<HermitianBlockTridiagonal<T>> {
  HermitianBlockTridiagonal<T> A;
  bool transposed;  ///< It makes no difference.

  KOKKOS_FUNCTION Strided<T> block(const BlockRow& row, Band band) const {
    return strided(band == Band::lower ? A.lower(row.system, row.index) : A.diagonal(row.system, row.index));
  }
};

template <class T>
struct ColumnsLayout {
  Strided<T> all;

  KOKKOS_FUNCTION Strided<T> vector(const BlockRow& row) const {
    return {all.data + row.first_unknown * all.row_stride, all.row_stride, all.column_stride};
  }
};

}  // namespace trellis::bench
