#include <algorithm>
#include <limits>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/extents.hpp>

namespace trellis::detail {
namespace {

constexpr std::int64_t largest_extent = std::numeric_limits<int>::max();
constexpr std::int64_t largest_total = std::numeric_limits<std::int64_t>::max();

/// Even empty systems have an outcome each, whose total size in bytes must not overflow.
constexpr std::int64_t most_systems = std::int64_t{1} << 56;

/// Adds a b to `total`, and tells whether the result fits.
bool add_product(std::int64_t& total, std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return !__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(total, product, &total);
}

constexpr const char* call = "trellis::make_structure";

}  // namespace

void check_block_rows(std::int64_t rows) {
  if (rows > largest_extent)
    throw_invalid_argument(call, "a system has ", rows, " block rows; the most is ", largest_extent);
}

std::int64_t checked_system(std::int64_t s, std::span<const std::int64_t> sizes, bool periodic, std::int64_t entries) {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] < 0 || sizes[i] > largest_extent) {
      throw_invalid_argument(call, "block row ", i, " of system ", s, " has size ", sizes[i], "; sizes run from 0 to ",
                             largest_extent);
    }
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::int64_t previous = i > 0 ? sizes[i - 1] : periodic ? sizes.back() : 0;
    if (!add_product(entries, sizes[i], sizes[i] + 2 * previous)) {
      throw_invalid_argument(call, "with block row ", i, " of system ", s, ", of size ", sizes[i],
                             ", the number of entries does not fit 64 bits; the most is ", largest_total);
    }
  }
  return entries;
}

std::string name_of(const GridLines& lines) {
  if (lines.dimensions == 0) return "no grid";
  std::string extents;
  for (int k = 0; k < lines.dimensions; ++k)
    extents += (k == 0 ? "" : " x ") + std::to_string(lines.extents[static_cast<std::size_t>(k)]);
  return concatenate("the ", lines.mask != 0 ? "masked " : "", "lines along axis ", lines.axis, " of a ", extents,
                     " grid");
}

void check_uniform_batch(std::int64_t systems, std::int64_t rows, std::int64_t size, Boundary boundary) {
  const auto refuse = [&](const auto&... why) {
    throw_invalid_argument("trellis::make_uniform_structure", systems, " systems of ", rows, " block rows of size ",
                           size, ": ", why...);
  };
  if (systems < 0 || rows < 0 || size < 0) refuse("none may be negative");
  if (rows > largest_extent || size > largest_extent) refuse("block rows and size must be at most ", largest_extent);
  if (systems > most_systems) refuse("the number of systems must be at most ", most_systems);
  std::int64_t blocks = 0;
  std::int64_t entries = 0;
  if (!add_product(blocks, systems, std::max<std::int64_t>(3 * rows - (boundary == Boundary::periodic ? 0 : 2), 0)) ||
      !add_product(entries, blocks, size * size)) {
    refuse("the number of entries does not fit 64 bits; the most is ", largest_total);
  }
}

}  // namespace trellis::detail
