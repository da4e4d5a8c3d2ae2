#pragma once

// The boundary between the headers and the compiled library, which holds these for each scalar. Solves
// go through the entry points of one rank.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <trellis/detail/error.hpp>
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

/// `together`, for the first step of a call that factors.
template <class Scalar>
void agree_to_factor(Ranges& ranges, const char* call, const FactorOptions& options, std::int64_t columns,
                     const std::function<void()>& work) {
  together(ranges, call,
           {scalar_type<Scalar>,
            {"the option pivoting", static_cast<std::int64_t>(options.pivoting)},
            {"the option partitioning", static_cast<std::int64_t>(options.partitioning)},
            {"the number of columns", columns}},
           [&] {
             if (options.equilibrate)
               throw_invalid_argument(call, "the option equilibrate is not available across ranks");
             work();
           });
}

template <class Scalar>
struct Compiled {
  /// Not collective. Allocates all that the first attempt needs. Its arguments must outlive the result.
  static std::shared_ptr<FactorStore> prepare(const Instance& on, Ranges& ranges, const Geometries& local,
                                              Outcome* outcomes, const FactorOptions& options);

  /// Collective. The ranks must have agreed on the arguments.
  static Report factor(const Instance& on, const char* call, FactorStore& store, const RangeAccess<Scalar>& A,
                       const std::string& label);

  /// Collective, likewise.
  static Report solve_once(const Instance& on, const char* call, Ranges& ranges, const Geometries& local,
                           const RangeAccess<Scalar>& A, const std::string& label, const VectorAccess<const Scalar>& b,
                           const VectorAccess<Scalar>& x, const FactorOptions& options);

  /// Collective. Agrees on `check`, and adds the end couplings' part to what `local_product` puts in b.
  static void multiply(const Instance& on, const char* call, Ranges& ranges, const RangeAccess<Scalar>& A,
                       const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b,
                       const std::function<void()>& check, const std::function<void()>& local_product);
};

}  // namespace trellis::detail::ranks
