// LAPACK's band LU with partial pivoting, a system per thread. Each system gets the narrowest band that holds it.
// A zero pivot shows in the residual, so `info` is not read.

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <vector>

#include "peers/lapack.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

struct BandedSystem {
  std::int64_t first_entry;
  std::int64_t first_unknown;
  int order;
  int width;    // Diagonals on each side of the main one.
  int leading;  // The band, and `width` more diagonals for fill.
};

template <class T>
struct BandLayout {
  const BandedSystem* systems;
  T* matrix;
  T* rhs;

  // Entry (r, c) of a system is in row 2 width + r - c of column c.
  Strided<T> block(const BlockRow& row, Band band) const {
    const BandedSystem& system = systems[row.system];
    const std::int64_t r = row.first_unknown - system.first_unknown;
    const std::int64_t c = r - row.before + row.first_column(band);
    return {matrix + system.first_entry + c * system.leading + 2 * std::int64_t{system.width} + r - c, 1,
            system.leading - 1};
  }
  Strided<T> vector(const BlockRow& row) const { return {rhs + row.first_unknown, 1, 0}; }
};

template <class T>
class BandStorage {
 public:
  explicit BandStorage(const Problem& problem) : rhs_(uninitialized<T>("bench::band_rhs", problem.unknowns())) {
    const Geometry geometry = problem.host();
    std::int64_t entries = 0;
    for (std::int64_t s = 0; s < geometry.systems; ++s) {
      int width = 0;
      std::int64_t order = 0;
      for (std::int64_t i = 0; i < geometry.rows(s); ++i) {
        const BlockRow row = geometry.row(s, i);
        width = std::max(width, row.size + row.after - 1);
        order += row.size;
      }
      if (order > std::numeric_limits<int>::max()) throw std::length_error("gbtrf takes at most 2^31 - 1 unknowns");
      systems_.push_back({entries, geometry.row(s, 0).first_unknown, static_cast<int>(order), width, 3 * width + 1});
      entries += order * systems_.back().leading;
    }
    matrix_ = uninitialized<T>("bench::band_matrix", entries);
  }

  void clear() const { Kokkos::deep_copy(matrix_, T{0}); }
  BandLayout<T> layout() const { return {systems_.data(), matrix_.data(), rhs_.data()}; }

 private:
  std::vector<BandedSystem> systems_;
  Kokkos::View<T*> matrix_;
  Kokkos::View<T*> rhs_;
};

template <class T>
class BandSolver final : public InPlaceSolver<T, BandStorage<T>> {
 public:
  explicit BandSolver(const Problem& problem)
      : InPlaceSolver<T, BandStorage<T>>(problem, problem.values()),
        pivots_(uninitialized<int>("bench::pivots", problem.unknowns())) {}

  void load_matrix() override {
    this->storage().clear();
    InPlaceSolver<T, BandStorage<T>>::load_matrix();
  }

  void factor() override {
    const BandLayout<T> layout = this->storage().layout();
    for_each_with_serial_blas("bench::gbtrf::factor", this->problem().systems(), [&](std::int64_t s) {
      const BandedSystem& band = layout.systems[s];
      int info = 0;
      Lapack<T>::gbtrf(&band.order, &band.order, &band.width, &band.width, layout.matrix + band.first_entry,
                       &band.leading, &pivots_(band.first_unknown), &info);
    });
  }

  void solve() override {
    const BandLayout<T> layout = this->storage().layout();
    for_each_with_serial_blas("bench::gbtrf::solve", this->problem().systems(), [&](std::int64_t s) {
      const BandedSystem& band = layout.systems[s];
      const int columns = 1;
      int info = 0;
      Lapack<T>::gbtrs("N", &band.order, &band.width, &band.width, &columns, layout.matrix + band.first_entry,
                       &band.leading, &pivots_(band.first_unknown), layout.rhs + band.first_unknown, &band.order, &info,
                       1);
    });
  }

 private:
  Kokkos::View<int*> pivots_;
};

}  // namespace

std::unique_ptr<Solver> make_gbtrf(const Problem& problem) { return make_for_scalar<BandSolver>(problem); }

}  // namespace trellis::bench
