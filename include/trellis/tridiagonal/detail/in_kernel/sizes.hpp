#pragma once

// The sizes of rows and columns of blocks, from which growth is measured.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include <trellis/ragged/detail/classify.hpp>
#include <trellis/tridiagonal/detail/arithmetic.hpp>

namespace trellis::detail::in_kernel {

/// A magnitude as an int: its leading 32 bits, rounded up. These compare as the magnitudes do, and NaN is infinite.
template <class R>
struct Rounded {
  using Bits = std::conditional_t<sizeof(R) == sizeof(float), std::uint32_t, std::uint64_t>;
  static constexpr int dropped = 8 * static_cast<int>(sizeof(R)) - 32;
  static constexpr int infinite = sizeof(R) == sizeof(float) ? 0x7f80'0000 : 0x7ff0'0000;

  KOKKOS_FORCEINLINE_FUNCTION static int from(R size) {
    const Bits bits = assumes_finite ? opaque(Kokkos::bit_cast<Bits>(opaque(size))) : Kokkos::bit_cast<Bits>(size);
    const Bits leading = ((bits << 1 >> 1) + ((Bits{1} << dropped) - 1)) >> dropped;
    return leading < Bits{infinite} ? static_cast<int>(leading) : int{infinite};
  }

  KOKKOS_FORCEINLINE_FUNCTION static R value(int rounded) {
    return Kokkos::bit_cast<R>(static_cast<Bits>(static_cast<Bits>(rounded) << dropped));
  }
};

/// So many adjacent rows are taken at once, each with a result of its own, which the host's compiler vectorizes.
inline constexpr int rows_at_once = 4;

/// The sum of the magnitudes in the first `rows` rows of column c.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto column_sum(const Block<T>& block, int rows, int c) {
  using R = RealOf<std::remove_const_t<T>>;
  R sum = 0;
  int r = 0;
  if (rows >= 2 * rows_at_once && block.row_stride == 1) {
    const T* const column = &block(0, c);
    R parts[rows_at_once] = {};
    for (; r + rows_at_once <= rows; r += rows_at_once) {
      for (int k = 0; k < rows_at_once; ++k) parts[k] += magnitude(column[r + k]);
    }
    sum = (parts[0] + parts[2]) + (parts[1] + parts[3]);
  }
  for (; r < rows; ++r) sum += magnitude(block(r, c));
  return sum;
}

/// The greatest of `most` and those magnitudes.
template <class T, class R>
KOKKOS_FORCEINLINE_FUNCTION R tallest_in(const Block<T>& block, int rows, int c, R most) {
  for (int r = 0; r < rows; ++r) most = magnitude(block(r, c)) > most ? magnitude(block(r, c)) : most;
  return most;
}

/// Adds the magnitudes in the rows from `first` on to their sums.
template <class T, class R, std::size_t Rows>
KOKKOS_FORCEINLINE_FUNCTION void add_rows(const Block<T>& block, int first, int columns, R (&sums)[Rows]) {
  int c = 0;
  for (; Rows > 1 && block.row_stride == 1 && c + 2 <= columns; c += 2) {
    const T* const left = &block(first, c);
    const T* const right = left + block.column_stride;
    for (std::size_t k = 0; k < Rows; ++k) sums[k] += magnitude(left[k]) + magnitude(right[k]);
  }
  for (; c < columns; ++c) {
    for (int k = 0; k < int{Rows}; ++k) sums[k] += magnitude(block(first + k, c));
  }
}

}  // namespace trellis::detail::in_kernel
