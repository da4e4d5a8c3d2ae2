#pragma once

#include "backends/gpu/triangle.hpp"

namespace trellis::detail::gpu {

/// Up to `panel_width` consecutive row exchanges, composed by a warp into one permutation of the rows they touch: a
/// lane for each row at either end of an exchange.
class Exchange {
 public:
  /// Row first + k is exchanged with row pivots[first + k], for k < width in turn.
  TRELLIS_DEVICE Exchange(const int* pivots, int first, int width, int lane) {
    const int k = lane % panel_width;
    const int partner = k < width ? pivots[first + k] : 0;
    to_ = lane < panel_width ? first + k : partner;
    from_ = to_;
    for (int step = width - 1; step >= 0; --step) {
      const int other = shuffle(partner, step);
      from_ = from_ == first + step ? other : from_ == other ? first + step : from_;
    }
    // Two lanes may have the same row to fill; they then write the same value.
    moves_ = lane < 2 * panel_width && k < width && from_ != to_;
  }

  /// Permutes columns [first, end) of `matrix(row, column)`, with the loads of `Together` in flight.
  template <class T, int Together = 8, class Matrix>
  TRELLIS_DEVICE void apply(const Matrix& matrix, int first, int end) const {
    if (ballot(moves_) == 0) return;
    TRELLIS_DEVICE_NO_UNROLL
    for (int c = first; c < end; c += Together) {
      T values[Together];
      const auto from = matrix.from(from_, c);
      const auto to = matrix.from(to_, c);
      const int count = moves_ ? end - c : 0;
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < Together; ++j) values[j] = j < count ? from(0, j) : T{};
      sync_warp();
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < Together; ++j) {
        if (j < count) to(0, j) = values[j];
      }
    }
    sync_warp();
  }

 private:
  int to_;
  int from_;
  bool moves_;
};

}  // namespace trellis::detail::gpu
