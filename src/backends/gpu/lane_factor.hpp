#pragma once

// Block LU without pivoting for a pack (see lane_pack.hpp), in registers. Step i eliminates the first N
// columns of
//   [ S_i        upper_i      ]      which leaves      [ L_ii \ U_ii   U_i,i+1 ]
//   [ lower_i+1  diagonal_i+1 ]                        [ L_i+1,i       S_i+1   ]
// A lane holds one row of each of the four blocks, and the pivot's row goes to the others through shared memory.
// The fused form carries b along as one more column, keeps only the backward records, and substitutes at once. To
// work in place it keeps b after them, and puts it back if x overflows.

#include "backends/gpu/lane_input.hpp"
#include "backends/gpu/lane_solve.hpp"
#include "numerics/stability.hpp"

namespace trellis::detail::gpu {

/// One lane's rows of the four blocks, and the sums that the stability test needs of them.
template <class T, int N, bool Fused>
struct LaneFront {
  using Real = RealOf<T>;
  /// A pivot row is published as its entries of `upper`, of `pivots`, and of y.
  static constexpr int y_column = 2 * N;
  using Rows = PivotRows<T, y_column + 1, systems_per_pack(N)>;

  T pivots[N];  ///< Its diagonal entry becomes 1 / pivot.
  T upper[N];
  T lower[N];
  T next[N];
  T y;
  T next_y;
  T pivot;
  RowGrowth<Real> growth;
  RowGrowth<Real> next_growth;
  Real largest_lu_sum;  ///< Of this lane's rows so far.
  Real largest_a_diagonal;

  /// Call once `upper`, `lower` and `next` hold entries of A.
  TRELLIS_DEVICE void measure_input(T next_diagonal) {
    next_growth = {0, magnitude(next_diagonal), 0, 0};
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < N; ++j) {
      growth.a_sum += magnitude(upper[j]);
      next_growth.a_sum += magnitude(lower[j]) + magnitude(next[j]);
    }
  }

  TRELLIS_DEVICE void eliminate(const LaneSeat<N>& seat, Rows& shared) {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < N; ++k) {
      T* row = shared.rows[k % 2][seat.group];
      if (seat.row == k) {
        TRELLIS_DEVICE_UNROLL
        for (int j = k; j < N; ++j) row[N + j] = pivots[j];
        TRELLIS_DEVICE_UNROLL
        for (int j = 0; j < N; ++j) row[j] = upper[j];
        if constexpr (Fused) row[y_column] = y;
      }
      sync_warp();
      apply_pivot_row(k, smaller(seat.row, N - 1), row);
      finish_updates();
    }
    if constexpr (N % 2 == 1) sync_warp();
  }

  TRELLIS_DEVICE void apply_pivot_row(int k, int r, const T* row) {
    // Selections rather than branches: under `if (r == k)` nvcc indexes `pivots` by r, which takes it out of registers.
    const T u = row[N + k];
    const T entry = pivots[k];
    const T scale = fast_reciprocal(u);
    const T below = r > k ? entry * scale : T{};
    const T finished = r > k ? below : scale;
    pivots[k] = r < k ? entry : finished;
    pivot = r == k ? u : T{pivot};
    lower[k] = lower[k] * scale;
    if (r > k) growth.lu_diagonal += magnitude(below) * magnitude(row[N + r]);
    next_growth.lu_diagonal += magnitude(lower[k]) * magnitude(row[r]);
    TRELLIS_DEVICE_UNROLL
    for (int j = k + 1; j < N; ++j) {
      pivots[j] = minus_product(pivots[j], below, row[N + j]);
      lower[j] = minus_product(lower[j], lower[k], row[N + j]);
    }
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < N; ++j) {
      upper[j] = minus_product(upper[j], below, row[j]);
      next[j] = minus_product(next[j], lower[k], row[j]);
    }
    if constexpr (Fused) {
      y = minus_product(y, below, row[y_column]);
      next_y = minus_product(next_y, lower[k], row[y_column]);
    }
  }

  TRELLIS_DEVICE void finish_updates() {
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < N; ++j) {
      finish_now(pivots[j]);
      finish_now(upper[j]);
      finish_now(lower[j]);
      finish_now(next[j]);
    }
    finish_now(pivot);
    finish_now(growth.a_sum);
    finish_now(growth.lu_diagonal);
    finish_now(next_growth.a_sum);
    finish_now(next_growth.lu_diagonal);
    if constexpr (Fused) finish_now(next_y);
  }

  /// Completes this row's sums, starts those of the next, and returns what they show.
  TRELLIS_DEVICE Verdict check(const LaneSeat<N>& seat) {
    Real u_sum = magnitude(pivot);
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < N; ++j) u_sum += magnitude(upper[j]) + (j > seat.row ? magnitude(pivots[j]) : Real{});
    Verdict verdict;
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < N; ++k) {
      const Real u_sum_k = seat.from_row(u_sum, k);
      if (k < seat.row) {
        growth.lu_sum += magnitude(pivots[k]) * u_sum_k;
        verdict.add_multiplier(pivots[k]);
      }
      next_growth.lu_sum += magnitude(lower[k]) * u_sum_k;
      verdict.add_multiplier(lower[k]);
    }
    growth.lu_sum += u_sum;
    growth.lu_diagonal += magnitude(pivot);
    verdict.add_row(growth, pivot);
    return verdict;
  }

  TRELLIS_DEVICE void store_forward(const LaneSeat<N>& seat, T* record, bool has_next) const {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < N - 1; ++k) {
      if (k < seat.row) record[seat.in_lower_triangle(k)] = pivots[k];
    }
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < N; ++k) {
      if (has_next) record[forward_record(N) + seat.in_block(k)] = lower[k];
    }
  }

  TRELLIS_DEVICE void store_backward(const LaneSeat<N>& seat, T* record) const {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < N; ++k) record[seat.in_block(k)] = upper[k];
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < N; ++k) {
      if (k >= seat.row) record[seat.in_upper_triangle(k)] = pivots[k];
    }
    if constexpr (Fused) record[backward_record(N) + seat.lane] = y;
  }

  TRELLIS_DEVICE void move_down() {
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < N; ++j) pivots[j] = next[j];
    y = next_y;
    growth = next_growth;
  }
};

