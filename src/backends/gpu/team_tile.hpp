#pragma once

// A square tile in the registers of a team, 16 rows in each warp, and the two steps of a left-looking elimination:
//   C -= left right(0 : depth, :),   and then   X triangle = C,   where the triangle is right(depth :, :).
// A warp reads its own rows of `left`. The team streams `right` through shared memory, a chunk ahead of its use, and
// the triangle is the end of that stream. Beyond the tile's edges there are zeros up to a whole fragment, and then
// anything. The order of the arithmetic does not depend on the tile's size.

#include "backends/gpu/fragment.hpp"

namespace trellis::detail::gpu {

/// A tile of this edge takes 64 registers of a thread, or half as many if it is of floats.
template <class T>
inline constexpr int full_tile = sizeof(T) <= 8 ? 64 : 32;

/// The warps of a multiprocessor that leave a thread the registers for such a tile and its operands. With more, the
/// spills cost what the warps gain.
template <class T>
inline constexpr int resident_tile_warps = sizeof(T) == 4   ? 16
                                           : sizeof(T) == 8 ? 12
                                                            : 8;

template <class T, int Size>
class TeamTile {
 public:
  static constexpr int warps = Size / fragment_rows;
  static constexpr int across = Size / fragment_width;
  /// A chunk's products take about as long as the next one's loads, and two chunks fit the shared memory.
  static constexpr int chunk_slabs = 4;
  static constexpr int chunk = chunk_slabs * fragment_width;

  /// Eight rows of a right operand.
  using Slab = Square<T>[across];
  struct Shared {
    Slab chunks[2][chunk_slabs];
    Square<T> rows[warps][2];  ///< Where a warp turns a fragment into a row for each lane.
    typename Square<T>::Column inverses[warps][chunk_slabs];
  };

  TRELLIS_DEVICE TeamTile(int rows, int columns, int warp, int lane, Shared& shared)
      : shared_(shared), rows_(rows), columns_(columns), warp_(warp), lane_(opaque(lane)) {}

  /// This lane's row h.
  TRELLIS_DEVICE int row(int h) const { return warp_ * fragment_rows + (lane_ >> 2) + h * rows_at_once; }
  TRELLIS_DEVICE bool has_row(int h) const { return row(h) < rows_; }

  TRELLIS_DEVICE void clear() {
    TRELLIS_DEVICE_UNROLL
    for (Fragment<T>& part : parts_) part = {};
  }

  template <class Matrix>
  TRELLIS_DEVICE void load(const Matrix& from) {
    Matrix own = at_lane(from);
    clear();
    if (!has_rows()) return;
    for_first<across / 2>(pieces(columns_, 2 * fragment_width), [&]<int g>(Constant<g>) {
      TRELLIS_DEVICE_UNROLL
      for (int j = 2 * g; j < 2 * g + 2; ++j) parts_[j] = read(own, columns_ - j * fragment_width);
    });
    detach();
  }

  template <class Matrix>
  TRELLIS_DEVICE void store(const Matrix& to) {
    Matrix own = at_lane(to);
    detach();
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < across; ++j) write(parts_[j], own, 0, columns_ - j * fragment_width);
  }

