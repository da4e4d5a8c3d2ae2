#include <trellis/tridiagonal/detail/grid.hpp>

#include <algorithm>
#include <functional>
#include <limits>
#include <string_view>
#include <utility>

#include <trellis/detail/error.hpp>

#include "api/overlap.hpp"

namespace trellis::detail {
namespace {

constexpr std::int64_t largest_extent = std::numeric_limits<int>::max();

std::span<const Axis> first_indices(const GridArray& array, int count) {
  return {array.indices.data(), static_cast<std::size_t>(count)};
}

std::string with_extents(const GridArray& array) {
  std::string text = '"' + array.label + "\" is ";
  for (const Axis& index : first_indices(array, array.rank))
    text += (&index == array.indices.data() ? "" : " x ") + std::to_string(index.extent);
  return text;
}

template <class Value>
std::uint64_t hash_of(const std::vector<Value>& values) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)});
}

}  // namespace

ArrayLines lines_of(const char* call, const GridArray& array, int axis) {
  if (axis < 0 || axis >= array.dimensions) {
    throw_invalid_argument(call, "asked for axis ", axis, " of \"", array.label, "\", whose grid has axes 0 to ",
                           array.dimensions - 1);
  }
  check_strides(call, "", array.label, array.indices);
  ArrayLines lines{{array.dimensions, axis}, {}};
  for (int k = 0; k < array.rank; ++k) {
    const Axis& index = array.indices[static_cast<std::size_t>(k)];
    if (index.extent > largest_extent)
      throw_invalid_argument(call, with_extents(array), "; an extent may be at most ", largest_extent);
    if (k < array.dimensions) lines.grid.extents[static_cast<std::size_t>(k)] = static_cast<int>(index.extent);
    if (k >= array.dimensions || k == axis) {
      lines.axes[k == axis ? 1 : static_cast<std::size_t>(2 + k - array.dimensions)] = index;
    } else {
      lines.axes[4] = std::exchange(lines.axes[0], index);
    }
  }
  if (count_systems(lines.axes) > largest_extent)
    throw_invalid_argument(call, with_extents(array), "; a grid may have at most ", largest_extent, " lines");
  return lines;
}

void check_mask(const char* call, const GridArray& array, const GridLines& of_mask) {
  const auto extents = std::span(of_mask.extents).first(static_cast<std::size_t>(of_mask.dimensions));
  if (std::ranges::equal(first_indices(array, array.dimensions), extents, {}, &Axis::extent)) return;
  throw_invalid_argument(call, with_extents(array), ", but the mask is for ", name_of(of_mask));
}

void check_grid_blocks(const char* call, const GridArray& lower, const GridArray& diagonal, const GridArray& upper) {
  for (const GridArray* other : {&lower, &upper}) {
    if (std::ranges::equal(other->indices, diagonal.indices, {}, &Axis::extent, &Axis::extent)) continue;
    throw_invalid_argument(call, other == &lower ? "lower " : "upper ", with_extents(*other), ", but diagonal ",
                           with_extents(diagonal));
  }
  const auto block = std::span(diagonal.indices).subspan(static_cast<std::size_t>(diagonal.dimensions));
  if (block[0].extent != block[1].extent)
    throw_invalid_argument(call, "diagonal ", with_extents(diagonal), ", but its blocks must be square");
}

Pieces find_pieces(const GridLines& grid, std::span<const bool> active) {
  Pieces pieces{grid, {}, {}, {}};
  const int length = grid.extents[static_cast<std::size_t>(grid.axis)];
  for (auto line = active.begin(); line != active.end(); line += length) {
    const auto end = line + length;
    for (auto first = std::find(line, end, true); first != end;) {
      const auto last = std::find(first, end, false);
      pieces.lines.push_back((line - active.begin()) / length);
      pieces.firsts.push_back(static_cast<int>(first - line));
      pieces.lengths.push_back(static_cast<int>(last - first));
      first = std::find(last, end, true);
    }
  }
  pieces.grid.mask = hash_of(std::vector{hash_of(pieces.lines), hash_of(pieces.firsts), hash_of(pieces.lengths)}) | 1U;
  return pieces;
}

void place_pieces(const Pieces& pieces, const Axes& axes, std::int64_t each, std::int64_t* starts) {
  const Spacing lines = system_spacing(axes);
  std::int64_t points = 0;
  for (std::size_t s = 0; s < pieces.lines.size(); points += pieces.lengths[s++])
    starts[s] = lines[pieces.lines[s]] + pieces.firsts[s] * axes[1].stride - points * each;
}

}  // namespace trellis::detail
