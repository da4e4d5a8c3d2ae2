#pragma once

// The fused solve of lane_factor.hpp for blocks of one, where a lane has a whole system and memory is all that counts:
//   l_k = a_k / p_k-1,   p_k = d_k - l_k c_k-1,   y_k = b_k - l_k y_k-1,   x_k = y_k / p_k - (c_k / p_k) x_k+1.
// A row's record is z_k = y_k / p_k and u_k = c_k / p_k, each for all lanes. Rows come in runs (see strands.hpp), and
// the next run is on its way while one is worked on.

#include "backends/gpu/lane_pack.hpp"
#include "backends/gpu/lane_rings.hpp"
#include "backends/gpu/strands.hpp"
#include "numerics/stability.hpp"

namespace trellis::detail::gpu {

/// What one row hands to the next.
template <class T>
struct ScalarFront {
  using Real = RealOf<T>;

  T inverse{};
  T above{};
  T y{};
  Real u_sum = 0;
  Real heaviest = 0;
  Real gain = 1;   ///< The most that the way back multiplies the next z by.
  Real reach = 0;  ///< A bound on every |x_k|.
  Verdict verdict;

  TRELLIS_DEVICE void eliminate(T a, T d, T c, T b, Real cancellation, T* record) {
    const T l = a * inverse;
    const T pivot = minus_product(d, l, above);
    const Real own_sum = magnitude(pivot) + magnitude(c);
    verdict.add_multiplier(l);
    heaviest = greater(magnitude(d), heaviest);
    Verdict found;
    found.add_row<T>({magnitude(a) + magnitude(d) + magnitude(c), magnitude(d), magnitude(l) * u_sum + own_sum,
                      magnitude(l) * magnitude(above) + magnitude(pivot)},
                     pivot);
    found.excuse_pivot(magnitude(pivot), heaviest, cancellation);
    verdict.findings |= found.findings;
    inverse = fast_reciprocal(pivot);
    y = minus_product(b, l, y);
    above = c;
    u_sum = own_sum;

    const T z = record[0] = y * inverse;
    const T u = record[warp_width] = c * inverse;
    reach += gain * magnitude(z);
    gain = greater(Real{1}, gain * magnitude(u));
  }

  /// With room for the rounding of the longest system.
  TRELLIS_DEVICE bool stays_in_range() const { return reach <= largest<Real> / 16; }
};

/// Warp w of `slots` takes packs w, w + slots, ..., and keeps their records in its slot of the team's scratch.
/// Rings have one length, from 3 up.
template <class T, bool Rings = false>
struct LaneScalars {
  static constexpr int warps = 128 / warp_width;
  /// More would gain nothing in bandwidth, and leave less of the records in the cache.
  static constexpr int resident_teams = 3;
  static constexpr int fused_record = Rings ? ScalarRing<T>::record : 2 * warp_width;
  static constexpr int run = smaller(burst_bytes / static_cast<int>(sizeof(T)), 8);
  static constexpr int inputs = 4;
  using Tile = StrandTile<T, run, warp_width>;
  struct Shared {
    Tile tiles[warps][inputs];
  };

  MatrixAccess<T> A;
  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  std::int64_t slots = 0;
  std::int64_t slot_values = 0;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared, T* team_scratch = nullptr) const {
    const std::int64_t warp = thread.team * warps + thread.warp;
    T* const records = team_scratch + thread.warp * slot_values + thread.lane;
    Tile* const tiles = shared.tiles[thread.warp];
    for (std::int64_t pack = warp; pack * warp_width < factors.schedule.count; pack += slots) {
      LaneSeat<1> seat(factors.geometry, factors.schedule, pack, thread.lane);
      if constexpr (Rings) seat.rows = larger(seat.rows - 1, 0);
      ScalarRing<T> ring(A, seat.system, Rings ? seat.rows : 0);
      ScalarFront<T> front = eliminate(seat, ring, records, tiles);
      Verdict& verdict = front.verdict;
      verdict.template settle<RealOf<T>>(1, 0, 0);
      if constexpr (Rings) {
        if (seat.rows > 0 &&
            (verdict.findings != 0 ||
             !ring.template close<run>(A, seat.system, *b.at(factors.geometry, seat.system, seat.rows).data, records)))
          verdict.findings = Verdict::unsound;
        if (seat.rows > 0 && !verdict.rejected()) *x.at(factors.geometry, seat.system, seat.rows).data = ring.x_last;
      } else if (!verdict.rejected() && !front.stays_in_range() && !has_finite_solution(seat, records)) {
        verdict.findings = Verdict::unsound;
      }
      if (seat.system >= 0) factors.record_attempt(seat.system, verdict);
      if (verdict.rejected()) seat.rows = 0;
      if (ballot(seat.rows > 0) != 0) substitute(seat, records, ring.x_last, tiles[0]);
    }
  }

