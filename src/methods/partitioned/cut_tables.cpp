#include "methods/partitioned/cut_tables.hpp"

#include <utility>

#include "runtime/kokkos.hpp"
#include "runtime/locate.hpp"
#include "storage/tabulate.hpp"

namespace trellis::detail {
namespace {

constexpr const char* cuts_label = "trellis::Factorization::cuts";

/// Finding a segment takes about as long as so many entries of a table.
constexpr std::int64_t segment_weight = 16;

struct NeededSeparators {
  Geometry whole;
  std::int64_t longest;

  TRELLIS_INLINE std::int64_t operator()(std::int64_t s) const { return SeparatorRows::needed(whole, s, longest); }
};

std::int64_t count_segments(const SeparatorRows& rows) {
  return rows.count + (rows.whole.periodic ? 0 : rows.whole.num_systems);
}

/// A segment, and the separator after it if it has one. The items are those that have, in order, and then the others.
struct Piece {
  bool has_separator;
  std::int64_t s;
  std::int64_t j;  ///< How many separators of the batch come before it.
  std::int64_t first_row;
  std::int64_t end_row;

  TRELLIS_INLINE Piece(const SeparatorRows& rows, std::int64_t item)
      : has_separator(item < rows.count),
        s(has_separator ? index_of(rows.first, rows.whole.num_systems, item) : item - rows.count),
        j(has_separator ? item : rows.first[s + 1]),
        first_row(j > rows.first[s] ? rows.row(s, j - 1) + 1 : 0),
        end_row(has_separator ? rows.row(s, j) : rows.whole.rows(s)) {}
};

struct CutSummary {
  LengthSummary segment_rows;
  LengthSummary separator_sizes;
  int largest_end = 0;

  TRELLIS_INLINE void join(const CutSummary& other) {
    segment_rows.join(other.segment_rows);
    separator_sizes.join(other.separator_sizes);
    largest_end = Kokkos::max(largest_end, other.largest_end);
  }
};

struct MeasurePieces {
  SeparatorRows rows;

  TRELLIS_INLINE void operator()(std::int64_t item, CutSummary& summary) const {
    const Piece piece(rows, item);
    summary.segment_rows.add(piece.end_row - piece.first_row);
    if (piece.has_separator) summary.separator_sizes.add(rows.whole.size(piece.s, piece.end_row));
    if (piece.end_row == piece.first_row) return;
    const int end = Kokkos::max(rows.whole.size(piece.s, piece.first_row), rows.whole.size(piece.s, piece.end_row - 1));
    summary.largest_end = Kokkos::max(summary.largest_end, end);
  }
};

CutSummary measure_pieces(const Instance& on, const SeparatorRows& rows) {
  return summarize_items<CutSummary>(on, cuts_label, count_segments(rows), MeasurePieces{rows}, segment_weight);
}

struct SumSeparators {
  SeparatorRows rows;
  std::int64_t* first_unknown;

  TRELLIS_INLINE void operator()(std::int64_t j, Sums<1>& sum, bool is_final) const {
    if (is_final) first_unknown[j] = sum.of[0];
    if (j == rows.count) return;
    const std::int64_t s = index_of(rows.first, rows.whole.num_systems, j);
    sum.of[0] += rows.whole.size(s, rows.row(s, j));
  }
};

/// The interiors are numbered as the whole batch is, less the separators before them. So their tables need no sums.
struct WritePieces {
  SeparatorRows rows;
  Offsets separator_unknowns;
  Segment* segments = nullptr;
  Separator* separators = nullptr;
  std::int64_t* first_row = nullptr;  ///< This and the next are null where the lengths are equal.
  std::int64_t* first_unknown = nullptr;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Piece piece(rows, item);
    const Geometry& whole = rows.whole;
    const std::int64_t s = piece.s;
    const std::int64_t j = piece.j;
    const std::int64_t g = whole.periodic ? j : j + s;
    const std::int64_t last = rows.first[s + 1] - 1;
    const std::int64_t before = j > rows.first[s] ? j - 1 : whole.periodic ? last : std::int64_t{Segment::none};
    segments[g] = {s, piece.first_row, before, piece.has_separator ? j : std::int64_t{Segment::none}};
    if (piece.has_separator) separators[j] = {s, piece.end_row, g, whole.periodic && j == last ? rows.first[s] : g + 1};

