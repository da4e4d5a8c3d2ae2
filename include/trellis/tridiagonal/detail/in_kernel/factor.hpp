#pragma once

// Block LU in place, with partial pivoting over block rows i and i + 1; front.hpp has the storage. A block row is
// screened for entries that are not finite just before it is first overwritten, which also brings it into cache.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>
#include <trellis/tridiagonal/detail/in_kernel/front.hpp>
#include <trellis/tridiagonal/detail/in_kernel/strip.hpp>
#include <trellis/tridiagonal/detail/in_kernel/update.hpp>
#include <trellis/tridiagonal/outcome.hpp>

namespace trellis::detail::in_kernel {

/// Sets `flag` if the View holds a NaN or an infinity.
template <class Crew, class View>
KOKKOS_FORCEINLINE_FUNCTION void screen_block(const Crew& crew, const View& view, int* flag) {
  using T = typename View::value_type;
  const Block<T> block = block_of(view);
  const int rows = view.extent_int(0);
  const int columns = view.extent_int(1);
  const auto part_of_row = [&](int part) {
    const int c = part / rows * strip_width;
    const Segment<T> row(transposed(block.from(part % rows, c)), columns - c);
    bool finite = true;
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < strip_width; ++k) finite = finite && is_finite(row.values[k]);
    if (!finite) Kokkos::atomic_store(flag, 1);
  };
  const auto column = [&](int c) {
    std::int64_t count = 0;
    for (int r = 0; r < rows; ++r) count += is_finite(block(r, c)) ? 0 : 1;
    if (count != 0) Kokkos::atomic_store(flag, 1);
  };
  if constexpr (Crew::on_gpu) {
    crew.for_each(rows * tiles_in(columns, strip_width), part_of_row);
  } else {
    crew.for_each(columns, column);
  }
}

/// The first row before `end` that is not finite, or else `end`.
template <class View>
KOKKOS_INLINE_FUNCTION int first_row_not_finite(const View& view, int end) {
  for (int r = 0; r < end; ++r) {
    for (int c = 0; c < view.extent_int(1); ++c) {
      if (!is_finite(view(r, c))) return r;
    }
  }
  return end;
}

/// The first row of block row i that is not finite, or -1. `flag` must be clear. Syncs.
template <class Crew, class System>
KOKKOS_FORCEINLINE_FUNCTION int screen_block_row(const Crew& crew, const System& system, std::int64_t i, int* flag) {
  const auto lower = system.lower(i);
  const auto diagonal = system.diagonal(i);
  const auto upper = system.upper(i);
  screen_block(crew, lower, flag);
  screen_block(crew, diagonal, flag);
  screen_block(crew, upper, flag);
  crew.sync();
  const bool found = *flag != 0;
  crew.sync();  // The next screening may set the flag.
  if (!found) return -1;
  return first_row_not_finite(lower, first_row_not_finite(diagonal, first_row_not_finite(upper, upper.extent_int(0))));
}

template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION void clear_fill(const Crew& crew, const Front<T>& front) {
  crew.for_each(front.fill_entries(), [&](std::int64_t k) { front.right.top.data[k] = T{}; });
  crew.sync();
}

/// The fill is written only if the result says `crossed`.
template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION StripResult factor_front(const Crew& crew, const Front<T>& front,
                                                     const Workspace<T>& work) {
  bool has_fill = false;
  for (int first = 0; first < front.n; first += strip_width) {
    const Strip<T> strip(front, first, work.strip);
    load_strip(crew, front, strip);
    crew.sync();
    const StripResult result = factor_strip(crew, front, strip, work.notes->candidates);
    if (result.status != Status::ok) return result;
    if (result.crossed && !has_fill) clear_fill(crew, front);
    has_fill = has_fill || result.crossed;
    const int end = front.n + front.m + (has_fill ? front.p : 0);
    solve_pivot_rows(crew, front, strip, result.exchanged, end, work.pivot_rows);
    store_strip(crew, front, strip);
    crew.sync();
    update_front(crew, front, strip, end, work.pivot_rows);
    crew.sync();
  }
  return {.crossed = has_fill};
}

/// The same for a `stored_front`, whose fill is always read.
template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION StripResult factor_stored_front(const Crew& crew, const Front<T>& front,
                                                            const Workspace<T>& work) {
  const StripResult result = factor_front(crew, front, work);
  if (result.status == Status::ok && !result.crossed && front.p > 0) clear_fill(crew, front);
  return result;
}

/// Syncs first and last. Every member gets the same outcome.
template <class Crew, class System, class T>
KOKKOS_INLINE_FUNCTION Outcome factor(const Crew& crew, const System& system, const Workspace<T>& work) {
  crew.sync();
  once(crew, [&] { work.notes->saw_not_finite = 0; });
  crew.sync();

  Outcome outcome{Status::ok, true};
  T* fill = work.fill;
  int* pivots = work.pivots;
  const std::int64_t block_rows = system.num_block_rows();
  // Screening runs one block row ahead. It goes on after a pivot has failed, since its finding takes precedence.
  for (std::int64_t i = -1; i < block_rows; ++i) {
    const int row = i + 1 < block_rows ? screen_block_row(crew, system, i + 1, &work.notes->saw_not_finite) : -1;
    if (row >= 0) {
      outcome = {Status::not_finite, true, row, i + 1};
      break;
    }
    if (i < 0 || outcome.status != Status::ok) continue;
    const Front<T> front = front_of(system, i, fill, pivots);
    const StripResult result = factor_front(crew, front, work);
    if (result.status != Status::ok) outcome = {result.status, true, result.failed_row, i};
    once(crew, [&] { pivots[front.n] = result.crossed ? 1 : 0; });
    fill += front.fill_entries();
    pivots += front.n + 1;
  }
  once(crew, [&] { work.notes->status = outcome.status; });
  crew.sync();
  return outcome;
}

}  // namespace trellis::detail::in_kernel
