#pragma once

#include <trellis/tridiagonal/detail/in_kernel/factor.hpp>

#include "storage/factors.hpp"

namespace trellis::detail::portable {

/// Looks for the first row of A that is not finite, in a system that failed. An item is a position in the schedule.
template <class T>
struct DiagnoseSystems {
  MatrixAccess<T> A;
  Factors<T> factors;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t position, std::byte* /*scratch*/) const {
    const std::int64_t s = factors.schedule.system(position);
    if (factors.outcomes[s].status == Status::ok) return;
    for (std::int64_t i = 0; i < A.geometry.rows(s); ++i) {
      const int n = A.geometry.size(s, i);
      const int row = crew.first_where(n, [&](int r) { return !is_finite_row(s, i, r); });
      if (row == n) continue;
      in_kernel::once(crew, [&] { factors.outcomes[s] = {Status::not_finite, true, row, i}; });
      return;
    }
  }

  KOKKOS_FUNCTION bool is_finite_row(std::int64_t s, std::int64_t i, int r) const {
    bool finite = true;
    for (std::int64_t j = i - 1; j <= i + 1; ++j) {
      const int width = A.geometry.size(s, j);
      if (width == 0) continue;
      const Block<const T> block = A.block(s, i, j);
      for (int c = 0; c < width; ++c) finite = is_finite(block(r, c)) && finite;
    }
    return finite;
  }
};

}  // namespace trellis::detail::portable
