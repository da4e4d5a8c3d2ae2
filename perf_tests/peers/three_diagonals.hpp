#pragma once

// Storage for the peers that take scalar systems of one length: an array for each diagonal and one for b. The first
// entry of the lower diagonal and the last of the upper are zero, as cuSPARSE demands.

#include <stdexcept>

#include "solver/problem.hpp"

namespace trellis::bench {

struct ThreeDiagonals {
  static constexpr int width = 32;

  double* lower;
  double* diagonal;
  double* upper;
  double* rhs;
  std::int64_t system_stride;
  std::int64_t row_stride;

  KOKKOS_FUNCTION Strided<double> block(const BlockRow& row, Band band) const {
    return at(row, band == Band::lower ? lower : band == Band::upper ? upper : diagonal);
  }
  KOKKOS_FUNCTION Strided<double> vector(const BlockRow& row) const { return at(row, rhs); }

  KOKKOS_FUNCTION Strided<double> at(const BlockRow& row, double* array) const {
    return {array + row.system * system_stride + row.index * row_stride, 0, 0};
  }
};

template <bool Interleaved>
class DiagonalStorage {
 public:
  explicit DiagonalStorage(const Problem& problem)
      : values_(uninitialized<double>("bench::diagonals", 4 * problem.unknowns())),
        count_(problem.unknowns()),
        systems_(problem.systems()) {}

  void clear() const { Kokkos::deep_copy(values_, 0.0); }

  ThreeDiagonals layout() const {
    double* const first = values_.data();
    return {first,
            first + count_,
            first + 2 * count_,
            first + 3 * count_,
            Interleaved ? 1 : count_ / systems_,
            Interleaved ? systems_ : 1};
  }

 private:
  Kokkos::View<double*> values_;
  std::int64_t count_;
  std::int64_t systems_;
};

/// A peer that factors and solves in one call.
template <bool Interleaved>
class ScalarSolver : public InPlaceSolver<double, DiagonalStorage<Interleaved>> {
  using Base = InPlaceSolver<double, DiagonalStorage<Interleaved>>;

 public:
  explicit ScalarSolver(const Problem& problem) : Base(problem, problem.values()) {}

  /// Destroys the right-hand side.
  void load_matrix() final {
    this->storage().clear();
    Base::load_matrix();
  }
  void factor() final { throw std::logic_error("this peer keeps no factors"); }
  void solve() final { factor(); }
};

}  // namespace trellis::bench
