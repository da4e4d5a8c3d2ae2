#pragma once

// The run-time checks on a call's arguments. Each throws std::invalid_argument, naming the call, labels and values.

#include <cstddef>
#include <cstdint>
#include <string>

#include <trellis/tridiagonal/access.hpp>

namespace trellis::detail {

/// Where a vector argument lies in memory.
struct VectorInfo {
  const char* name;
  std::string label;
  std::uintptr_t address;
  std::int64_t value_bytes;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

enum class InPlace : std::uint8_t { allowed, forbidden };

/// Both have a row for each unknown of the matrix and equally many columns, and they share no element unless they are
/// the same vector and that is allowed.
void check_vectors(const char* call, const std::string& matrix, std::int64_t unknowns, const VectorInfo& input,
                   const VectorInfo& output, InPlace in_place);

/// Names the first difference between two partitions whose tables are on the host.
[[noreturn]] void throw_other_structure(const char* call, const std::string& first_name, const Partition& first,
                                        const std::string& second_name, const Partition& second);

}  // namespace trellis::detail
