#pragma once

// Factors and solves across ranks, and mends an x that overflowed as one node does.

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "distributed/factors.hpp"
#include "methods/guarded_solve.hpp"

namespace trellis::detail::ranks {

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
    return solve_guarded(on, local, *this, label, b, x, options,
                         [&](const VectorAccess<const T>& from, const VectorAccess<T>& to, const FactorOptions& with) {
                           return unguarded(from, to, with);
                         });
  }

  // What solve_guarded needs of the ranks.

  void before(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      pending = std::current_exception();
    }
  }

  void together(const std::function<void()>& work) const {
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
    Allocation for_outcomes;
    Allocation workspace;
    std::unique_ptr<SpreadFactors<T>> factors;
    std::span<T> scratch;
    int* flag = nullptr;
    together([&] {
      Outcome* outcomes = nullptr;
      carve(on, "trellis::Factorization::outcomes", for_outcomes,
            [&](Carver& carver) { outcomes = carver.take<Outcome>(local.on_host.num_systems).data(); });
      factors = std::make_unique<SpreadFactors<T>>(on, ranges, local, outcomes, options);
      carve(on, "trellis::distributed::Workspace", workspace, [&](Carver& carver) {
        scratch = carver.take<T>(workspace_values<T>(on, factors->needs(), b.columns));
        flag = carver.take<int>(1).data();
      });
      factors->reserve(on, b.columns);
    });
    const Report report = factors->factor(on, call, A, label);
    if (b.columns > 0) factors->solve(on, false, b, x, scratch);
    flag_not_finite(on, local, x, false, lowered(on, flag));
    return {report, !ranges.communicator.agree(call, {}, {}, read_flag(on, flag) != 0)};
  }
};

}  // namespace trellis::detail::ranks
