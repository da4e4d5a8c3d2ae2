#pragma once

#include <Kokkos_Macros.hpp>
#include <cstddef>

namespace trellis {

/// A few indices, extents or strides. Unlike Kokkos::Array it is subscripted with int, as dimensions are numbered.
template <class T, int N>
struct IndexArray {
  T entries[std::size_t{N}];

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int size() { return N; }
  KOKKOS_FORCEINLINE_FUNCTION constexpr T& operator[](int k) { return entries[k]; }
  KOKKOS_FORCEINLINE_FUNCTION constexpr const T& operator[](int k) const { return entries[k]; }

  KOKKOS_FUNCTION constexpr bool operator==(const IndexArray& other) const {
    for (int k = 0; k < N; ++k) {
      if (entries[k] != other.entries[k]) return false;
    }
    return true;
  }
};

}  // namespace trellis
