#pragma once

// The boundary between the headers and the compiled library, which holds these for each scalar and execution space.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <trellis/distributed/detail/ranges.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>
#include <type_traits>

namespace trellis::detail::ranks {

/// A number that differs between any two of the solver's scalars.
template <class Scalar>
inline constexpr Common scalar_type{"the scalar type (1 float, 2 double, 3 and 4 complex)",
                                    std::is_floating_point_v<Scalar> ? sizeof(Scalar) / 4 : sizeof(Scalar) / 8 + 2};

template <class Scalar, class Exec>
struct Compiled {
  static_assert(is_compiled_for<Exec>,
                "trellis::distributed: the solver runs on Kokkos::Cuda, Kokkos::HIP, Kokkos::Serial and the default "
                "host execution space");

  /// Not collective. Allocates all that the first attempt needs. Its arguments must outlive the result.
  static std::shared_ptr<FactorStore> prepare(const Exec& exec, const char* call, Ranges& ranges,
                                              const Geometries& local, Outcome* outcomes, const FactorOptions& options);

  /// Not collective. Makes room for the messages of a solve, and returns the values of workspace that it needs.
  static std::int64_t reserve(const Exec& exec, const FactorStore& store, std::int64_t columns);

  // These are collective, and the ranks must have agreed on their arguments.
  static Report factor(const Exec& exec, const char* call, FactorStore& store, const RangeAccess<Scalar>& A,
                       const std::string& label);
  static void solve(const Exec& exec, const FactorStore& store, Transpose transpose,
                    const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x, std::span<Scalar> workspace);

  /// Collective. Agrees on `check`, and adds the end couplings' part to what `local_product` puts in b.
  static void multiply(const Exec& exec, const char* call, Ranges& ranges, const RangeAccess<Scalar>& A,
                       const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b,
                       const std::function<void()>& check, const std::function<void()>& local_product);
};

}  // namespace trellis::detail::ranks
