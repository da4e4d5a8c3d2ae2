// Block Cholesky from LAPACK's routines, a system per thread:
//   lower_i <- lower_i L_{i-1}^-T,   D_i -= lower_i lower_i^T,   L_i = potrf(D_i).
// A failure shows in the residual, so `info` is not read.

#include "peers/cholesky_peers.hpp"
#include "peers/lapack.hpp"
#include "peers/packed.hpp"

namespace trellis::bench {

using Text = const char*;
using Count = const int*;
using Input = const double*;

extern "C" {
void dpotrf_(Text, Count, double*, Count, int*, std::size_t);
void dtrsm_(Text, Text, Text, Text, Count, Count, Input, Input, Count, double*, Count, std::size_t, std::size_t,
            std::size_t, std::size_t);
void dsyrk_(Text, Text, Count, Count, Input, Input, Count, Input, double*, Count, std::size_t, std::size_t);
void dtrsv_(Text, Text, Text, Count, Input, Count, double*, Count, std::size_t, std::size_t, std::size_t);
}

namespace {

struct CholeskyRoutines {
  decltype(dpotrf_)* potrf = dpotrf_;
  decltype(dtrsm_)* trsm = dtrsm_;
  decltype(dsyrk_)* syrk = dsyrk_;
  decltype(dtrsv_)* trsv = dtrsv_;
  decltype(dgemv_)* gemv = dgemv_;
};

class BlockCholesky final : public InPlaceSolver<double, PackedStorage<double>> {
 public:
  BlockCholesky(const Problem& problem, const CholeskyRoutines& routines)
      : InPlaceSolver(problem, problem.values()),
        call_(routines),
        geometry_(problem.host()),
        layout_(storage().layout()) {}

  void factor() override {
    for_each_with_serial_blas("bench::potrf::factor", geometry_.systems, [&](std::int64_t s) {
      const double* before = nullptr;
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        double* const D = block(row, Band::diagonal);
        if (i > 0) {
          double* const lower = block(row, Band::lower);
          call_.trsm("R", "L", "T", "N", &row.size, &row.before, &one, before, &row.before, lower, &row.size, 1, 1, 1,
                     1);
          call_.syrk("L", "N", &row.size, &row.before, &minus_one, lower, &row.size, &one, D, &row.size, 1, 1);
        }
        int info = 0;
        call_.potrf("L", &row.size, D, &row.size, &info, 1);
        before = D;
      }
    });
  }

  void solve() override {
    for_each_with_serial_blas("bench::potrf::solve", geometry_.systems, [&](std::int64_t s) {
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        double* const x = layout_.vector(row).data;
        if (i > 0) subtract("N", row, x - row.before, x);
        divide("N", row, x);
      }
      for (std::int64_t i = geometry_.rows(s) - 1; i >= 0; --i) {
        const BlockRow row = geometry_.row(s, i);
        double* const x = layout_.vector(row).data;
        divide("T", row, x);
        if (i > 0) subtract("T", row, x, x - row.before);
      }
    });
  }

 private:
  static constexpr double one = 1;
  static constexpr double minus_one = -1;
  static constexpr int step = 1;

  double* block(const BlockRow& row, Band band) const { return layout_.block(row, band).data; }

  void divide(Text transpose, const BlockRow& row, double* x) const {
    call_.trsv("L", transpose, "N", &row.size, block(row, Band::diagonal), &row.size, x, &step, 1, 1, 1);
  }

  void subtract(Text transpose, const BlockRow& row, Input from, double* to) const {
    call_.gemv(transpose, &row.size, &row.before, &minus_one, block(row, Band::lower), &row.size, from, &step, &one, to,
               &step, 1);
  }

  CholeskyRoutines call_;
  Geometry geometry_;
  PackedLayout<double, Kokkos::LayoutLeft> layout_;
};

}  // namespace

std::unique_ptr<Solver> make_potrf(const Problem& problem) {
  return std::make_unique<BlockCholesky>(problem, CholeskyRoutines());
}

std::unique_ptr<Solver> make_mkl_potrf(const Problem& problem) {
  const Library& mkl = mkl_library();
  return std::make_unique<BlockCholesky>(
      problem, CholeskyRoutines{mkl.function<decltype(dpotrf_)>("dpotrf_"), mkl.function<decltype(dtrsm_)>("dtrsm_"),
                                mkl.function<decltype(dsyrk_)>("dsyrk_"), mkl.function<decltype(dtrsv_)>("dtrsv_"),
                                mkl.function<decltype(dgemv_)>("dgemv_")});
}

}  // namespace trellis::bench
