// Block LU from BLASFEO in double precision, a system per thread, without pivoting. The blocks are in its own panel
// format, and the upper ones transposed, which suits its fastest product:
//   D_i = L U,   lower_{i+1} <- lower_{i+1} U^-1,   upper_i^T <- upper_i^T L^-T,   D_{i+1} -= lower_{i+1} upper_i.

#include <array>
#include <cstddef>
#include <vector>

#include "peers/library.hpp"
#include "peers/packed.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

/// Room for BLASFEO's description of a matrix or a vector, which only it reads.
struct alignas(64) Handle {
  std::array<std::byte, 64> bytes;
};

/// A matrix is passed with the row and the column at which it starts, and a vector with its first index.
struct Blasfeo {
  using H = Handle*;
  using Pack = void(int, int, double*, int, H, int, int);
  using Trsm = void(int, int, double, H, int, int, H, int, int, H, int, int);
  using Gemm = void(int, int, int, double, H, int, int, H, int, int, double, H, int, int, H, int, int);
  using Trsv = void(int, H, int, int, H, int, H, int);
  using Gemv = void(int, int, double, H, int, int, H, int, double, H, int, H, int);

  template <class Function>
  static Function* get(const std::string& name) {
    return blasfeo_library().function<Function>("blasfeo_" + name);
  }

  std::size_t (*matrix_bytes)(int, int) = get<std::size_t(int, int)>("memsize_dmat");
  void (*make_matrix)(int, int, H, void*) = get<void(int, int, H, void*)>("create_dmat");
  void (*make_vector)(int, H, void*) = get<void(int, H, void*)>("create_dvec");
  Pack* pack = get<Pack>("pack_dmat");
  Pack* pack_transposed = get<Pack>("pack_tran_dmat");
  void (*getrf)(int, int, H, int, int, H, int, int) = get<void(int, int, H, int, int, H, int, int)>("dgetrf_np");
  Trsm* times_inverse_u = get<Trsm>("dtrsm_runn");
  Trsm* times_inverse_l_transposed = get<Trsm>("dtrsm_rltu");
  Gemm* gemm_transposed = get<Gemm>("dgemm_nt");
  Trsv* forward = get<Trsv>("dtrsv_lnu");
  Trsv* backward = get<Trsv>("dtrsv_unn");
  Gemv* gemv = get<Gemv>("dgemv_n");
  Gemv* gemv_transposed = get<Gemv>("dgemv_t");
};

class BlasfeoSolver final : public InPlaceSolver<double, PackedStorage<double>> {
 public:
  explicit BlasfeoSolver(const Problem& problem)
      : InPlaceSolver(problem, problem.values()),
        geometry_(problem.host()),
        rows_(static_cast<std::size_t>(problem.block_rows())) {
    std::size_t bytes = 0;
    for_each_block([&](const BlockRow& row, Band band) { bytes += bytes_of(row, band); });
    panels_.resize(bytes / sizeof(Handle));
    Handle* next = panels_.data();
    for_each_block([&](const BlockRow& row, Band band) {
      const auto [rows, columns] = extents(row, band);
      call_.make_matrix(rows, columns, block(row, band), next);
      next += bytes_of(row, band) / sizeof(Handle);
    });
  }

  void load_matrix() override {
    InPlaceSolver::load_matrix();
    Exec().fence("bench::blasfeo::load");
    const auto layout = storage().layout();
    for_each_block([&](const BlockRow& row, Band band) {
      (band == Band::upper ? call_.pack_transposed : call_.pack)(
          row.size, row.columns(band), layout.block(row, band).data, row.size, block(row, band), 0, 0);
    });
  }

  void factor() override {
    for_each_on_host("bench::blasfeo::factor", geometry_.systems, [&](std::int64_t s) {
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        const int n = row.size;
        const int m = row.after;
        Handle* const D = block(row, Band::diagonal);
        call_.getrf(n, n, D, 0, 0, D, 0, 0);
        if (m == 0) continue;
        Handle* const upper = block(row, Band::upper);
        Handle* const lower = block(row, Band::lower, 1);
        Handle* const next = block(row, Band::diagonal, 1);
        call_.times_inverse_u(m, n, 1, D, 0, 0, lower, 0, 0, lower, 0, 0);
        call_.times_inverse_l_transposed(m, n, 1, D, 0, 0, upper, 0, 0, upper, 0, 0);
        call_.gemm_transposed(m, m, n, -1, lower, 0, 0, upper, 0, 0, 1, next, 0, 0, next, 0, 0);
      }
    });
  }

  void solve() override {
    for_each_on_host("bench::blasfeo::solve", geometry_.systems, [&](std::int64_t s) {
      Handle x{};
      const BlockRow first = geometry_.row(s, 0);
      const BlockRow last = geometry_.row(s, geometry_.rows(s) - 1);
      const auto start = [&](const BlockRow& row) { return static_cast<int>(row.first_unknown - first.first_unknown); };
      call_.make_vector(start(last) + last.size, &x, storage().layout().vector(first).data);
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        const int at = start(row);
        if (i > 0)
          call_.gemv(row.size, row.before, -1, block(row, Band::lower), 0, 0, &x, at - row.before, 1, &x, at, &x, at);
        call_.forward(row.size, block(row, Band::diagonal), 0, 0, &x, at, &x, at);
      }
      for (std::int64_t i = geometry_.rows(s) - 1; i >= 0; --i) {
        const BlockRow row = geometry_.row(s, i);
        const int at = start(row);
        if (row.after > 0)
          call_.gemv_transposed(row.after, row.size, -1, block(row, Band::upper), 0, 0, &x, at + row.size, 1, &x, at,
                                &x, at);
        call_.backward(row.size, block(row, Band::diagonal), 0, 0, &x, at, &x, at);
      }
    });
  }

 private:
  static std::pair<int, int> extents(const BlockRow& row, Band band) {
    return band == Band::upper ? std::pair(row.after, row.size) : std::pair(row.size, row.columns(band));
  }

  /// In whole cache lines, on which a matrix must start.
  std::size_t bytes_of(const BlockRow& row, Band band) const {
    const auto [rows, columns] = extents(row, band);
    return (call_.matrix_bytes(rows, columns) + sizeof(Handle) - 1) / sizeof(Handle) * sizeof(Handle);
  }

  Handle* block(const BlockRow& row, Band band, int rows_on = 0) {
    return &rows_[static_cast<std::size_t>(row.number + rows_on)][static_cast<std::size_t>(band)];
  }

  template <class Visit>
  void for_each_block(const Visit& visit) {
    for (std::int64_t s = 0; s < geometry_.systems; ++s) {
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        for (const Band band : {Band::lower, Band::diagonal, Band::upper}) {
          if (row.columns(band) > 0) visit(row, band);
        }
      }
    }
  }

  Blasfeo call_;
  Geometry geometry_;
  std::vector<std::array<Handle, 3>> rows_;
  std::vector<Handle> panels_;
};

}  // namespace

std::unique_ptr<Solver> make_blasfeo(const Problem& problem) { return std::make_unique<BlasfeoSolver>(problem); }

}  // namespace trellis::bench
