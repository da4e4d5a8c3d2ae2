#pragma once

// Checks the sizes a user gives for a batch.

#include <array>
#include <cstdint>
#include <span>
#include <string>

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

void check_block_rows(std::int64_t rows);

/// Checks the block sizes of system s, and returns its entries added to those of the systems before it.
std::int64_t checked_system(std::int64_t s, std::span<const std::int64_t> sizes, bool periodic, std::int64_t entries);

void check_uniform_batch(std::int64_t systems, std::int64_t rows, std::int64_t size, Boundary boundary);

}  // namespace detail
}  // namespace trellis
