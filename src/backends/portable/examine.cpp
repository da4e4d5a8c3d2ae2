#include "backends/portable/examine.hpp"

#include "backends/backend.hpp"
#include "backends/portable/solve.hpp"
#include "runtime/for_each_crew.hpp"

namespace trellis::detail {

template <class T>
void examine(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch) {
  for_each_crew(on, "trellis::factor::examine",
                portable::factor_crews<T>(factors.schedule.count, factors.largest_block),
                portable::ExamineSystems<T>{A, factors}, std::as_writable_bytes(scratch));
}

template <class T>
std::int64_t examine_scratch(const Instance& on, const Plan& plan) {
  return portable::factor_crews<T>(plan.count, plan.largest_block).memory(on) / std::int64_t{sizeof(T)};
}

template <class T>
void examine_system(const MatrixAccess<T>& A, const Factors<T>& factors, std::int64_t position, T* scratch) {
  run_alone(portable::ExamineSystems<T>{A, factors}, position, reinterpret_cast<std::byte*>(scratch));
}

template <class T>
std::int64_t examine_system_scratch(int largest_block) {
  return portable::FactorScratch<T>::bytes(largest_block) / std::int64_t{sizeof(T)};
}

template <class T>
void solve_reflected(const Instance& on, const Factors<T>& factors, const Substitution<T>& job) {
  const portable::SolveSystems<T, true> kernel{factors, job};
  for_each_crew(on, "trellis::solve::reflected", {factors.schedule.count * kernel.groups(), factors.largest_block},
                kernel);
}

TRELLIS_INSTANTIATE_FUNCTION(examine)
TRELLIS_INSTANTIATE_FUNCTION(examine_scratch)
TRELLIS_INSTANTIATE_FUNCTION(examine_system)
TRELLIS_INSTANTIATE_FUNCTION(examine_system_scratch)
TRELLIS_INSTANTIATE_FUNCTION(solve_reflected)

}  // namespace trellis::detail
