#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "support/batch.hpp"

namespace trellis::test {

enum class Kind : std::uint8_t {
  dominant,          ///< Dense blocks, diagonally dominant by rows and by columns.
  random,            ///< Dense blocks with entries in (-1, 1).
  tiny_first_entry,  ///< Random, with the first diagonal entry times 1e-8 (float: 1e-5).
  zero_first_entry,  ///< Random, with zero on the diagonal of the first coupled row, so that it must pivot.
  stiff_rates,       ///< An implicit step I - R of rate equations whose rates span many decades. Never periodic.
};

std::ostream& operator<<(std::ostream& out, Kind kind);

/// Seeded input whose values are exact in the given scalar type. The sequence is the same with every standard library.
class Generator {
 public:
  explicit Generator(Scalar scalar, std::uint64_t seed = 1) : scalar_(scalar), engine_(seed) {}

  double uniform(double low, double high);
  /// Both ends are included.
  int integer(int low, int high);

  /// Systems of 1 to `longest` block rows, each with a size of its own.
  std::vector<Sizes> ragged_sizes(int systems, int longest, int smallest, int largest);
  /// Systems of 0 to `longest` block rows, all of size n.
  std::vector<Sizes> lines(int systems, int longest, int n);

  System system(Kind kind, const Sizes& sizes, Boundary boundary = Boundary::open);
  Batch batch(Kind kind, const std::vector<Sizes>& sizes, Boundary boundary = Boundary::open);

  /// Magnitudes lie in [0.5, 1].
  Vectors vectors(std::int64_t rows, std::int64_t columns = 1);

  /// Factors spread evenly over so many decades around 1.
  std::vector<double> scales(std::int64_t count, double decades);

 private:
  System rate_matrix(const Sizes& sizes);

  Scalar scalar_;
  std::mt19937_64 engine_;
};

std::vector<Sizes> uniform_sizes(int systems, int rows, int n);

/// Diagonal blocks 4 I with couplings -I.
System model_system(int n, int rows);

/// The identity with `core` on its diagonal from row `first` on.
System embedded(Scalar scalar, const System& core, const Sizes& sizes, int first);

/// Multiplies each entry by its row's and its column's factor, which are numbered through the batch.
void scale(Scalar scalar, Batch& batch, const std::vector<double>& rows, const std::vector<double>& columns);

}  // namespace trellis::test
