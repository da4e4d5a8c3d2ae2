#pragma once

#include <trellis/tridiagonal/transpose.hpp>

#include "support/batch.hpp"

namespace trellis::test {

inline constexpr std::array all_transposes{Transpose::none, Transpose::plain, Transpose::conjugate};

/// The matrix that a solve with `transpose` stands for.
inline Batch applied(Transpose transpose, Batch batch) {
  if (transpose == Transpose::none) return batch;
  for (System& system : batch) {
    const System original = system;
    system.for_each([&](int r, int c, Number& entry) {
      entry = transpose == Transpose::conjugate ? std::conj(original(c, r)) : original(c, r);
    });
  }
  return batch;
}

}  // namespace trellis::test
