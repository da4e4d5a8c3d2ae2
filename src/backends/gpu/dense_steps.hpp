#pragma once

// The dense steps of portable/steps.hpp for a warp or a team, in the tiles and triangles of the blocked LU. They work
// in place in global memory.

#include "backends/gpu/triangle.hpp"
#include "backends/portable/steps.hpp"

namespace trellis::detail::gpu {

using portable::Divisor;
using portable::Extents;

/// A warp's share of shared memory.
template <class T>
struct DenseStage {
  Triangle<T> triangle;
  T values[stage_values];
};

template <class T>
class DenseSteps {
 public:
  static constexpr bool fetches_to_write = false;

  /// `stages` starts with that of the crew's first warp.
  TRELLIS_DEVICE DenseSteps(const Crew& crew, DenseStage<T>* stages) : crew_(crew), stages_(stages) {}

  template <class Body>
  TRELLIS_DEVICE void for_each_place(int rows, int columns, const Body& body) const {
    // Short columns are taken several at a time, to keep the lanes busy.
    const int height = columns == 1 ? crew_.threads() : rows <= 8 ? 8 : rows <= 16 ? 16 : warp_width;
    const int first = crew_.thread() / height;
    TRELLIS_DEVICE_NO_UNROLL
    for (int c = first; c < columns; c += crew_.threads() / height) {
      for (int r = crew_.thread() - first * height; r < rows; r += height) body(r, c);
    }
    crew_.sync();
  }

  template <class Value>
  TRELLIS_DEVICE unsigned greatest(int count, const Value& value) const {
    unsigned most = 0;
    for (int k = crew_.lane; k < count; k += warp_width) most = greater(value(k), most);
    return warp_max(most, crew_.lane);
  }

  TRELLIS_DEVICE void expect(const T* first, std::int64_t count) const {
    constexpr int line = 128 / static_cast<int>(sizeof(T));
    // More would push each other out of the cache before they are used.
    constexpr int most = 64 * line;
    for (int k = crew_.thread() * line; k < count && k < most * crew_.warps; k += crew_.threads() * line)
      prefetch(first + k);
  }
  TRELLIS_DEVICE void expect_to_write(const T* /*first*/, std::int64_t /*count*/) const {}

  TRELLIS_DEVICE void copy(const Block<T>& to, const Input<T>& from, int rows, int columns) const {
    subtract(to, from, from, from, {rows, columns, 0});
  }

  TRELLIS_DEVICE void subtract(const Block<T>& out, const Input<T>& from, const Input<T>& left, const Input<T>& right,
                               const Extents& extents) const {
    subtract_tiles(crew_, out, from, left, right, extents);
  }

  TRELLIS_DEVICE void divide(const Block<T>& X, const Input<T>& triangle, Divisor kind, int rows, int n) const {
    if (rows == 0 || n == 0) return;
    divide_rows(crew_, stages_ + crew_.warp, is_lower(kind) ? reversed_columns(X, n) : X,
                is_lower(kind) ? triangle.reversed(n) : triangle, kind, rows, n);
  }

  TRELLIS_DEVICE void factor(const CholeskyPanel<T>& panel) const {
    const Columns<T> L{panel.data, panel.rows()};
    const int lane = crew_.lane;
    T* const stage = stages_[crew_.warp].values;
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < panel.n; first += panel_width) {
      const int width = smaller(panel_width, panel.n - first);
      const Adjoint known{L.from(first, 0)};
      if (crew_.warp == 0) {
        stage_tile(L.from(first, 0), known, width, width, first, lane, stage);
        sync_warp();
        factor_tile(RowPerLane<T>{stage}, width, lane, stages_[0].triangle, L.from(first, first));
      }
      crew_.sync();
      finish_rows(crew_, L.from(first + width, 0), known, panel.rows() - first - width, width, first,
                  stages_[0].triangle, stage);
      crew_.sync();
    }
  }

 private:
  using Square = Tile<T, panel_width, panel_width>;

  struct Adjoint {
    Columns<T> of;

    TRELLIS_DEVICE T operator()(int r, int c) const { return conjugate(of(c, r)); }
    TRELLIS_DEVICE Adjoint from(int r, int c) const { return {of.from(c, r)}; }
  };

  /// The rows that a warp substitutes in at once, a lane each. In a team, fewer leave work for the others.
  static TRELLIS_DEVICE int run_of(const Crew& crew, int rows) {
    return rows > crew.warps * panel_width ? 2 * panel_width : panel_width;
  }

