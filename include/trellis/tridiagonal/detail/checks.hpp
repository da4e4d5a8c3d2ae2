#pragma once

// The run-time checks on a call's arguments. Each throws std::invalid_argument, naming the call, labels and values.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

struct Axis {
  std::int64_t extent = 1;
  std::int64_t stride = 0;
};

/// System, block row, row and column.
using Axes = std::array<Axis, 4>;

/// The distance from the first element of an array that is not empty to its last.
inline std::int64_t reach_of(const Axes& axes) {
  std::int64_t reach = 0;
  for (const Axis& axis : axes) reach += (axis.extent - 1) * axis.stride;
  return reach;
}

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
};

/// What the vectors of a batch must fit.
struct VectorShape {
  std::int64_t unknowns;
  bool is_uniform;
  std::array<std::int64_t, 3> extents;  ///< If it is: systems, block rows and block size.
};

enum class InPlace : std::uint8_t { allowed, forbidden };

/// A block vector has the extents of `shape`. `owner` names what that came from.
void check_block_extents(const char* call, const std::string& owner, const VectorShape& shape, const VectorInfo& v);

/// Both have equally many columns, the elements of `output` differ, and the two share none unless they are the same
/// vector and that is allowed.
void check_apart(const char* call, const VectorInfo& input, const VectorInfo& output, InPlace in_place);

/// Both have a row for each unknown of the matrix, and pass check_apart. The overload for a Structure, in
/// arguments.hpp, adds check_block_extents.
void check_vectors(const char* call, const std::string& matrix, std::int64_t unknowns, const VectorInfo& input,
                   const VectorInfo& output, InPlace in_place);

/// Names the first difference between two geometries whose tables are on the host.
[[noreturn]] void throw_other_structure(const char* call, const std::string& first_name, const Geometry& first,
                                        const std::string& second_name, const Geometry& second);

}  // namespace trellis::detail