  /// It synchronizes the team before it reads either operand.
  template <class Left, class Right>
  TRELLIS_DEVICE void subtract_product(const Left& left, const Right& right, int depth, bool then_solves) {
    const int after = then_solves ? columns_ : 0;
    sync_team();
    fetch(right, depth > 0 ? depth : after);
    if (depth <= 0) return;
    Left own = at_lane(left);
    Fragment<T> coming[chunk_slabs];
    TRELLIS_DEVICE_UNROLL
    for (int s = 0; s < chunk_slabs; ++s) coming[s] = read(own, depth - s * fragment_width);

    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < depth; first += chunk) {
      const Slab* slabs = receive();
      const int next = smaller(first + chunk, depth);
      fetch(right.from(next, 0), next < depth ? depth - next : after);
      if (!has_rows()) continue;
      for_first<chunk_slabs>(pieces(depth - first, fragment_width), [&]<int s>(Constant<s>) {
        const LeftOperand<T> operand(coming[s], lane_);
        for_first<across / group>(pieces(columns_, group * fragment_width), [&]<int g>(Constant<g>) {
          TRELLIS_DEVICE_UNROLL
          for (int j = g * group; j < (g + 1) * group; ++j) parts_[j] = operand.subtract_from(parts_[j], slabs[s][j]);
        });
        coming[s] = read(own, depth - next - s * fragment_width);
      });
    }
  }

  /// Follows a `subtract_product` that `then_solves`, and writes X to `to`. Lane l, if it is below 16, gets what it saw
  /// of its warp's row l. Unless `Any`, the pivots have safe reciprocals.
  template <bool Any, class Right, class Matrix>
  TRELLIS_DEVICE Screening<T> solve(const Right& triangle, bool is_unit, const Matrix& to) {
    Matrix own = at_lane(to);
    Square<T>* const stage = shared_.rows[warp_];
    Screening<T> screening;
    TRELLIS_DEVICE_NO_UNROLL
    for (int start = 0; start < columns_; start += chunk) {
      const Slab* slabs = receive();
      if constexpr (chunk < Size) fetch(triangle.from(start + chunk, 0), columns_ - start - chunk, start + chunk);
      if (!has_rows()) continue;
      const bool is_safe = invert_pivots<Any>(slabs, start, is_unit);
      TRELLIS_DEVICE_NO_UNROLL
      for (int s = 0, left = columns_ - start; s < chunk_slabs && left > 0; ++s, left -= fragment_width) {
        const Square<T>* squares = slabs[s] + (start / fragment_width + s);
        put_rows(parts_[0], stage, lane_);
        sync_warp();
        if (lane_ < fragment_rows) substitute_row(squares[0], shared_.inverses[warp_][s], is_safe, screening);
        sync_warp();
        Fragment<T> x = get_rows(stage, lane_);
        eliminate_first(x, squares, left);
        write(x, own, 0, left);
      }
    }
    return screening;
  }

 protected:
  TRELLIS_DEVICE bool has_rows() const { return warp_ * fragment_rows < rows_; }
  TRELLIS_DEVICE int column() const { return 2 * (lane_ & 3); }

  template <class Matrix>
  static TRELLIS_DEVICE Matrix moved(Matrix matrix, int r, int c) {
    matrix.data = opaque(matrix.from(r, c).data);
    return matrix;
  }

  template <class Matrix>
  TRELLIS_DEVICE Matrix at_lane(const Matrix& matrix) const {
    return moved(matrix, row(0), column());
  }

  /// Updates the `width` columns that are left, and moves them one fragment down, so that the loop around it indexes no
  /// register. It takes two at a time, so that their loads overlap.
  TRELLIS_DEVICE void eliminate_first(const Fragment<T>& x, const Square<T>* squares, int width) {
    if (width <= fragment_width) return;
    const LeftOperand<T> operand(x, lane_);
    const int last = (width - 1) >> 3;
    for_first<across / 2>((last + 1) >> 1, [&]<int g>(Constant<g>) {
      TRELLIS_DEVICE_UNROLL
      for (int j = 2 * g; j < smaller(2 * g + 2, across - 1); ++j)
        parts_[j] = operand.subtract_from(parts_[j + 1], squares[j % 2 == 0 ? j + 1 : smaller(j + 1, last)]);
    });
  }

  /// Writes the rows from `first_row` on of the next fragment of `width` columns that are left, and moves `own` past
  /// it.
  template <class Matrix>
  TRELLIS_DEVICE void write(Fragment<T>& part, Matrix& own, int first_row, int width) const {
    part.each([&](const T& value, int h, int e) {
      T* const place = &own(h * rows_at_once, e);
      if (has_row(h) && row(h) >= first_row && column() + e < width) *place = value;
    });
    own = moved(own, 0, fragment_width);
  }

  Shared& shared_;
  int rows_;
  int columns_;
  int warp_;
  int lane_;
  Fragment<T> parts_[across];

 private:
  /// So many fragments are updated without a branch between them, which lets their loads overlap.
  static constexpr int group = has_matrix_instruction<T> && across % 4 == 0 ? 4 : 2;

  TRELLIS_DEVICE void detach() {
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < across; ++j) parts_[j].each([](T& value, int /*h*/, int /*e*/) { value = detached(value); });
  }

  /// The counterpart of `write`.
  template <class Matrix>
  TRELLIS_DEVICE Fragment<T> read(Matrix& own, int width) const {
    Fragment<T> part;
    part.each(
        [&](T& value, int h, int e) { value = has_row(h) && column() + e < width ? own(h * rows_at_once, e) : T{}; });
    own = moved(own, 0, fragment_width);
    return part;
  }

  /// A lane for each pivot of the chunk that starts at column `start`. Tells whether all their reciprocals are safe.
  template <bool Any>
  TRELLIS_DEVICE bool invert_pivots(const Slab* slabs, int start, bool is_unit) const {
    const int s = lane_ >> 3;
    const int k = lane_ & 7;
    const bool has_pivot = !is_unit && lane_ < chunk && start + lane_ < columns_;
    const T pivot = has_pivot ? slabs[s][start / fragment_width + s](k, k) : from_real<T>(1);
    const T inverse = is_unit ? pivot : rough_reciprocal(pivot);
    if (lane_ < chunk) shared_.inverses[warp_][s][k] = inverse;
    return !Any || ballot(!has_safe_reciprocal(pivot)) == 0;
  }

  TRELLIS_DEVICE void substitute_row(const Square<T>& square, const typename Square<T>::Column& inverses, bool is_safe,
                                     Screening<T>& screening) const {
    Square<T>& stage = shared_.rows[warp_][lane_ >> 3];
    if (!is_safe) [[unlikely]] {
      return substitute_by_division(stage, lane_ & 7, square);
    }
    auto x = stage.column(lane_ & 7);
    substitute(x, square, inverses);
    stage.set_column(lane_ & 7, x);
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < fragment_width; ++j) screening.see(x[j]);
  }

  /// Starts to copy the first chunk of `depth` rows, a warp for each 16 columns. Rows beyond the depth become zeros.
  template <class Right>
  TRELLIS_DEVICE void fetch(const Right& right, int depth, int first_column = 0) const {
    constexpr int together = warp_width / fragment_width;
    const int k = lane_ & 7;
    const int start = warp_ * fragment_rows;
    if (start < first_column || start >= columns_ || depth <= 0) return;
    Right own = moved(right, k, start + (lane_ >> 3));
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < fragment_rows; c += together) {
      const int rows = start + (lane_ >> 3) + c < columns_ ? depth - k : 0;
      TRELLIS_DEVICE_UNROLL
      for (int s = 0; s < chunk_slabs; ++s) {
        Square<T>& square = shared_.chunks[turn_][s][2 * warp_ + c / fragment_width];
        start_copy_or_zero(&square(k, c % fragment_width + (lane_ >> 3)), &own(s * fragment_width, 0),
                           s * fragment_width < rows);
      }
      own = moved(own, 0, together);
    }
  }

  /// Waits for the chunk that was fetched last. After that the other one is free.
  TRELLIS_DEVICE const Slab* receive() {
    wait_for_copies();
    sync_team();
    turn_ ^= 1;
    return shared_.chunks[turn_ ^ 1];
  }

  int turn_ = 0;
};

/// A matrix of the factors, or its transpose, or either in reverse.
template <class T>
struct Strided {
  T* data;
  int row_stride;
  int column_stride;

  TRELLIS_DEVICE T& operator()(int r, int c) const {
    return (data + std::int64_t{r} * row_stride)[std::int64_t{c} * column_stride];
  }
  TRELLIS_DEVICE Strided from(int r, int c) const { return {&(*this)(r, c), row_stride, column_stride}; }
};

}  // namespace trellis::detail::gpu
