#pragma once

// A system and its right-hand side as a few strokes on the identity. One stroke can fill or scale a whole row or
// triangle, so a search reaches structured matrices in few steps, and what it finds is short enough to read.

#include <cstdint>
#include <ostream>
#include <vector>

#include "support/generators.hpp"

namespace trellis::test {

/// Where a stroke falls, given its indices i and j. The last two are parts of the vector.
enum class Area : std::uint8_t { entry, row, column, band, below, above, corner, everywhere, element, vector };

struct Stroke {
  Area area = Area::entry;
  int i = 0;
  int j = 0;
  Number value = 1;
  bool scales = false;  ///< It multiplies what is there by the value, rather than replace it.
  bool rough = false;   ///< Each entry's value has a random factor.
};

struct Sketch {
  std::vector<Stroke> strokes;
  std::uint64_t seed = 0;    ///< Of the vector and of rough strokes.
  bool vector_is_x = false;  ///< Then b is A x. Otherwise the vector is b.

  /// A random choice of bands, triangles and lines of like size. Some have a line and the vector in other units.
  static Sketch start(Scalar scalar, Generator& generate, int unknowns);

  /// Overwrites A, and returns the vector. Every value is finite and exact in the scalar type.
  Vectors draw(Scalar scalar, System& A) const;

  /// Adds, removes or changes a stroke, for a system of so many unknowns.
  void mutate(Scalar scalar, Generator& generate, int unknowns);
};

std::ostream& operator<<(std::ostream& out, const Sketch& sketch);

}  // namespace trellis::test
