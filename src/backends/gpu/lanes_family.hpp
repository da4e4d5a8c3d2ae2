#pragma once

// The family for small blocks of one size, which keeps a row of each block in the registers of a lane.

#include <algorithm>
#include <utility>

#include "backends/gpu/band_lines.hpp"
#include "backends/gpu/lane_columns.hpp"
#include "backends/gpu/lane_factor.hpp"
#include "backends/gpu/lane_fused.hpp"
#include "backends/gpu/lane_pivots.hpp"
#include "backends/gpu/lane_solve.hpp"
#include "backends/gpu/lane_transposed.hpp"
#include "backends/gpu/teams_family.hpp"

namespace trellis::detail::gpu {

template <class T>
class Lanes final : public Kernels<T> {
 public:
  const char* name() const override { return "gpu lanes"; }
  const char* purpose() const override {
    return "small blocks of one size in registers, with several systems in a warp";
  }

  const char* declines(const Instance& on, const Request& request) const override {
    if (const char* reason = unfit_device<T>(on)) return reason;
    return request.pivots ? "they do not pivot" : request.unfit_for_packs(largest_lane_size<T>);
  }

  const Recurrences<T>& recurrences() const override { return tile_recurrences<T>(); }

  Packing packing(const Request& request) const override {
    return {systems_per_pack(request.geometry.common_size()),
            [](int n, std::int64_t rows) { return rows * (forward_record(n) + backward_record(n)); }};
  }

  void factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
              std::span<T> /*scratch*/) const override {
    const int n = factors.geometry.common_size();
    const std::int64_t packs = count_packs(factors.schedule.count, n);
    if (n == 1 && lie_together<T>(A.on.offset.step))
      return launch_warps(on, "trellis::factor::staged_lanes", packs, LaneFactor<T, 1, false, true>{A, factors});
    for_lane_size<T>(
        n, [&]<int N>() { launch_warps(on, "trellis::factor::lanes", packs, LaneFactor<T, N, false>{A, factors}); });
  }

  void solve(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
             std::span<T> /*scratch*/) const override {
    const int n = factors.geometry.common_size();
    const std::int64_t packs = count_packs(factors.schedule.count, n);
    const std::int64_t items = packs * job.b.columns;
    constexpr int small = 5;  // These blocks get a transposed kernel of their own, whose loops are short.
    constexpr const char* transposed = "trellis::solve::transposed_lanes";
    if (job.transposed && n <= small)
      return launch_warps(on, transposed, items, LaneTransposedSolve<T, small>{factors, job.b, job.x});
    if (job.transposed)
      return launch_warps(on, transposed, items, LaneTransposedSolve<T, largest_lane_size<T>>{factors, job.b, job.x});
    if (n == 1 && job.b.columns < fewest_tiled_columns && lie_together<T>(job.x.step(1)))
      return launch_warps(on, "trellis::solve::staged_lanes", items, LaneSolve<T, 1, true>{factors, job.b, job.x});
    for_lane_size<T>(n, [&]<int N>() {
      if (job.b.columns < fewest_tiled_columns)
        return launch_warps(on, "trellis::solve::lanes", items, LaneSolve<T, N>{factors, job.b, job.x});
      const LaneSolveColumns<T, N> kernel{factors, job.b, job.x};
      launch_warps(on, "trellis::solve::lane_columns", packs * kernel.groups(), kernel);
    });
  }

  void pivots(const Instance& on, const Factors<T>& factors, T* by_unknown) const override {
    launch_warps(on, "trellis::pivots", factors.schedule.count, PackPivots<T>{factors, by_unknown});
  }

  /// The fused kernel takes its memory from Kokkos's scratch pool.
  std::optional<std::int64_t> fused_scratch(const Instance& on, const Plan& plan, Pass pass) const override {
    std::optional<std::int64_t> scratch;
    if (pass != Pass::attempt) return scratch;
    if (plan.periodic) {
      const bool suits = plan.largest_block == 1 && plan.shortest >= std::max<std::int64_t>(plan.longest, 3);
      if (suits && fused_slots<T, 1, LaneScalars<T, true>>(on, plan.longest, plan.count) > 0) scratch = 0;
      return scratch;
    }
    for_lane_size<T>(plan.largest_block, [&]<int N>() {
      if constexpr (N <= largest_fused_block<T>) {
        if (fused_slots<T, N, FusedKernel<T, N>>(on, plan.longest, plan.count) > 0) scratch = 0;
      }
    });
    return scratch;
  }

  void solve_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, const Substitution<T>& job,
                   std::span<T> /*scratch*/, Pass /*pass*/) const override {
    for_lane_size<T>(factors.geometry.common_size(), [&]<int N>() {
      if constexpr (N <= largest_fused_block<T>) launch_fused<N>(on, A, factors, job);
    });
  }

  bool solve_bands(const Instance& on, const LineBands<T>& bands, const LineJob<T>& job) const override {
    static_assert(widest_line_band == 2);
    const LineTile<T> tile(bands.unknowns);
    if (tile.lines == 0 || job.b.unknowns.gap != 0 || job.x.unknowns.gap != 0) return false;
    constexpr const char* label = "trellis::solve_each::bands";
    const std::int64_t teams = (job.lines + tile.lines - 1) / tile.lines;
    if (bands.width == 1) {
      launch(on, label, teams, BandLines<T, 1>{bands, job, tile});
    } else {
      launch(on, label, teams, BandLines<T, 2>{bands, job, tile});
    }
    return true;
  }
};

}  // namespace trellis::detail::gpu
