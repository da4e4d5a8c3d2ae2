#include "backends/cpu/families.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_pack.hpp"
#include "backends/cpu/recurrences.hpp"
#include "backends/portable/kernels.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T>
class Lanes final : public Kernels<T> {
 public:
  const char* name() const override { return "cpu lanes"; }
  const char* purpose() const override {
    return "small real blocks of one size, with a system in each " TRELLIS_VECTORS " lane";
  }

  const char* declines(const Instance& /*on*/, const Request& request) const override {
    return request.pivots ? "they do not pivot" : request.unfit_for_packs(largest_lane_block);
  }

  const Recurrences<T>& recurrences() const override { return tile_recurrences<T>(); }

  Packing packing(const Request& /*request*/) const override {
    return {width<T>, [](int n, Index rows) { return PackLayout{n, rows}.size() * width<T>; }};
  }

  void factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
              std::span<T> /*scratch*/) const override {
    factor_lanes(on, A, factors);
  }

  void solve(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
             std::span<T> /*scratch*/) const override {
    (job.transposed ? solve_lanes_transposed<T> : solve_lanes<T>)(on, factors, job);
  }

  void pivots(const Instance& on, const Factors<T>& factors, T* by_unknown) const override {
    for_each_task(on, "trellis::pivots", on.units(), factors.schedule.count, [&](Index position, int) {
      const Index s = factors.schedule.system(position);
      if (!factors.answers(s)) return;
      const auto [layout, lane] = lane_at(factors, position);
      T* const own = by_unknown + first_unknown_of(factors.geometry, s);
      for (Index i = 0; i < factors.geometry.rows(s); ++i) {
        Index pivot = layout.u_diagonal(i);
        for (Index k = layout.n; k > 0; pivot += k--) own[i * layout.n + k - 1] = 1 / lane[pivot * width<T>];
      }
    });
  }

  void reopen_last_row(const Factors<T>& factors, Index position, const Block<T>& S) const override {
    const auto [layout, lane] = lane_at(factors, position);
    const Index n = layout.n;
    const Index m = factors.geometry.rows(factors.schedule.system(position)) - 1;
    T* const L = lane + layout.l_diagonal(m) * width<T>;
    T* U = lane + layout.u_diagonal(m) * width<T>;
    if (m > 0) {
      subtract_last_product<T>(S, {L - layout.block() * width<T>, width<T>, n * width<T>},
                               {U + layout.u_triangle() * width<T>, width<T>, n * width<T>}, n, n);
    }
    for (Index e = 0; e < layout.l_triangle(); ++e) L[e * width<T>] = 0;
    for (Index height = n; height > 0; --height) {
      for (Index e = 0; e < height; ++e, U += width<T>) *U = e == 0 ? 1 : 0;
    }
  }

  std::optional<Index> spikes_scratch(const Instance& on, const Plan& plan, Index columns) const override {
    return std::min<Index>(on.units(), divide_up(plan.count, width<T>)) *
           spikes_share<T>(plan.largest_block, plan.longest, columns);
  }

  void solve_spikes(const Instance& on, const Factors<T>& factors, const VectorAccess<T>& V, Index first_late,
                    std::span<T> scratch) const override {
    solve_lane_spikes(on, factors, V, first_late, scratch);
  }

  std::optional<Index> fused_scratch(const Instance& on, const Plan& plan, Pass pass) const override {
    const int n = plan.largest_block;
    // The blocks of a shorter ring fall on each other, and one of another length would not end in the same row.
    if (plan.periodic && (pass != Pass::screened || plan.shortest < std::max<Index>(plan.longest, 3))) return {};
    if (pass == Pass::screened && plan.shortest == 0) return {};
    const Index workers = std::min<Index>(on.units(), divide_up(plan.count, width<T>));
    if (plan.periodic && n > 1) return workers * rings_share<T>(n, plan.longest);
    if (pass == Pass::screened) return n == 1 ? scalars_scratch<T>(on, plan) : columns_scratch<T>(on, plan);
    if (pass == Pass::pivoting && n > largest_pivoting_lane_block) return {};
    return workers * (pass == Pass::attempt ? fused_share<T> : pivoting_share<T>)(n, plan.longest);
  }

  void solve_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, const Substitution<T>& job,
                   std::span<T> scratch, Pass pass) const override {
    if (pass == Pass::attempt) return solve_lanes_fused(on, A, factors, job.b, job.x, scratch);
    if (pass == Pass::pivoting) return solve_pivoting_fused(on, A, factors, job, scratch);
    if (factors.largest_block == 1) return solve_scalars_fused(on, A, factors, job, scratch);
    (A.geometry.periodic ? solve_rings_fused<T> : solve_columns_fused<T>)(on, A, factors, job, scratch);
  }

  Index lines_scratch(const Instance& on, Index unknowns, Index lines) const override {
    return cpu::lines_scratch<T>(on, unknowns, lines);
  }

  void solve_lines(const Instance& on, const LineSteps<T>& steps, const LineJob<T>& job,
                   std::span<T> scratch) const override {
    solve_strips(on, steps, job, scratch);
  }

 private:
  /// The layout of a system's pack, whose longest comes first, and the system's part of the first vector.
  static std::pair<PackLayout, T*> lane_at(const Factors<T>& factors, Index position) {
    const Index pack = position / width<T>;
    return {{factors.geometry.common_size(), factors.geometry.rows(factors.schedule.system(pack * width<T>))},
            factors.values + factors.schedule.first_value[pack] + position % width<T>};
  }
};

template <class T>
class Panels : public portable::BlockRows<T> {
 public:
  const char* name() const override { return "cpu panels"; }
  const char* purpose() const override {
    return "any sizes, in " TRELLIS_VECTORS
           " columns or register tiles, with a thread for each system and all threads for one that would outlast the "
           "rest";
  }

  const Recurrences<T>& recurrences() const override { return tile_recurrences<T>(); }

  Index factor_scratch(const Instance& on, const Plan& plan) const override {
    // Threads that share one system also share its scratch.
    return std::clamp<Index>(plan.count, 1, on.units()) * factor_share<T>(plan.largest_block);
  }

  Index solve_scratch(const Instance& on, int largest_block, Index columns) const override {
    return on.units() * solve_share<T>(largest_block, columns);
  }

  void factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
              std::span<T> scratch) const override {
    factor_panels(on, A, factors, scratch);
  }

  bool examines() const override { return true; }

  void solve(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
             std::span<T> scratch) const override {
    (job.transposed ? solve_panels_transposed<T> : solve_panels<T>)(on, factors, job.b, job.x, scratch, job.part);
  }
};

/// They store pivoted block rows, so the panels' solves serve them.
template <class T>
class PivotingLanes final : public Panels<T> {
 public:
  const char* name() const override { return "cpu pivoting lanes"; }
  const char* purpose() const override {
    return "small real blocks of one size, with a system in each " TRELLIS_VECTORS " lane that exchanges its own rows";
  }

  const char* declines(const Instance& /*on*/, const Request& request) const override {
    return request.pivots ? request.unfit_for_packs(largest_pivoting_lane_block) : "they only pivot";
  }

  void factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
              std::span<T> scratch) const override {
    factor_pivoting_lanes(on, A, factors, scratch);
  }
};

}  // namespace

template <class T>
Backend<T> families() {
  if constexpr (is_complex<T>) {
    return backend_of<T, Panels<T>>();
  } else {
    return backend_of<T, Lanes<T>, PivotingLanes<T>, Panels<T>>();
  }
}

TRELLIS_INSTANTIATE_FUNCTION(families)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
