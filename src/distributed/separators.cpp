#include "distributed/separators.hpp"

#include <algorithm>
#include <span>

#include "runtime/this_thread.hpp"

namespace trellis::detail::ranks {
namespace {

std::span<const std::int64_t> of_system(const Separators& separators, std::int64_t s) {
  const Offsets first = separators.reduced.rows.on_host();
  return {separators.rows.data() + first[s], separators.rows.data() + first[s + 1]};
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

void Separators::end_system(const Geometry& whole, std::int64_t s) {
  const std::int64_t first = reduced.rows.total();
  for (auto row = rows.begin() + first; row != rows.end(); ++row) reduced.sizes.append(whole.size(s, *row));
  reduced.rows.append(std::ssize(rows) - first);
}

ChosenSeparators Separators::upload(const Instance& on, const Geometry& whole) const {
  ChosenSeparators chosen;
  const std::int64_t most = Geometries(reduced.on_host(), reduced.on_host()).longest();
  carve(on, "trellis::distributed::Factorization::separators", chosen.tables, [&](Carver& carver) {
    chosen.rows = {whole, reduced.rows.upload(carver), std::ssize(rows), most, carver.upload(rows)};
  });
  return chosen;
}

Separators choose_separators(const Geometry& rows, const Node& node, bool segments) {
  const ChosenSeparators inner =
      segments ? space_evenly(ThisThread(), {rows, rows}, segment_length) : ChosenSeparators();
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
    for (std::int64_t j = inner.rows.first[s]; j < inner.rows.first[s + 1]; ++j) add(inner.rows.row(s, j));
    if (stretch.after.exists()) add(rows.rows(s) - 1);
    separators.end_system(rows, s);
  }
  return separators;
}

Separators last_block_rows(const Geometry& rows) {
  Separators separators;
  for (std::int64_t s = 0; s < rows.num_systems; ++s) {
    if (rows.rows(s) > 0) separators.rows.push_back(rows.rows(s) - 1);
    separators.end_system(rows, s);
  }
  return separators;
}

Separators no_separators(std::int64_t systems) {
  Separators none;
  none.reduced.rows.append(0, systems);
  return none;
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
