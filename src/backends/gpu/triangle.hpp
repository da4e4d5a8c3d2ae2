#pragma once

// Substitution with either factor of one panel's diagonal tile, a vector per lane.

#include "backends/gpu/tile.hpp"

namespace trellis::detail::gpu {

/// The columns eliminated together. A lane holds a row of the panel in registers, and two tiles fill 32 lanes.
inline constexpr int panel_width = 16;

/// Shared memory in which a warp turns two tiles into a vector per lane. The odd stride avoids bank conflicts.
inline constexpr int stage_stride = panel_width + 1;
inline constexpr int stage_values = 2 * panel_width * stage_stride;
template <class T>
using RowPerLane = Staged<T, stage_stride, 1>;
template <class T>
using ColumnPerLane = Staged<T, 1, stage_stride>;

/// The coefficients of the substitution  v_k *= t(k, k);  v_j -= v_k t(k, j) for j > k.  Rows are packed, and start on
/// an even column so that they are read in pairs.
template <class T>
struct Triangle {
  alignas(16) T values[panel_width * (panel_width + 2) / 2];

  static TRELLIS_DEVICE int index(int k, int j) { return k * panel_width - k * k / 2 + j; }
  TRELLIS_DEVICE T& operator()(int k, int j) { return values[index(k, j)]; }
  TRELLIS_DEVICE const T& operator()(int k, int j) const { return values[index(k, j)]; }

  /// Sets t(k, j) = entry(k, j) for k <= j < width, by one warp.
  template <class Entry>
  TRELLIS_DEVICE void fill(int width, int lane, const Entry& entry) {
    const int j = lane % panel_width;
    constexpr int together = warp_width / panel_width;
    TRELLIS_DEVICE_UNROLL
    for (int first = 0; first < panel_width; first += together) {
      const int k = first + lane / panel_width;
      if (k <= j && j < width) (*this)(k, j) = entry(k, j);
    }
  }

  /// For x L^T = v, where the strict lower triangle of `lu` is L.
  template <class Matrix>
  TRELLIS_DEVICE void fill_from_lower(const Matrix& lu, int width, int lane) {
    fill(width, lane, [&](int k, int j) { return k == j ? from_real<T>(1) : lu(j, k); });
  }

  /// Call after `fill` and a synchronization, if the diagonal was filled with pivots.
  TRELLIS_DEVICE void invert_diagonal(int width, int lane) {
    if (lane < width) (*this)(lane, lane) = fast_reciprocal((*this)(lane, lane));
  }
};

template <int Width, class T>
TRELLIS_DEVICE void substitute_in_registers(const Triangle<T>& t, int width, T* vector) {
  T v[Width];
  TRELLIS_DEVICE_UNROLL
  for (int j = 0; j < Width; ++j) v[j] = vector[j];
  for_first<Width>(width, [&]<int k>(Constant<k>) {
    v[k] = v[k] * t(k, k);
    vector[k] = v[k];
    TRELLIS_DEVICE_UNROLL
    for (int j = k + 1; j < Width; ++j) v[j] = minus_product(v[j], v[k], t(k, j));
  });
}

/// Entries from `width` on may hold anything, in `t` and in `vector`: they never reach the others.
template <class T>
TRELLIS_DEVICE void substitute(const Triangle<T>& t, int width, T* vector) {
  if (width <= panel_width / 2) {
    substitute_in_registers<panel_width / 2>(t, width, vector);
  } else {
    substitute_in_registers<panel_width>(t, width, vector);
  }
}

/// The same for a diagonal of pivots that have no safe reciprocal.
template <class T>
TRELLIS_DEVICE void substitute_by_division(const Triangle<T>& t, int width, T* vector) {
  TRELLIS_DEVICE_NO_UNROLL
  for (int k = 0; k < width; ++k) {
    vector[k] = divide(vector[k], t(k, k));
    for (int j = k + 1; j < width; ++j) vector[j] = minus_product(vector[j], vector[k], t(k, j));
  }
}

}  // namespace trellis::detail::gpu
