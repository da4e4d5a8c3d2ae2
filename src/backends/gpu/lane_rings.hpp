#pragma once

// What a scalar ring adds to lane_scalars.hpp, which eliminates all its rows but the last, m. The column of x_m is a
// second right-hand side, whose z joins each record. With y and V the two solutions, as in partitioned/reduction.hpp,
//   x_m = (b_m - a_m y_m-1 - c_m y_0) / (d_m - a_m V_m-1 - c_m V_0),   x_k = y_k - V_k x_m.
// The rows go back twice: once to find x_m and screen the spike, and once to write x.

#include "backends/gpu/lane_pack.hpp"
#include "numerics/stability.hpp"

namespace trellis::detail::gpu {

template <class T>
class ScalarRing {
  using Real = RealOf<T>;

 public:
  static constexpr int record = 3 * warp_width;

  /// m is zero for a lane that has no ring.
  TRELLIS_DEVICE ScalarRing(const MatrixAccess<T>& A, std::int64_t s, int m) : m_(m) {
    if (m_ == 0) return;
    corner_ = *A.below.block(s, -1, 1, 1).data;
    last_above_ = *A.above.block(s, m_ - 1, 1, 1).data;
  }

  TRELLIS_DEVICE void eliminate(int k, T a, T inverse, T* its_record) {
    spike_ = minus_product(k == 0 ? corner_ : k + 1 == m_ ? last_above_ : T{}, a, spike_) * inverse;
    its_record[std::int64_t{2} * warp_width] = spike_;
  }

  /// Finds x_m. Tells whether the ring is plainly safe, and all of x in range.
  template <int Run>
  TRELLIS_DEVICE bool close(const MatrixAccess<T>& A, std::int64_t s, T b, const T* records) {
    constexpr Real far_from_overflow = largest<Real> / 16;
    T y{};
    T V{};
    bool stands = true;
    for (int top = m_; top > 0; top -= Run) {
      T values[Run][3];
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < Run; ++t) {
        const T* const from = records + std::int64_t{larger(top - 1 - t, 0)} * record;
        TRELLIS_DEVICE_UNROLL
        for (int part = 0; part < 3; ++part) values[t][part] = from[std::int64_t{part} * warp_width];
      }
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < Run; ++t) {
        if (t >= top) continue;
        y = minus_product(values[t][0], values[t][1], y);
        V = minus_product(values[t][2], values[t][1], V);
        stands = stands && is_light<Real>(1 + magnitude(V)) && magnitude(y) <= far_from_overflow;
      }
    }
    const T* const last = records + std::int64_t{m_ - 1} * record;
    const T a = *A.below.block(s, m_ - 1, 1, 1).data;
    const T d = *A.on.block(s, m_, 1, 1).data;
    const T c = *A.above.block(s, m_, 1, 1).data;
    const T pivot = minus_product(minus_product(d, a, spike_), c, V);
    const Real terms = magnitude(d) + magnitude(a) * magnitude(spike_) + magnitude(c) * magnitude(V);
    x_last = minus_product(minus_product(b, a, last[0]), c, y) * reciprocal(pivot);
    return stands && is_within_growth<Real>(terms, magnitude(d)) && keeps_half<Real>(magnitude(pivot), magnitude(d)) &&
           has_safe_reciprocal(pivot) && magnitude(x_last) <= far_from_overflow;
  }

  T x_last{};

 private:
  int m_;
  T corner_{};
  T last_above_{};
  T spike_{};
};

}  // namespace trellis::detail::gpu
