#pragma once

// Where the factors are. Step i eliminates the n columns of block row i from this front:
//
//                 n          m            p
//        n   diagonal(i)  upper(i)      fill(i)
//        m   lower(i+1)   diagonal(i+1) upper(i+1)
//
// It leaves L in the first block column and U in the first block row. Columns are taken in strips, and as in LAPACK's
// getrf a row exchange applies to the whole front. The fill is touched only once a row of the second block row has
// become a pivot. In a user's kernel it and the exchanges are kept in the workspace.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/arithmetic.hpp>
#include <trellis/tridiagonal/detail/in_kernel/memory.hpp>
#include <trellis/tridiagonal/outcome.hpp>

namespace trellis::detail::in_kernel {

/// Each pass over the front does this many eliminations, and a thread holds a row of a strip in registers.
inline constexpr int strip_width = 8;

/// The most members that share a search for a pivot. Every member then reads all that they found.
inline constexpr int most_searchers = 8;

template <class T>
struct Candidate {
  RealOf<T> weight;
  int row;
};

template <class T>
struct Workspace {
  struct Notes {
    Candidate<T> candidates[most_searchers];
    int saw_cancellation;
    Status status;
  };

  Notes* notes;
  T* strip;       ///< The strip being factored, column-major.
  T* pivot_rows;  ///< The strip's rows of U, column-major.
  T* fill;        ///< Block after block, column-major.
  int* pivots;    ///< For each block row: the front's row that each step took, then whether there is fill.

  KOKKOS_FUNCTION static std::size_t bytes(const Totals& totals) {
    return alignment + array_bytes<Notes>(1) + array_bytes<T>(totals.two_blocks * strip_width) +
           array_bytes<T>(totals.three_blocks * strip_width) + array_bytes<T>(totals.fill) +
           array_bytes<int>(totals.unknowns + totals.block_rows);
  }

  template <class Memory>
  KOKKOS_FUNCTION static Workspace in(const char* call, const Memory& memory, const Totals& totals) {
    Arena arena(call, memory, bytes(totals));
    // A strip has a column, so `pivot_rows` can spare one. The pivots get that room, for the sums that wait among them.
    const std::int64_t spare = totals.unknowns > 0 ? strip_width : 0;
    return {arena.take<Notes>(1), arena.take<T>(totals.two_blocks * strip_width),
            arena.take<T>(totals.three_blocks * strip_width - spare), arena.take<T>(totals.fill),
            arena.take<int>(totals.unknowns + totals.block_rows + spare)};
  }
};

/// A View of rank 1 or 2.
template <class View>
KOKKOS_FORCEINLINE_FUNCTION Block<typename View::value_type> block_of(const View& view) {
  Block<typename View::value_type> block{view.data(), static_cast<std::int64_t>(view.stride(0)), 0};
  if constexpr (View::rank() == 2) block.column_stride = static_cast<std::int64_t>(view.stride(1));
  return block;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Block<T> transposed(const Block<T>& block) {
  return {block.data, block.column_stride, block.row_stride};
}

/// Choosing member by member, and not between references, lets a GPU keep both blocks in registers.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Block<T> either(bool first, Block<T> a, Block<T> b) {
  return {first ? a.data : b.data, first ? a.row_stride : b.row_stride, first ? a.column_stride : b.column_stride};
}

/// One block column of a front.
template <class T>
struct BlockColumn {
  Block<T> top;
  Block<T> bottom;
};

template <class T>
struct Front {
  int n = 0;
  int m = 0;
  int p = 0;
  BlockColumn<T> left;
  BlockColumn<T> middle;
  BlockColumn<T> right;
  int* pivots = nullptr;  ///< Null for elimination without row exchanges.

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t fill_entries() const { return std::int64_t{n} * p; }

  /// Row r of the first block column, from column c on.
  KOKKOS_FORCEINLINE_FUNCTION Block<T> left_row(int r, int c) const {
    return either(r < n, left.top, left.bottom).from(r < n ? r : r - n, c);
  }

  /// The first or the second block row, from column c to the end of its block.
  KOKKOS_FORCEINLINE_FUNCTION Block<T> top_from(int c) const {
    return either(c < n, left.top, either(c < n + m, middle.top, right.top)).from(0, within_block(c));
  }
  KOKKOS_FORCEINLINE_FUNCTION Block<T> bottom_from(int c) const {
    return either(c < n, left.bottom, either(c < n + m, middle.bottom, right.bottom)).from(0, within_block(c));
  }
  KOKKOS_FORCEINLINE_FUNCTION int within_block(int c) const { return c < n ? c : c < n + m ? c - n : c - n - m; }
};

/// For block rows that follow each other, each stored column-major as [ lower | diagonal | upper | fill ]. The first
/// starts at `row`, and its lower block has `before` columns.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Front<T> stored_front(T* row, int before, int n, int m, int p, int* pivots) {
  const Block<T> top = Block<T>{row, 1, n}.from(0, before);
  const Block<T> bottom{top.from(0, std::int64_t{n} + m + p).data, 1, m};
  return {n,     m, p, {top, bottom}, {top.from(0, n), bottom.from(0, n)}, {top.from(0, n + m), bottom.from(0, n + m)},
          pivots};
}

template <class System>
KOKKOS_FORCEINLINE_FUNCTION int size_or_zero(const System& system, std::int64_t i) {
  return i < system.num_block_rows() ? system.block_size(i) : 0;
}

/// `fill` and `pivots` are those of block row i.
template <class System, class T>
KOKKOS_FORCEINLINE_FUNCTION Front<T> front_of(const System& system, std::int64_t i, T* fill, int* pivots) {
  Front<T> front;
  front.n = system.block_size(i);
  front.m = size_or_zero(system, i + 1);
  front.p = size_or_zero(system, i + 2);
  // The last front has no second block row. Any blocks will do in its place, as m is zero.
  const std::int64_t next = Kokkos::min(i + 1, system.num_block_rows() - 1);
  front.left = {block_of(system.diagonal(i)), block_of(system.lower(next))};
  front.middle = {block_of(system.upper(i)), block_of(system.diagonal(next))};
  front.right = {{fill, 1, front.n}, block_of(system.upper(next))};
  front.pivots = pivots;
  return front;
}

}  // namespace trellis::detail::in_kernel
