#pragma once

// How the arrays of a grid become lines. The checks throw std::invalid_argument, naming labels and both values.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <trellis/tridiagonal/detail/checks.hpp>
#include <trellis/tridiagonal/extents.hpp>

namespace trellis::detail {

/// A View whose first `dimensions` indices are those of a grid.
struct GridArray {
  std::string label;
  int dimensions;
  int rank;
  std::array<Axis, 5> indices;
};

/// Its lines along one axis.
struct ArrayLines {
  GridLines grid;
  Axes axes;
};

ArrayLines lines_of(const char* call, const GridArray& array, int axis);

/// The array has the extents of the grid that a mask was made for.
void check_mask(const char* call, const GridArray& array, const GridLines& of_mask);

/// All three have the same extents, and square blocks.
void check_grid_blocks(const char* call, const GridArray& lower, const GridArray& diagonal, const GridArray& upper);

/// The runs of active points in the lines of a grid, in order.
struct Pieces {
  GridLines grid;
  std::vector<std::int64_t> lines;
  std::vector<int> firsts;
  std::vector<int> lengths;
};

/// `active` has the points of one line after another.
Pieces find_pieces(const GridLines& grid, std::span<const bool> active);

/// Writes where each piece starts in an array, less `each` for every point in the pieces before it.
void place_pieces(const Pieces& pieces, const Axes& axes, std::int64_t each, std::int64_t* starts);

}  // namespace trellis::detail