    const std::int64_t origin = whole.first_row[s];
    if (first_row != nullptr) {
      if (g == 0) first_row[0] = 0;
      first_row[g + 1] = origin + piece.end_row - j;
    }
    if (first_unknown == nullptr) return;
    if (g == 0) first_unknown[0] = 0;
    const std::int64_t left_out = separator_unknowns[j];
    for (std::int64_t row = origin + piece.first_row + 1; row <= origin + piece.end_row; ++row)
      first_unknown[row - j] = whole.first_unknown[row] - left_out;
  }
};

}  // namespace

ChosenSeparators space_evenly(const Instance& on, const Geometries& whole, std::int64_t longest) {
  const std::int64_t systems = whole.here.num_systems;
  const NeededSeparators needed{whole.here, longest};
  if (whole.here.first_row.table == nullptr)
    return {{whole.here, {nullptr, needed(0)}, needed(0) * systems, needed(0)}, {}};
  Allocation tables;
  const Tabulated first = tabulate(on, cuts_label, tables, systems, needed);
  return {{whole.here, first.offsets, first.lengths.total, first.lengths.most}, tables};
}

int widest_separator(const Instance& on, const SeparatorRows& rows) {
  return static_cast<int>(measure_pieces(on, rows).separator_sizes.most);
}

CutTables::CutTables(const Instance& on, const Geometries& whole, ChosenSeparators separators)
    : separators_(std::move(separators)) {
  const SeparatorRows& rows = separators_.rows;
  const std::int64_t segments = count_segments(rows);
  const auto [lengths, sizes, largest_end] = measure_pieces(on, rows);
  of_reduced_ = {rows.count, sizes.total, rows.most, sizes.most};
  of_interiors_ = {lengths.total, whole.unknowns() - sizes.total, lengths.most,
                   lengths.total > 0 ? whole.largest_block() : 0};

  // The kernels for one block size need evenly spaced blocks, which a ragged matrix does not have.
  const bool is_ragged = !whole.here.has_common_size() && segments > 0;
  const std::int64_t row_entries = lengths.differ() ? segments + 1 : 0;
  const std::int64_t separator_entries = sizes.differ() ? rows.count + 1 : 0;
  WritePieces write{rows, {}};
  SumSeparators sum{rows, nullptr};
  carve(on, cuts_label, allocation_, [&](Carver& carver) {
    write.segments = carver.take<Segment>(segments).data();
    write.separators = carver.take<Separator>(rows.count).data();
    write.first_row = carver.take<std::int64_t>(row_entries).data();
    write.first_unknown = carver.take<std::int64_t>(is_ragged ? of_interiors_.block_rows + 1 : 0).data();
    sum.first_unknown = carver.take<std::int64_t>(separator_entries).data();
  });
  if (sizes.differ()) accumulate_items<Sums<1>>(on, cuts_label, separator_entries, sum, segment_weight);
  write.separator_unknowns = sizes.offsets(sum.first_unknown);
  for_each(on, cuts_label, segments, write);

  const bool closes_rings = whole.here.periodic && rows.most <= 1;
  cuts_ = {
      .whole = whole.here,
      .interiors = {segments,
                    lengths.offsets(write.first_row),
                    {write.first_unknown, is_ragged ? 0 : of_interiors_.largest_block}},
      .reduced = {whole.here.num_systems, rows.first, write.separator_unknowns, whole.here.periodic && !closes_rings},
      .segments = write.segments,
      .separators = write.separators,
      .num_separators = rows.count,
      .interior_unknowns = of_interiors_.unknowns,
      .reduced_unknowns = sizes.total,
      .largest_separator = static_cast<int>(sizes.most),
      .largest_end = largest_end,
      .closes_rings = closes_rings};
}

}  // namespace trellis::detail
