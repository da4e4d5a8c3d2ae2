#pragma once

// What a node of the tree leaves of each system: its first block row, unless that is the system's first, and its last,
// unless that is the system's last. Each is stored column-major as [ lower | diagonal | upper ], where the outermost
// blocks couple to other nodes, and are still those of the user's matrix.

#include <cstdint>
#include <span>
#include <trellis/distributed/detail/ranges.hpp>
#include <vector>

#include "distributed/ranges.hpp"
#include "methods/partitioned/reduction.hpp"
#include "runtime/for_each_crew.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::ranks {

/// One system of a summary.
struct Outline {
  int rows = 0;
  int sizes[4] = {};  ///< Of the block row before, of its own, and of the one after.
  std::int64_t value = 0;
  std::int64_t unknown = 0;

  TRELLIS_INLINE int size(int i) const { return sizes[i + 1]; }
  TRELLIS_INLINE std::int64_t row_values(int i) const {
    return size(i) * (std::int64_t{size(i - 1)} + size(i) + size(i + 1));
  }
  TRELLIS_INLINE int unknowns() const { return (rows > 0 ? size(0) : 0) + (rows > 1 ? size(1) : 0); }
};

/// An outline for each system, and one that holds the totals.
inline std::vector<Outline> outlines_of(const Node& node) {
  std::vector<Outline> outlines(1);
  for (const Stretch& stretch : node) {
    Outline& outline = outlines.back();
    outline.sizes[0] = stretch.before.size;
    if (stretch.rows > 0 && stretch.before.exists()) outline.sizes[++outline.rows] = stretch.first.size;
    if (stretch.rows > outline.rows && stretch.after.exists()) outline.sizes[++outline.rows] = stretch.last.size;
    outline.sizes[outline.rows + 1] = stretch.after.size;
    Outline next{.value = outline.value, .unknown = outline.unknown + outline.unknowns()};
    for (int i = 0; i < outline.rows; ++i) next.value += outline.row_values(i);
    outlines.push_back(next);
  }
  return outlines;
}

template <class T>
struct Summary {
  using Reference = RowReference<RealOf<T>>;

  const Outline* outlines = nullptr;
  T* values = nullptr;
  Reference* references = nullptr;  ///< They follow the values, and travel in one message with them.
  std::int64_t unknowns = 0;
  std::int64_t length = 0;  ///< Of that message, in values.

  static Summary carve(Carver& carver, const std::vector<Outline>& on_host) {
    const Outline& totals = on_host.back();
    Summary summary;
    summary.outlines = carver.upload(on_host);
    summary.unknowns = totals.unknown;
    summary.length = totals.value + totals.unknown * std::int64_t{sizeof(Reference) / sizeof(T)};
    summary.values = carver.take<T>(summary.length).data();
    if (summary.values != nullptr) summary.references = reinterpret_cast<Reference*>(summary.values + totals.value);
    return summary;
  }

  std::span<T> message() const { return {values, static_cast<std::size_t>(length)}; }

  TRELLIS_INLINE Block<T> block(const Outline& outline, int i, int side) const {
    const Block<T> row{values + outline.value + (i > 0 ? outline.row_values(0) : 0), 1, outline.size(i)};
    return row.from(0, (side >= 0 ? outline.size(i - 1) : 0) + (side > 0 ? outline.size(i) : 0));
  }
};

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
  EndBlocks<T> before;
  EndBlocks<T> after;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t s, std::byte* /*scratch*/) const {
    const Outline outline = summary.outlines[s];
    for (int side = -1; side <= 1 && outline.rows > 0; side += 2) {
      const int i = side < 0 ? 0 : outline.rows - 1;
      const Block<const T> from = (side < 0 ? before : after).block(s, outline.size(i), outline.size(i + side));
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
/// summary of both.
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
        const int j = first_row + i + side;
        const Block<T> to = j < 0                          ? both.block(outer, 0, side)
                            : j == joined.geometry.rows(s) ? both.block(outer, outer.rows - 1, side)
                                                           : writable(joined.block(s, first_row + i, j));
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

/// An item is an element.
template <class T>
struct CopyVectors {
  std::int64_t rows;
  Block<T> to;
  Block<T> from;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    to(item % rows, item / rows) = from(item % rows, item / rows);
  }
};

}  // namespace trellis::detail::ranks
