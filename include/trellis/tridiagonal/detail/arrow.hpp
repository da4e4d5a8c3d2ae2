#pragma once

// A matrix of any kind, as the compiled solver sees it: [ A right ; bottom corner ], where the border may be absent.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

template <class T>
struct Arrow {
  MatrixAccess<T> A;
  /// Only what is on and below the diagonal is read, and of the diagonal only the real part.
  bool is_hermitian = false;
  bool is_bordered = false;
  /// That of the vectors. With a border, each system has one more block row than in A.
  Geometry whole = A.geometry;
  // Each has one block for each system.
  Band<T> rights{};
  Band<T> bottoms{};
  Band<T> corners{};

  TRELLIS_INLINE int width(std::int64_t s) const { return is_bordered ? whole.size(s, A.geometry.rows(s)) : 0; }

  /// These two have a row or a column for each unknown of system s of A.
  TRELLIS_INLINE Block<const T> right(std::int64_t s) const { return rights.block(s, 0, length(s), width(s)); }
  TRELLIS_INLINE Block<const T> bottom(std::int64_t s) const { return bottoms.block(s, 0, width(s), length(s)); }
  TRELLIS_INLINE Block<const T> corner(std::int64_t s) const { return corners.block(s, 0, width(s), width(s)); }

  TRELLIS_INLINE int length(std::int64_t s) const { return static_cast<int>(A.geometry.unknowns(s)); }
};

}  // namespace trellis::detail
