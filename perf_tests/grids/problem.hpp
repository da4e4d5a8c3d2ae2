#pragma once

// A matrix and a field on a 3-D grid, as a user's code holds them.

#include <array>
#include <cstdint>

#include "space.hpp"

namespace trellis::bench {

enum class Entries : std::uint8_t {
  dominant,  ///< Seeded, with 3n + 1 added on the diagonal.
  euler,     ///< See euler.hpp; along axis 0.
  compact,   ///< 1/3, 1, 1/3 on every line.
};

struct GridShape {
  std::array<int, 3> extents;
  int n;
  int axis;
  Entries entries;
  bool periodic = false;
};

struct GridProblem {
  using Blocks = Kokkos::View<double*****>;
  using Field = Kokkos::View<double****>;

  explicit GridProblem(const GridShape& its_shape);

  void restore() const { Kokkos::deep_copy(Exec(), x, b); }

  /// The largest residual of x in any row, relative to that row's sum times the largest |x|; infinite for a NaN.
  double error() const;

  GridShape shape;
  Blocks lower;
  Blocks diagonal;
  Blocks upper;
  Field b;
  Field x;
};

}  // namespace trellis::bench
