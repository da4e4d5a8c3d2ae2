#include "backends/portable/kernels.hpp"

#include "backends/portable/factor.hpp"
#include "backends/portable/solve.hpp"
#include "runtime/for_each_crew.hpp"

namespace trellis::detail::portable {
namespace {

/// An item is a position in the schedule.
template <class T>
struct CopyPivots {
  Factors<T> factors;
  T* by_unknown;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t position, std::byte* /*scratch*/) const {
    StoredRow<T> row(factors, position);
    if (factors.outcomes[row.system()].status != Status::ok || !factors.holds(row.system())) return;
    for (T* next = by_unknown + first_unknown_of(factors.geometry, row.system()); row.exists(); row.advance()) {
      crew.for_each(row.n(), [&](int k) {
        next[k] = row.pivots() != nullptr && row.pivots()[k] != k ? -row.column(k)[k] : row.column(k)[k];
      });
      next += row.n();
    }
  }
};

}  // namespace

template <class T>
std::int64_t BlockRows<T>::factor_scratch(const Instance& on, const Plan& plan) const {
  return factor_crews<T>(plan.count, plan.largest_block).memory(on) / std::int64_t{sizeof(T)};
}

template <class T>
void BlockRows<T>::factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                          std::span<T> scratch) const {
  for_each_crew(on, "trellis::portable::factor", factor_crews<T>(factors.schedule.count, factors.largest_block),
                FactorSystems<T>{A, factors}, std::as_writable_bytes(scratch));
}

template <class T>
void BlockRows<T>::solve(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
                         std::span<T> /*scratch*/) const {
  const SolveSystems<T, false> kernel{factors, job};
  for_each_crew(on, "trellis::portable::solve", {factors.schedule.count * kernel.groups(), factors.largest_block},
                kernel);
}

template <class T>
void BlockRows<T>::pivots(const Instance& on, const Factors<T>& factors, T* by_unknown) const {
  for_each_crew(on, "trellis::pivots", {factors.schedule.count, factors.largest_block},
                CopyPivots<T>{factors, by_unknown});
}

TRELLIS_INSTANTIATE(class BlockRows)

}  // namespace trellis::detail::portable
