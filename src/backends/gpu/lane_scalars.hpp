#pragma once

// The fused solve of lane_factor.hpp for blocks of one, where a lane has a whole system and memory is all that counts.
// It loads several rows at a time, keeps only 1 / pivot and y, and reads the superdiagonal again on the way back.

#include "backends/gpu/lane_pack.hpp"
#include "numerics/stability.hpp"

namespace trellis::detail::gpu {

/// Warp w of `slots` takes packs w, w + slots, ..., and keeps their records in its slot of the team's scratch.
template <class T>
struct LaneScalars {
  static constexpr int warps = 4;
  static constexpr int resident_teams = 4;
  static constexpr int fused_record = 2 * warp_width;
  static constexpr int together = sizeof(T) <= 8 ? 4 : 2;
  struct Shared {};

  MatrixAccess<T> A;
  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  std::int64_t slots;
  std::int64_t slot_values;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/, T* team_scratch = nullptr) const {
    const std::int64_t warp = thread.team * warps + thread.warp;
    T* records = team_scratch + thread.warp * slot_values + thread.lane;
    for (std::int64_t pack = warp; warp < slots && pack * warp_width < factors.schedule.count; pack += slots) {
      const LaneSeat<1> seat(factors.geometry, factors.schedule, pack, thread.lane);
      if (seat.system < 0) continue;
      Verdict verdict = eliminate(seat, records);
      verdict.settle<RealOf<T>>(1, 0, 0);
      factors.record_attempt(seat.system, verdict);
      if (!verdict.rejected()) substitute(seat, records);
    }
  }

  static TRELLIS_DEVICE LaneVector<const T> entries(const Band<T>& band, std::int64_t system, int count) {
    return {count > 0 ? band.block(system, 0, 1, 1).data : nullptr, band.offset.step};
  }

  TRELLIS_DEVICE Verdict eliminate(const LaneSeat<1>& seat, T* records) const {
    const LaneVector<const T> lower = entries(A.below, seat.system, seat.rows - 1);
    const LaneVector<const T> diagonal = entries(A.on, seat.system, seat.rows);
    const LaneVector<const T> upper = entries(A.above, seat.system, seat.rows - 1);
    const LaneVector<const T> rhs = lane_vector(b, factors.geometry, seat, 0);
    Verdict verdict;
    T inverse{};
    T above{};
    T y{};
    RealOf<T> u_sum = 0;
    RealOf<T> heaviest = 0;
    for (int first = 0; first < seat.rows && !verdict.rejected(); first += together) {
      const int left = seat.rows - first;
      T a[together];
      T d[together];
      T c[together];
      T f[together];
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < together; ++t) {
        a[t] = t < left && first + t > 0 ? lower[first + t - 1] : T{};
        d[t] = t < left ? diagonal[first + t] : T{};
        c[t] = t + 1 < left ? upper[first + t] : T{};
        f[t] = t < left ? rhs[first + t] : T{};
      }
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < together; ++t) {
        if (t >= left) continue;
        const T l = a[t] * inverse;
        const T pivot = minus_product(d[t], l, above);
        const RealOf<T> own_sum = magnitude(pivot) + magnitude(c[t]);
        verdict.add_multiplier(l);
        heaviest = greater(magnitude(d[t]), heaviest);
        Verdict found;
        found.add_row<T>({magnitude(a[t]) + magnitude(d[t]) + magnitude(c[t]), magnitude(d[t]),
                          magnitude(l) * u_sum + own_sum, magnitude(l) * magnitude(above) + magnitude(pivot)},
                         pivot);
        found.excuse_pivot(magnitude(pivot), heaviest, factors.cancellation);
        verdict.findings |= found.findings;
        T* const record = records + std::int64_t{first + t} * fused_record;
        record[0] = inverse = fast_reciprocal(pivot);
        record[warp_width] = y = minus_product(f[t], l, y);
        above = c[t];
        u_sum = own_sum;
      }
    }
    return verdict;
  }

  TRELLIS_DEVICE void substitute(const LaneSeat<1>& seat, const T* records) const {
    const LaneVector<const T> upper = entries(A.above, seat.system, seat.rows - 1);
    const LaneVector<T> solution = lane_vector(x, factors.geometry, seat, 0);
    constexpr int run = 2 * together;
    T next{};
    for (int first = (seat.rows - 1) / run * run; first >= 0; first -= run) {
      const int left = seat.rows - first;
      T inverse[run];
      T y[run];
      T c[run];
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < run; ++t) {
        const std::int64_t record = (std::int64_t{first} + t) * fused_record;
        inverse[t] = t < left ? records[record] : T{};
        y[t] = t < left ? records[record + warp_width] : T{};
        c[t] = t + 1 < left ? upper[first + t] : T{};
      }
      TRELLIS_DEVICE_UNROLL
      for (int t = run - 1; t >= 0; --t) {
        if (t < left) solution[first + t] = next = minus_product(y[t], c[t], next) * inverse[t];
      }
    }
  }
};

}  // namespace trellis::detail::gpu
