#pragma once

// Tiny blocks of any sizes up to W. Several systems share a warp, and a lane holds one row of a block, padded with
// zeros to W columns. Columns that none of the warp's blocks has are skipped. The factors are stored as block rows.

#include <cstdint>

#include "backends/gpu/lane_pack.hpp"

namespace trellis::detail::gpu {

/// The positions [first, end) of a schedule.
struct Positions {
  std::int64_t first;
  std::int64_t end;
};

/// A lane's place, where a system takes `Width` lanes.
template <int Width>
struct MaskedSeat : LaneGroup<Width> {
  std::int64_t position;
  std::int64_t system = -1;  ///< -1 for a lane with no row.
  int rows = 0;
  int longest = 0;

  /// `takes(s)` tells whether the kernel works on system s.
  template <class T, class Takes>
  TRELLIS_DEVICE MaskedSeat(const Factors<T>& factors, const Positions& all, std::int64_t pack, int lane_in_warp,
                            const Takes& takes)
      : LaneGroup<Width>(lane_in_warp),
        position(all.first + pack * this->systems + this->group),
        step_(factors.geometry.common_size()) {
    if (this->lane < this->lanes && position < all.end && takes(factors.schedule.system(position))) {
      system = factors.schedule.system(position);
      rows = static_cast<int>(factors.geometry.rows(system));
      if (!factors.geometry.has_common_size())
        first_unknown_ = factors.geometry.first_unknown.table + factors.geometry.first_row[system];
    }
    longest = widest(rows);
  }

  /// The low bits of the number of block row i's first unknown, which are enough to tell sizes by.
  TRELLIS_DEVICE unsigned edge(int i) const {
    const int inside = larger(smaller(i, rows), 0);
    return first_unknown_ != nullptr ? static_cast<unsigned>(first_unknown_[inside])
                                     : static_cast<unsigned>(inside) * static_cast<unsigned>(step_);
  }

  /// Zero before the first block row and after the last.
  TRELLIS_DEVICE int size(int i) const { return static_cast<int>(edge(i + 1) - edge(i)); }

  TRELLIS_DEVICE int widest(int n) const { return static_cast<int>(warp_max(static_cast<unsigned>(n), this->lane)); }

 private:
  const std::int64_t* first_unknown_ = nullptr;
  int step_;
};

/// The sizes of block rows i, i + Step and so on, with one load each. The loads run ahead of the step that needs them.
template <int Step>
class SizeStream {
 public:
  template <class Seat>
  TRELLIS_DEVICE SizeStream(const Seat& seat, int i)
      : edge_(seat.edge(i + (Step > 0 ? 0 : 1))), ahead_(seat.edge(i + (Step > 0 ? 1 : 0))) {}

  /// For each i in turn.
  template <class Seat>
  TRELLIS_DEVICE int take(const Seat& seat, int i) {
    const unsigned size = Step > 0 ? ahead_ - edge_ : edge_ - ahead_;
    edge_ = ahead_;
    ahead_ = seat.edge(i + (Step > 0 ? 2 : -1));
    return static_cast<int>(size);
  }

 private:
  unsigned edge_;
  unsigned ahead_;
};

/// A block row's size in a lane's system, and the largest in the warp. If `Exact`, every block row that exists has size
/// W.
template <int W, bool Exact = false>
struct Size {
  /// Columns are skipped in pieces of so many, since each test keeps loads from overlapping.
  static constexpr int piece = Exact || W <= 5 ? W : 4;

  int own = 0;
  int most = 0;

  Size() = default;
  template <class Seat>
  TRELLIS_DEVICE Size(const Seat& seat, int n) : own(n), most(piece < W ? seat.widest(n) : W) {}

  TRELLIS_DEVICE bool has(int k) const { return Exact ? own > 0 && k < W : k < own; }

  /// Where column c starts in a block of so many rows, if it has any.
  TRELLIS_DEVICE unsigned start_of(int c) const { return static_cast<unsigned>(c * (Exact ? W : own)); }

  /// Calls body(c), with c known to the compiler, for the columns from `First` on that the warp may have.
  template <int First = 0, class Body>
  TRELLIS_DEVICE void each_column(const Body& body) const {
    constexpr int end = smaller((First / piece + 1) * piece, W);
    TRELLIS_DEVICE_UNROLL
    for (int c = First; c < end; ++c) body(c);
    if constexpr (end < W) {
      if (most > end) each_column<end>(body);
    }
  }

  /// Calls body(Constant<k>) for the same from zero, one by one.
  template <class Body>
  TRELLIS_DEVICE void each_step(const Body& body) const {
    for_first<W>(piece < W ? most : W, body);
  }
};

/// Reads row r of a block, and zeros where it has none.
template <class T, int W, bool Exact>
TRELLIS_DEVICE void read_row(const Block<const T>& block, int r, const Size<W, Exact>& rows,
                             const Size<W, Exact>& columns, T* values) {
  const bool has_row = rows.has(r);
  const T* entry = block.data + r * block.row_stride;
  if (Exact && block.column_stride == W) {  // the default layout, whose offsets then fit in the instructions
    columns.each_column([&](int c) { values[c] = has_row && columns.has(c) ? entry[rows.start_of(c)] : T{}; });
    return;
  }
  columns.each_column([&](int c) {
    values[c] = has_row && columns.has(c) ? *entry : T{};
    entry += block.column_stride;
  });
}

/// Writes row r of a column-major block.
template <class T, int W, bool Exact>
TRELLIS_DEVICE void write_row(const T* values, int r, const Size<W, Exact>& rows, const Size<W, Exact>& columns,
                              T* block) {
  const bool has_row = rows.has(r);
  T* const first = block + r;
  columns.each_column([&](int c) {
    if (has_row && columns.has(c)) first[rows.start_of(c)] = values[c];
  });
}

/// The blocks of one system in one band, in turn.
template <class T>
class BlockStream {
 public:
  TRELLIS_DEVICE BlockStream(const Band<T>& band, std::int64_t system, int blocks)
      : band_(band), next_(blocks > 0 ? band.block(system, 0, 0, 0).data : band.data) {}

  TRELLIS_DEVICE Block<const T> take(int rows, int columns) {
    const Block<const T> block = band_.strided(next_, rows, columns);
    next_ = band_.after(next_, rows, columns);
    return block;
  }

  /// With a lane for each k, this asks for nearly every cache line of the next block.
  TRELLIS_DEVICE void prefetch_next(int k, int rows, int columns) const {
    if (k < columns && rows > 0) prefetch(&band_.strided(next_, rows, columns)(smaller(k, rows - 1), k));
  }

 private:
  const Band<T>& band_;
  const T* next_;
};

}  // namespace trellis::detail::gpu
