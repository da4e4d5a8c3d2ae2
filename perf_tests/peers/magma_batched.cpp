// MAGMA's batched routines, as SlabLu calls them. Its getrs allocates and waits, so the steps of that are called here.

#include "peers/cublas_slabs.hpp"
#include "peers/magma.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

template <class T>
class MagmaSlabs {
 public:
  explicit MagmaSlabs(const Batch& batch)
      : pivoting_(!batch.dominant),
        info_("bench::info", static_cast<std::size_t>(batch.systems)),
        between_("bench::between_triangles", 1, batch, 1),
        cublas_(batch) {}

  /// Without pivots, by recursion on the whole block or in panels.
  void decompose(Way way, const Slab<T>& D, const Slab<int>& pivots) const {
    const int n = D.rows;
    if (pivoting_) {
      check_cuda(getrf_(n, n, D.each, n, pivots.each, info_.data(), D.count, queue_.get()), "getrf_batched");
    } else if (way == Way::usual) {
      check_cuda(getf2_nopiv_(n, n, D.each, 0, 0, n, info_.data(), 0, D.count, queue_.get()), "getf2_nopiv_batched");
    } else {
      check_cuda(getrf_nopiv_(n, n, D.each, n, info_.data(), D.count, queue_.get()), "getrf_nopiv_batched");
    }
  }

  /// By trsv if there is one column, or by trsm.
  void divide(Way way, const Slab<T>& D, const Slab<int>& pivots, const Slab<T>& B) const {
    using namespace magma;
    const int n = D.rows;
    if (pivoting_) laswp_(B.columns, B.each, n, 1, n, pivots.each, D.count, queue_.get());
    if (way == Way::usual && B.columns == 1) {
      trsv_(lower, plain, unit, n, D.each, n, B.each, 1, between_[0].each, D.count, queue_.get(), 0);
      trsv_(upper, plain, not_unit, n, D.each, n, between_[0].each, 1, B.each, D.count, queue_.get(), 0);
    } else {
      trsm_(left, lower, plain, unit, n, B.columns, one_, D.each, n, B.each, n, D.count, queue_.get());
      trsm_(left, upper, plain, not_unit, n, B.columns, one_, D.each, n, B.each, n, D.count, queue_.get());
    }
  }

  /// By its own kernels, or by cuBLAS's, which MAGMA also calls for some sizes.
  void subtract(Way way, const Slab<T>& A, const Slab<T>& B, const Slab<T>& C) const {
    const int n = A.rows;
    if (way == Way::other) {
      cublas_.subtract(Way::usual, A, B, C);
    } else if (B.columns == 1) {
      gemv_(magma::plain, n, n, minus_one_, A.each, n, B.each, 1, one_, C.each, 1, A.count, queue_.get());
    } else {
      gemm_(magma::plain, magma::plain, n, B.columns, n, minus_one_, A.each, n, B.each, n, one_, C.each, n, A.count,
            queue_.get());
    }
  }

 private:
  using Q = magma::QueueState*;
  using Getrf = int(int, int, T**, int, int**, int*, int, Q);
  using GetrfNopiv = int(int, int, T**, int, int*, int, Q);
  using Getf2Nopiv = int(int, int, T**, int, int, int, int*, int, int, Q);
  using Laswp = void(int, T**, int, int, int, int**, int, Q);
  using Trsv = void(int, int, int, int, T**, int, T**, int, T**, int, Q, int);
  using Trsm = void(int, int, int, int, int, int, Native<T>, T**, int, T**, int, int, Q);
  using Gemv = void(int, int, int, Native<T>, T**, int, T**, int, Native<T>, T**, int, int, Q);
  using Gemm = void(int, int, int, int, int, Native<T>, T**, int, T**, int, Native<T>, T**, int, int, Q);

  Getrf* getrf_ = magma::routine<T, Getrf>("magma", "getrf_batched");
  GetrfNopiv* getrf_nopiv_ = magma::routine<T, GetrfNopiv>("magma", "getrf_nopiv_batched");
  Getf2Nopiv* getf2_nopiv_ = magma::routine<T, Getf2Nopiv>("magma", "getf2_nopiv_batched");
  Laswp* laswp_ = magma::routine<T, Laswp>("magma", "laswp_rowserial_batched");
  Trsv* trsv_ = magma::routine<T, Trsv>("magmablas", "trsv_outofplace_batched");
  Trsm* trsm_ = magma::routine<T, Trsm>("magmablas", "trsm_batched");
  Gemv* gemv_ = magma::routine<T, Gemv>("magmablas", "gemv_batched");
  Gemm* gemm_ = magma::routine<T, Gemm>("magmablas", "gemm_batched");

  Native<T> one_ = native_value<T>(1);
  Native<T> minus_one_ = native_value<T>(-1);
  bool pivoting_;
  Kokkos::View<int*> info_;
  SlabArray<T> between_;
  CublasSlabs<T> cublas_;
  magma::Queue queue_ = magma::make_queue();
};

template <class T>
using MagmaSolver = SlabLu<T, MagmaSlabs<T>>;

}  // namespace

std::unique_ptr<Solver> make_magma(const Problem& problem) { return make_for_scalar<MagmaSolver>(problem); }

}  // namespace trellis::bench
