#pragma once

// The run-time checks on a call's arguments. Each throws std::invalid_argument, naming the call, labels and values.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/geometries.hpp>
#include <trellis/tridiagonal/extents.hpp>

namespace trellis::detail {

struct Axis {
  std::int64_t extent = 1;
  std::int64_t stride = 0;
};

/// System, block row, row, column and plane. The systems of a 3-D grid are counted plane by plane.
using Axes = std::array<Axis, 5>;

inline std::int64_t count_systems(const Axes& axes) { return axes[0].extent * axes[4].extent; }

/// Where each system starts, if `each` is taken from every system before it.
inline Spacing system_spacing(const Axes& axes, std::int64_t each = 0) {
  const Axis& lines = axes[0];
  if (axes[4].extent <= 1) return {lines.extent > 1 ? lines.stride - each : 0};
  return Spacing::in_runs(lines.extent, lines.stride - each, axes[4].stride - lines.extent * each);
}

/// The distance from the first element of an array that is not empty to its last.
inline std::int64_t reach_of(const Axes& axes) {
  std::int64_t reach = 0;
  for (const Axis& axis : axes) reach += (axis.extent - 1) * axis.stride;
  return reach;
}

/// An axis of one element may have any stride. Choosing it so that no gap arises keeps the faster kernels.
inline std::int64_t row_stride_of(const Axes& axes) {
  return axes[2].extent == 1 && axes[1].extent > 1 ? axes[1].stride : axes[2].stride;
}

/// How a ragged view divides a vector.
struct VectorBlocks {
  std::int64_t count;
  Offsets offsets;  ///< They may start anywhere.
  const TableState* table;
  std::uint64_t fingerprint;
};

/// Where a vector argument lies in memory. A plain View counts as one block row.
struct VectorInfo {
  const char* name;
  std::string label;
  std::uintptr_t address;
  std::int64_t value_bytes;
  std::int64_t rows;
  std::int64_t columns;
  Axes axes;
  bool is_block_vector;
  GridLines grid;
  std::optional<VectorBlocks> blocks{};
};

/// What the vectors of a batch must fit.
struct VectorShape {
  std::int64_t unknowns;
  bool is_uniform;
  std::array<std::int64_t, 3> extents;  ///< If it is: systems, block rows and block size.
  GridLines grid;
};

enum class InPlace : std::uint8_t { allowed, forbidden };

/// A block vector or a grid vector fits `shape`. That came from `owner`, which may have a label.
void check_block_extents(const char* call, const char* owner, const std::string* label, const VectorShape& shape,
                         const VectorInfo& v);

/// A ragged view of the right length has a block for each block row, or for each system. Equal fingerprints, for one or
/// the other, spare the comparison on the host.
void check_ragged_vector(const char* call, const std::string& matrix, const Geometries& geometries,
                         const std::array<std::uint64_t, 2>& fingerprints, const VectorInfo& v);

/// Both have equally many columns, the elements of `output` differ, and the two share none unless they are the same
/// vector and that is allowed.
void check_apart(const char* call, const VectorInfo& input, const VectorInfo& output, InPlace in_place);

/// Both have a row for each unknown of the matrix, and pass check_apart. The overload for a Structure, in
/// arguments.hpp, adds check_block_extents.
void check_vectors(const char* call, const std::string& matrix, std::int64_t unknowns, const VectorInfo& input,
                   const VectorInfo& output, InPlace in_place);

/// If two matrices are both lines of a grid, they are the same lines.
void check_same_grid(const char* call, const std::string& first_label, const GridLines& first,
                     const std::string& second_label, const GridLines& second);

/// Both hold equally many copies of the vector of one system, and pass check_apart. Returns how many.
std::int64_t check_lines(const char* call, const std::string& matrix, std::int64_t systems, const VectorShape& shape,
                         const VectorInfo& input, const VectorInfo& output);

/// Names the first difference between two geometries whose tables are on the host.
[[noreturn]] void throw_other_structure(const char* call, const std::string& first_name, const Geometry& first,
                                        const std::string& second_name, const Geometry& second);

}  // namespace trellis::detail
