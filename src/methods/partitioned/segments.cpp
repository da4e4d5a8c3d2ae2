#include "methods/partitioned/segments.hpp"

#include <algorithm>
#include <cstdlib>

namespace trellis::detail {
namespace {

/// The smallest block row within `reach` of `middle`, and of equal ones the nearest.
std::int64_t smallest_near(const Geometry& geometry, std::int64_t s, std::int64_t middle, std::int64_t reach) {
  std::int64_t best = middle;
  for (std::int64_t distance = 1; distance <= reach && !geometry.has_common_size(); ++distance) {
    for (const std::int64_t i : {middle - distance, middle + distance}) {
      if (geometry.size(s, i) < geometry.size(s, best)) best = i;
    }
  }
  return best;
}

}  // namespace

Separators evenly_spaced(const Geometry& on_host, std::int64_t longest) {
  Separators separators;
  for (std::int64_t s = 0; s < on_host.num_systems; ++s) {
    // An open system is spaced as a ring with one more block row, which is then left out.
    const std::int64_t length = on_host.rows(s) + (on_host.periodic ? 0 : 1);
    const std::int64_t segments = (length + longest) / (longest + 1);
    for (std::int64_t g = 1; g < segments; ++g) {
      // Under half the spacing, so that separators keep their order and a block row between them.
      const std::int64_t reach = (length / segments - 2) / 2;
      separators.rows.push_back(smallest_near(on_host, s, g * length / segments - 1, reach));
    }
    if (on_host.periodic && length > 0) separators.rows.push_back(length - 1);
    separators.end_system();
  }
  return separators;
}

Separators last_block_rows(const Geometry& on_host) {
  Separators separators;
  for (std::int64_t s = 0; s < on_host.num_systems; ++s) {
    if (on_host.rows(s) > 0) separators.rows.push_back(on_host.rows(s) - 1);
    separators.end_system();
  }
  return separators;
}

CutTables::CutTables(const Geometry& on_host, const Separators& separators) {
  // The kernels for one block size need evenly spaced blocks, which a ragged matrix does not have.
  if (!on_host.has_common_size()) interiors_.sizes.tabulate();
  cuts_.closes_rings = on_host.periodic;
  for (std::int64_t s = 0; s < on_host.num_systems; ++s) {
    const std::int64_t first = separators.first[static_cast<std::size_t>(s)];
    const std::int64_t end = separators.first[static_cast<std::size_t>(s) + 1];
    const bool ring = on_host.periodic && end > first;
    const std::int64_t first_segment = std::ssize(segments_);
    Segment segment{s, 0, ring ? end - 1 : Segment::none, Segment::none};
    for (std::int64_t j = first; j < end; ++j) {
      const std::int64_t row = separators.rows[static_cast<std::size_t>(j)];
      const std::int64_t g = std::ssize(segments_);
      segment.after = j;
      add_segment(on_host, segment, row);
      separators_.push_back({s, row, g, ring && j + 1 == end ? first_segment : g + 1});
      reduced_.sizes.append(on_host.size(s, row));
      cuts_.largest_separator = std::max(cuts_.largest_separator, on_host.size(s, row));
      segment = {s, row + 1, j, Segment::none};
    }
    if (!ring) add_segment(on_host, segment, on_host.rows(s));
    reduced_.rows.append(end - first);
    if (end - first > 1) cuts_.closes_rings = false;
  }
  reduced_.periodic = on_host.periodic && !cuts_.closes_rings;
  cuts_.interiors = interiors_.on_host();
  cuts_.reduced = reduced_.on_host();
  cuts_.segments = segments_.data();
  cuts_.separators = separators_.data();
  cuts_.num_separators = reduced_.sizes.count();
  cuts_.interior_unknowns = interiors_.sizes.total();
  cuts_.reduced_unknowns = reduced_.sizes.total();
}

void CutTables::add_segment(const Geometry& whole, const Segment& segment, std::int64_t end) {
  const std::int64_t s = segment.system;
  segments_.push_back(segment);
  interiors_.rows.append(end - segment.first_row);
  if (end == segment.first_row) return;
  cuts_.largest_end = std::max({cuts_.largest_end, whole.size(s, segment.first_row), whole.size(s, end - 1)});
  if (whole.has_common_size()) return interiors_.sizes.append(whole.common_size(), end - segment.first_row);
  for (std::int64_t i = segment.first_row; i < end; ++i) interiors_.sizes.append(whole.size(s, i));
}

Cuts CutTables::upload(Carver& carver, const Geometry& whole) const {
  Cuts cuts = cuts_;
  cuts.whole = whole;
  cuts.interiors = interiors_.upload(carver);
  cuts.reduced = reduced_.upload(carver);
  cuts.segments = carver.upload(segments_);
  cuts.separators = carver.upload(separators_);
  return cuts;
}

}  // namespace trellis::detail
