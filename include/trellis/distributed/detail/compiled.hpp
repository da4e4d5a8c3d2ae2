#pragma once

// The boundary between the headers and the compiled library, which holds these for each scalar. Solves
// go through the entry points of one rank.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <memory>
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
  const auto checked = [&] {
    if (options.precision != Precision::full)
      throw_invalid_argument(call, "Precision::single does not work across ranks");
    work();
  };
  together(ranges, call,
           {scalar_type<Scalar>,
            {"the option pivoting", static_cast<std::int64_t>(options.pivoting)},
            {"the option partitioning", static_cast<std::int64_t>(options.partitioning)},
            Common::flag("the option equilibrate is set", options.equilibrate),
            {"the number of columns", columns}},
           std::cref(checked));
}

/// A public call in progress.
struct Call {
  const Instance& on;
  const char* name;
  Ranges& ranges;
};

/// Those of detail::Compiled. All but `prepare` are collective, and all but `multiply` need ranks that have agreed on
/// the arguments.
template <class Scalar>
struct Compiled {
  static std::shared_ptr<FactorStore> prepare(const Call& call, const Geometries& local, Outcome* outcomes,
                                              const FactorOptions& options);
  static Report factor(const Call& call, FactorStore& store, const RangeAccess<Scalar>& A, const std::string& label);

  static Report solve_once(const Call& call, const Geometries& local, const RangeAccess<Scalar>& A,
                           const std::string& label, const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                           const FactorOptions& options);

  /// It agrees on `lines` itself.
  static void solve_each(const Call& call, const FactorsAccess& lu, Transpose transpose, std::int64_t lines,
                         const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x);

  static void refine(const Call& call, const FactorsAccess& lu, const RangeAccess<Scalar>& A, Transpose transpose,
                     const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                     BackwardError<RealType<Scalar>>* errors);
  static void reciprocal_condition(const Call& call, const FactorsAccess& lu, const RangeAccess<Scalar>& A,
                                   RealType<Scalar>* estimates);
  static void log_determinant(const Call& call, const FactorsAccess& lu, LogDeterminant<Scalar>* determinants);
  static void backward_error(const Call& call, const Geometries& local, const RangeAccess<Scalar>& A,
                             Transpose transpose, const VectorAccess<const Scalar>& b,
                             const VectorAccess<const Scalar>& x, BackwardError<RealType<Scalar>>* errors);

  /// Agrees on `check`, and adds the end couplings' part to what `local_product` puts in b.
  static void multiply(const Call& call, const RangeAccess<Scalar>& A, const VectorAccess<const Scalar>& x,
                       const VectorAccess<Scalar>& b, const std::function<void()>& check,
                       const std::function<void()>& local_product);
};

}  // namespace trellis::detail::ranks
