#include "backends/portable/kernels.hpp"

#include "backends/portable/diagnose.hpp"
#include "backends/portable/factor.hpp"
#include "backends/portable/solve.hpp"
#include "numerics/pivot_product.hpp"
#include "runtime/for_each.hpp"
#include "runtime/for_each_crew.hpp"

namespace trellis::detail {
namespace portable {
namespace {

/// The product of the pivots, negated for each exchange of two rows. An item is a position in the schedule.
template <class T>
struct MultiplyPivots {
  Factors<T> factors;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t position) const {
    StoredRow<T> row(factors, position);
    if (!factors.answers(row.system())) return;
    PivotProduct<T> product;
    for (; row.exists() && factors.outcomes[row.system()].status == Status::ok; row.advance()) {
      for (int k = 0; k < row.n(); ++k) {
        product.multiply(row.column(k)[k]);
        if (row.pivots() != nullptr && row.pivots()[k] != k) product.negate();
      }
    }
    by_system[row.system()] = product.value();
  }
};

template <class T>
Crews factor_crews(std::int64_t systems, int largest_block) {
  return {systems, largest_block, FactorScratch<T>::bytes(largest_block)};
}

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
  const SolveSystems<T> kernel{factors, job};
  for_each_crew(on, "trellis::portable::solve", {factors.schedule.count * kernel.groups(), factors.largest_block},
                kernel);
}

template <class T>
void BlockRows<T>::determinants(const Instance& on, const Factors<T>& factors, Determinant<T>* by_system) const {
  for_each(on, "trellis::determinants", factors.schedule.count, MultiplyPivots<T>{factors, by_system});
}

TRELLIS_INSTANTIATE(class BlockRows)

}  // namespace portable

template <class T>
void diagnose(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors) {
  for_each_crew(on, "trellis::factor::diagnose", {factors.schedule.count, factors.largest_block},
                portable::DiagnoseSystems<T>{A, factors});
}

TRELLIS_INSTANTIATE_FUNCTION(diagnose)

}  // namespace trellis::detail
