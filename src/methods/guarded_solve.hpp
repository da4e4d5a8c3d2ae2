#pragma once

// A one-shot solve, on one rank or many, that mends the systems whose x is not finite although A and b are.

#include <algorithm>
#include <string>
#include <vector>

#include "methods/overflow.hpp"

namespace trellis::detail {

/// The ranks that hold a batch. `together` runs work that may throw; `before` does too, but may leave the throwing to
/// the next `together`; and `unite` sets each flag that any rank has set.
struct OneRank {
  static void before(const auto& work) { work(); }
  static void together(const auto& work) { work(); }
  static void unite(std::vector<int>& /*flags*/) {}
};

/// `unguarded(b, x, options)` returns Solved.
template <class T, class Ranks, class Unguarded>
struct GuardedSolve {
  const OverflowGuard<T> guard;
  Ranks& ranks;
  const std::string& label;
  const Unguarded& unguarded;

  /// If it throws, b is as it was.
  Report operator()(const VectorAccess<const T>& b, const VectorAccess<T>& x, FactorOptions options,
                    bool periodic) const {
    Allocation allocation;
    VectorAccess<const T> kept = b;
    ranks.before([&] {
      if (b.values.data == x.values.data) kept = guard.copy(b, 0, allocation).as_const();
    });
    try {
      const Solved first = unguarded(kept, x, options);
      if (first.is_finite) return first.report;
      // Factors without pivots may be larger than those with, and any may overflow on the way to an x that is in range.
      options.pivoting = Pivoting::always;
      Report second = solve_again(kept, x, options, first.report, Status::ok);
      if (!periodic || options.equilibrate) return second;
      // A folded ring is eliminated in an order of its own, which can overflow where the natural one does not.
      options.equilibrate = true;
      return solve_again(kept, x, options, second, Status::not_finite);
    } catch (...) {
      if (kept.values.data != b.values.data) guard.restore(kept, x);
      throw;
    }
  }

 private:
  /// The room that a second solve gets, as a power of two. Sums that overflow although x is in range are no larger.
  static constexpr int headroom = 24;

  std::vector<int> not_finite(const VectorAccess<const T>& v) const {
    std::vector<int> flags;
    ranks.together([&] { flags = guard.not_finite(v); });
    ranks.unite(flags);
    return flags;
  }

  /// With a smaller b, for the columns that only x has not finite, in the systems of this status.
  Report solve_again(const VectorAccess<const T>& b, const VectorAccess<T>& x, const FactorOptions& options,
                     const Report& before, Status status) const {
    std::vector<int> chosen = not_finite(x.as_const());
    const std::vector<int> excused = not_finite(b);
    const auto system_of = [&](std::size_t k) { return static_cast<std::int64_t>(k) / x.columns; };
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      if (excused[k] != 0 || before[system_of(k)].status != status) chosen[k] = 0;
    }
    if (std::ranges::count(chosen, 0) == std::ssize(chosen)) return before;

    Allocation allocation;
    VectorAccess<T> smaller;
    ranks.together([&] { smaller = guard.copy(b, -headroom, allocation); });
    const Report again = unguarded(smaller.as_const(), smaller, options).report;
    ranks.together([&] { guard.overwrite(smaller.as_const(), x, headroom, chosen); });
    const std::vector<int> still = not_finite(x.as_const());

    Report report;
    ranks.together([&] {
      std::vector<Outcome> outcomes;
      for (std::int64_t s = 0, k = 0; s < before.num_systems(); ++s) {
        const auto own = chosen.begin() + k;
        bool tried = false;
        bool failed = false;
        for (std::int64_t c = 0; c < x.columns; ++c, ++k) {
          tried = tried || own[c] != 0;
          failed = failed || (own[c] != 0 && still.begin()[k] != 0);
        }
        std::fill_n(own, x.columns, failed ? -1 : 0);
        Outcome outcome = tried && !(failed && status != Status::ok) ? again[s] : before[s];
        if (failed && outcome.status == Status::ok) outcome = {Status::not_finite, outcome.pivoted};
        outcomes.push_back(outcome);
      }
      guard.overwrite(x.as_const(), x, 0, chosen);
      report = {label, std::move(outcomes)};
    });
    return report;
  }
};

template <class T, class Ranks, class Unguarded>
Report solve_guarded(const Instance& on, const Geometries& geometries, Ranks&& ranks, const std::string& label,
                     const VectorAccess<const T>& b, const VectorAccess<T>& x, const FactorOptions& options,
                     const Unguarded& unguarded) {
  return GuardedSolve<T, Ranks, Unguarded>{{on, geometries}, ranks, label, unguarded}(b, x, options,
                                                                                      geometries.here.periodic);
}

}  // namespace trellis::detail
