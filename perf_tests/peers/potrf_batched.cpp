// Block Cholesky of a uniform batch from cuSOLVER's and cuBLAS's batched routines, a block row of every system at a
// time:
//   lower_i <- lower_i L_{i-1}^-T,   D_i -= lower_i lower_i^T,   L_i = potrf(D_i).
// cuBLAS has no batched syrk, so the update is a gemm. Storage is (band, block row, system), and then the vectors.

#include <cusolverDn.h>

#include "peers/cholesky_peers.hpp"
#include "peers/cublas.hpp"

namespace trellis::bench {
namespace {

struct HalfLayout {
  double* data;
  std::int64_t systems;
  std::int64_t rows;
  std::int64_t n;

  /// The number of the first block of a block row. The vectors count as the upper band.
  KOKKOS_FUNCTION std::int64_t slab(std::int64_t i, Band band) const {
    return (static_cast<int>(band) * rows + i) * systems;
  }
  KOKKOS_FUNCTION double* address(std::int64_t number) const {
    const std::int64_t blocks = Kokkos::min(number, slab(0, Band::upper));
    return data + (blocks * n + number - blocks) * n;
  }

  KOKKOS_FUNCTION Strided<double> block(const BlockRow& row, Band band) const {
    return {address(slab(row.index, band) + row.system), 1, n};
  }
  KOKKOS_FUNCTION Strided<double> vector(const BlockRow& row) const { return block(row, Band::upper); }
};

struct Address {
  double* pointer;
};

struct ListAddresses {
  HalfLayout layout;
  Address* addresses;

  KOKKOS_FUNCTION void operator()(std::int64_t number) const { addresses[number].pointer = layout.address(number); }
};

class HalfStorage {
 public:
  explicit HalfStorage(const Problem& problem)
      : values_(uninitialized<double>("bench::slabs", problem.unknowns() * (2 * problem.batch().size.most + 1))),
        addresses_(uninitialized<Address>("bench::pointers", 3 * problem.block_rows())),
        layout_{values_.data(), problem.systems(), problem.batch().rows.most, problem.batch().size.most} {
    Kokkos::parallel_for("bench::pointers", Indices(0, 3 * problem.block_rows()),
                         ListAddresses{layout_, addresses_.data()});
  }

  HalfLayout layout() const { return layout_; }
  double* first(std::int64_t i, Band band) const { return layout_.address(layout_.slab(i, band)); }
  double** each(std::int64_t i, Band band) const { return &(addresses_.data() + layout_.slab(i, band))->pointer; }

 private:
  Kokkos::View<double*> values_;
  Kokkos::View<Address*> addresses_;
  HalfLayout layout_;
};

class BatchedCholesky final : public InPlaceSolver<double, HalfStorage> {
 public:
  explicit BatchedCholesky(const Problem& problem)
      : InPlaceSolver(problem, problem.values()),
        systems_(problem.batch().systems),
        rows_(problem.batch().rows.most),
        n_(problem.batch().size.most),
        info_(uninitialized<int>("bench::info", problem.systems())),
        blas_(make_cublas_handle(Exec().cuda_stream())) {
    cusolverDnHandle_t created = nullptr;
    check_cuda(cusolverDnCreate(&created), "cusolverDnCreate");
    solver_.reset(created);
    check_cuda(cusolverDnSetStream(created, Exec().cuda_stream()), "cusolverDnSetStream");
  }

  void factor() override {
    for (int i = 0; i < rows_; ++i) {
      if (i > 0) {
        divide(CUBLAS_SIDE_RIGHT, CUBLAS_OP_T, i - 1, storage().each(i, Band::lower), n_);
        const double* const lower = storage().first(i, Band::lower);
        check_cuda(cublasDgemmStridedBatched(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, n_, n_, n_, &minus_one, lower, n_,
                                             area(), lower, n_, area(), &one, storage().first(i, Band::diagonal), n_,
                                             area(), systems_),
                   "gemmStridedBatched");
      }
      check_cuda(cusolverDnDpotrfBatched(solver_.get(), CUBLAS_FILL_MODE_LOWER, n_, storage().each(i, Band::diagonal),
                                         n_, info_.data(), systems_),
                 "potrfBatched");
    }
  }

  void solve() override {
    for (int i = 0; i < rows_; ++i) {
      if (i > 0) subtract(CUBLAS_OP_N, i, i - 1, i);
      divide(CUBLAS_SIDE_LEFT, CUBLAS_OP_N, i, storage().each(i, vectors), 1);
    }
    for (int i = rows_ - 1; i >= 0; --i) {
      divide(CUBLAS_SIDE_LEFT, CUBLAS_OP_T, i, storage().each(i, vectors), 1);
      if (i > 0) subtract(CUBLAS_OP_T, i, i, i - 1);
    }
  }

 private:
  static constexpr double one = 1;
  static constexpr double minus_one = -1;
  static constexpr Band vectors = Band::upper;

  std::int64_t area() const { return std::int64_t{n_} * n_; }

  void divide(cublasSideMode_t side, cublasOperation_t operation, int i, double** B, int columns) const {
    check_cuda(cublasDtrsmBatched(blas_.get(), side, CUBLAS_FILL_MODE_LOWER, operation, CUBLAS_DIAG_NON_UNIT, n_,
                                  columns, &one, storage().each(i, Band::diagonal), n_, B, n_, systems_),
               "trsmBatched");
  }

  // x_to -= lower_i x_from, or the same with its transpose.
  void subtract(cublasOperation_t operation, int i, int from, int to) const {
    check_cuda(cublasDgemvStridedBatched(blas_.get(), operation, n_, n_, &minus_one, storage().first(i, Band::lower),
                                         n_, area(), storage().first(from, vectors), 1, n_, &one,
                                         storage().first(to, vectors), 1, n_, systems_),
               "gemvStridedBatched");
  }

  int systems_;
  int rows_;
  int n_;
  Kokkos::View<int*> info_;
  CublasHandle blas_;
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver_{nullptr, cusolverDnDestroy};
};

}  // namespace

std::unique_ptr<Solver> make_potrf_batched(const Problem& problem) {
  return std::make_unique<BatchedCholesky>(problem);
}

}  // namespace trellis::bench
