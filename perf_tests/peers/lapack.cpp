// Block LU from LAPACK, a system per thread, pivoting inside the diagonal blocks:
//   getrf(D_i),   upper_i <- D_i^-1 upper_i,   D_{i+1} -= lower_{i+1} upper_i.
// A zero pivot shows in the residual, so `info` is not read.

#include "peers/lapack.hpp"

#include "harness.hpp"
#include "machine.hpp"
#include "peers/packed.hpp"
#include "peers/peers.hpp"
#include "peers/three_diagonals.hpp"

namespace trellis::bench {
namespace {

template <class T>
class LapackSolver final : public InPlaceSolver<T, PackedStorage<T>> {
 public:
  explicit LapackSolver(const Problem& problem)
      : InPlaceSolver<T, PackedStorage<T>>(problem, problem.values()),
        geometry_(problem.host()),
        layout_(this->storage().layout()),
        pivots_(uninitialized<int>("bench::pivots", problem.unknowns())) {}

  void factor() override {
    for_each_with_serial_blas("bench::lapack::factor", geometry_.systems, [&](std::int64_t s) {
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        T* const D = block(row, Band::diagonal);
        if (i > 0) {
          Lapack<T>::gemm("N", "N", &row.size, &row.size, &row.before, &minus_one_, block(row, Band::lower), &row.size,
                          block(geometry_.row(s, i - 1), Band::upper), &row.before, &one_, D, &row.size, 1, 1);
        }
        int info = 0;
        Lapack<T>::getrf(&row.size, &row.size, D, &row.size, &pivots_(row.first_unknown), &info);
        if (row.after > 0) divide(row, block(row, Band::upper), row.after);
      }
    });
  }

  void solve() override {
    for_each_with_serial_blas("bench::lapack::solve", geometry_.systems, [&](std::int64_t s) {
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        if (i > 0) subtract(row, Band::lower);
        divide(row, layout_.vector(row).data, 1);
      }
      for (std::int64_t i = geometry_.rows(s) - 2; i >= 0; --i) subtract(geometry_.row(s, i), Band::upper);
    });
  }

 private:
  T* block(const BlockRow& row, Band band) const { return layout_.block(row, band).data; }

  void divide(const BlockRow& row, T* B, int columns) const {
    int info = 0;
    Lapack<T>::getrs("N", &row.size, &columns, block(row, Band::diagonal), &row.size, &pivots_(row.first_unknown), B,
                     &row.size, &info, 1);
  }

  // x_i -= the block times the neighbouring part of x.
  void subtract(const BlockRow& row, Band band) const {
    const int columns = row.columns(band);
    const int step = 1;
    T* const x = layout_.vector(row).data;
    Lapack<T>::gemv("N", &row.size, &columns, &minus_one_, block(row, band), &row.size,
                    x - row.before + row.first_column(band), &step, &one_, x, &step, 1);
  }

  T one_{1};
  T minus_one_{-1};
  Geometry geometry_;
  PackedLayout<T, Kokkos::LayoutLeft> layout_;
  Kokkos::View<int*> pivots_;
};

// Scalar systems by dgtsv, which pivots.
class GtsvSolver final : public ScalarSolver<false> {
 public:
  explicit GtsvSolver(const Problem& problem) : ScalarSolver(problem) {}

  void one_shot() override {
    const auto all = storage().layout();
    const int rows = problem().batch().rows.most;
    for_each_with_serial_blas("bench::gtsv", problem().systems(), [&](std::int64_t s) {
      const std::int64_t first = s * rows;
      const int columns = 1;
      int info = 0;
      dgtsv_(&rows, &columns, all.lower + first + 1, all.diagonal + first, all.upper + first, all.rhs + first, &rows,
             &info);
    });
  }
};

// Products per second, when every thread multiplies its own n x n matrices.
template <class T>
double blas_products_per_second(int n) {
  const std::int64_t threads = Exec().concurrency();
  const std::int64_t entries = std::int64_t{n} * n;
  const auto matrices = uninitialized<T>("bench::gemm", 3 * threads * entries);
  Kokkos::deep_copy(matrices, T(0.5F));
  const T one{1};
  const auto multiply = [&](std::int64_t thread) {
    T* const A = matrices.data() + 3 * thread * entries;
    Lapack<T>::gemm("N", "N", &n, &n, &n, &one, A, &n, A + entries, &n, &one, A + 2 * entries, &n, 1, 1);
  };
  return static_cast<double>(threads) /
         best_seconds_of([&] { for_each_with_serial_blas("bench::gemm", threads, multiply); });
}

}  // namespace

std::unique_ptr<Solver> make_lapack(const Problem& problem) { return make_for_scalar<LapackSolver>(problem); }

std::unique_ptr<Solver> make_gtsv(const Problem& problem) { return std::make_unique<GtsvSolver>(problem); }

double blas_gemm_rate(Scalar scalar) {
  const int n = settings().quick ? 96 : 768;
  const double flops = 2.0 * n * n * n * facts(scalar).flops;
  if (scalar == Scalar::real32) return flops * blas_products_per_second<float>(n);
  if (scalar == Scalar::complex128) return flops * blas_products_per_second<Complex>(n);
  return flops * blas_products_per_second<double>(n);
}

}  // namespace trellis::bench
