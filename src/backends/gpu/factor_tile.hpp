#pragma once

// LU without pivoting of a TeamTile, right-looking, 8 columns at a time. A step moves its columns and its rows to
// shared memory, where one warp factors the 8 x 8 square in which they cross. Then a thread finishes each row of L and
// each column of U, and the warps update what is left.

#include "backends/gpu/team_tile.hpp"

namespace trellis::detail::gpu {

/// By one warp: factors the square whose rows are the columns of `flipped`, into that and into `square`.
template <class T>
TRELLIS_DEVICE void factor_square(Square<T>& flipped, Square<T>& square, typename Square<T>::Column& inverses,
                                  int lane) {
  const int r = (lane >> 2) & 7;
  const int own = lane & 3;
  auto v = flipped.pair(own, r);
  T own_inverse{};
  TRELLIS_DEVICE_UNROLL
  for (int k = 0; k < fragment_width; ++k) {
    const T inverse = rough_reciprocal(shuffle(v.of[k % 2], 4 * k + k / 2));
    if (r == k) own_inverse = inverse;
    if (k == fragment_width - 1) break;
    const T multiplier = shuffle(v.of[k % 2], 4 * r + k / 2) * inverse;
    TRELLIS_DEVICE_UNROLL
    for (int e = 0; e < 2; ++e) {
      const T updated = minus_product(v.of[e], multiplier, shuffle(v.of[e], 4 * k + own));
      if (r > k && 2 * own + e > k) v.of[e] = updated;
    }
    if (r > k && own == k / 2) v.of[k % 2] = multiplier;
  }
  sync_warp();
  if (lane >= 4 * fragment_width) return;
  flipped.pair(own, r) = v;
  square(r, 2 * own) = v.of[0];
  square(r, 2 * own + 1) = v.of[1];
  if (own == 0) inverses[r] = own_inverse;
}

template <class T, int Size>
class FactorTile : public TeamTile<T, Size> {
  using Base = TeamTile<T, Size>;

 public:
  using Base::Base;

  /// Thread r has seen row r of L, and thread Size + c column c of U.
  struct Seen {
    Screening<T> entries;
    T pivot{};
  };

  /// For a square tile. Writes L \ U to `to`.
  TRELLIS_DEVICE Seen factor(const Strided<T>& to) {
    const int lane = this->lane_;
    const int warp = this->warp_;
    Strided<T> lower_place = this->at_lane(to);
    Strided<T> upper_place = this->at_lane(Strided<T>{to.data, to.column_stride, to.row_stride});
    Seen seen;
    sync_team();
    if (warp == 0 && lane < fragment_width) inverses(1)[lane] = from_real<T>(1);
    TRELLIS_DEVICE_NO_UNROLL
    for (int k = 0, left = this->columns_; left > 0; ++k, left -= fragment_width) {
      Square<T>* const rows_of_l = this->shared_.chunks[k & 1][0];
      Square<T>* const columns_of_u = this->shared_.chunks[k & 1][1];
      const bool takes_part = warp >= k >> 1 && this->has_rows();
      if (takes_part) put_rows(this->parts_[0], rows_of_l + 2 * warp, lane);
      if (warp == k >> 1) {
        publish_rows(k & 1, columns_of_u + k, left);
        sync_warp();
        factor_square(rows_of_l[k], columns_of_u[k], inverses(0), lane);
      }
      sync_team();
      finish_vector(k, left, seen);
      sync_team();
      if (!takes_part) continue;
      Fragment<T> lower = get_rows(rows_of_l + 2 * warp, lane);
      Fragment<T> upper = get_rows(columns_of_u + 2 * warp, lane);
      this->eliminate_first(lower, columns_of_u + k, left);
      this->write(lower, lower_place, k * fragment_width, left);
      this->write(upper, upper_place, (k + 1) * fragment_width, left);
    }
    return seen;
  }

 private:
  /// Those of U's pivots for side 0, and ones for side 1.
  TRELLIS_DEVICE auto& inverses(int side) const { return this->shared_.inverses[0][side]; }

  /// Writes one half of the warp's rows, from their second fragment on.
  TRELLIS_DEVICE void publish_rows(int half, Square<T>* squares, int width) {
    if (rows_per_lane == 1 && this->lane_ >> 5 != half) return;
    const auto publish = [&]<int h>(Constant<h>) {
      TRELLIS_DEVICE_UNROLL
      for (int j = 1; j < Base::across; ++j) {
        TRELLIS_DEVICE_UNROLL
        for (int e = 0; e < 2; ++e) {
          if (j * fragment_width < width)
            squares[j](this->row(0) & 7, this->column() + e) = detached(this->parts_[j].values[h][e]);
        }
      }
    };
    if (half == 0) return publish(Constant<0>{});
    publish(Constant<rows_per_lane - 1>{});
  }

  TRELLIS_DEVICE void finish_vector(int k, int left, Seen& seen) const {
    const int thread = this->warp_ * warp_width + this->lane_;
    const int side = thread >= Size ? 1 : 0;
    const int index = thread - side * Size;
    if (index >> 3 < k || index >= this->columns_) return;
    Square<T>& own = this->shared_.chunks[k & 1][side][index >> 3];
    auto x = own.column(index & 7);
    int count = smaller(left, fragment_width);
    if (index >> 3 > k) {
      substitute(x, this->shared_.chunks[k & 1][1 - side][k], inverses(side));
      own.set_column(index & 7, x);
    } else {
      count = (index & 7) + side;
      seen.pivot = own(index & 7, index & 7);
    }
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < fragment_width; ++j) {
      if (j < count) seen.entries.see(x[j]);
    }
  }
};

}  // namespace trellis::detail::gpu
