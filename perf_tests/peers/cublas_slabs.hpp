#pragma once

// cuBLAS's batched routines, as SlabLu calls them.

#include "peers/cublas.hpp"
#include "peers/slab_lu.hpp"

namespace trellis::bench {

template <class T>
class CublasSlabs {
 public:
  explicit CublasSlabs(const Batch& batch)
      : pivoting_(!batch.dominant), info_(uninitialized<int>("bench::info", batch.systems)) {}

  /// The other way searches for pivots though a dominant matrix has them on the diagonal: it has kernels of its own.
  void decompose(Way way, const Slab<T>& D, const Slab<int>& pivots) const {
    int* const order = pivoting_ || way == Way::other ? pivots.first : nullptr;
    check_cuda(Cublas<T>::getrf_batched(handle_.get(), D.rows, native(D.each), D.rows, order, info_.data(), D.count),
               "getrfBatched");
  }

  /// By getrs or, with no rows to exchange, by two trsm.
  void divide(Way way, const Slab<T>& D, const Slab<int>& pivots, const Slab<T>& B) const {
    if (way == Way::other && !pivoting_) {
      divide_by_triangle(CUBLAS_FILL_MODE_LOWER, CUBLAS_DIAG_UNIT, D, B);
      divide_by_triangle(CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_NON_UNIT, D, B);
      return;
    }
    int info = 0;
    check_cuda(Cublas<T>::getrs_batched(handle_.get(), CUBLAS_OP_N, D.rows, B.columns, native(D.each), D.rows,
                                        pivoting_ ? pivots.first : nullptr, native(B.each), B.rows, &info, D.count),
               "getrsBatched");
  }

  /// By gemv if there is one column, or by gemm.
  void subtract(Way way, const Slab<T>& A, const Slab<T>& B, const Slab<T>& C) const {
    const int n = A.rows;
    if (way == Way::usual && B.columns == 1) {
      check_cuda(Cublas<T>::gemv_batched(handle_.get(), CUBLAS_OP_N, n, n, &minus_one_, native(A.first), n, A.stride(),
                                         native(B.first), 1, n, &one_, native(C.first), 1, n, A.count),
                 "gemvStridedBatched");
      return;
    }
    check_cuda(Cublas<T>::gemm_batched(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, B.columns, n, &minus_one_,
                                       native(A.first), n, A.stride(), native(B.first), n, B.stride(), &one_,
                                       native(C.first), n, C.stride(), A.count),
               "gemmStridedBatched");
  }

 private:
  void divide_by_triangle(cublasFillMode_t triangle, cublasDiagType_t diagonal, const Slab<T>& D,
                          const Slab<T>& B) const {
    check_cuda(Cublas<T>::trsm_batched(handle_.get(), CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N, diagonal, B.rows,
                                       B.columns, &one_, native(D.each), D.rows, native(B.each), B.rows, D.count),
               "trsmBatched");
  }

  Native<T> one_ = native_value<T>(1);
  Native<T> minus_one_ = native_value<T>(-1);
  bool pivoting_;
  Kokkos::View<int*> info_;
  CublasHandle handle_ = make_cublas_handle(Exec().cuda_stream());
};

}  // namespace trellis::bench
