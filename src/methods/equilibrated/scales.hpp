#pragma once

// A copy R A C of a matrix, on one rank or many, where R and C are diagonal and hold powers of two:
//   A^-1 b = C (R A C)^-1 R b,   A^-T b = R (R A C)^-T C b.

#include "methods/method.hpp"
#include "storage/borders.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

/// The options for the copy.
inline FactorOptions unscaled(FactorOptions options) {
  options.equilibrate = false;
  return options;
}

template <class T>
class Scales {
 public:
  /// Allocates all that it needs. It must live until the next fence.
  Scales(const Instance& on, const Geometries& geometries);

  /// Adds its own to those of the factors of the copy.
  WorkspaceNeeds needs(WorkspaceNeeds inner) const;

  static std::string describe(const FactorStore& inner) {
    return section("equilibrated, as the options ask", inner.describe());
  }

  /// Chooses R and C, and returns the copy. Blocks that cross the borders count, but are not copied.
  const MatrixAccess<T>& scale(const Instance& on, const Ranks<T>& ranks, const MatrixAccess<T>& A,
                               const Active& active = {}) const;

  /// The exponents of R and C.
  VectorAccess<const int> row_shifts() const { return {{row_shifts_, 1, 0}, 1}; }
  VectorAccess<const int> column_shifts() const { return {{column_shifts_, 1, 0}, 1}; }

  /// Solvable::solve, by `inner`, which has the factors of the copy.
  void solve(const Instance& on, const Peers& peers, const Solvable<T>& inner, bool transposed,
             const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch,
             const Active& active = {}) const;

  /// Turns the determinants of the copy into those of A. Allocates and fences.
  void unscale(const Instance& on, Determinant<T>* by_system) const;

  /// The same for its selected inverse, in place.
  void unscale_inverse(const Instance& on, const MatrixAccess<T>& G, const Active& active) const;

 private:
  /// Values of scratch for each column: the tree of a reduction, and a shift for each system.
  std::int64_t tree_values() const;
  std::int64_t shift_values() const { return padded_rows(geometries_.here.num_systems); }

  Geometries geometries_;
  Allocation allocation_;
  MatrixAccess<T> scaled_;
  int* row_shifts_ = nullptr;
  int* column_shifts_ = nullptr;
};

}  // namespace trellis::detail
