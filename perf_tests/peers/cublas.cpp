// Block LU of a uniform batch by cuBLAS, and the rate of its matrix product.

#include "harness.hpp"
#include "machine.hpp"
#include "peers/cublas_slabs.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

template <class T>
using CublasSolver = SlabLu<T, CublasSlabs<T>>;

// The factors are random, because a GPU runs faster on constant data.
template <class T>
double cublas_products_per_second(int n) {
  const std::int64_t entries = std::int64_t{n} * n;
  const auto matrices = uninitialized<T>("bench::gemm", 3 * entries);
  Kokkos::parallel_for(
      "bench::gemm::fill", Indices(0, 3 * entries),
      KOKKOS_LAMBDA(std::int64_t k) { matrices(k) = Values::rhs<T>(k, 0); });
  const CublasHandle handle = make_cublas_handle(Exec().cuda_stream());
  auto* const A = native(matrices.data());
  T one{1};
  return 1 / best_seconds_of([&] {
           check_cuda(Cublas<T>::gemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, native(&one), A, n, A + entries,
                                      n, native(&one), A + 2 * entries, n),
                      "gemm");
         });
}

}  // namespace

std::unique_ptr<Solver> make_cublas(const Problem& problem) { return make_for_scalar<CublasSolver>(problem); }

double cublas_gemm_rate(Scalar scalar) {
  const int n = settings().quick ? 256 : 4096;
  const double flops = 2.0 * n * n * n * facts(scalar).flops;
  if (scalar == Scalar::real32) return flops * cublas_products_per_second<float>(n);
  if (scalar == Scalar::complex128) return flops * cublas_products_per_second<Complex>(n);
  return flops * cublas_products_per_second<double>(n);
}

}  // namespace trellis::bench
