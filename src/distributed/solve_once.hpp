#pragma once

// Factors and solves across ranks, and mends an x that overflowed as one node does.

#include <algorithm>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "distributed/alone.hpp"
#include "distributed/sliced_solve.hpp"
#include "methods/guarded_solve.hpp"
#include "runtime/this_thread.hpp"

namespace trellis::detail::ranks {

/// The factors of a one-shot solve and its workspace. Small ones stay with the structure, for the next call of their
/// kind.
template <class T>
struct SpareFactors {
  using Kind = std::tuple<bool, int, Pivoting, Partitioning, bool, std::int64_t>;

  SpareFactors(const Kind& its_kind, const Instance& on, Ranges& ranges, const Geometries& local,
               const FactorOptions& options, std::int64_t columns)
      : kind(its_kind),
        outcomes(on, "trellis::Factorization::outcomes", local.here.num_systems),
        method(make_spread_method<T>(on, ranges, local, outcomes.data(), options, Keeping::once)) {
    carve(on, "trellis::distributed::Workspace", workspace, [&](Carver& carver) {
      scratch = carver.take<T>(workspace_values<T>(on, method->needs(), columns));
      flag = carver.take<int>(1).data();
    });
    method->reserve(on, columns);
    const double blocks_in_a_row = options.equilibrate ? 8 : 5;  // The factors, the spikes and a scaled copy.
    const double values = static_cast<double>(local.unknowns()) * blocks_in_a_row * local.here.common_size();
    // A ragged structure's tables may not outlive the call.
    is_small = is_uniform(local.on_host()) &&
               values * sizeof(T) + static_cast<double>(workspace.size) <= SpareMemory::most_kept;
  }

  bool is_worth_keeping() const { return is_small; }

  Kind kind;
  Buffer<Outcome> outcomes;
  std::unique_ptr<SpreadMethod<T>> method;
  Allocation workspace;
  std::span<T> scratch;
  int* flag = nullptr;
  bool is_small = false;
};

template <class T>
struct SolveOnce {
  const Instance& on;
  const char* call;
  Ranges& ranges;
  Geometries local;
  RangeAccess<T> A;
  const std::string& label;
  std::exception_ptr pending = nullptr;

  /// Collective.
  Report operator()(const VectorAccess<const T>& b, const VectorAccess<T>& x, const FactorOptions& options) {
    if (ranges.communicator.size() == 1 && (!ranges.periodic || A.has_ends_in_bands)) {
      Report report;
      together([&] {
        report = solve_once(on, with_boundary(local, ranges.periodic), with_boundary(A.local, ranges.periodic), label,
                            b, x, options);
      });
      return report;
    }
    if (auto report = SlicedSolve<T>::run(on, call, ranges, A, label, {false, b, x}, options))
      return std::move(*report);
    return solve_guarded(on, with_boundary(local, ranges.periodic), *this, label, b, x, options,
                         [&](const VectorAccess<const T>& from, const VectorAccess<T>& to, const FactorOptions& with) {
                           return unguarded(from, to, with);
                         });
  }

  // What solve_guarded needs of the ranks.

  void before(const auto& work) {
    try {
      work();
    } catch (...) {
      pending = std::current_exception();
    }
  }

  void together(const auto& work) const {
    ranges.communicator.together(call, {}, [&] {
      if (pending) std::rethrow_exception(pending);
      work();
    });
  }

  void unite(std::vector<int>& flags) const {
    std::vector<std::int64_t> negated;
    together([&] { negated.resize(flags.size()); });
    std::ranges::transform(flags, negated.begin(), std::negate<>());
    ranges.communicator.minimize(negated);
    std::ranges::transform(negated, flags.begin(), [](std::int64_t least) { return least < 0 ? 1 : 0; });
  }

 private:
  Solved unguarded(const VectorAccess<const T>& b, const VectorAccess<T>& x, const FactorOptions& options) const {
    std::shared_ptr<SpareFactors<T>> factors;
    together([&] {
      factors = ranges.spare_or_new<SpareFactors<T>>(
          {on.is_device(), on.units(), options.pivoting, options.partitioning, options.equilibrate, b.columns}, on,
          ranges, local, options, b.columns);
    });
    const Report report = factors->method->factor(on, call, A, label);
    if (report.num_pivoted() > 0) ranges.spare.reset();  // That may have taken any amount of memory.
    if (b.columns > 0) factors->method->solve(on, false, b, x, factors->scratch);
    flag_not_finite(on, local, x, false, lowered(on, factors->flag));
    return {report, !ranges.communicator.agree(call, {}, {}, read_flag(on, factors->flag) != 0)};
  }
};

}  // namespace trellis::detail::ranks
