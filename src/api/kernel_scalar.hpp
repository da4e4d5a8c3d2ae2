#pragma once

// From the headers' scalars and execution spaces to the kernels' own types.

#include <Kokkos_Core.hpp>
#include <bit>

#include "api/kokkos_backend.hpp"
#include "methods/method.hpp"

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

template <class Scalar>
using MethodFor = Method<KernelScalar<Scalar>>;
template <class Scalar, class Exec>
using BackendFor = typename BackendOf<KernelScalar<Scalar>, Exec>::type;

// The same addresses and strides, with the kernels' own complex type.
template <class Scalar>
auto for_kernels(const MatrixAccess<Scalar>& A) {
  return std::bit_cast<MatrixAccess<KernelScalar<Scalar>>>(A);
}
template <class Scalar>
auto for_kernels(const VectorAccess<const Scalar>& v) {
  return std::bit_cast<VectorAccess<const KernelScalar<Scalar>>>(v);
}
template <class Scalar>
auto for_kernels(const VectorAccess<Scalar>& v) {
  return std::bit_cast<VectorAccess<KernelScalar<Scalar>>>(v);
}

}  // namespace trellis::detail