  TRELLIS_DEVICE ScalarFront<T> eliminate(const LaneSeat<1>& seat, ScalarRing<T>& ring, T* records, Tile* tiles) const {
    const Strand<const T> strands[inputs] = {strand_of<1>(A.below, seat.system, 0, 1, seat.rows),
                                             strand_of<1>(A.on, seat.system, 0, 0, seat.rows),
                                             strand_of<1>(A.above, seat.system, 0, 0, seat.rows - 1),
                                             strand_of<1>(b, factors.geometry, seat.system, 0, seat.rows)};
    ScalarFront<T> front;
    for (int first = -run; first < seat.longest; first += run) {
      T values[inputs][run];
      wait_for_copies();
      sync_warp();
      if (ballot(!front.verdict.rejected() && larger(first, 0) < seat.rows) == 0) break;
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < inputs; ++k) {
        TRELLIS_DEVICE_UNROLL
        for (int t = 0; t < run; ++t) values[k][t] = strands[k].has(first + t) ? tiles[k](t, seat.lane) : T{};
      }
      sync_warp();
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < inputs; ++k) {
        strands[k].template share_run<run>(first + run, seat.lane, [&](const T* value, int t, int owner) {
          start_copy<Ahead::line>(&tiles[k](t, owner), value);
        });
      }
      if (first < 0) continue;
      T* const record = records + std::int64_t{first} * fused_record;
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < run; ++t) {
        if (first + t >= seat.rows) continue;
        front.eliminate(values[0][t], values[1][t], values[2][t], values[3][t], factors.cancellation,
                        record + std::int64_t{t} * fused_record);
        if constexpr (Rings)
          ring.eliminate(first + t, values[0][t], front.inverse, record + std::int64_t{t} * fused_record);
      }
    }
    return front;
  }

  /// Goes back without writing. What is not finite reaches the first row.
  TRELLIS_DEVICE bool has_finite_solution(const LaneSeat<1>& seat, const T* records) const {
    T next{};
    TRELLIS_DEVICE_NO_UNROLL
    for (std::int64_t k = seat.rows - 1; k >= 0; --k)
      next = minus_product(records[k * fused_record], records[k * fused_record + warp_width], next);
    return is_finite(next);
  }

  TRELLIS_DEVICE void substitute(const LaneSeat<1>& seat, const T* records, [[maybe_unused]] T x_last,
                                 Tile& tile) const {
    const Strand<T> solution = strand_of<1>(x, factors.geometry, seat.system, 0, seat.rows);
    constexpr int together = Rings ? 1 : 2;  // runs, which then have as many loads in flight as on the way forward
    T next{};
    [[maybe_unused]] T spike{};
    for (int top = pieces(seat.longest, run) * run; top > 0; top -= together * run) {
      T z[together][run];
      T u[together][run];
      [[maybe_unused]] T of_spike[run];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < together; ++j) {
        const int first = top - (j + 1) * run;
        const T* const record = records + std::int64_t{first} * fused_record;
        TRELLIS_DEVICE_UNROLL
        for (int t = run - 1; t >= 0; --t) {
          z[j][t] = solution.has(first + t) ? record[std::int64_t{t} * fused_record] : T{};
          u[j][t] = solution.has(first + t) ? record[std::int64_t{t} * fused_record + warp_width] : T{};
          if constexpr (Rings)
            of_spike[t] =
                solution.has(first + t) ? record[std::int64_t{t} * fused_record + std::int64_t{2} * warp_width] : T{};
        }
      }
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < together; ++j) {
        const int first = top - (j + 1) * run;
        TRELLIS_DEVICE_UNROLL
        for (int t = run - 1; t >= 0; --t) {
          next = minus_product(z[j][t], u[j][t], next);
          if constexpr (Rings) spike = minus_product(of_spike[t], u[j][t], spike);
          tile(t, seat.lane) = Rings ? minus_product(next, spike, x_last) : next;
        }
        sync_warp();
        solution.template share_run<run>(first, seat.lane,
                                         [&](T* value, int t, int owner) { *value = tile(t, owner); });
        sync_warp();
      }
    }
  }
};

}  // namespace trellis::detail::gpu
