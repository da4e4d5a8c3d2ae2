#include "distributed/separators.hpp"

#include <algorithm>
#include <span>

namespace trellis::detail::ranks {
namespace {

std::span<const std::int64_t> of_system(const Separators& separators, std::int64_t s) {
  const auto system = static_cast<std::size_t>(s);
  return {separators.rows.data() + separators.first[system], separators.rows.data() + separators.first[system + 1]};
}

/// The block rows [first, end) of system s, whose spikes have so many columns.
void count_segment(const Geometry& rows, std::int64_t s, std::int64_t first, std::int64_t end,
                   std::int64_t spike_columns, Flops& flops) {
  if (first == end) return;
  const std::int64_t separators = std::int64_t{rows.size(s, first - 1)} + rows.size(s, end);
  for (std::int64_t i = first, alike = 1; i < end; i += alike) {
    alike = rows.has_common_size() ? std::max<std::int64_t>(end - 1 - i, 1) : 1;
    const std::int64_t n = rows.size(s, i);
    const std::int64_t m = i + 1 < end ? rows.size(s, i + 1) : 0;
    const std::int64_t substitution = 2 * n * n + 4 * n * m;
    flops.factor += alike * (2 * n * n * n / 3 + 2 * n * m * (n + m) + substitution * spike_columns);
    flops.solve += alike * (substitution + 2 * n * separators);
  }
  const std::int64_t couplings = std::int64_t{rows.size(s, first - 1)} * rows.size(s, first) +
                                 std::int64_t{rows.size(s, end)} * rows.size(s, end - 1);
  flops.factor += 2 * couplings * separators;
  flops.solve += 2 * couplings;
}

}  // namespace

Separators choose_separators(const Geometry& rows, const Node& node, bool segments) {
  const Separators inner = segments ? evenly_spaced(rows) : Separators{};
  Separators separators;
  for (std::int64_t s = 0; s < rows.num_systems; ++s) {
    const Stretch& stretch = node[static_cast<std::size_t>(s)];
    std::int64_t next = 0;
    const auto add = [&](std::int64_t row) {
      if (row < next || row >= rows.rows(s)) return;
      separators.rows.push_back(row);
      next = row + 1;
    };
    if (stretch.before.exists()) add(0);
    if (segments) std::ranges::for_each(of_system(inner, s), add);
    if (stretch.after.exists()) add(rows.rows(s) - 1);
    separators.end_system();
  }
  return separators;
}

Separators no_separators(std::int64_t systems) {
  return {{}, std::vector<std::int64_t>(static_cast<std::size_t>(systems) + 1)};
}

bool needs_segments(const Geometry& rows) {
  for (std::int64_t s = 0; s < rows.num_systems; ++s) {
    if (rows.rows(s) > 2 * segment_length) return true;
  }
  return false;
}

void count_flops(const Geometry& rows, const Separators& separators, Flops& flops) {
  std::int64_t largest = 0;
  for (std::int64_t s = 0; s < rows.num_systems; ++s) {
    for (const std::int64_t row : of_system(separators, s))
      largest = std::max<std::int64_t>(largest, rows.size(s, row));
  }
  for (std::int64_t s = 0; s < rows.num_systems; ++s) {
    std::int64_t first = 0;
    for (const std::int64_t row : of_system(separators, s)) {
      count_segment(rows, s, first, row, 2 * largest, flops);
      first = row + 1;
    }
    count_segment(rows, s, first, rows.rows(s), 2 * largest, flops);
  }
}

Flops natural_flops(const Geometry& rows) {
  Flops flops;
  count_flops(rows, no_separators(rows.num_systems), flops);
  return flops;
}

}  // namespace trellis::detail::ranks
