#pragma once

// The sizes of rows and columns of blocks, from which growth is measured.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include <trellis/ragged/detail/classify.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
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

/// Calls use(entry) for the first `rows` rows of column c. A GPU loads several before it waits for any, and makes up
/// the last lot with zeros.
template <class T, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_entry(const Block<T>& block, int rows, int c, const Use& use) {
  const auto in_lots = [&](auto size) {
    constexpr int lot = decltype(size)::value;
    for (int r = 0; r < rows; r += lot) {
      std::remove_const_t<T> entries[std::size_t{lot}];
      for (int q = 0; q < lot; ++q) entries[q] = r + q < rows ? block(r + q, c) : T{};
      for (int q = 0; q < lot; ++q) use(entries[q]);
    }
  };
  KOKKOS_IF_ON_DEVICE((in_lots(std::integral_constant<int, 8>());))
  KOKKOS_IF_ON_HOST((in_lots(std::integral_constant<int, 1>());))
}

/// The sum of the magnitudes in the first `rows` rows of column c.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto column_sum(const Block<T>& block, int rows, int c) {
  using R = RealOf<std::remove_const_t<T>>;
  R sum = 0;
  int r = 0;
  bool vectorizes = false;
  KOKKOS_IF_ON_HOST((vectorizes = rows >= 2 * rows_at_once && block.row_stride == 1;))
  if (vectorizes) {
    const T* const column = &block(0, c);
    R parts[rows_at_once] = {};
    for (; r + rows_at_once <= rows; r += rows_at_once) {
      for (int k = 0; k < rows_at_once; ++k) parts[k] += magnitude(column[r + k]);
    }
    sum = (parts[0] + parts[2]) + (parts[1] + parts[3]);
  }
  if (r < rows) for_each_entry(block.from(r, 0), rows - r, c, [&](const T& a) { sum += magnitude(a); });
  return sum;
}

/// The greatest of `most` and those magnitudes.
template <class T, class R>
KOKKOS_FORCEINLINE_FUNCTION R tallest_in(const Block<T>& block, int rows, int c, R most) {
  for_each_entry(block, rows, c, [&](const T& a) { most = magnitude(a) > most ? magnitude(a) : most; });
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
  for (int k = 0; k < int{Rows} && c < columns; ++k) {
    const Block<T> row{&block(first + k, c), block.column_stride, 0};
    for_each_entry(row, columns - c, 0, [&](const T& a) { sums[k] += magnitude(a); });
  }
}

}  // namespace trellis::detail::in_kernel
