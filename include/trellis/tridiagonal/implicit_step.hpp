#pragma once

// A backward Euler step of rate equations that loses no atoms.

#include <Kokkos_Core.hpp>
#include <bit>
#include <concepts>
#include <cstdint>
#include <utility>

#include <trellis/detail/concepts.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/rate_equations.hpp>
#include <trellis/tridiagonal/matrix.hpp>
#include <trellis/tridiagonal/rates.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis {

struct ImplicitStepOptions {
  Rates rates = Rates::column_to_row;
};

/// A number, or a rank-1 Kokkos::View of float or double with an entry for each system.
template <class T>
concept TimeStep = std::floating_point<T> || detail::Integer<T> ||
                   (detail::AnyView<T> && T::rank() == 1 &&
                    (std::same_as<typename T::const_value_type, const float> ||
                     std::same_as<typename T::const_value_type, const double>));

namespace detail {

inline constexpr const char* implicit_step_call = "trellis::implicit_step";

template <class Exec, TimeStep Step>
TimeSteps time_steps(const Step& dt, [[maybe_unused]] std::int64_t systems) {
  TimeSteps steps;
  if constexpr (AnyView<Step>) {
    static_assert(reaches_all<Exec, Step>, "trellis::implicit_step: the execution space must reach the memory of dt");
    if (std::cmp_not_equal(dt.size(), systems)) {
      throw_invalid_argument(implicit_step_call, "dt \"", dt.label(), "\" has ", dt.size(), " entries, but there are ",
                             systems, " systems");
    }
    steps.stride = static_cast<std::int64_t>(dt.stride(0));
    if constexpr (std::same_as<typename Step::const_value_type, const float>) {
      steps.floats = dt.data();
    } else {
      steps.doubles = dt.data();
    }
  } else {
    steps.common = static_cast<double>(dt);
    // By its bits, since the caller may compile with fast-math.
    const bool is_finite = (std::bit_cast<std::uint64_t>(steps.common) >> 52 & 0x7FF) != 0x7FF;
    if (!is_finite || steps.common < 0)
      throw_invalid_argument(implicit_step_call, "dt is ", dt, "; it must be finite, and at least 0");
  }
  return steps;
}

}  // namespace detail

/// Solves (I - dt R) after = before, with `R` as for steady_state: its main diagonal is not read. For any dt, no
/// population is negative, and each has a small relative error, so their total is kept. `after` may be `before`.
///
/// A system with a negative or non-finite rate, population or time step of its own is reported and gets NaN. Allocates,
/// and fences the instance. Throws std::invalid_argument, before any work, if the extents do not match, the structure
/// is periodic, or `dt` is one number that is negative or not finite.
template <detail::ExecutionSpace Exec, std::floating_point Scalar, class Layout, class Space, TimeStep Step,
          InputVector<Scalar> Before, PopulationVector<Scalar> After>
[[nodiscard]] Report implicit_step(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& R, const Step& dt,
                                   const Before& before, const After& after, const ImplicitStepOptions& options = {}) {
  static_assert(detail::reaches_all<Exec, Structure<Space>, Before, After>,
                "trellis::implicit_step: the execution space must reach the memory of R, before and after");
  const detail::Region region(detail::implicit_step_call);
  return detail::solve_rate_equations(detail::implicit_step_call, exec, R, {"before", "after"}, before, after,
                                      detail::time_steps<Exec>(dt, R.structure().num_systems()), options.rates);
}

/// As above, between global fences.
template <std::floating_point Scalar, class Layout, class Space, TimeStep Step, InputVector<Scalar> Before,
          PopulationVector<Scalar> After>
[[nodiscard]] Report implicit_step(const BlockTridiagonal<Scalar, Layout, Space>& R, const Step& dt,
                                   const Before& before, const After& after, const ImplicitStepOptions& options = {}) {
  return detail::fenced<Space>(detail::implicit_step_call,
                               [&](const auto& exec) { return implicit_step(exec, R, dt, before, after, options); });
}

}  // namespace trellis
