#pragma once

// The kernels that fill summaries, and stack two of them.

#include "distributed/summary.hpp"
#include "runtime/for_each_crew.hpp"

namespace trellis::detail::ranks {

template <class Crew, class To, class From>
KOKKOS_FUNCTION void copy_block(const Crew& crew, int rows, std::int64_t columns, const Block<To>& to,
                                const Block<From>& from) {
  in_kernel::for_each_place(crew, rows, columns, [&](std::int64_t r, std::int64_t c) { to(r, c) = from(r, c); });
}

/// Fills a summary from a Schur complement, but for the outermost blocks.
template <class T>
struct Summarize {
  Summary<T> summary;
  MatrixAccess<T> S;
  const RowReference<RealOf<T>>* references;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t s, std::byte* /*scratch*/) const {
    const Outline outline = summary.outlines[s];
    for (int i = 0; i < outline.rows; ++i) {
      for (int j = 0; j < outline.rows; ++j) {
        if (outline.size(i) == 0 || outline.size(j) == 0) continue;
        copy_block(crew, outline.size(i), outline.size(j), summary.block(outline, i, j - i), S.block(s, i, j));
      }
    }
    in_kernel::for_each_place(crew, outline.unknowns(), 1, [&](std::int64_t r, std::int64_t /*c*/) {
      summary.references[outline.unknown + r] = references[outline.unknown + r];
    });
  }
};

/// Completes the summary of a rank's own range with its end couplings, which also belong in the sums of their rows.
template <class T>
struct AddEnds {
  Summary<T> summary;
  RangeAccess<T> A;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t s, std::byte* /*scratch*/) const {
    const Outline outline = summary.outlines[s];
    for (int side = -1; side <= 1 && outline.rows > 0; side += 2) {
      const int i = side < 0 ? 0 : outline.rows - 1;
      if (outline.size(i) == 0 || outline.size(i + side) == 0) continue;
      const Block<const T> from = A.end(s, side, outline.size(i), outline.size(i + side));
      const Block<T> to = summary.block(outline, i, side);
      const std::int64_t first = outline.unknown + (i > 0 ? outline.size(0) : 0);
      crew.for_each(outline.size(i), [&](int r) {
        for (int c = 0; c < outline.size(i + side); ++c)
          summary.references[first + r].sum += magnitude(to(r, c) = from(r, c));
      });
      crew.sync();  // With one block row both ends add to the same sums.
    }
  }
};

/// Stacks two neighbouring summaries into a matrix of up to four block rows. The outermost blocks go straight to the
/// summary of both, unless they are the corners of a ring.
template <class T>
struct JoinSummaries {
  Summary<T> left;
  Summary<T> right;
  Summary<T> both;
  MatrixAccess<T> joined;
  RowReference<RealOf<T>>* references;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t s, std::byte* /*scratch*/) const {
    const Outline first = left.outlines[s];
    const Outline second = right.outlines[s];
    add(s, crew, left, first, 0, first.unknown + second.unknown);
    add(s, crew, right, second, first.rows, first.unknown + second.unknown + first.unknowns());
  }

  template <class Crew>
  KOKKOS_FUNCTION void add(std::int64_t s, const Crew& crew, const Summary<T>& half, const Outline& outline,
                           int first_row, std::int64_t first_unknown) const {
    const Outline outer = both.outlines[s];
    for (int i = 0; i < outline.rows; ++i) {
      for (int side = -1; side <= 1; ++side) {
        if (outline.size(i) == 0 || outline.size(i + side) == 0) continue;
        const std::int64_t j = joined.geometry.neighbour(s, first_row + i, side);
        const Block<T> to = j < 0                          ? both.block(outer, 0, side)
                            : j == joined.geometry.rows(s) ? both.block(outer, outer.rows - 1, side)
                                                           : writable(joined.beside(s, first_row + i, side));
        copy_block(crew, outline.size(i), outline.size(i + side), to, half.block(outline, i, side));
      }
    }
    in_kernel::for_each_place(crew, outline.unknowns(), 1, [&](std::int64_t r, std::int64_t /*c*/) {
      references[first_unknown + r] = half.references[outline.unknown + r];
    });
  }
};

/// Stacks the vectors of two neighbouring summaries in the same way, or takes them apart again.
template <class T>
struct JoinVectors {
  const Outline* left_outlines;
  const Outline* right_outlines;
  Block<T> left;
  Block<T> right;
  VectorAccess<T> joined;
  bool apart;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t s, std::byte* /*scratch*/) const {
    const Outline first = left_outlines[s];
    const Outline second = right_outlines[s];
    const Block<T> stack = joined.values.from(first.unknown + second.unknown, 0);
    move(crew, first.unknowns(), left.from(first.unknown, 0), stack);
    move(crew, second.unknowns(), right.from(second.unknown, 0), stack.from(first.unknowns(), 0));
  }

  template <class Crew>
  KOKKOS_FUNCTION void move(const Crew& crew, int rows, const Block<T>& half, const Block<T>& stack) const {
    copy_block(crew, rows, joined.columns, apart ? half : stack, apart ? stack : half);
  }
};

}  // namespace trellis::detail::ranks
