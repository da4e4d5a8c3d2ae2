#pragma once

// What LU and Cholesky of a small system by one warp share. The first block column of a step is in shared memory, and
// the next diagonal block, the corner, is in registers.

#include "backends/gpu/front.hpp"

namespace trellis::detail::gpu {

/// A tile is `slab` rows by warp_width / 4 columns, and lane l holds rows 2 (l % 4) + {0, 1} of column l / 4.
inline constexpr int slab = 8;
inline constexpr int slab_columns = warp_width / 4;

/// In the largest shared memory of any card.
template <class Shared>
inline constexpr int warps_with_room_for = 228 * 1024 / (static_cast<int>(sizeof(Shared)) + 1100);

/// tile -= L U, where `l` and `u` are the first entries of `depth` columns of L and of this lane's column of U.
template <int Stride, class T>
TRELLIS_DEVICE void subtract_slab(T (&tile)[2], const T* l, const T* u, int depth, int lane) {
  const int pair = 2 * (lane % 4);
  if constexpr (has_matrix_instruction<T>) {
    // The instruction forms the transpose, U^T L^T.
    TRELLIS_DEVICE_UNROLL
    for (int e = 0; e < 2; ++e) {
      const bool inside = pair + e < depth;
      const T from_u = u[pair + e];
      const T from_l = l[(pair + e) * Stride + lane / 4];
      matrix_multiply_add(tile, inside ? -from_u : T{}, inside ? from_l : T{});
    }
  } else {
    for_first<slab>(depth, [&]<int k>(Constant<k>) {
      tile[0] = minus_product(tile[0], l[k * Stride + pair], u[k]);
      tile[1] = minus_product(tile[1], l[k * Stride + pair + 1], u[k]);
    });
  }
}

// Offsets stay within one small front, and 64-bit ones would cost registers.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)
template <class T, int Max>
class WarpTiles {
 public:
  /// Strides that are twice an odd number keep pairs aligned, and a lane for each column free of bank conflicts.
  static constexpr int tall = 2 * Max + 2;

 protected:
  TRELLIS_DEVICE explicit WarpTiles(int lane) : lane_(lane) {}

  /// Starts to copy the lower block to `left`.
  TRELLIS_DEVICE void start_step(int n, int m, T* left, const Block<const T>& lower) {
    n_ = n;
    m_ = m;
    bottom_ = pieces(n_, slab) * slab;
    if (n_ > 0 && m_ > 0) copy_in<tall>(left + bottom_, lower, m_, n_);
  }

  /// Moves the corner to the top of `left`, loads the next one, and waits for all copies.
  template <bool Lower>
  TRELLIS_DEVICE void turn_corner(T* left, const Block<const T>& diagonal) {
    each_corner_tile<Lower>(n_, [&](T(&tile)[2], int r, int c) {
      if (c + lane_ / 4 >= Max) return;
      T* place = left + (c + lane_ / 4) * tall + r + 2 * (lane_ % 4);
      place[0] = tile[0];
      place[1] = tile[1];
    });
    const Block<const T> next = diagonal.from(2 * (lane_ % 4), lane_ / 4);
    const int rows = m_ - 2 * (lane_ % 4);
    each_corner_tile<Lower>(m_, [&](T(&tile)[2], int r, int c) {
      const bool inside = c + lane_ / 4 < m_;
      tile[0] = inside && r < rows ? next(r, c) : T{};
      tile[1] = inside && r + 1 < rows ? next(r + 1, c) : T{};
    });
    wait_for_copies();
    sync_warp();
  }

  /// Short columns are copied several at a time, to keep the lanes busy.
  template <int Stride>
  TRELLIS_DEVICE void copy_in(T* to, const Block<const T>& from, int rows, int columns) const {
    for (int first = 0; first < rows; first += warp_width) {
      const int height = rows - first;
      const int bits = height <= 4 ? 2 : height <= 8 ? 3 : height <= 16 ? 4 : height <= 32 || warp_width == 32 ? 5 : 6;
      const int r = first + (lane_ & ((1 << bits) - 1));
      const int step = warp_width >> bits;
      const T* source = from.from(r, lane_ >> bits).data;
      TRELLIS_DEVICE_NO_UNROLL
      for (int c = lane_ >> bits; c < columns && r < rows; c += step, source += step * from.column_stride) {
        start_copy(to + c * Stride + r, source);
      }
    }
  }

  /// Visits the register tiles that a block of `size` reaches, or its lower triangle, with their first row and column.
  template <bool Lower, class Visit>
  TRELLIS_DEVICE void each_corner_tile(int size, const Visit& visit) {
    for_first<pieces(Max, slab_columns)>(pieces(size, slab_columns), [&]<int b>(Constant<b>) {
      for_first<Max / slab>(pieces(size, slab), [&]<int a>(Constant<a>) {
        if constexpr (!Lower || a * slab >= b * slab_columns) visit(corner_[b][a], a * slab, b * slab_columns);
      });
    });
  }

  /// Subtracts a whole panel, times `u`, from the rows [first, end) of this lane's column.
  TRELLIS_DEVICE void update_column(T* column, const T* panel, const T* u, int first, int end) const {
    T* own = column + 2 * (lane_ % 4);
    TRELLIS_DEVICE_NO_UNROLL
    for (int r = first; r < end; r += 2 * slab) {
      // Two tiles at once hide each other's latency. An odd one out is computed twice.
      const int other = r + slab < end ? r + slab : r;
      T a[2] = {own[r], own[r + 1]};
      T b[2] = {own[other], own[other + 1]};
      subtract_slab<tall>(a, panel + r, u, slab, lane_);
      subtract_slab<tall>(b, panel + other, u, slab, lane_);
      own[r] = a[0];
      own[r + 1] = a[1];
      own[other] = b[0];
      own[other + 1] = b[1];
    }
  }

  int lane_;
  int n_ = 0;
  int m_ = 0;
  int bottom_ = 0;  // the row of `left` where lower_i+1 starts

 private:
  T corner_[pieces(Max, slab_columns)][Max / slab][2]{};
};
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

}  // namespace trellis::detail::gpu
