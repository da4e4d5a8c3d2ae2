#pragma once

// What the calls need of a matrix, whether it is a BlockTridiagonal, a HermitianBlockTridiagonal or a Bordered.

#include <concepts>

#include <trellis/tridiagonal/detail/arrow.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis::detail {

template <class Scalar, class Layout, class Space>
void take_block_tridiagonal(const BlockTridiagonal<Scalar, Layout, Space>& A);

/// Or a class that derives from one.
template <class T>
concept PlainMatrix = requires(const T& A) { take_block_tridiagonal(A); };

/// A HermitianBlockTridiagonal or a Bordered.
template <class T>
concept ArrowMatrix = requires(const T& A) {
  { A.impl_arrow() } -> std::same_as<Arrow<typename T::value_type>>;
  { T::impl_is_hermitian } -> std::convertible_to<bool>;
  A.structure();
  A.impl_whole();
  A.label();
};

template <class T>
concept AnyMatrix = PlainMatrix<T> || ArrowMatrix<T>;

template <class T, class Scalar>
concept MatrixOf = AnyMatrix<T> && std::same_as<typename T::value_type, Scalar>;

/// Whether it has no upper part.
template <class T>
concept StoredByHalf = ArrowMatrix<T> && T::impl_is_hermitian;

template <AnyMatrix Matrix>
Arrow<typename Matrix::value_type> arrow_of(const Matrix& A) {
  if constexpr (ArrowMatrix<Matrix>) {
    return A.impl_arrow();
  } else {
    return {access_to(A)};
  }
}

/// The structure of its vectors.
template <AnyMatrix Matrix>
const Structure<typename Matrix::memory_space>& whole_of(const Matrix& A) {
  if constexpr (ArrowMatrix<Matrix>) {
    return A.impl_whole();
  } else {
    return A.structure();
  }
}

template <AnyMatrix Matrix>
void check_blocks_writable([[maybe_unused]] const char* call, [[maybe_unused]] const Matrix& A) {
  if constexpr (PlainMatrix<Matrix>) {
    static_assert(!std::same_as<typename Matrix::array_layout, LayoutWrappedConst>,
                  "trellis: the matrix that is written must not wrap const arrays");
    check_writable(call, A);
  } else if constexpr (requires { A.matrix(); }) {
    check_blocks_writable(call, A.matrix());
  }
}

}  // namespace trellis::detail
