#pragma once

// A caller's arrays, as matrices of the C++ interface.

#include <array>
#include <string>

#include <trellis/tridiagonal/detail/any_matrix.hpp>
#include <trellis/tridiagonal/wrapped.hpp>

#include "bindings/core/operands.hpp"

namespace trellis::detail::bindings {

template <class T, class Space>
using CallersMatrix = BlockTridiagonal<T, LayoutWrappedConst, Space>;

/// One type for every matrix on one rank, with a border or without, so that each call is compiled once.
template <class Matrix>
struct CallersArrow {
  using value_type = typename Matrix::value_type;
  using memory_space = typename Matrix::memory_space;
  static constexpr bool impl_is_hermitian = false;  ///< A Cholesky knows by itself what not to read.

  Matrix A;
  const Structure<memory_space>* with_border;  ///< Null if there is none.
  std::array<Band<value_type>, 3> border;

  const Structure<memory_space>& structure() const { return A.structure(); }
  const Structure<memory_space>& impl_whole() const { return with_border != nullptr ? *with_border : structure(); }
  std::string label() const { return {}; }

  Arrow<value_type> impl_arrow() const {
    return {access_to(A),           false,
            with_border != nullptr, geometry_of(impl_whole()),
            border[right_part],     border[bottom_part],
            border[corner_part]};
  }
};

}  // namespace trellis::detail::bindings
