#pragma once

// What one thread does to the part of a column that lies in one strip's rows.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/tridiagonal/detail/arithmetic.hpp>
#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>
#include <trellis/tridiagonal/detail/in_kernel/front.hpp>

namespace trellis::detail::in_kernel {

enum class Triangle : std::uint8_t { unit_lower, lower, unit_upper, upper };

/// The first `width` entries of a column, in registers, followed by zeros.
template <class T>
struct Segment {
  T values[strip_width];

  KOKKOS_FORCEINLINE_FUNCTION Segment(const Block<T>& column, int width) {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < strip_width; ++k) values[k] = k < width ? column(k, 0) : T{};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Block<T>& column, int width) const {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < strip_width; ++k) {
      if (k < width) column(k, 0) = values[k];
    }
  }

  /// Multiplies by the inverse of a triangle of `block`.
  template <Triangle Kind>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Block<T>& block, int width) {
    constexpr bool downward = Kind == Triangle::unit_lower || Kind == Triangle::lower;
    constexpr bool unit = Kind == Triangle::unit_lower || Kind == Triangle::unit_upper;
    TRELLIS_DEVICE_UNROLL
    for (int step = 0; step < strip_width; ++step) {
      const int r = downward ? step : strip_width - 1 - step;
      if (r >= width) continue;
      TRELLIS_DEVICE_UNROLL
      for (int earlier = 0; earlier < step; ++earlier) {
        const int c = downward ? earlier : strip_width - 1 - earlier;
        if (downward || c < width) values[r] = minus_product(values[r], block(r, c), values[c]);
      }
      if (!unit) values[r] = divide(values[r], block(r, r));
    }
  }
};

template <Triangle Kind, class T>
KOKKOS_FORCEINLINE_FUNCTION void solve_triangle(const Block<T>& block, int width, const Block<T>& column) {
  Segment<T> segment(column, width);
  segment.template solve<Kind>(block, width);
  segment.store(column, width);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void exchange(T& a, T& b) {
  const T was_a = a;
  a = b;
  b = was_a;
}

}  // namespace trellis::detail::in_kernel
