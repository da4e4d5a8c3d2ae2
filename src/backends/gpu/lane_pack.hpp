#pragma once

// A pack: warp_width / N systems share a warp, and each lane owns one row of every block of its system.
//
// A pack of R block rows stores R forward records, then R backward records, each in the order the lanes read it:
//   forward:   the columns of L_i,i-1, then those of L_ii below the diagonal;
//   backward:  the columns of U_i,i+1, then those of U_ii down to the diagonal, which holds 1 / pivot.
// A stored column is that column of each system in turn, so every access of the warp is contiguous.

#include <cstdint>

#include "backends/gpu/crew.hpp"

namespace trellis::detail::gpu {

TRELLIS_INLINE constexpr int systems_per_pack(int n) { return warp_width / n; }
TRELLIS_INLINE constexpr int forward_record(int n) { return systems_per_pack(n) * (n * n + n * (n - 1) / 2); }
TRELLIS_INLINE constexpr int backward_record(int n) { return systems_per_pack(n) * (n * n + n * (n + 1) / 2); }

inline std::int64_t count_packs(std::int64_t systems, int lanes_per_system) {
  return (systems + systems_per_pack(lanes_per_system) - 1) / systems_per_pack(lanes_per_system);
}

/// The size of real blocks whose rows take as many registers.
template <class T, int N>
inline constexpr int real_size = is_complex<T> ? 2 * N : N;

/// The `Width` lanes of a warp that share a system, as one of them sees it.
template <int Width>
struct LaneGroup {
  static constexpr int systems = warp_width / Width;
  static constexpr int lanes = systems * Width;

  int lane;
  int group;  ///< Which system of the warp. The lanes left over join the last, with no row in it.
  int row;

  TRELLIS_DEVICE explicit LaneGroup(int lane_in_warp)
      : lane(lane_in_warp), group(smaller(lane / Width, systems - 1)), row(lane - group * Width) {}

  /// The value that row k of this lane's system holds.
  template <class T>
  TRELLIS_DEVICE T from_row(T value, int k) const {
    if constexpr (Width == 1) {
      return value;
    } else {
      return shuffle(value, group * Width + k);
    }
  }

  template <class R>
  TRELLIS_DEVICE R greatest_in_system(R value) const {
    R most = 0;
    TRELLIS_DEVICE_NO_UNROLL
    for (int k = 0; k < Width; ++k) most = greater(from_row(value, k), most);
    return most;
  }

  TRELLIS_DEVICE bool any_in_system(bool vote) const {
    return ((ballot(vote) >> (group * Width)) & ((LaneMask{1} << Width) - 1)) != 0;
  }
};

/// One lane's place in a pack.
template <int Width>
struct LaneSeat : LaneGroup<Width> {
  using Group = LaneGroup<Width>;
  using Group::group, Group::lane, Group::lanes, Group::systems;

  std::int64_t position;
  std::int64_t system = -1;  ///< -1 for a lane with no row.
  int rows = 0;
  int longest;

  TRELLIS_DEVICE LaneSeat(const Geometry& geometry, const Schedule& schedule, std::int64_t pack, int lane_in_warp)
      : LaneSeat(geometry, schedule, pack, lane_in_warp, pack) {}

  /// For a pack that takes as many steps as an earlier one. It need not exist.
  TRELLIS_DEVICE LaneSeat(const Geometry& geometry, const Schedule& schedule, std::int64_t pack, int lane_in_warp,
                          std::int64_t leader)
      : Group(lane_in_warp),
        position(pack * systems + group),
        longest(static_cast<int>(geometry.rows(schedule.system(leader * systems)))) {
    if (lane < lanes && position < schedule.count) {
      system = schedule.system(position);
      rows = static_cast<int>(geometry.rows(system));
    }
  }

  // Where this lane's entry of column k lies in a record.
  TRELLIS_DEVICE int in_block(int k) const { return k * lanes + lane; }
  TRELLIS_DEVICE int in_lower_triangle(int k) const {
    return Width * lanes + systems * (k * (2 * Width - 1 - k) / 2) + lane - (group + 1) * (k + 1);
  }
  TRELLIS_DEVICE int in_upper_triangle(int k) const {
    return Width * lanes + systems * (k * (k + 1) / 2) + lane - group * (Width - 1 - k);
  }
};

/// The same row of consecutive blocks of one band.
template <class T, int N>
class RowStream {
 public:
  TRELLIS_DEVICE RowStream(const Band<T>& band, std::int64_t system, int blocks)
      : band_(band), next_(blocks > 0 ? band.block(system, 0, N, N).data : nullptr), left_(blocks) {}

  /// Reads the row of the current block, and zeros past the last.
  TRELLIS_DEVICE void read(int row, T* values) const {
    const Block<const T> block = band_.strided(next_, N, N);
    std::int64_t offset = row * block.row_stride;
    if (block.column_stride == N) {  // the default layout, whose offsets then fit in the instructions
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < N; ++j) values[j] = left_ > 0 ? (next_ + offset)[std::int64_t{j} * N] : T{};
    } else {
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < N; ++j, offset += block.column_stride) values[j] = left_ > 0 ? next_[offset] : T{};
    }
  }

  TRELLIS_DEVICE T read_diagonal(int row) const { return left_ > 0 ? band_.strided(next_, N, N)(row, row) : T{}; }

  /// With a lane for each k, this asks for every cache line of the block after the current one.
  TRELLIS_DEVICE void prefetch_next(int k) const {
    if (left_ > 1) prefetch(&band_.strided(next_ + band_.offset.step, N, N)(k, k));
  }

  TRELLIS_DEVICE void advance() {
    if (--left_ > 0) next_ += band_.offset.step;
  }

 private:
  const Band<T>& band_;
  const T* next_;
  int left_;
};

/// Room in shared memory for the pivot row of each system of a warp. There are two, used in turn, so that one
/// synchronization per pivot is enough. An odd number of 16-byte words keeps the systems in different banks.
template <class T, int Values, int Systems>
struct PivotRows {
  static constexpr int per_word = word_values<T>;
  alignas(16) T rows[2][Systems][(pieces(Values, per_word) | 1) * per_word];
};

}  // namespace trellis::detail::gpu
