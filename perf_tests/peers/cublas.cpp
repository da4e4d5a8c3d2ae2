// Block LU of a uniform batch from cuBLAS's batched routines, one block row of every system at a time:
//   getrf(D_i),   upper_i <- D_i^-1 upper_i,   D_{i+1} -= lower_{i+1} upper_i.
// Storage is (band, block row, system), so each call reads one contiguous range. Pivoting stays inside the diagonal
// blocks, which does not make a general matrix safe, so it is always given the dominant matrix of the case's shape.

#include "peers/cublas.hpp"

#include "harness.hpp"
#include "machine.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

template <class T>
struct SlabLayout {
  T* matrix;
  T* rhs;
  std::int64_t systems;
  std::int64_t rows;
  std::int64_t n;

  KOKKOS_FUNCTION std::int64_t slab(std::int64_t i, Band band) const {
    return (static_cast<int>(band) * rows + i) * systems;
  }
  KOKKOS_FUNCTION T* blocks(std::int64_t i, Band band) const { return matrix + slab(i, band) * n * n; }
  KOKKOS_FUNCTION T* vectors(std::int64_t i) const { return rhs + i * systems * n; }

  KOKKOS_FUNCTION Strided<T> block(const BlockRow& row, Band band) const {
    return {blocks(row.index, band) + row.system * n * n, 1, n};
  }
  KOKKOS_FUNCTION Strided<T> vector(const BlockRow& row) const { return {vectors(row.index) + row.system * n, 1, 0}; }
};

template <class T>
class SlabStorage {
 public:
  explicit SlabStorage(const Problem& problem)
      : matrix_(uninitialized<T>("bench::slab_matrix", 3 * problem.unknowns() * problem.batch().size.most)),
        rhs_(uninitialized<T>("bench::slab_rhs", problem.unknowns())),
        layout_{matrix_.data(), rhs_.data(), problem.systems(), problem.batch().rows.most, problem.batch().size.most} {}

  SlabLayout<T> layout() const { return layout_; }

 private:
  Kokkos::View<T*> matrix_;
  Kokkos::View<T*> rhs_;
  SlabLayout<T> layout_;
};

// The addresses first + k step, as the array of pointers that the batched routines take.
template <class Native>
class PointerTable {
 public:
  PointerTable(Native* first, std::int64_t step, std::int64_t count)
      : entries_(uninitialized<Entry>("bench::pointers", count)) {
    Kokkos::parallel_for("bench::pointers", Indices(0, count), Fill{entries_.data(), first, step});
  }

  Native** from(std::int64_t k) const { return &(entries_.data() + k)->pointer; }

  struct Entry {
    Native* pointer;
  };
  struct Fill {
    Entry* entries;
    Native* first;
    std::int64_t step;

    KOKKOS_FUNCTION void operator()(std::int64_t k) const { entries[k].pointer = first + k * step; }
  };

 private:
  Kokkos::View<Entry*> entries_;
};

template <class T>
class CublasSolver final : public InPlaceSolver<T, SlabStorage<T>> {
 public:
  explicit CublasSolver(const Problem& problem)
      : InPlaceSolver<T, SlabStorage<T>>(problem, problem.dominant_values()),
        layout_(this->storage().layout()),
        systems_(problem.batch().systems),
        n_(problem.batch().size.most),
        blocks_(native(layout_.matrix), layout_.n * layout_.n, 3 * problem.block_rows()),
        vectors_(native(layout_.rhs), layout_.n, problem.block_rows()),
        pivots_(uninitialized<int>("bench::pivots", problem.unknowns())),
        info_(uninitialized<int>("bench::info", problem.systems())),
        handle_(make_cublas_handle(Exec().cuda_stream())) {}

  void factor() override {
    const std::int64_t area = layout_.n * layout_.n;
    for (std::int64_t i = 0; i < layout_.rows; ++i) {
      if (i > 0) {
        check_cuda(Cublas<T>::gemm_batched(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, n_, n_, n_, native(&minus_one_),
                                           native(layout_.blocks(i, Band::lower)), n_, area,
                                           native(layout_.blocks(i - 1, Band::upper)), n_, area, native(&one_),
                                           native(layout_.blocks(i, Band::diagonal)), n_, area, systems_),
                   "gemmStridedBatched");
      }
      check_cuda(Cublas<T>::getrf_batched(handle_.get(), n_, pointers(i, Band::diagonal), n_, pivots(i), info_.data(),
                                          systems_),
                 "getrfBatched");
      if (i + 1 < layout_.rows) divide(i, pointers(i, Band::upper), n_);
    }
  }

  void solve() override {
    for (std::int64_t i = 0; i < layout_.rows; ++i) {
      if (i > 0) subtract(i, Band::lower, i - 1);
      divide(i, vectors_.from(i * systems_), 1);
    }
    for (std::int64_t i = layout_.rows - 2; i >= 0; --i) subtract(i, Band::upper, i + 1);
  }

 private:
  using Native = typename Cublas<T>::Native;

  Native** pointers(std::int64_t i, Band band) const { return blocks_.from(layout_.slab(i, band)); }
  int* pivots(std::int64_t i) const { return pivots_.data() + i * systems_ * n_; }

  void divide(std::int64_t i, Native** B, int columns) {
    int info = 0;
    check_cuda(Cublas<T>::getrs_batched(handle_.get(), CUBLAS_OP_N, n_, columns, pointers(i, Band::diagonal), n_,
                                        pivots(i), B, n_, &info, systems_),
               "getrsBatched");
  }

  void subtract(std::int64_t i, Band band, std::int64_t neighbour) {
    check_cuda(Cublas<T>::gemv_batched(handle_.get(), CUBLAS_OP_N, n_, n_, native(&minus_one_),
                                       native(layout_.blocks(i, band)), n_, layout_.n * layout_.n,
                                       native(layout_.vectors(neighbour)), 1, n_, native(&one_),
                                       native(layout_.vectors(i)), 1, n_, systems_),
               "gemvStridedBatched");
  }

  T one_{1};
  T minus_one_{-1};
  SlabLayout<T> layout_;
  int systems_;
  int n_;
  PointerTable<Native> blocks_;
  PointerTable<Native> vectors_;
  Kokkos::View<int*> pivots_;
  Kokkos::View<int*> info_;
  CublasHandle handle_;
};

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
