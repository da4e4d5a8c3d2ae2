// MKL without pivoting: its ordinary routines a system at a time, and its compact ones on packs of systems.

#include <algorithm>
#include <numeric>
#include <string>

#include "peers/block_lu.hpp"
#include "peers/library.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

template <class T>
struct Mkl {
  template <class Pointer>
  static Pointer like(Pointer /*model*/, const char* name) {
    return mkl_library().function<std::remove_pointer_t<Pointer>>(blas_letter<T> + std::string(name));
  }

  using Getrfnp = void(const int*, const int*, T*, const int*, int*);
  Getrfnp* getrfnp = mkl_library().function<Getrfnp>(std::string("mkl_") + blas_letter<T> + "getrfnp_");
  decltype(Lapack<T>::getrs) getrs = like(decltype(getrs)(), "getrs_");
  decltype(Lapack<T>::gemm) gemm = like(decltype(gemm)(), "gemm_");
  decltype(Lapack<T>::gemv) gemv = like(decltype(gemv)(), "gemv_");

  void getrf(const int* rows, const int* columns, T* A, const int* stride, int* pivots, int* info) const {
    getrfnp(rows, columns, A, stride, info);
    std::iota(pivots, pivots + *rows, 1);
  }
};

template <class T>
using MklSolver = BlockLu<T, Mkl<T>>;

/// The compact routines on column-major blocks of one size, in double precision. The numbers are MKL's enumerations.
class MklCompact {
 public:
  int lanes() const { return 2 << (format_ - 181); }

  void getrf(int n, double* A, int count) const {
    int info = 0;
    getrf_(column_major, n, n, A, n, &info, format_, count);
  }

  /// B <- A^-1 B, from A's factors.
  void divide(int n, int columns, const double* A, double* B, int count) const {
    trsm_(column_major, left, lower, plain, unit, n, columns, 1, A, n, B, n, format_, count);
    trsm_(column_major, left, upper, plain, not_unit, n, columns, 1, A, n, B, n, format_, count);
  }

  /// C -= A B.
  void subtract(int n, int columns, const double* A, const double* B, double* C, int count) const {
    gemm_(column_major, plain, plain, n, columns, n, -1, A, n, B, n, 1, C, n, format_, count);
  }

 private:
  static constexpr int column_major = 102, plain = 111, upper = 121, lower = 122, not_unit = 131, unit = 132,
                       left = 141;
  using Getrf = void(int, int, int, double*, int, int*, int, int);
  using Trsm = void(int, int, int, int, int, int, int, double, const double*, int, double*, int, int, int);
  using Gemm = void(int, int, int, int, int, int, double, const double*, int, const double*, int, double, double*, int,
                    int, int);

  int format_ = mkl_library().function<int()>("mkl_get_format_compact")();
  Getrf* getrf_ = mkl_library().function<Getrf>("mkl_dgetrfnp_compact");
  Trsm* trsm_ = mkl_library().function<Trsm>("mkl_dtrsm_compact");
  Gemm* gemm_ = mkl_library().function<Gemm>("mkl_dgemm_compact");
};

/// One call takes a group of systems. The order is (group, block row, band, pack, column, row, system in the pack).
struct GroupedLayout {
  double* matrix;
  double* rhs;
  std::int64_t rows;
  std::int64_t n;
  std::int64_t lanes;
  std::int64_t group_size;

  KOKKOS_FUNCTION double* blocks(std::int64_t group, std::int64_t i, Band band) const {
    return matrix + ((group * rows + i) * 3 + static_cast<int>(band)) * n * n * group_size;
  }
  KOKKOS_FUNCTION double* vectors(std::int64_t group, std::int64_t i) const {
    return rhs + (group * rows + i) * n * group_size;
  }

  KOKKOS_FUNCTION Strided<double> block(const BlockRow& row, Band band) const {
    return {blocks(row.system / group_size, row.index, band) + within(row.system, n * n), lanes, n * lanes};
  }
  KOKKOS_FUNCTION Strided<double> vector(const BlockRow& row) const {
    return {vectors(row.system / group_size, row.index) + within(row.system, n), lanes, 0};
  }
  KOKKOS_FUNCTION std::int64_t within(std::int64_t system, std::int64_t entries) const {
    return system % group_size / lanes * lanes * entries + system % lanes;
  }
};

class GroupedStorage {
 public:
  explicit GroupedStorage(const Problem& problem)
      : rows_(problem.batch().rows.most),
        n_(problem.batch().size.most),
        lanes_(MklCompact().lanes()),
        // Enough tiny blocks to pay for a call, and few enough to stay in the first cache.
        group_size_(lanes_ * std::max<std::int64_t>(1, 128 / (n_ * n_))),
        rhs_("bench::grouped_rhs", static_cast<std::size_t>((problem.systems() + group_size_) * rows_ * n_)),
        matrix_("bench::grouped_matrix", rhs_.size() * static_cast<std::size_t>(3 * n_)) {}

  GroupedLayout layout() const { return {matrix_.data(), rhs_.data(), rows_, n_, lanes_, group_size_}; }

 private:
  std::int64_t rows_;
  std::int64_t n_;
  std::int64_t lanes_;
  std::int64_t group_size_;
  Kokkos::View<double*> rhs_;
  Kokkos::View<double*> matrix_;
};

/// The recurrence of BlockLu.
class MklCompactSolver final : public InPlaceSolver<double, GroupedStorage> {
 public:
  explicit MklCompactSolver(const Problem& problem)
      : InPlaceSolver(problem, problem.values()), at_(storage().layout()), n_(problem.batch().size.most) {}

  void factor() override {
    for_each_group("bench::mkl_compact::factor", [&](std::int64_t g, int count) {
      for (std::int64_t i = 0; i < at_.rows; ++i) {
        double* const D = at_.blocks(g, i, Band::diagonal);
        if (i > 0) call_.subtract(n_, n_, at_.blocks(g, i, Band::lower), at_.blocks(g, i - 1, Band::upper), D, count);
        call_.getrf(n_, D, count);
        if (i + 1 < at_.rows) call_.divide(n_, n_, D, at_.blocks(g, i, Band::upper), count);
      }
    });
  }

  void solve() override {
    for_each_group("bench::mkl_compact::solve", [&](std::int64_t g, int count) {
      for (std::int64_t i = 0; i < at_.rows; ++i) {
        if (i > 0)
          call_.subtract(n_, 1, at_.blocks(g, i, Band::lower), at_.vectors(g, i - 1), at_.vectors(g, i), count);
        call_.divide(n_, 1, at_.blocks(g, i, Band::diagonal), at_.vectors(g, i), count);
      }
      for (std::int64_t i = at_.rows - 2; i >= 0; --i)
        call_.subtract(n_, 1, at_.blocks(g, i, Band::upper), at_.vectors(g, i + 1), at_.vectors(g, i), count);
    });
  }

 private:
  template <class Body>
  void for_each_group(const char* label, const Body& body) const {
    const std::int64_t systems = problem().systems();
    for_each_on_host(label, (systems + at_.group_size - 1) / at_.group_size, [&](std::int64_t group) {
      body(group, static_cast<int>(std::min(at_.group_size, systems - group * at_.group_size)));
    });
  }

  MklCompact call_;
  GroupedLayout at_;
  int n_;
};

}  // namespace

std::unique_ptr<Solver> make_mkl(const Problem& problem) { return make_for_scalar<MklSolver>(problem); }

std::unique_ptr<Solver> make_mkl_compact(const Problem& problem) { return std::make_unique<MklCompactSolver>(problem); }

}  // namespace trellis::bench
