#include <algorithm>
#include <utility>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/detail/checks.hpp>

#include "api/overlap.hpp"
#include "runtime/locate.hpp"

namespace trellis::detail {
namespace {

std::string quoted(const VectorInfo& v) { return std::string(v.name) + " \"" + v.label + '"'; }

/// The same elements in the same order, with the rows on as few axes as can be, so that equal vectors compare equal.
Axes merged(const Axes& axes) {
  Axes result;
  if (axes[3].extent > 1) result.back() = axes[3];
  std::size_t used = 0;
  for (const Axis& axis : {axes[2], axes[1], axes[0], axes[4]}) {
    if (axis.extent == 1) continue;
    if (used > 0 && axis.stride == result[used - 1].extent * result[used - 1].stride) {
      result[used - 1].extent *= axis.extent;
    } else {
      result[used++] = axis;
    }
  }
  return result;
}

bool is_same_vector(const VectorInfo& a, const VectorInfo& b) {
  return a.address == b.address && std::ranges::equal(merged(a.axes), merged(b.axes), [](Axis p, Axis q) {
           return p.extent == q.extent && p.stride == q.stride;
         });
}

/// Throws unless both are the same lines, or one is no grid's and the other has no mask.
template <class Names>
void compare_grids(const char* call, const GridLines& first, const GridLines& second, const Names& names) {
  if (first == second || (first.mask == second.mask && (first.dimensions == 0 || second.dimensions == 0))) return;
  const auto [first_name, second_name] = names();
  const bool alike = name_of(first) == name_of(second);
  throw_invalid_argument(call, first_name, " is for ", name_of(first), ", but ", second_name, " is for ",
                         alike ? "those of another mask" : name_of(second));
}

}  // namespace

void check_block_extents(const char* call, const char* owner, const std::string* label, const VectorShape& shape,
                         const VectorInfo& v) {
  if (!v.is_block_vector || (v.rows == 0 && shape.unknowns == 0)) return;
  const auto name = [&] { return label != nullptr ? concatenate(owner, " \"", *label, '"') : owner; };
  if (v.grid.dimensions > 0) compare_grids(call, v.grid, shape.grid, [&] { return std::pair(quoted(v), name()); });
  if (!shape.is_uniform && v.grid.mask == 0) {
    throw_invalid_argument(call, quoted(v),
                           v.grid.dimensions > 0 ? " is a grid_vector, but " : " is a block_vector, but ", name(),
                           " has systems or blocks of different sizes; pass a View with a row for each unknown");
  }
  constexpr std::array<const char*, 3> names{" systems", " block rows", " rows in a block"};
  const std::array extents{count_systems(v.axes), v.axes[1].extent, v.axes[2].extent};
  for (std::size_t k = v.grid.mask != 0 ? 2 : 0; k < names.size(); ++k) {
    if (extents[k] == shape.extents[k]) continue;
    throw_invalid_argument(call, quoted(v), " has ", extents[k], names[k], ", but ", name(), " has ", shape.extents[k]);
  }
}

void check_ragged_vector(const char* call, const std::string& matrix, const Geometries& geometries,
                         const std::array<std::uint64_t, 2>& fingerprints, const VectorInfo& v) {
  if (!v.blocks || v.rows == 0) return;
  const VectorBlocks& blocks = *v.blocks;
  const bool by_block_row = blocks.count == geometries.block_rows();
  const bool by_system = blocks.count == geometries.here.num_systems;
  if (!by_block_row && !by_system) {
    throw_invalid_argument(call, quoted(v), " has ", blocks.count, " blocks, but matrix \"", matrix, "\" has ",
                           geometries.here.num_systems, " systems and ", geometries.block_rows(),
                           " block rows; it needs a block for each of either, or pass its values()");
  }
  if (blocks.fingerprint != 0 && std::ranges::count(fingerprints, blocks.fingerprint) > 0) return;
  if (blocks.table == nullptr && (by_block_row ? geometries.here.has_common_size() : geometries.is_uniform())) return;

  const Geometry geometry = geometries.on_host();
  const Offsets own{blocks.table != nullptr ? blocks.table->on_host(blocks.offsets.table) : nullptr,
                    blocks.offsets.step};
  const auto first_difference = [&](const auto& length) {
    std::int64_t k = 0;
    while (k < blocks.count && own.length(k) == length(k)) ++k;
    return k;
  };
  const std::int64_t s = by_system ? first_difference([&](std::int64_t k) { return geometry.unknowns(k); }) : 0;
  if (s == blocks.count) return;
  if (!by_block_row) {
    throw_invalid_argument(call, "block ", s, " of ", quoted(v), " has ", own.length(s), " elements, but system ", s,
                           " of matrix \"", matrix, "\" has ", geometry.unknowns(s), " unknowns");
  }
  const std::int64_t row = first_difference([&](std::int64_t k) { return geometry.first_unknown.length(k); });
  if (row == blocks.count) return;
  const Place at = place_of_block_row(geometry, row);
  throw_invalid_argument(call, "block ", row, " of ", quoted(v), " has ", own.length(row), " elements, but block row ",
                         at.i, " of system ", at.s, " of matrix \"", matrix, "\" has size ", geometry.size(at.s, at.i));
}

void check_same_grid(const char* call, const std::string& first_label, const GridLines& first,
                     const std::string& second_label, const GridLines& second) {
  if (first.dimensions == 0 || second.dimensions == 0) return;
  compare_grids(call, first, second, [&] {
    return std::pair("matrix \"" + first_label + '"', "the factorization of \"" + second_label + '"');
  });
}

void check_apart(const char* call, const VectorInfo& input, const VectorInfo& output, InPlace in_place) {
  if (input.columns != output.columns) {
    throw_invalid_argument(call, quoted(input), " has ", input.columns, " columns, but ", quoted(output), " has ",
                           output.columns);
  }
  if (input.grid.dimensions > 0 && output.grid.dimensions > 0)
    compare_grids(call, input.grid, output.grid, [&] { return std::pair(quoted(input), quoted(output)); });
  if (input.rows == 0 || output.rows == 0 || input.columns == 0) return;
  for (const VectorInfo* v : {&input, &output}) check_strides(call, v->name, v->label, v->axes);
  if (std::ranges::any_of(output.axes, [](Axis axis) { return axis.extent > 1 && axis.stride == 0; })) {
    throw_invalid_argument(call, quoted(output), " has a stride of 0, so its elements cannot differ");
  }
  if (may_repeat(output.axes)) {
    throw_invalid_argument(call, quoted(output), " has strides that make its own elements overlap");
  }
  const std::int64_t distance = static_cast<std::int64_t>(output.address - input.address) / input.value_bytes;
  if (is_same_vector(input, output) ? in_place == InPlace::forbidden : may_overlap(input.axes, output.axes, distance)) {
    throw_invalid_argument(call, quoted(input), " and ", quoted(output), " overlap; they must be ",
                           in_place == InPlace::allowed ? "the same vector or " : "", "separate");
  }
}

void check_vectors(const char* call, const std::string& matrix, std::int64_t unknowns, const VectorInfo& input,
                   const VectorInfo& output, InPlace in_place) {
  for (const VectorInfo* v : {&input, &output}) {
    if (v->rows != unknowns) {
      throw_invalid_argument(call, quoted(*v), " has ", v->rows, " rows, but matrix \"", matrix, "\" has ", unknowns,
                             " unknowns");
    }
  }
  check_apart(call, input, output, in_place);
}

std::int64_t check_lines(const char* call, const std::string& matrix, std::int64_t systems, const VectorShape& shape,
                         const VectorInfo& input, const VectorInfo& output) {
  if (systems != 1)
    throw_invalid_argument(call, "matrix \"", matrix, "\" has ", systems, " systems, but must have one");
  const std::int64_t lines = shape.unknowns > 0 ? input.rows / shape.unknowns : 0;
  for (const VectorInfo* v : {&input, &output}) {
    if (v->grid.mask != 0) {
      throw_invalid_argument(call, quoted(*v), " has a mask, whose lines cannot share a matrix; use trellis::solve");
    }
    if (v->blocks && v->rows > 0 && (v->blocks->table != nullptr || v->blocks->offsets.step != shape.unknowns)) {
      throw_invalid_argument(call, "each block of ", quoted(*v), " must be a line of the ", shape.unknowns,
                             " unknowns of matrix \"", matrix, "\"; or pass its values()");
    }
    const std::array extents{count_systems(v->axes), shape.extents[1], shape.extents[2]};
    check_block_extents(call, "matrix", &matrix, {shape.unknowns * extents[0], shape.is_uniform, extents, {}}, *v);
  }
  if (input.rows != lines * shape.unknowns) {
    throw_invalid_argument(call, quoted(input), " has ", input.rows, " rows, which is no multiple of the ",
                           shape.unknowns, " unknowns of matrix \"", matrix, '"');
  }
  if (output.rows != input.rows) {
    throw_invalid_argument(call, quoted(input), " has ", input.rows, " rows, but ", quoted(output), " has ",
                           output.rows);
  }
  check_apart(call, input, output, InPlace::allowed);
  return lines;
}

void throw_other_structure(const char* call, const std::string& first_name, const Geometry& first,
                           const std::string& second_name, const Geometry& second) {
  const auto compare = [&](std::int64_t a, std::int64_t b, const auto&... what) {
    if (a == b) return;
    throw_invalid_argument(call, "the structures differ: ", what..., " is ", a, " in ", first_name, " and ", b, " in ",
                           second_name);
  };
  if (first.periodic != second.periodic) {
    throw_invalid_argument(call, "the structures differ: ", first.periodic ? first_name : second_name,
                           " is periodic and ", first.periodic ? second_name : first_name, " is not");
  }
  compare(first.num_systems, second.num_systems, "the number of systems");
  for (std::int64_t s = 0; s < first.num_systems; ++s) {
    compare(first.rows(s), second.rows(s), "the number of block rows of system ", s);
    for (std::int64_t i = 0; i < first.rows(s); ++i) {
      compare(first.size(s, i), second.size(s, i), "the size of block row ", i, " of system ", s);
    }
  }
  throw_invalid_argument(call, "the structures of ", first_name, " and ", second_name, " differ");
}

}  // namespace trellis::detail
