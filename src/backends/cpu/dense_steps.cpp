#include "backends/cpu/dense_steps.hpp"

#include "backends/cpu/dense_row.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// From so many columns on, a copy of the left operand with its lines adjacent pays for itself.
constexpr int fewest_packed_columns = 24;

template <class T>
bool has_plain_columns(const Input<T>& block) {
  return block.row_stride == 1 && !(is_complex<T> && block.is_conjugated);
}

template <class T>
bool is_plain_row(const Input<T>& block) {
  return has_plain_columns(block.transposed());
}

template <class T>
Lines<const T> lines_of(const Input<T>& block) {
  return {block.data, block.column_stride};
}

/// In scalars, for at most `tile_lines` columns. It leaves the reciprocals of the roots in `inverses`.
template <int N, class T>
TRELLIS_INLINE void factor_corner(const Block<T>& L, T* inverses) {
  using R = RealOf<T>;
  Array<Array<T, N>, N> S;
  const auto below = [](int c, const auto& body) TRELLIS_INLINE_LAMBDA {
    TRELLIS_UNROLL
    for (int r = c; r < N; ++r) body(r);
  };
  below(0, [&](int c) TRELLIS_INLINE_LAMBDA { below(c, [&](int r) TRELLIS_INLINE_LAMBDA { S[c][r] = L(r, c); }); });
  below(0, [&](int k) TRELLIS_INLINE_LAMBDA {
    const R root = portable::root_of_pivot(real_part(S[k][k]));
    const R inverse = 1 / root;
    L(k, k) = from_real<T>(root);
    inverses[k] = from_real<T>(inverse);
    below(k + 1, [&](int r) TRELLIS_INLINE_LAMBDA { L(r, k) = S[k][r] = S[k][r] * inverse; });
    below(k + 1, [&](int c) TRELLIS_INLINE_LAMBDA {
      below(c, [&](int r) TRELLIS_INLINE_LAMBDA { S[c][r] = minus_product(S[c][r], S[k][r], conjugate(S[k][c])); });
    });
  });
}

}  // namespace

/// Up to a tile's rows, padded with zeros to one vector.
template <class T>
struct DenseSteps<T>::Staged {
  alignas(cache_line_bytes) Array<T, tile_length<T> * staged_columns> values;

  Lines<T> lines() { return {values, tile_length<T>}; }

  Lines<T> load(const DenseSteps& steps, const Input<T>& from, Index rows, Index columns) {
    for (Index c = 0; c < columns && rows < width<T>; ++c) store(lines()[c], Vector<T>{});
    steps.copy(lines().as_columns(), from, static_cast<int>(rows), static_cast<int>(columns));
    return lines();
  }
};

template <class T>
void DenseSteps<T>::copy(const Block<T>& to, const Input<T>& from, int rows, int columns) const {
  if (rows == 0 || columns == 0) return;
  if (from.column_stride == -1 || to.column_stride == -1) {
    Tiles<T>::copy(reversed_columns(from.stored(), columns), reversed_columns(to, columns), rows, columns);
  } else {
    Tiles<T>::copy(from.stored(), to, rows, columns);
  }
  if (is_complex<T> && from.is_conjugated)
    this->for_each_place(rows, columns, [&](int r, int c) { to(r, c) = conjugate(to(r, c)); });
}

template <class T>
void DenseSteps<T>::subtract(const Block<T>& out, const Input<T>& from, const Input<T>& left, const Input<T>& right,
                             const Extents& extents) {
  const int columns = extents.columns;
  const int depth = extents.depth;
  if (extents.rows == 0 || columns == 0) return;
  if (extents.rows == 1 && out.column_stride == 1 && (depth == 0 || (is_plain_row(left) && OneRow<T>::takes(right)))) {
    for (int c = 0; c < columns && (from.data != out.data || from.is_conjugated); ++c)
      out.data[c] = from.data != nullptr ? from(0, c) : T{};
    if (depth > 0) OneRow<T>::subtract(out.data, left.data, right, columns, depth);
    return;
  }
  if (extents.rows < width<T> || out.row_stride != 1 || (from.data != nullptr && !has_plain_columns(from)))
    return subtract_staged(out, from, left, right, extents);

  const bool packs = depth > 0 && (!has_plain_columns(left) || columns >= fewest_packed_columns);
  Staged packed;
  for (int k = 0; k == 0 || k < depth; k += staged_columns) {
    RowTiles<T, T> tiles{{}, {}, {}, right.from(k, 0), columns, std::min(depth - k, staged_columns)};
    for_row_runs(extents.rows, width<T>, tile_vectors<T>, [&](Index first, Index rows) TRELLIS_INLINE_LAMBDA {
      tiles.out = {out.data + first, out.column_stride};
      tiles.from = k > 0 ? Lines<const T>(tiles.out) : lines_of(from.from(first, 0));
      tiles.left = packs ? Lines<const T>(packed.load(*this, left.from(first, k), rows, tiles.depth))
                         : lines_of(left.from(first, k));
      if (extents.is_lower) tiles.columns = std::min<Index>(columns, round_up(first + rows, tile_lines));
      tiles.run_rows(rows, this->expected_);
    });
  }
}

