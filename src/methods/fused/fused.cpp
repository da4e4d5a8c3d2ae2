#include "methods/fused/fused.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <mutex>
#include <utility>

#include "methods/order.hpp"
#include "runtime/tasks.hpp"
#include "runtime/this_thread.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {
namespace {

constexpr std::array all_passes{Pass::screened, Pass::attempt, Pass::pivoting};

SpareMemory& spare_outcomes() {
  thread_local SpareMemory spare;
  return spare;
}

/// The values that pivoting on the longest system takes, with its vectors and the kernels' scratch.
std::int64_t values_for_one(const Plan& plan) {
  constexpr std::int64_t for_kernels = 1 << 15;
  const std::int64_t n = plan.largest_block;
  return padded_rows(plan.longest * n * ((plan.periodic ? 14 : 4) * n + 4)) + for_kernels;
}

/// For what the passes leave. Rings of blocks have only been screened, and may yet pass the stability test.
FactorOptions options_for_the_rest(const Geometry& geometry) {
  const bool may_stand = geometry.periodic && geometry.common_size() > 1;
  return {may_stand ? Pivoting::when_needed : Pivoting::always, false, Partitioning::never};
}

/// It takes all its memory before it writes to x, so that b is as it was if there is too little.
template <class T>
class FusedSolve {
 public:
  FusedSolve(const Instance& on, const MatrixAccess<T>& A, const Substitution<T>& job, const Plan& plan,
             std::int64_t for_kernels)
      : on_(on), A_(A), job_(job), share_(values_for_one(plan)) {
    // The last pass is rare, so it gets no more threads than leave the memory small enough to keep.
    const auto affordable = static_cast<std::int64_t>(SpareMemory::most_kept / 2 / sizeof(T)) / share_;
    const std::int64_t workers = std::clamp<std::int64_t>(std::min(affordable, plan.count), 1, on.units());
    const auto lay_out = [&](Carver carver) {
      scratch_ = carver.take<T>(std::max(for_kernels, workers * share_));
      list_ = carver.take<std::int64_t>(plan.count).data();
      return carver.size();
    };
    memory_ = spare_scratch().take(on, "trellis::solve::scratch", lay_out({on, nullptr}));
    lay_out({on, memory_.data.get()});
    // A report may outlive Kokkos.
    outcomes_ = spare_outcomes().take(ThisThread(), "", static_cast<std::size_t>(plan.count) * sizeof(Outcome));

    plan.describe_to(factors_);
    factors_.geometry = A.geometry;
    factors_.outcomes = reinterpret_cast<Outcome*>(outcomes_.data.get());
    factors_.needs_more = &flag_;
    factors_.schedule.follow(A);
  }

  bool has_solved_none() const { return factors_.schedule.count == A_.geometry.num_systems; }
  bool is_finished() const { return factors_.schedule.count == 0; }

  void run(const Kernels<T>& kernels, Pass pass) {
    flag_ = pass == Pass::pivoting ? 1 : 0;
    kernels.solve_fused(on_, A_, factors_, job_, scratch_, pass);
    any_notable_ |= flag_ != 0;
    std::int64_t left = 0;
    for (std::int64_t position = 0; position < factors_.schedule.count && flag_ != 0; ++position) {
      const std::int64_t s = factors_.schedule.system(position);
      Outcome& outcome = factors_.outcomes[s];
      if (outcome.row == pivoted_outcome(true).row) {
        outcome = pivoted_outcome(false);
      } else if (outcome.pivoted) {
        list_[left++] = s;
      }
    }
    factors_.schedule = {left, {1, list_}, {}, {}};
  }

  void solve_rest() {
    std::exception_ptr failure;
    std::mutex mutex;
    const auto solve_one = [&](std::int64_t position, int worker) {
      try {
        solve_alone(factors_.schedule.system(position),
                    scratch_.subspan(static_cast<std::size_t>(worker * share_), static_cast<std::size_t>(share_)));
      } catch (...) {
        const std::scoped_lock lock(mutex);
        failure = std::current_exception();
      }
    };
    for_each_task(on_, "trellis::solve::one_by_one", workers_for(on_, std::ssize(scratch_), share_),
                  factors_.schedule.count, solve_one);
    if (failure) std::rethrow_exception(failure);
  }