template <class T, int N, bool Fused, bool Staged = false>
struct LaneFactor {
  using Front = LaneFront<T, N, Fused>;
  using Input = std::conditional_t<Staged, StagedInput<T, N, Fused>, DirectInput<T, N, Fused>>;
  static constexpr int warps = Staged ? 1 : 4;
  /// The most that leave a double-precision front room in the registers, or that have room to stage their input.
  static constexpr int resident_teams = Staged                 ? (real_size<T, N> <= 3 ? 10 : 7)
                                        : real_size<T, N> <= 3 ? 4
                                        : real_size<T, N> <= 8 ? 3
                                                               : 2;
  /// A backward record of the fused form ends with y_i.
  static constexpr int fused_record = backward_record(N) + systems_per_pack(N) * N;
  static constexpr int record = Fused ? fused_record : backward_record(N);
  struct Shared {
    typename Front::Rows rows[warps];
    typename Input::Room rooms[warps];
  };

  MatrixAccess<T> A;
  Factors<T> factors;
  // The fused form only. Warp w of all `slots` takes packs w, w + slots, ..., and keeps their records in its slot of
  // the team's scratch.
  VectorAccess<const T> b{};
  VectorAccess<T> x{};
  std::int64_t slots = 0;
  std::int64_t slot_values = 0;
  /// A team's warps keep in step, so that what they share of a burst is fetched once.
  bool is_paced = false;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared,
                                 [[maybe_unused]] T* team_scratch = nullptr) const {
    const std::int64_t warp = thread.team * warps + thread.warp;
    if constexpr (Fused) {
      T* records = team_scratch + thread.warp * slot_values;
      const int behind_leader = is_paced ? thread.warp : 0;
      for (std::int64_t pack = warp; exists(pack - behind_leader); pack += slots) {
        solve_pack({factors.geometry, factors.schedule, pack, thread.lane, pack - behind_leader}, records, shared,
                   thread.warp);
      }
    } else if (exists(warp)) {
      const LaneSeat<N> seat(factors.geometry, factors.schedule, warp, thread.lane);
      T* records = factors.values + factors.schedule.first_value[warp];
      factor_pack(seat, records, records + std::int64_t{seat.longest} * forward_record(N), shared, thread.warp);
    }
  }

  TRELLIS_DEVICE bool exists(std::int64_t pack) const { return pack * systems_per_pack(N) < factors.schedule.count; }

  TRELLIS_DEVICE bool is_in_place() const { return b.values.data == x.values.data; }

  /// This lane's part of the copy of b.
  TRELLIS_DEVICE LaneVector<T> kept_b(const LaneSeat<N>& seat, T* records) const {
    return {records + std::int64_t{seat.longest} * fused_record + seat.lane, LaneSeat<N>::lanes};
  }

  TRELLIS_DEVICE void keep_b(const LaneSeat<N>& seat, T* records, int i, T value) const {
    if (Fused && is_in_place() && i < seat.rows) kept_b(seat, records)[i] = value;
  }

  TRELLIS_DEVICE void solve_pack(LaneSeat<N> seat, T* records, Shared& shared, int warp) const {
    if (!factor_pack(seat, nullptr, records, shared, warp)) seat.rows = 0;
    if (ballot(seat.rows > 0) == 0) return;
    const LaneVector<T> solution = lane_vector(x, factors.geometry, seat, 0);
    const T first = substitute_backward<fused_record, Staged>(
        seat, records, LaneVector<T>{records + backward_record(N) + seat.lane, fused_record}, solution);
    if (seat.rows == 0 || is_finite(first)) return;
    if (seat.row == 0) factors.record_attempt(seat.system, {Verdict::unsound});
    TRELLIS_DEVICE_NO_UNROLL
    for (int i = 0; i < seat.rows && is_in_place(); ++i) solution[i] = kept_b(seat, records)[i];
  }

  /// Whether an entry in this lane's rows of U fails condition 4. Few systems ask, so it reads them back.
  TRELLIS_DEVICE bool reaches_too_high(const LaneSeat<N>& seat, const T* backward) const {
    const auto fails = [&](T u, int i, int k) {
      return !is_within_growth<RealOf<T>>(magnitude(u), magnitude(A.on.block(seat.system, i, N, N)(k, k)));
    };
    bool found = false;
    for (int i = 0; i < seat.rows; ++i, backward += record) {
      TRELLIS_DEVICE_NO_UNROLL
      for (int k = 0; k < N; ++k) {
        if (i + 1 < seat.rows) found |= fails(backward[seat.in_block(k)], i + 1, k);
        if (k > seat.row) found |= fails(backward[seat.in_upper_triangle(k)], i, k);
      }
      found |= fails(reciprocal(backward[seat.in_upper_triangle(seat.row)]), i, seat.row);
    }
    return found;
  }

  /// Returns whether this lane's system was accepted.
  TRELLIS_DEVICE bool factor_pack(LaneSeat<N> seat, T* forward, T* backward, Shared& shared, int warp) const {
    Input input(A, b, seat, shared.rooms[warp]);
    Front front{};
    front.measure_input(input.start(seat, front));
    keep_b(seat, backward, 0, front.next_y);

    Verdict verdict;
    const auto merged = [&] { return merge_verdicts(verdict, [&](bool vote) { return seat.any_in_system(vote); }); };
    for (int i = 0; i < seat.longest; ++i) {
      // Or else the masks and offsets of every column would be computed once, and held in registers throughout.
      finish_now(seat.row);
      finish_now(seat.group);
      front.move_down();
      if (Fused && is_paced) sync_team();
      front.measure_input(input.step(seat, i, front));
      keep_b(seat, backward, i + 1, front.next_y);

      front.eliminate(seat, shared.rows[warp]);
      Verdict found = front.check(seat);
      if (i >= seat.rows) found = {};
      if (i < seat.rows) {
        front.largest_lu_sum = greater(front.growth.lu_sum, front.largest_lu_sum);
        front.largest_a_diagonal = greater(front.growth.a_diagonal, front.largest_a_diagonal);
        if constexpr (!Fused) front.store_forward(seat, forward, i + 1 < seat.rows);
        front.store_backward(seat, backward + std::int64_t{i} * record);
      }
      if constexpr (!Fused) forward += forward_record(N);

      // One vote covers all that is rare, so that no branch comes between the test and the stores.
      verdict.findings |= found.findings & ~Verdict::cancelled;
      if (ballot(verdict.has(Verdict::unsound | Verdict::grown) || found.has(Verdict::cancelled)) == 0) continue;
      if (ballot(found.has(Verdict::cancelled)) != 0) {
        const RealOf<T> heaviest = seat.greatest_in_system(front.largest_a_diagonal);
        found.excuse_pivot(magnitude(front.pivot), heaviest, factors.cancellation);
        verdict.findings |= found.findings;
      }
      if (ballot(!merged().rejected() && i + 1 < seat.rows) != 0) continue;
      while (Fused && is_paced && ++i < seat.longest) sync_team();  // The team's other warps still wait for this one.
      break;
    }
    input.finish();
    verdict = merged();
    if (ballot(verdict.in_doubt()) != 0) {
      const bool is_asked = N > 1 && verdict.in_doubt() && verdict.has(Verdict::grown);
      if (seat.any_in_system(is_asked && reaches_too_high(seat, backward))) verdict.findings |= Verdict::tall_column;
      verdict.settle(N, seat.greatest_in_system(front.largest_lu_sum),
                     seat.greatest_in_system(front.largest_a_diagonal));
    }
    if (seat.system >= 0 && seat.row == 0) factors.record_attempt(seat.system, verdict);
    return !verdict.rejected();
  }
};

}  // namespace trellis::detail::gpu
