#include <cstdlib>
#include <numeric>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/checks.hpp>

namespace trellis::detail {
namespace {

std::string quoted(const VectorInfo& v) { return std::string(v.name) + " \"" + v.label + '"'; }

/// The distance, in values, from a vector's first element to its last.
std::int64_t reach(const VectorInfo& v) { return (v.rows - 1) * v.row_stride + (v.columns - 1) * v.column_stride; }

bool same_strides(const VectorInfo& a, const VectorInfo& b) {
  return (a.rows == 1 || a.row_stride == b.row_stride) && (a.columns == 1 || a.column_stride == b.column_stride);
}

/// The greatest number that divides the offset of every element, or zero if there is only one.
std::int64_t spacing(const VectorInfo& v) {
  return std::gcd(v.rows > 1 ? v.row_stride : 0, v.columns > 1 ? v.column_stride : 0);
}

/// Whether two vectors of equal extents may share an element. For equal strides this is exact, so disjoint slices of
/// one array pass however they interleave. Otherwise it errs on the side of caution.
bool overlap(const VectorInfo& a, const VectorInfo& b) {
  const std::int64_t distance = static_cast<std::int64_t>(b.address - a.address) / a.value_bytes;
  if (distance > reach(a) || -distance > reach(b)) return false;
  if (!same_strides(a, b)) return distance % std::gcd(spacing(a), spacing(b)) == 0;
  for (std::int64_t columns = 1 - a.columns; columns < a.columns; ++columns) {
    const std::int64_t rest = std::abs(distance - columns * a.column_stride);
    if (rest == 0 || (a.rows > 1 && rest % a.row_stride == 0 && rest / a.row_stride < a.rows)) return true;
  }
  return false;
}

}  // namespace

void check_vectors(const char* call, const std::string& matrix, std::int64_t unknowns, const VectorInfo& input,
                   const VectorInfo& output, InPlace in_place) {
  for (const VectorInfo* v : {&input, &output}) {
    if (v->rows != unknowns) {
      throw_invalid_argument(call, quoted(*v), " has ", v->rows, " rows, but matrix \"", matrix, "\" has ", unknowns,
                             " unknowns");
    }
  }
  if (input.columns != output.columns) {
    throw_invalid_argument(call, quoted(input), " has ", input.columns, " columns, but ", quoted(output), " has ",
                           output.columns);
  }
  if (unknowns == 0 || input.columns == 0) return;
  if ((output.rows > 1 && output.row_stride == 0) || (output.columns > 1 && output.column_stride == 0)) {
    throw_invalid_argument(call, quoted(output), " has a stride of 0, so its elements cannot differ");
  }
  const bool same = input.address == output.address && same_strides(input, output);
  if (same ? in_place == InPlace::forbidden : overlap(input, output)) {
    throw_invalid_argument(call, quoted(input), " and ", quoted(output), " overlap; they must be ",
                           in_place == InPlace::allowed ? "the same vector or " : "", "separate");
  }
}

void throw_other_structure(const char* call, const std::string& first_name, const Partition& first,
                           const std::string& second_name, const Partition& second) {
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