  Report report(std::string label) const {
    on_.fence();
    if (!any_notable_) return {std::move(label), A_.geometry.num_systems};
    return {std::move(label), A_.geometry.num_systems, {outcomes_.data, factors_.outcomes}};
  }

 private:
  void solve_alone(std::int64_t s, std::span<T> memory) const {
    const Geometry& all = A_.geometry;
    const std::int64_t rows = all.rows(s);
    const Geometry one{1, {nullptr, rows}, all.first_unknown, all.periodic};
    const MatrixAccess<T> matrix{one, one_system(A_.below, s, rows - 1), one_system(A_.on, s, rows),
                                 one_system(A_.above, s, rows - 1)};
    factors_.outcomes[s] =
        solve_with_factors<T>(ThisThread(std::as_writable_bytes(memory)), {one, one}, matrix, "",
                              {job_.b.at(all, s, 0), 1, job_.b.block_row_gap},
                              {job_.x.at(all, s, 0), 1, job_.x.block_row_gap}, options_for_the_rest(one))[0];
  }

  const Instance& on_;
  const MatrixAccess<T>& A_;
  const Substitution<T>& job_;
  std::int64_t share_;
  Allocation memory_;
  Allocation outcomes_;
  std::span<T> scratch_;
  std::int64_t* list_ = nullptr;
  Factors<T> factors_;
  int flag_ = 0;
  bool any_notable_ = false;
};

}  // namespace

template <class T>
std::optional<Report> solve_fused_on_host(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                                          const Substitution<T>& job, const FactorOptions& options) {
  const Geometry& geometry = A.geometry;
  if (on.is_device() || options.equilibrate || job.b.columns != 1 || !geometry.has_common_size()) return {};
  // The caller may be a thread of its own, from which Kokkos must not allocate.
  const ThisThread planning;
  const Geometries geometries{geometry, geometry};
  const Planner planner(planning, geometries);
  // The first pass has a kernel for one scalar line, which wastes no lanes however long that is.
  const bool is_one_line = geometry.num_systems == 1 && geometry.common_size() == 1 && !geometry.periodic;
  const Choice<T> choice = choose_kernels<T>(planning, {geometry}, is_one_line ? nullptr : &planner);
  const bool only_screens = is_one_line && planner.is_wasteful(planning, choice.packing);
  if (choose_order(on, geometries, options, choice.packing) != Order::natural) return {};
  Allocation tables;
  const Plan plan = planner.plan(planning, choice.packing, false, tables);
  if (plan.count == 0 || (plan.shortest == 0 && options.pivoting == Pivoting::always)) return {};

  std::array<std::optional<std::int64_t>, all_passes.size()> scratch;
  std::ranges::transform(all_passes, scratch.begin(), [&](Pass pass) {
    const bool is_wanted = (options.pivoting == Pivoting::when_needed || pass == Pass::pivoting) &&
                           (!only_screens || pass == Pass::screened);
    return is_wanted ? choice.kernels->fused_scratch(on, plan, pass) : std::nullopt;
  });
  const std::optional<std::int64_t> most = std::ranges::max(scratch);
  if (!most) return {};

  std::string name = label;
  FusedSolve<T> solve(on, A, job, plan, *most);
  for (std::size_t k = 0; k < all_passes.size() && !solve.is_finished(); ++k) {
    if (scratch[k]) solve.run(*choice.kernels, all_passes[k]);
  }
  if (only_screens && !solve.is_finished()) return {};
  // Rings have no pass that pivots, and a whole batch of them is solved sooner than one by one.
  if (geometry.periodic && geometry.num_systems > 1 && solve.has_solved_none())
    return solve_with_factors(on, geometries, A, label, job.b, job.x, options_for_the_rest(geometry));
  solve.solve_rest();
  return solve.report(std::move(name));
}

TRELLIS_INSTANTIATE_FUNCTION(solve_fused_on_host)

}  // namespace trellis::detail
