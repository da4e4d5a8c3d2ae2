#pragma once

// Checks the arguments of a steady state or an implicit step, and hands them to the compiled library.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/detail/spaces.hpp>
#include <trellis/tridiagonal/matrix.hpp>
#include <trellis/tridiagonal/rates.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis::detail {

/// One for all systems, unless it has an array of either precision.
struct TimeSteps {
  double common = 0;
  const double* doubles = nullptr;
  const float* floats = nullptr;
  std::int64_t stride = 0;

  TRELLIS_INLINE double operator[](std::int64_t s) const {
    return doubles != nullptr ? doubles[s * stride] : floats != nullptr ? floats[s * stride] : common;
  }
};

template <class Scalar>
struct RateEquations {
  MatrixAccess<Scalar> R;
  Rates rates;
  bool is_step;  ///< If not, `after` gets the steady state, and the other two are not read.
  TimeSteps dt;
  VectorAccess<const Scalar> before;
  VectorAccess<Scalar> after;
};

/// In the compiled library, for each real scalar and execution space.
template <class Scalar, class Exec>
Report reduce_states(const Exec& exec, const std::string& call, const Geometry& on_host,
                     const RateEquations<Scalar>& problem, const std::string& label);

template <class Exec, class Scalar, class Layout, class Space, class Before, class After>
Report solve_rate_equations(const char* call, const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& R,
                            const std::array<const char*, 2>& names, const Before& before, const After& after,
                            const std::optional<TimeSteps>& dt, Rates rates) {
  static_assert(is_compiled_for<Exec>,
                "trellis: rate equations run on the default execution space, the default host one and Kokkos::Serial");
  if (R.structure().boundary() == Boundary::periodic) {
    throw_invalid_argument(call, "matrix \"", R.label(),
                           "\" is periodic; fold the ring into one chain whose block row i holds rows i and n - 1 - i");
  }
  check_vectors(call, R.label(), R.structure(), vector_info(names[0], before), vector_info(names[1], after),
                InPlace::allowed);
  const RateEquations<Scalar> problem{access_to(R),
                                      rates,
                                      dt.has_value(),
                                      dt.value_or(TimeSteps()),
                                      vector_access<const Scalar>(before),
                                      vector_access<Scalar>(after)};
  return reduce_states(exec, call, host_geometry_of(R.structure()), problem, R.label());
}

}  // namespace trellis::detail
