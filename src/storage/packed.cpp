#include "storage/packed.hpp"

#include <algorithm>

#include "runtime/locate.hpp"
#include "runtime/summarize.hpp"
#include "runtime/this_thread.hpp"

namespace trellis::detail {
namespace {

constexpr const char* bands_label = "trellis::solver::place_blocks";

/// Adds up the entries of each band. An item is a run of block rows, long enough to pay for finding its system.
struct SumBlocks {
  Geometry geometry;
  std::int64_t block_rows;
  std::int64_t run;
  std::int64_t* tables;  ///< One after the other.

  SumBlocks(const Instance& on, const Geometry& here, std::int64_t rows, std::int64_t* its_tables = nullptr)
      : geometry(here), block_rows(rows), run(on.is_device() ? 4 : 64), tables(its_tables) {}

  std::int64_t items() const { return block_rows / run + 1; }

  TRELLIS_INLINE void operator()(std::int64_t item, Sums<3>& sums, bool is_final = false) const {
    std::int64_t s = item * run < block_rows ? place_of_block_row(geometry, item * run).s : 0;
    for (std::int64_t row = item * run; row < (item + 1) * run; ++row) {
      for (int band = 0; band < 3 && is_final; ++band) tables[band * (block_rows + 1) + row] = sums.of[band];
      if (row == block_rows) return;
      while (geometry.first_row[s + 1] <= row) ++s;
      const std::int64_t i = row - geometry.first_row[s];
      const std::int64_t n = geometry.first_unknown.length(row);
      for (int band = 0; band < 3; ++band) sums.of[band] += n * geometry.size(s, geometry.neighbour(s, i, band - 1));
    }
  }
};

}  // namespace

PackedBands::PackedBands(const Instance& on, const Geometries& geometries) : block_rows_(geometries.block_rows()) {
  const Geometry& here = geometries.here;
  if (here.has_common_size()) {
    step_ = here.first_unknown.step * here.first_unknown.step;
    values_.fill(*step_ * block_rows_);
    return;
  }
  const SumBlocks sum(on, here, block_rows_);
  std::ranges::copy(summarize_items<Sums<3>>(on, bands_label, sum.items(), sum, sum.run).of, values_.begin());
}

PackedBands::PackedBands(const Geometry& on_host) : PackedBands(ThisThread(), {on_host, on_host}) {}

std::array<Offsets, 3> PackedBands::place_blocks(Carver& carver, const Geometry& here) const {
  if (step_) return {{{nullptr, *step_}, {nullptr, *step_}, {nullptr, *step_}}};
  const std::int64_t length = block_rows_ + 1;
  const SumBlocks sum(carver.instance(), here, block_rows_, carver.take<std::int64_t>(3 * length).data());
  if (sum.tables == nullptr) return {};
  accumulate_items<Sums<3>>(carver.instance(), bands_label, sum.items(), sum, sum.run);
  return {{{sum.tables}, {sum.tables + length}, {sum.tables + 2 * length}}};
}

}  // namespace trellis::detail
