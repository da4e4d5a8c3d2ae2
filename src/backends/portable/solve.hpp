#pragma once

// Substitution with the factors of factor.hpp, by a crew for each system and group of columns. It works in place in x,
// with the sweeps of the calls inside a kernel: L and then U, or U' and then L'.

#include <trellis/tridiagonal/detail/in_kernel/substitute.hpp>

#include "backends/backend.hpp"
#include "backends/portable/reflect.hpp"

namespace trellis::detail::portable {

/// It takes the systems that were factored by reflections, or the others.
template <class T, bool Reflected>
struct SolveSystems {
  /// The columns that share one pass over the factors.
  static constexpr std::int64_t group = 16;

  Factors<T> factors;
  Substitution<T> job;

  TRELLIS_INLINE std::int64_t groups() const { return (job.x.columns + group - 1) / group; }

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t item, std::byte* /*scratch*/) const {
    StoredRow<T> row(factors, item / groups());
    const std::int64_t s = row.system();
    if (!factors.holds(s) || factors.answers(s) == Reflected) return;
    const std::int64_t first = item % groups() * group;
    const std::int64_t columns = job.x.columns - first < group ? job.x.columns - first : std::int64_t{group};
    const bool failed = factors.outcomes[s].status != Status::ok;
    if (failed || job.b.values.data != job.x.values.data) start(crew, s, first, columns, failed);
    if (failed) return;

    const auto sweeps = [&]() -> in_kernel::Sweeps<Crew, T> {
      const Block<T> x = job.x.at(factors.geometry, s, row.index()).from(0, first);
      return {crew, front_of(row), x, columns, job.x.block_row_gap};
    };
    const auto step = [&](bool forward) {
      if (Reflected && forward != job.transposed) return apply_reflections(sweeps(), job.transposed);
      forward ? sweeps().forward(job.transposed) : sweeps().backward(job.transposed);
    };
    for (; row.exists(); row.advance()) {
      if (job.part != Sweep::backward) step(true);
    }
    for (row.retreat(); row.index() >= 0 && job.part != Sweep::forward; row.retreat()) step(false);
  }

 private:
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void start(const Crew& crew, std::int64_t s, std::int64_t first, std::int64_t columns,
                                         bool failed) const {
    const Geometry& geometry = factors.geometry;
    const bool has_gaps = job.b.block_row_gap != 0 || job.x.block_row_gap != 0;
    for (std::int64_t i = 0; i < geometry.rows(s) && (has_gaps || i == 0); ++i) {
      const Block<const T> b = job.b.at(geometry, s, i).from(0, first);
      const Block<T> x = job.x.at(geometry, s, i).from(0, first);
      in_kernel::for_each_place(
          crew, has_gaps ? geometry.size(s, i) : geometry.unknowns(s), columns,
          [&](std::int64_t r, std::int64_t c) { x(r, c) = failed ? not_a_number<T>() : b(r, c); });
    }
    crew.sync();
  }
};

}  // namespace trellis::detail::portable
