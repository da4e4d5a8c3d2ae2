#pragma once

// The boundary between the headers and the compiled library, which holds these for each scalar. Solves
// go through the entry points of one rank.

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

template <class Scalar>
struct Compiled {
  /// Not collective. Allocates all that the first attempt needs. Its arguments must outlive the result.
  static std::shared_ptr<FactorStore> prepare(const Instance& on, const char* call, Ranges& ranges,
                                              const Geometries& local, Outcome* outcomes, const FactorOptions& options);

  /// Collective. The ranks must have agreed on the arguments.
  static Report factor(const Instance& on, const char* call, FactorStore& store, const RangeAccess<Scalar>& A,
                       const std::string& label);

  /// Collective. Agrees on `check`, and adds the end couplings' part to what `local_product` puts in b.
  static void multiply(const Instance& on, const char* call, Ranges& ranges, const RangeAccess<Scalar>& A,
                       const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b,
                       const std::function<void()>& check, const std::function<void()>& local_product);
};

}  // namespace trellis::detail::ranks
