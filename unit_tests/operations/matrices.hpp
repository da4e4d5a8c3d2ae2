#pragma once

// Seeded matrices for Cholesky, the selected inverse and borders. Their entries are exact in the scalar type.

#include <array>
#include <cstdint>
#include <vector>

#include "operations/arrow.hpp"
#include "support/generators.hpp"

namespace trellis::test {

/// Both sides of each size at which kernels change, and one beyond all.
inline constexpr std::array block_sizes{1, 2, 3, 4, 5, 6, 8, 9, 16, 17, 32, 33, 40, 41, 128, 129, 151};

enum class Form : std::uint8_t {
  dominant,  ///< By rows and by columns.
  definite,  ///< Dominant and Hermitian, with a positive diagonal.
  shuffled,  ///< Well conditioned, but it needs row exchanges, within block rows and between them.
};

class Matrices {
 public:
  explicit Matrices(Scalar scalar) : generate(scalar), scalar_(scalar) {}

  /// The blocks are dense. The inverse fades within a few block rows.
  Arrow dense(Form form, const Sizes& sizes, Width width = {}) { return make(form, sizes, width, false); }
  /// Near a Laplacian. The inverse reaches from one separator of a partition to the next.
  Arrow chain(Form form, const Sizes& sizes, Width width = {}) { return make(form, sizes, width, true); }

  /// Dense systems, which take the widths in turn.
  Arrows batch(Form form, const std::vector<Sizes>& sizes, const std::vector<int>& widths = {});

  /// A uniform and a ragged batch whose largest block is n. Small blocks fill a pack and start another.
  std::array<std::vector<Sizes>, 2> shapes(int n);
  Sizes long_ragged(int rows, int smallest, int largest);

  Generator generate;

 private:
  Arrow make(Form form, const Sizes& sizes, Width width, bool is_chain);

  Scalar scalar_;
};

/// Batches with no system, systems with no or one block row, and empty blocks in every place.
std::vector<std::vector<Sizes>> degenerate_shapes();

/// The Laplacian of a grid of `rows` by n points with Neumann ends, whose null vector is constant. Any border is zero.
Arrow neumann(int rows, int n, Width width = {});

/// NaN above the diagonal and in its imaginary part.
Arrows with_nan_where_cholesky_does_not_read(Arrows A);

}  // namespace trellis::test
