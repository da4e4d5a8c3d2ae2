#pragma once

// LAPACK's band storage, for the peers that factor with gbtrf. Each system gets the narrowest band that holds it.

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "solver/problem.hpp"

namespace trellis::bench {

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
  KOKKOS_FUNCTION Strided<T> block(const BlockRow& row, Band band) const {
    const BandedSystem& system = systems[row.system];
    const std::int64_t r = row.first_unknown - system.first_unknown;
    const std::int64_t c = r - row.before + row.first_column(band);
    return {matrix + system.first_entry + c * system.leading + 2 * std::int64_t{system.width} + r - c, 1,
            system.leading - 1};
  }
  KOKKOS_FUNCTION Strided<T> vector(const BlockRow& row) const { return {rhs + row.first_unknown, 1, 0}; }
};

template <class T>
class BandStorage {
 public:
  explicit BandStorage(const Problem& problem)
      : host_systems_("bench::bands", static_cast<std::size_t>(problem.systems())),
        rhs_(uninitialized<T>("bench::band_rhs", problem.unknowns())) {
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
      host_systems_(s) = {entries, geometry.row(s, 0).first_unknown, static_cast<int>(order), width, 3 * width + 1};
      entries += order * host_systems_(s).leading;
    }
    systems_ = Kokkos::create_mirror_view_and_copy(Memory(), host_systems_);
    matrix_ = uninitialized<T>("bench::band_matrix", entries);
  }

  const BandedSystem& system(std::int64_t s) const { return host_systems_(s); }
  void clear() const { Kokkos::deep_copy(matrix_, T{0}); }
  BandLayout<T> layout() const { return {systems_.data(), matrix_.data(), rhs_.data()}; }

 private:
  Kokkos::View<BandedSystem*, Kokkos::HostSpace> host_systems_;
  Kokkos::View<BandedSystem*, Memory> systems_;
  Kokkos::View<T*> matrix_;
  Kokkos::View<T*> rhs_;
};

template <class T>
class InPlaceBandSolver : public InPlaceSolver<T, BandStorage<T>> {
 public:
  explicit InPlaceBandSolver(const Problem& problem)
      : InPlaceSolver<T, BandStorage<T>>(problem, problem.values()),
        pivots_(uninitialized<int>("bench::pivots", problem.unknowns())) {}

  void load_matrix() final {
    this->storage().clear();
    InPlaceSolver<T, BandStorage<T>>::load_matrix();
  }

 protected:
  /// By unknown of the batch.
  int* pivots() const { return pivots_.data(); }

 private:
  Kokkos::View<int*> pivots_;
};

}  // namespace trellis::bench
