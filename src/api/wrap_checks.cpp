#include <algorithm>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/detail/wrap_checks.hpp>

#include "api/overlap.hpp"

namespace trellis::detail {
namespace {

std::string band_name(int side, const std::string& label) {
  return concatenate(side < 0 ? "lower" : side == 0 ? "diagonal" : "upper", " \"", label, '"');
}

std::int64_t longest_step(const Offsets& offsets, std::int64_t count) {
  if (offsets.table == nullptr) return offsets.step;
  std::int64_t longest = 0;
  for (std::int64_t k = 0; k < count; ++k) longest = std::max(longest, offsets.length(k));
  return longest;
}

void check_off_diagonal(int side, const BlockArray& array, const BlockArray& diagonal, bool periodic) {
  constexpr std::array<const char*, 4> names{" systems", " block rows", " rows in a block", " columns in a block"};
  for (std::size_t k = 0; k < names.size(); ++k) {
    const std::int64_t given = array.axes[k].extent;
    const std::int64_t wanted = diagonal.axes[k].extent;
    if (given == wanted || (k == 1 && !periodic && given == wanted - 1)) continue;
    const char* const rule = periodic ? "; a periodic system needs as many" : "; it needs as many or one fewer";
    throw_invalid_argument(wrap_call, band_name(side, array.label), " has ", given, names[k], ", but ",
                           band_name(0, diagonal.label), " has ", wanted, k == 1 ? rule : "");
  }
}

void check_ragged_band(const Geometry& geometry, int side, const RaggedBlocks& blocks) {
  const std::int64_t block_rows = geometry.first_row[geometry.num_systems];
  const bool has_ends = blocks.count == block_rows;
  std::int64_t inner = block_rows;
  for (std::int64_t s = 0; s < geometry.num_systems && side != 0 && !geometry.periodic; ++s) {
    inner -= geometry.rows(s) > 0 ? 1 : 0;
  }
  if (!has_ends && blocks.count != inner) {
    throw_invalid_argument(wrap_call, band_name(side, blocks.label), " has ", blocks.count, " blocks, but the ",
                           geometry.periodic ? "periodic " : "", "structure needs ", block_rows,
                           inner != block_rows ? concatenate(", or ", inner, " without the end blocks") : "");
  }
  std::int64_t block = 0;
  for (std::int64_t s = 0; s < geometry.num_systems; ++s) {
    for (std::int64_t i = 0; i < geometry.rows(s); ++i) {
      const std::int64_t j = geometry.neighbour(s, i, side);
      const bool used = j >= 0 && j < geometry.rows(s);
      if (used && (blocks.extent(block, 0) != geometry.size(s, i) || blocks.extent(block, 1) != geometry.size(s, j))) {
        throw_invalid_argument(wrap_call, "block ", block, " of ", band_name(side, blocks.label), " is ",
                               blocks.extent(block, 0), " x ", blocks.extent(block, 1), ", but block row ", i,
                               " of system ", s, " needs ", geometry.size(s, i), " x ", geometry.size(s, j));
      }
      if (used || has_ends) ++block;
    }
  }
}

}  // namespace

void check_block_arrays(const Geometry& geometry, const BlockArray& lower, const BlockArray& diagonal,
                        const BlockArray& upper) {
  for (const BlockArray* array : {&lower, &diagonal, &upper}) check_strides(wrap_call, "", array->label, array->axes);
  const auto& [systems, block_rows, rows, columns, planes] = diagonal.axes;
  const auto compare = [&](std::int64_t given, const char* what, const char* other, std::int64_t wanted) {
    if (given == wanted) return;
    throw_invalid_argument(wrap_call, band_name(0, diagonal.label), " has ", given, what, ", but ", other, wanted);
  };
  compare(columns.extent, " columns in a block", "must have as many as rows, ", rows.extent);
  compare(systems.extent, " systems", "the structure has ", geometry.num_systems);
  if (const std::int64_t total = geometry.first_row[geometry.num_systems]; total > 0) {
    compare(block_rows.extent, " block rows", "the structure's longest system has ",
            longest_step(geometry.first_row, geometry.num_systems));
    compare(rows.extent, " rows in a block", "the structure's largest block has ",
            longest_step(geometry.first_unknown, total));
  }
  check_off_diagonal(-1, lower, diagonal, geometry.periodic);
  check_off_diagonal(1, upper, diagonal, geometry.periodic);
}

bool share_elements(bool periodic, BlockArray lower, const BlockArray& diagonal, BlockArray upper) {
  const std::int64_t couplings = diagonal.axes[1].extent - (periodic ? 0 : 1);
  if (lower.axes[1].extent > couplings)
    lower.address += static_cast<std::uintptr_t>(lower.axes[1].stride * lower.value_bytes);
  lower.axes[1].extent = upper.axes[1].extent = couplings;
  const auto has_entries = [](const BlockArray& array) {
    return std::ranges::all_of(array.axes, [](Axis axis) { return axis.extent > 0; });
  };
  const auto repeats = [&](const BlockArray& array) { return has_entries(array) && may_repeat(array.axes); };
  const auto meet = [&](const BlockArray& a, const BlockArray& b) {
    return has_entries(a) && has_entries(b) &&
           may_overlap(a.axes, b.axes, static_cast<std::int64_t>(b.address - a.address) / a.value_bytes);
  };
  return repeats(lower) || repeats(diagonal) || repeats(upper) || meet(lower, diagonal) || meet(lower, upper) ||
         meet(diagonal, upper);
}

void check_ragged_blocks(const Geometry& geometry, const RaggedBlocks& lower, const RaggedBlocks& diagonal,
                         const RaggedBlocks& upper) {
  check_ragged_band(geometry, 0, diagonal);
  check_ragged_band(geometry, -1, lower);
  check_ragged_band(geometry, 1, upper);
}

}  // namespace trellis::detail