template <class T>
void DenseSteps<T>::subtract_staged(const Block<T>& out, const Input<T>& from, const Input<T>& left,
                                    const Input<T>& right, const Extents& extents) {
  Staged sums;
  Staged packed;
  for_row_runs(extents.rows, width<T>, tile_vectors<T>, [&](Index first, Index rows) {
    const Index end =
        std::min<Index>(extents.columns, extents.is_lower ? round_up(first + rows, tile_lines) : extents.columns);
    for (Index j = 0; j < end; j += staged_columns) {
      RowTiles<T, T> tiles{sums.lines(), {}, packed.lines(), {}, std::min<Index>(end - j, staged_columns)};
      if (from.data != nullptr) tiles.from = sums.load(*this, from.from(first, j), rows, tiles.columns);
      for (int k = 0; k == 0 || k < extents.depth; k += staged_columns) {
        tiles.depth = std::min(extents.depth - k, staged_columns);
        tiles.right = right.from(k, j);
        packed.load(*this, left.from(first, k), rows, tiles.depth);
        tiles.run_rows(std::max<Index>(rows, width<T>), this->expected_);
        tiles.from = tiles.out;
      }
      copy(out.from(first, j), sums.lines().as_columns(), static_cast<int>(rows), static_cast<int>(tiles.columns));
    }
  });
}

template <class T>
void DenseSteps<T>::divide(const Block<T>& X, const Input<T>& triangle, Divisor kind, int rows, int n) {
  if (rows == 0 || n == 0) return;
  if (rows == 1 && X.column_stride == 1) {
    if (kind == Divisor::upper && is_plain_row(triangle)) return OneRow<T>::divide_by_upper(X.data, triangle, n);
    if (kind == Divisor::lower && has_plain_columns(triangle.conjugated()))
      return OneRow<T>::divide_by_lower(X.data, triangle, n);
  }
  const Block<T> Y = is_lower(kind) ? reversed_columns(X, n) : X;
  const Input<T> U = is_lower(kind) ? triangle.reversed(n) : triangle;
  for (int first = 0; first < n; first += staged_columns) {
    const int count = std::min(n - first, staged_columns);
    const int known = kind == Divisor::upper_of_upper ? first : rows;
    if (first > 0) subtract(Y.from(0, first), Y.from(0, first), Y, U.from(0, first), {known, count, first});
    if (known < rows && first > 0)
      divide_by_upper(Y.from(0, first), U.from(first, first), Divisor::upper, known, count);
    if (kind == Divisor::upper_of_upper) {
      divide_by_upper(Y.from(first, first), U.from(first, first), kind, count, count);
    } else {
      divide_by_upper(Y.from(0, first), U.from(first, first), kind, rows, count);
    }
  }
}

template <class T>
void DenseSteps<T>::divide_by_upper(const Block<T>& X, const Input<T>& U, Divisor kind, int rows, int n) {
  Array<T, staged_columns> inverses;
  for (int c = 0; c < n; ++c) inverses[c] = kind == Divisor::unit_lower ? from_real<T>(1) : reciprocal(U(c, c));
  const bool stages = rows < width<T> || X.row_stride != 1 || n >= 2 * fewest_packed_columns;
  Staged staged;
  for_row_runs(rows, width<T>, tile_vectors<T>, [&](Index first, Index count) TRELLIS_INLINE_LAMBDA {
    const Index zeros = kind == Divisor::upper_of_upper ? first : 0;
    const Block<T> part = X.from(first, zeros);
    const Lines<T> lines =
        stages ? staged.load(*this, part, count, n - zeros) : Lines<T>{part.data, part.column_stride};
    RowTiles<T, T>{lines, lines, lines, U.from(zeros, zeros), n - zeros, 0, inverses + zeros}.run_rows(
        std::max<Index>(count, width<T>), this->expected_);
    if (stages) copy(part, lines.as_columns(), static_cast<int>(count), static_cast<int>(n - zeros));
  });
}

template <class T>
void DenseSteps<T>::factor(const CholeskyPanel<T>& panel) {
  // A strip of a small block has too few rows by itself, so it takes those under the block along.
  constexpr int largest_joined_block = 40;
  const Block<T> L = panel.diagonal();
  const int rows = panel.n <= largest_joined_block ? panel.rows() : panel.n;
  Array<T, tile_lines> inverses;
  for (int first = 0; first < panel.n; first += tile_lines) {
    const int count = std::min(panel.n - first, tile_lines);
    const Block<T> strip = L.from(first, first);
    if (first > 0) subtract(strip, strip, L.from(first, 0), adjoint_of(L.from(first, 0)), {rows - first, count, first});
    with_fixed<tile_lines>(count, [&]<int N>(Fixed<N>) TRELLIS_INLINE_LAMBDA { factor_corner<N>(strip, inverses); });
    const int rest = rows - first - count;
    if (rest < width<T>) {
      this->for_each_place(rest, count, [&](int r, int c) {
        T& entry = strip(count + r, c);
        for (int k = 0; k < c; ++k) entry = minus_product(entry, strip(count + r, k), conjugate(strip(c, k)));
        entry = entry * real_part(inverses[c]);
      });
      continue;
    }
    for_row_runs(rest, width<T>, tile_vectors<T>, [&](Index top, Index height) TRELLIS_INLINE_LAMBDA {
      const Lines<T> lines{&strip(count + top, 0), L.column_stride};
      RowTiles<T, T>{lines, lines, lines, adjoint_of(strip), count, 0, inverses}.run_rows(height, this->expected_);
    });
  }
  divide(panel.below(), adjoint_of(L), Divisor::upper, panel.rows() - rows, panel.n);
}

TRELLIS_INSTANTIATE(class DenseSteps)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
