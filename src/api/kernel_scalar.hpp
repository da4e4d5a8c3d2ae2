#pragma once

// From the headers' scalars to the kernels' own types.

#include <bit>

#include "numerics/scalar.hpp"
#include "runtime/kokkos.hpp"

namespace trellis::detail {

template <class Scalar>
struct KernelScalarOf {
  using type = Scalar;
};
template <class R>
struct KernelScalarOf<Kokkos::complex<R>> {
  static_assert(sizeof(Kokkos::complex<R>) == sizeof(Complex<R>) && alignof(Kokkos::complex<R>) == alignof(Complex<R>),
                "trellis needs Kokkos_ENABLE_COMPLEX_ALIGN, which is Kokkos's default");
  using type = Complex<R>;
};
template <class Scalar>
using KernelScalar = typename KernelScalarOf<Scalar>::type;

/// The same addresses and strides, with the kernels' own complex type.
template <template <class> class Access, class Scalar>
auto for_kernels(const Access<Scalar>& access) {
  using T = KernelScalar<std::remove_const_t<Scalar>>;
  return std::bit_cast<Access<std::conditional_t<std::is_const_v<Scalar>, const T, T>>>(access);
}

}  // namespace trellis::detail
