#pragma once

// One step of block LU in place, with partial pivoting over block rows i and i + 1; front.hpp has the storage.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>
#include <trellis/tridiagonal/detail/in_kernel/front.hpp>
#include <trellis/tridiagonal/detail/in_kernel/strip.hpp>
#include <trellis/tridiagonal/detail/in_kernel/update.hpp>
#include <trellis/tridiagonal/outcome.hpp>

namespace trellis::detail::in_kernel {

template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION void clear_fill(const Crew& crew, const Front<T>& front) {
  crew.for_each(front.fill_entries(), [&](std::int64_t k) { front.right.top.data[k] = T{}; });
  crew.sync();
}

struct Unwatched {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Strip<T>& /*strip*/, bool /*is_factored*/) const {}
};

/// The fill is written only if the result says `crossed`. Calls watch(strip, true) once a strip's columns of U are in
/// the front, and watch(strip, false) if it fails, when only the rows above it are.
template <class Crew, class T, class Watch = Unwatched>
KOKKOS_FORCEINLINE_FUNCTION StripResult factor_front(const Crew& crew, const Front<T>& front, const Workspace<T>& work,
                                                     const Watch& watch = {}) {
  bool has_fill = false;
  for (int first = 0; first < front.n; first += strip_width) {
    const Strip<T> strip(front, first, work.strip);
    load_strip(crew, front, strip);
    crew.sync();
    const StripResult result = factor_strip(crew, front, strip, work.notes->candidates);
    if (result.status != Status::ok) {
      watch(strip, false);
      return result;
    }
    if (result.crossed && !has_fill) clear_fill(crew, front);
    has_fill = has_fill || result.crossed;
    const int end = front.n + front.m + (has_fill ? front.p : 0);
    solve_pivot_rows(crew, front, strip, result.exchanged, end, work.pivot_rows);
    store_strip(crew, front, strip);
    crew.sync();
    watch(strip, true);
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

}  // namespace trellis::detail::in_kernel
