#pragma once

// Step i of the blocked kernels works in place on two block rows of the stored factors (see Format::block_rows):
//             n columns     `right` columns
//   n rows  [ S_i           upper_i       (fill)      ]   top
//   m rows  [ lower_i+1     diagonal_i+1  (upper_i+1) ]   bottom
// Step -1 has n = 0, and only brings in the first block row.

#include <cstdint>

#include "backends/gpu/tile.hpp"

namespace trellis::detail::gpu {

/// The block sizes of one system; zero before its first block row and after its last.
struct SystemSizes {
  const Offsets& first_unknown;
  std::int64_t first_row;
  int rows;

  TRELLIS_DEVICE SystemSizes(const Geometry& geometry, std::int64_t s)
      : first_unknown(geometry.first_unknown),
        first_row(geometry.first_row[s]),
        rows(static_cast<int>(geometry.rows(s))) {}

  TRELLIS_DEVICE int operator[](std::int64_t i) const {
    return i >= 0 && i < rows ? static_cast<int>(first_unknown.length(first_row + i)) : 0;
  }
};

template <class T>
struct Front {
  T* block_row;  ///< Where block row i is stored.
  int previous;  ///< The size of block row i - 1.
  int n;
  int m;
  int right;

  static TRELLIS_DEVICE Front at(const SystemSizes& sizes, std::int64_t i, T* block_row, bool fill) {
    const int m = sizes[i + 1];
    return {block_row, sizes[i - 1], sizes[i], m, m + (fill ? sizes[i + 2] : 0)};
  }

  /// The front of step i + 1, when there is no fill.
  TRELLIS_DEVICE Front next(int size_after) const { return {bottom().data, n, m, size_after, size_after}; }

  TRELLIS_DEVICE std::int64_t stored_values() const { return std::int64_t{n} * (previous + n + right); }

  /// Its negative columns are L_i,i-1.
  TRELLIS_DEVICE Columns<T> top() const { return {block_row + std::int64_t{n} * previous, n}; }
  TRELLIS_DEVICE Columns<T> bottom() const { return {block_row + stored_values(), m}; }
};

/// A run of rows or columns that lies wholly in the first n, or wholly past them.
struct Run {
  bool past;  ///< It is in `bottom`, or among the `right` columns.
  int start;  ///< Counted from there.
  int size;
};

/// Cuts [first, n) and then the `more` that follow into runs of at most Size.
template <int Size>
struct Runs {
  int first;
  int n;
  int more;

  TRELLIS_DEVICE int count() const { return pieces(n - first, Size) + pieces(more, Size); }

  TRELLIS_DEVICE Run operator[](int index) const {
    const int inside = pieces(n - first, Size);
    const bool past = index >= inside;
    const int start = past ? (index - inside) * Size : first + index * Size;
    return {past, start, smaller(Size, (past ? more : n) - start)};
  }
};

/// The rows of a run, from column 0 of the front.
template <class T>
TRELLIS_DEVICE Columns<T> rows_of(const Front<T>& front, const Run& run) {
  return (run.past ? front.bottom() : front.top()).from(run.start, 0);
}

template <class T>
TRELLIS_DEVICE int first_column(const Front<T>& front, const Run& run) {
  return run.past ? front.n + run.start : run.start;
}

/// Where a tile is stored.
template <class T>
TRELLIS_DEVICE Block<const T> stored(const Front<T>& front, const Run& rows, const Run& columns) {
  const Columns<T> place = rows_of(front, rows).from(0, first_column(front, columns));
  return {place.data, 1, place.stride};
}

/// Without pivoting, three quarters of the front are not copied first: their first update reads A and writes the
/// factors. This says where a tile's present values are.
template <class T>
class FrontSource {
 public:
  /// Everything is in the front.
  TRELLIS_DEVICE explicit FrontSource(const MatrixAccess<T>& A) : A_(&A) {}

  /// Only S_i is.
  TRELLIS_DEVICE FrontSource(const MatrixAccess<T>& A, std::int64_t s, std::int64_t i)
      : A_(&A),
        lower_(A.below.block(s, i < 0 ? 0 : i, 0, 0).data),
        diagonal_(A.on.block(s, i + 1, 0, 0).data),
        upper_(A.above.block(s, i < 0 ? 0 : i, 0, 0).data) {}

  /// The same for step i + 1, without reading a table.
  TRELLIS_DEVICE FrontSource next(const Front<T>& front, int i) const {
    FrontSource moved = *this;
    moved.diagonal_ = A_->on.after(diagonal_, front.m, front.m);
    if (i >= 0) {
      moved.lower_ = A_->below.after(lower_, front.m, front.n);
      moved.upper_ = A_->above.after(upper_, front.n, front.m);
    }
    return moved;
  }

  TRELLIS_DEVICE Block<const T> lower(const Front<T>& f) const { return A_->below.strided(lower_, f.m, f.n); }
  TRELLIS_DEVICE Block<const T> diagonal(const Front<T>& f) const { return A_->on.strided(diagonal_, f.m, f.m); }
  TRELLIS_DEVICE Block<const T> upper(const Front<T>& f) const { return A_->above.strided(upper_, f.n, f.m); }

  TRELLIS_DEVICE Block<const T> operator()(const Front<T>& front, const Run& rows, const Run& columns) const {
    if (diagonal_ == nullptr || !(rows.past || columns.past)) return stored(front, rows, columns);
    return (!rows.past ? upper(front) : !columns.past ? lower(front) : diagonal(front)).from(rows.start, columns.start);
  }

 private:
  const MatrixAccess<T>* A_;
  const T* lower_ = nullptr;
  const T* diagonal_ = nullptr;
  const T* upper_ = nullptr;
};

}  // namespace trellis::detail::gpu