  static TRELLIS_DEVICE_CALL void subtract_tiles(Crew crew, Block<T> out, Input<T> from, Input<T> left, Input<T> right,
                                                 Extents extents) {
    const int down = pieces(extents.rows, panel_width);
    int turn = 0;
    TRELLIS_DEVICE_NO_UNROLL
    for (int c = 0; c < extents.columns; c += panel_width) {
      TRELLIS_DEVICE_NO_UNROLL
      for (int r = extents.is_lower ? c : 0; r < down * panel_width; r += panel_width) {
        if ((turn++ & (crew.warps - 1)) != crew.warp) continue;
        Square tile(extents.rows - r, extents.columns - c, crew.lane);
        if (from.data != nullptr) tile.load(from.from(r, c));
        tile.subtract_product(left.from(r, 0), right.from(0, c), extents.depth);
        tile.store(out.from(r, c));
      }
    }
    crew.sync();
  }

  /// Stages `width` columns of X from `first` on, less the product of those before with `right`.
  template <class Matrix, class Right>
  static TRELLIS_DEVICE void stage_tile(const Matrix& X, const Right& right, int rows, int width, int first, int lane,
                                        T* stage) {
    Square tile(rows, width, lane);
    tile.load(X.from(0, first));
    tile.subtract_product(X, right, first);
    tile.store(RowPerLane<T>{stage});
  }

  /// By one warp: those columns of a run of rows, times the inverse of `triangle`.
  template <class Matrix, class Right>
  static TRELLIS_DEVICE void finish_run(const Matrix& X, const Right& right, int rows, int width, int first,
                                        const Triangle<T>& triangle, int lane, T* stage) {
    TRELLIS_DEVICE_NO_UNROLL
    for (int r = 0; r < rows; r += panel_width)
      stage_tile(X.from(r, 0), right, rows - r, width, first, lane, stage + r * stage_stride);
    sync_warp();
    if (lane < rows) {
      T* const own = stage + lane * stage_stride;
      substitute(triangle, width, own);
      for (int c = 0; c < width; ++c) X(lane, first + c) = own[c];
    }
    sync_warp();
  }

  static TRELLIS_DEVICE void finish_rows(const Crew& crew, const Columns<T>& X, const Adjoint& right, int rows,
                                         int width, int first, const Triangle<T>& triangle, T* stage) {
    const int run = run_of(crew, rows);
    TRELLIS_DEVICE_NO_UNROLL
    for (int r = crew.warp * run; r < rows; r += crew.warps * run)
      finish_run(X.from(r, 0), right, smaller(run, rows - r), width, first, triangle, crew.lane, stage);
  }

  /// A warp keeps its rows, so it waits for no other.
  static TRELLIS_DEVICE_CALL void divide_rows(Crew crew, DenseStage<T>* own, Block<T> X, Input<T> U, Divisor kind,
                                              int rows, int n) {
    const int run = run_of(crew, rows);
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < n && crew.warp * run < rows; first += panel_width) {
      const int width = smaller(panel_width, n - first);
      const Input<T> corner = U.from(first, first);
      own->triangle.fill(width, crew.lane, corner);
      sync_warp();
      if (crew.lane < width) {
        T& pivot = own->triangle(crew.lane, crew.lane);
        pivot = kind == Divisor::unit_lower ? from_real<T>(1) : reciprocal(pivot);
      }
      const int end = kind == Divisor::upper_of_upper ? first + width : rows;
      TRELLIS_DEVICE_NO_UNROLL
      for (int r = crew.warp * run; r < end; r += crew.warps * run) {
        finish_run(X.from(r, 0), U.from(0, first), smaller(run, end - r), width, first, own->triangle, crew.lane,
                   own->values);
      }
      sync_warp();
    }
    crew.sync();
  }

  /// Cholesky of a staged tile, with a lane for each row. `adjoint` gets what divides by the adjoint of the factor.
  static TRELLIS_DEVICE void factor_tile(RowPerLane<T> tile, int width, int lane, Triangle<T>& adjoint,
                                         Columns<T> result) {
    T v[panel_width];
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < panel_width; ++j) v[j] = tile(lane % panel_width, j);
    for_first<panel_width>(width, [&]<int k>(Constant<k>) {
      const RealOf<T> pivot = shuffle(real_part(v[k]), k);
      const RealOf<T> inverse = inverse_root(pivot);
      const T entry = lane > k ? v[k] * inverse : T{};
      if (lane >= k && lane < width) adjoint(k, lane) = lane == k ? from_real<T>(inverse) : conjugate(entry);
      if (lane < width)
        result(lane, k) = lane == k ? from_real<T>(is_positive_pivot(pivot) ? pivot * inverse : pivot) : entry;
      sync_warp();
      TRELLIS_DEVICE_UNROLL
      for (int j = k + 1; j < panel_width; ++j) v[j] = minus_product(v[j], entry, adjoint(k, j));
    });
  }

  Crew crew_;
  DenseStage<T>* stages_;
};

}  // namespace trellis::detail::gpu
