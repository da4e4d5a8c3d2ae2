#pragma once

// Substitution with the transposed factors of packs (see lane_pack.hpp), a warp for each pack and column:
//   z_i = U_ii^-T (b_i - U_i-1,i^T z_i-1),   x_i = L_ii^-T (z_i - L_i+1,i^T x_i+1).
// Each lane owns one column of every block of its system. The block size is a run-time value of at most `Most`.

#include "backends/gpu/lane_pack.hpp"

namespace trellis::detail::gpu {

/// One system's share of the records of its pack.
template <class T>
class PackedSystem {
 public:
  TRELLIS_DEVICE PackedSystem(const Factors<T>& factors, std::int64_t pack, int group)
      : n_(factors.geometry.common_size()),
        systems_(systems_per_pack(n_)),
        group_(group),
        longest_(static_cast<int>(factors.geometry.rows(factors.schedule.system(pack * systems_)))),
        forward_(factors.values + factors.schedule.first_value[pack]),
        backward_(forward_ + std::int64_t{longest_} * forward_record(n_)) {}

  /// The most block rows in the pack.
  TRELLIS_DEVICE int longest() const { return longest_; }

  // Column c of L_i,i-1 and U_i,i+1, of L_ii from row c + 1 on, and of U_ii, which ends with 1 / pivot.
  TRELLIS_DEVICE const T* l_before(int i, int c) const { return forward(i) + (c * systems_ + group_) * n_; }
  TRELLIS_DEVICE const T* u_after(int i, int c) const { return backward(i) + (c * systems_ + group_) * n_; }
  TRELLIS_DEVICE const T* l_diagonal(int i, int c) const {
    return forward(i) + systems_ * (n_ * n_ + c * (2 * n_ - 1 - c) / 2) + group_ * (n_ - 1 - c);
  }
  TRELLIS_DEVICE const T* u_diagonal(int i, int c) const {
    return backward(i) + systems_ * (n_ * n_ + c * (c + 1) / 2) + group_ * (c + 1);
  }

 private:
  TRELLIS_DEVICE const T* forward(int i) const { return forward_ + std::int64_t{i} * forward_record(n_); }
  TRELLIS_DEVICE const T* backward(int i) const { return backward_ + std::int64_t{i} * backward_record(n_); }

  int n_;
  int systems_;
  int group_;
  int longest_;
  const T* forward_;
  const T* backward_;
};

template <class T, int Most>
struct LaneTransposedSolve {
  static constexpr int warps = 4;
  static constexpr int resident_teams = 3;
  struct Shared {};

  /// A lane's place. One with no system has no rows, and only takes part in the shuffles.
  struct Seat {
    int n;
    int first_lane;
    int c;
    std::int64_t system;
    int rows;
    std::int64_t column;
  };

  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const int n = factors.geometry.common_size();
    const int systems = systems_per_pack(n);
    const std::int64_t item = thread.team * warps + thread.warp;
    const std::int64_t pack = item / b.columns;
    if (pack * systems >= factors.schedule.count) return;
    const int group = smaller(thread.lane / n, systems - 1);
    const std::int64_t position = pack * systems + group;
    Seat seat{n, group * n, thread.lane % n, 0, 0, item % b.columns};
    if (thread.lane < systems * n && position < factors.schedule.count) {
      seat.system = factors.schedule.system(position);
      if (factors.answers(seat.system)) seat.rows = static_cast<int>(factors.geometry.rows(seat.system));
    }
    if (ballot(seat.rows > 0) == 0) return;
    const PackedSystem<T> stored(factors, pack, group);
    forward(seat, stored);
    backward(seat, stored);
  }

  TRELLIS_DEVICE void forward(const Seat& seat, const PackedSystem<T>& stored) const {
    T previous[Most] = {};
    for (int i = 0; i < stored.longest(); ++i) {
      const bool live = i < seat.rows;
      T value = live ? b.at(factors.geometry, seat.system, i)(seat.c, seat.column) : T{};
      const T inverse = live ? stored.u_diagonal(i, seat.c)[seat.c] : T{};
      T triangle[Most];
      TRELLIS_DEVICE_UNROLL
      for (int r = 0; r < Most; ++r) triangle[r] = live && r < seat.c ? stored.u_diagonal(i, seat.c)[r] : T{};
      TRELLIS_DEVICE_UNROLL
      for (int r = 0; r < Most; ++r) {
        if (live && i > 0 && r < seat.n) value = minus_product(value, stored.u_after(i - 1, seat.c)[r], previous[r]);
      }
      TRELLIS_DEVICE_UNROLL
      for (int r = 0; r < Most; ++r) {
        if (r >= seat.n) continue;
        if (r == seat.c) value = value * inverse;
        previous[r] = shuffle(value, seat.first_lane + r);
        if (r < seat.c) value = minus_product(value, triangle[r], previous[r]);
      }
      if (live) x.at(factors.geometry, seat.system, i)(seat.c, seat.column) = value;
    }
  }

  TRELLIS_DEVICE void backward(const Seat& seat, const PackedSystem<T>& stored) const {
    T next[Most] = {};
    for (int i = stored.longest() - 1; i >= 0; --i) {
      const bool live = i < seat.rows;
      T value = live ? x.at(factors.geometry, seat.system, i)(seat.c, seat.column) : T{};
      T triangle[Most];
      TRELLIS_DEVICE_UNROLL
      for (int r = 0; r < Most; ++r) {
        triangle[r] = live && r > seat.c && r < seat.n ? stored.l_diagonal(i, seat.c)[r - seat.c - 1] : T{};
      }
      TRELLIS_DEVICE_UNROLL
      for (int r = 0; r < Most; ++r) {
        if (i + 1 < seat.rows && r < seat.n) value = minus_product(value, stored.l_before(i + 1, seat.c)[r], next[r]);
      }
      TRELLIS_DEVICE_UNROLL
      for (int r = Most - 1; r >= 0; --r) {
        if (r >= seat.n) continue;
        next[r] = shuffle(value, seat.first_lane + r);
        if (r > seat.c) value = minus_product(value, triangle[r], next[r]);
      }
      if (live) x.at(factors.geometry, seat.system, i)(seat.c, seat.column) = value;
    }
  }
};

}  // namespace trellis::detail::gpu
