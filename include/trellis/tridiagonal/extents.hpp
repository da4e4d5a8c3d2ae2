#pragma once

// Checks the sizes a user gives for a batch, and derives the extents of everything that is stored for it.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace trellis {

/// How the systems of a batch end.
enum class Boundary : std::uint8_t {
  open,      ///< The first block row has no lower block, and the last no upper one.
  periodic,  ///< Those two blocks couple the first and last block rows to each other.
};

namespace detail {

/// The grid whose lines the systems of a batch are, if they are any.
struct GridLines {
  int dimensions = 0;
  int axis = 0;
  std::array<int, 3> extents{};
  std::uint64_t mask = 0;  ///< A hash of the pieces of the lines; zero if they are whole.

  bool operator==(const GridLines&) const = default;
};

/// As in "the lines along axis 0 of a 4 x 5 grid".
std::string name_of(const GridLines& lines);

struct BatchExtents {
  /// The rows and columns of each block of a band.
  struct Band {
    std::vector<int> rows;
    std::vector<int> columns;
  };

  std::vector<int> rows;       ///< By system.
  std::vector<int> couplings;  ///< By system: the number of pairs of neighbouring block rows.
  std::vector<int> sizes;      ///< By block row.
  Band lower;
  Band upper;
  Boundary boundary = Boundary::open;
};

/// `sizes` holds rows[0] sizes for the first system, then rows[1] for the second, and so on.
BatchExtents batch_extents(const std::vector<std::int64_t>& rows, const std::vector<std::int64_t>& sizes,
                           Boundary boundary);

void check_uniform_batch(std::int64_t systems, std::int64_t rows, std::int64_t size, Boundary boundary);

}  // namespace detail
}  // namespace trellis
