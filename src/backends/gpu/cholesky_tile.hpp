#pragma once

// Cholesky factorization of a TeamTile, right-looking, 8 columns at a time. A step moves its columns to shared memory,
// where one warp factors their square on the diagonal. Then a thread finishes each row, and the warps update the rest.

#include "backends/gpu/team_tile.hpp"
#include "storage/chains.hpp"

namespace trellis::detail::gpu {

/// By one warp: factors the square whose rows are the columns of `flipped`, into that, and its adjoint into `square`.
template <class T>
TRELLIS_DEVICE void take_root_of_square(Square<T>& flipped, Square<T>& square, typename Square<T>::Column& inverses,
                                        int lane) {
  const int r = (lane >> 2) & 7;
  const int own = lane & 3;
  auto v = flipped.pair(own, r);
  RealOf<T> own_inverse = 0;
  TRELLIS_DEVICE_UNROLL
  for (int k = 0; k < fragment_width; ++k) {
    const T entry = v.of[k % 2];
    const RealOf<T> pivot = shuffle(real_part(entry), 4 * k + k / 2);
    const RealOf<T> inverse = inverse_root(pivot);
    const T in_row = shuffle(entry, 4 * r + k / 2) * inverse;
    if (r == k) own_inverse = inverse;
    TRELLIS_DEVICE_UNROLL
    for (int e = 0; e < 2; ++e) {
      const T in_column = shuffle(entry, 4 * (2 * own + e) + k / 2) * inverse;
      if (2 * own + e > k) v.of[e] = minus_product(v.of[e], in_row, conjugate(in_column));
    }
    const T root = from_real<T>(is_positive_pivot(pivot) ? pivot * inverse : pivot);
    if (own == k / 2) v.of[k % 2] = r > k ? in_row : r == k ? root : T{};
  }
  sync_warp();
  if (lane >= 4 * fragment_width) return;
  flipped.pair(own, r) = v;
  square.pair(own, r) = {{conjugate(v.of[0]), conjugate(v.of[1])}};
  if (own == 0) inverses[r] = from_real<T>(own_inverse);
}

template <class T, int Size>
class CholeskyTile : public TeamTile<T, Size> {
  using Base = TeamTile<T, Size>;

 public:
  using Base::Base;

  TRELLIS_DEVICE void conjugate_all() {
    TRELLIS_DEVICE_UNROLL
    for (Fragment<T>& part : this->parts_) part.each([](T& value, int /*h*/, int /*e*/) { value = conjugate(value); });
  }

  /// For a square tile, of which only the lower triangle counts.
  TRELLIS_DEVICE void factor(const Block<T>& to) {
    const int lane = this->lane_;
    const int warp = this->warp_;
    const int r = warp * warp_width + lane;
    auto& inverses = this->shared_.inverses[0][0];
    Block<T> place = this->at_lane(to);
    sync_team();
    TRELLIS_DEVICE_NO_UNROLL
    for (int k = 0, left = this->columns_; left > 0; ++k, left -= fragment_width) {
      Square<T>* const rows = this->shared_.chunks[k & 1][0];
      Square<T>* const adjoint = this->shared_.chunks[k & 1][is_complex<T> ? 1 : 0];
      const bool takes_part = warp >= k >> 1 && this->has_rows();
      if (takes_part) put_rows(this->parts_[0], rows + 2 * warp, lane);
      if (warp == k >> 1) {
        sync_warp();
        take_root_of_square(rows[k], adjoint[k], inverses, lane);
      }
      sync_team();
      if (r >> 3 > k && r < this->columns_) {
        auto x = rows[r >> 3].column(r & 7);
        substitute(x, adjoint[k], inverses);
        rows[r >> 3].set_column(r & 7, x);
        TRELLIS_DEVICE_UNROLL
        for (int j = 0; j < fragment_width; ++j) x[j] = conjugate(x[j]);
        if constexpr (is_complex<T>) adjoint[r >> 3].set_column(r & 7, x);
      }
      sync_team();
      if (!takes_part) continue;
      Fragment<T> lower = get_rows(rows + 2 * warp, lane);
      this->eliminate_first(lower, adjoint + k, left);
      this->write(lower, place, k * fragment_width, left);
    }
  }
};

}  // namespace trellis::detail::gpu
