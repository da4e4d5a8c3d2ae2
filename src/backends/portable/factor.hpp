#pragma once

// Block LU of one system by a crew, in the place of its factors. Step i copies block row i + 1 of A there, and
// eliminates the first block column of
//   [ S_i        upper_i       (fill)      ]
//   [ lower_i+1  diagonal_i+1  (upper_i+1) ]
// with the steps of the calls inside a kernel. Without pivots, block row i then takes the stability test.

#include <trellis/tridiagonal/detail/in_kernel/factor.hpp>
#include <trellis/tridiagonal/detail/in_kernel/sizes.hpp>

#include "runtime/for_each_crew.hpp"
#include "storage/row_growth.hpp"
#include "storage/stored_row.hpp"

namespace trellis::detail::portable {

/// The front of the step that eliminates `row`.
template <class T>
TRELLIS_INLINE in_kernel::Front<T> front_of(const StoredRow<T>& row) {
  return in_kernel::stored_front(row.column(-row.before()), row.before(), row.n(), row.after(), row.fill(),
                                 row.pivots());
}

/// The largest entry in column k of U.
template <class T>
TRELLIS_INLINE RealOf<T> tallest_in_u(const StoredRow<T>& row, int k) {
  RealOf<T> most = 0;
  row.for_column_of_u(k, [&](const T* entries, int count, int /*rows_back*/) {
    most = Kokkos::max(most, in_kernel::tallest_in(Block<const T>{entries, 1, 0}, count, 0, RealOf<T>{0}));
  });
  return most;
}

/// A crew's scratch, for blocks of at most n.
template <class T>
struct FactorScratch {
  in_kernel::Workspace<T> work;
  RealOf<T>* u_sums;  ///< The row sums of |U| in the block row before and in this one, which starts at n.
  RealOf<T>* spare;   ///< The memory of `work`, between steps.
  unsigned* findings;

  static std::int64_t bytes(std::int64_t n) {
    constexpr std::int64_t line = 64;
    const auto values = static_cast<std::size_t>((5 * in_kernel::strip_width + 2) * n);
    return static_cast<std::int64_t>(notes_bytes + values * sizeof(T) + sizeof(unsigned) + line - 1) / line * line;
  }

  TRELLIS_INLINE FactorScratch(std::byte* memory, std::int64_t n) {
    T* const strip = reinterpret_cast<T*>(memory + notes_bytes);
    work = {reinterpret_cast<Notes*>(memory), strip, strip + 2 * n * in_kernel::strip_width, nullptr, nullptr};
    spare = reinterpret_cast<RealOf<T>*>(strip);
    u_sums = reinterpret_cast<RealOf<T>*>(strip + 5 * n * in_kernel::strip_width);
    findings = reinterpret_cast<unsigned*>(u_sums + 2 * n);
  }

 private:
  using Notes = typename in_kernel::Workspace<T>::Notes;
  static constexpr std::size_t notes_bytes = in_kernel::array_bytes<Notes>(1);
};

template <class T>
Crews factor_crews(std::int64_t systems, int largest_block) {
  return {systems, largest_block, FactorScratch<T>::bytes(largest_block)};
}

/// Copies a block row of A to the place of its factors.
template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION void load_block_row(const Crew& crew, const MatrixAccess<T>& A, const StoredRow<T>& row) {
  for (int side = -1; side <= 1 && row.n() > 0; ++side) {
    const int columns = side < 0 ? row.before() : side == 0 ? row.n() : row.after();
    if (columns == 0) continue;
    const Block<const T> from = A.block(row.system(), row.index(), row.index() + side);
    T* const to = row.column(side < 0 ? -columns : side * row.n());
    const std::int64_t n = row.n();
    if (from.row_stride == 1 && from.column_stride == n) {
      crew.for_each(n * columns, [&](std::int64_t e) { to[e] = from.data[e]; });
    } else {
      in_kernel::for_each_place(crew, n, columns, [&](std::int64_t r, std::int64_t c) { to[r + c * n] = from(r, c); });
    }
  }
}

/// An item is a position in the schedule.
template <class T>
struct FactorSystems {
  using R = RealOf<T>;

  MatrixAccess<T> A;
  Factors<T> factors;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t position, std::byte* memory) const {
    const FactorScratch<T> scratch(memory, factors.largest_block);
    const Outcome outcome = eliminate(crew, position, scratch);
    in_kernel::once(crew, [&] {
      const std::int64_t s = factors.schedule.system(position);
      if (factors.format == Format::pivoted_rows) {
        factors.outcomes[s] = outcome;
      } else {
        factors.record_attempt(s, {outcome.status == Status::ok ? *scratch.findings : Verdict::unsound});
      }
    });
  }

  /// Returns the pivot that failed, if one did. Without pivots it leaves the verdict in the scratch.
  template <class Crew>
  KOKKOS_FUNCTION Outcome eliminate(const Crew& crew, std::int64_t position, const FactorScratch<T>& scratch) const {
    StoredRow<T> row(factors, position);
    in_kernel::once(crew, [&] { *scratch.findings = 0; });
    load_block_row(crew, A, row);
    while (row.exists()) {
      StoredRow<T> next = row;
      next.advance();
      load_block_row(crew, A, next);
      crew.sync();
      const in_kernel::StripResult result = in_kernel::factor_stored_front(crew, front_of(row), scratch.work);
      if (result.status != Status::ok) return {result.status, true, result.failed_row, row.index()};
      if (factors.format != Format::pivoted_rows && judge(crew, row, scratch).rejected()) break;
      row = next;
    }
    return {Status::ok, true};
  }

  /// The stability test on finished factors without pivots.
  template <class Crew>
  KOKKOS_FUNCTION Verdict judge_system(const Crew& crew, std::int64_t position, const FactorScratch<T>& scratch) const {
    in_kernel::once(crew, [&] { *scratch.findings = 0; });
    Verdict verdict;
    for (StoredRow<T> row(factors, position); row.exists() && !verdict.rejected(); row.advance()) {
      crew.sync();
      verdict = judge(crew, row, scratch);
    }
    crew.sync();
    return verdict;
  }

 private:
  /// The verdict so far, with a finished block row. Every member gets the same.
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION Verdict judge(const Crew& crew, const StoredRow<T>& row,
                                            const FactorScratch<T>& scratch) const {
    R* const u_sums = scratch.u_sums + factors.largest_block;
    const T* const lu = row.column(0);
    if constexpr (Crew::alone) {
      Verdict all{*scratch.findings};
      if (row.n() > 0)
        judge_rows(all, A, row.system(), row.index(), lu, row.before(), row.n(), row.after(), u_sums, scratch.spare);
      *scratch.findings = all.findings;
    } else {
      crew.for_each(row.n(), [&](int r) { u_sums[r] = upper_row_sum(lu, row.n(), row.n() + row.after(), r, r); });
      crew.sync();
      crew.for_each(row.n(), [&](int r) {
        Verdict own;
        judge_row(own, A, row.system(), row.index(), lu, row.before(), row.n(), row.after(), r, u_sums);
        if (own.findings != 0) Kokkos::atomic_or(scratch.findings, own.findings);
      });
      crew.sync();
    }
    crew.for_each(row.n(), [&](int r) { u_sums[r - row.n()] = u_sums[r]; });
    return {*scratch.findings};
  }
};

}  // namespace trellis::detail::portable
