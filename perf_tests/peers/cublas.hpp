#pragma once

// cuBLAS by scalar type, and a handle that owns itself.

#include <cublas_v2.h>

#include <memory>

#include "peers/check_cuda.hpp"
#include "solver/problem.hpp"

namespace trellis::bench {

template <class T>
struct Cublas;

#define TRELLIS_BENCH_DECLARE_CUBLAS(T, NativeType, prefix)                  \
  template <>                                                                \
  struct Cublas<T> {                                                         \
    using Native = NativeType;                                               \
    static constexpr auto getrf_batched = cublas##prefix##getrfBatched;      \
    static constexpr auto getrs_batched = cublas##prefix##getrsBatched;      \
    static constexpr auto trsm_batched = cublas##prefix##trsmBatched;        \
    static constexpr auto gemm_batched = cublas##prefix##gemmStridedBatched; \
    static constexpr auto gemv_batched = cublas##prefix##gemvStridedBatched; \
    static constexpr auto gemm = cublas##prefix##gemm_v2;                    \
    static constexpr auto gemv = cublas##prefix##gemv_v2;                    \
  };

TRELLIS_BENCH_DECLARE_CUBLAS(float, float, S)
TRELLIS_BENCH_DECLARE_CUBLAS(double, double, D)
TRELLIS_BENCH_DECLARE_CUBLAS(Complex, cuDoubleComplex, Z)
#undef TRELLIS_BENCH_DECLARE_CUBLAS

template <class T>
using Native = typename Cublas<T>::Native;

template <class T>
Native<T>* native(T* pointer) {
  return reinterpret_cast<Native<T>*>(pointer);
}

template <class T>
Native<T>** native(T** pointers) {
  return reinterpret_cast<Native<T>**>(pointers);
}

template <class T>
Native<T> native_value(int value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    return {static_cast<double>(value), 0};
  }
}

using CublasHandle = std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)>;

inline CublasHandle make_cublas_handle(cudaStream_t stream) {
  cublasHandle_t created = nullptr;
  check_cuda(cublasCreate(&created), "cublasCreate");
  CublasHandle handle(created, cublasDestroy_v2);
  check_cuda(cublasSetStream(created, stream), "cublasSetStream");
  return handle;
}

}  // namespace trellis::bench
