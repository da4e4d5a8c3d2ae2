#pragma once

// Applies a factored strip to the columns on its right. With the strip as [L1; L2] and those columns, after its row
// exchanges, as [B1; B2]:   U = inverse(L1) B1,   B2 -= L2 U.   The product is taken in register tiles.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/tridiagonal/detail/arithmetic.hpp>
#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>
#include <trellis/tridiagonal/detail/in_kernel/front.hpp>
#include <trellis/tridiagonal/detail/in_kernel/strip.hpp>
#include <trellis/tridiagonal/detail/in_kernel/triangle.hpp>

namespace trellis::detail::in_kernel {

inline constexpr int tile_columns = 4;

/// A GPU thread's tile takes at most 32 registers.
template <class T>
inline constexpr int gpu_tile_rows = sizeof(T) <= 8 ? 4 : 2;

KOKKOS_FORCEINLINE_FUNCTION constexpr int tiles_in(int extent, int tile) { return (extent + tile - 1) / tile; }

/// Applies the exchanges, and computes U up to the front's column `end`, in place and in `pivot_rows`. A member takes a
/// column.
template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION void solve_pivot_rows(const Crew& crew, const Front<T>& front, const Strip<T>& strip,
                                                  bool exchanged, int end, T* pivot_rows) {
  const int next = strip.first + strip.width;
  const auto exchange_rows = [&](int c) {
    const Block<T> top = front.top_from(c);
    const Block<T> bottom = front.bottom_from(c);
    for (int k = strip.first; k < next; ++k) {
      const int row = front.pivots[k];
      if (row != k) exchange(top(k, 0), row < front.n ? top(row, 0) : bottom(row - front.n, 0));
    }
  };
  if (exchanged) crew.for_each(strip.first, exchange_rows);
  crew.for_each(end - next, [&](int c) {
    if (exchanged) exchange_rows(next + c);
    const Block<T> top = front.top_from(next + c);
    Segment<T> column(top.from(strip.first, 0), strip.width);
    column.template solve<Triangle::unit_lower>(strip.values, strip.width);
    column.store(top.from(strip.first, 0), strip.width);
    column.store({pivot_rows + std::int64_t{c} * strip_width, 1, 0}, strip_width);
  });
}

/// Both columns share each load of L.
template <class T>
KOKKOS_INLINE_FUNCTION void update_two_columns(T* __restrict first, T* __restrict second, const T* __restrict L,
                                               std::int64_t step, const T* __restrict U, int rows) {
  for (int r = 0; r < rows; ++r) {
    T a = first[r];
    T b = second[r];
    for (int k = 0; k < strip_width; ++k) {
      a = minus_product(a, L[r + k * step], U[k]);
      b = minus_product(b, L[r + k * step], U[strip_width + k]);
    }
    first[r] = a;
    second[r] = b;
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION void update_column(T* __restrict column, std::int64_t stride, const T* __restrict L,
                                          std::int64_t step, const T* __restrict U, int rows) {
  for (int r = 0; r < rows; ++r) {
    T a = column[r * stride];
    for (int k = 0; k < strip_width; ++k) a = minus_product(a, L[r + k * step], U[k]);
    column[r * stride] = a;
  }
}

/// C -= L U, where C is part of one block and has at most `tile_columns` columns.
template <class T>
struct Product {
  Block<T> C;
  Block<T> L;
  const T* U;
  int rows;
  int columns;

  /// Columns past the last repeat it, and their results are dropped.
  KOKKOS_FORCEINLINE_FUNCTION const T* column_of_u(int c) const {
    return U + std::int64_t{c < columns ? c : columns - 1} * strip_width;
  }

  /// The rows first, first + step, ...: neighbouring threads read neighbouring entries of a column.
  KOKKOS_FORCEINLINE_FUNCTION void spread_tile(int first, int step) const {
    constexpr int height = gpu_tile_rows<T>;
    T tile[std::size_t{height}][tile_columns];
    TRELLIS_DEVICE_UNROLL
    for (int q = 0; q < height; ++q) {
      const int r = first + q * step;
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < tile_columns; ++c) tile[q][c] = r < rows && c < columns ? C(r, c) : T{};
    }
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < strip_width; ++k) {
      TRELLIS_DEVICE_UNROLL
      for (int q = 0; q < height; ++q) {
        const T l = L(Kokkos::min(first + q * step, rows - 1), k);
        TRELLIS_DEVICE_UNROLL
        for (int c = 0; c < tile_columns; ++c) tile[q][c] = minus_product(tile[q][c], l, column_of_u(c)[k]);
      }
    }
    TRELLIS_DEVICE_UNROLL
    for (int q = 0; q < height; ++q) {
      const int r = first + q * step;
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < tile_columns; ++c) {
        if (r < rows && c < columns) C(r, c) = tile[q][c];
      }
    }
  }

  /// All rows, in loops that the host's compiler vectorizes.
  KOKKOS_FORCEINLINE_FUNCTION void whole_columns() const {
    int c = 0;
    for (; C.row_stride == 1 && c + 1 < columns; c += 2) {
      update_two_columns(C.from(0, c).data, C.from(0, c + 1).data, L.data, L.column_stride, column_of_u(c), rows);
    }
    for (; c < columns; ++c) {
      update_column(C.from(0, c).data, C.row_stride, L.data, L.column_stride, column_of_u(c), rows);
    }
  }
};

/// B2 -= L2 U up to the front's column `end`. No tile straddles two blocks.
template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION void update_front(const Crew& crew, const Front<T>& front, const Strip<T>& strip, int end,
                                              const T* pivot_rows) {
  const int next = strip.first + strip.width;
  const int rest = front.n - next;  // Rows, and columns, of the diagonal block that are still to be eliminated.
  const int left_tiles = tiles_in(rest, tile_columns);
  const int inner_tiles = left_tiles + tiles_in(front.m, tile_columns);
  const int column_tiles = inner_tiles + tiles_in(end - front.n - front.m, tile_columns);
  const auto product = [&](bool top, int tile) -> Product<T> {
    const int c = tile < left_tiles    ? next + tile * tile_columns
                  : tile < inner_tiles ? front.n + (tile - left_tiles) * tile_columns
                                       : front.n + front.m + (tile - inner_tiles) * tile_columns;
    const int block_end = tile < left_tiles ? front.n : tile < inner_tiles ? front.n + front.m : end;
    return {either(top, front.top_from(c).from(next, 0), front.bottom_from(c)),
            strip.values.from(top ? strip.width : strip.width + rest, 0),
            pivot_rows + std::int64_t{c - next} * strip_width, top ? rest : front.m,
            Kokkos::min(block_end - c, int{tile_columns})};
  };

  const int top_tiles = tiles_in(rest, gpu_tile_rows<T>);
  const int bottom_tiles = tiles_in(front.m, gpu_tile_rows<T>);
  const auto one_tile = [&](int tile) {
    const int column_tile = tile / (top_tiles + bottom_tiles);
    const int row_tile = tile - column_tile * (top_tiles + bottom_tiles);
    const bool top = row_tile < top_tiles;
    product(top, column_tile).spread_tile(top ? row_tile : row_tile - top_tiles, top ? top_tiles : bottom_tiles);
  };
  const auto column_of_tiles = [&](int column_tile) {
    for (int half = 0; half < 2; ++half) product(half == 0, column_tile).whole_columns();
  };
  if constexpr (Crew::on_gpu) {
    crew.for_each((top_tiles + bottom_tiles) * column_tiles, one_tile);
  } else {
    crew.for_each(column_tiles, column_of_tiles);
  }
}

}  // namespace trellis::detail::in_kernel
