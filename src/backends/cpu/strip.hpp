#pragma once

// A strip: some lines of single values in the user's memory, read and written as rows that have a lane for each line.
// Lines that lie side by side move as vectors, those that are contiguous are transposed, and any others are gathered.

#include <algorithm>

#include "backends/cpu/strip_parts.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Rows of adjacent lanes.
template <class T>
struct LaneRows {
  T* data;
  Index stride;

  TRELLIS_INLINE T* operator[](Index row) const { return data + row * stride; }
};

/// T may be const.
template <class T>
class Strip {
 public:
  using Value = std::remove_const_t<T>;

  /// start(k) is the first value of line k. The lanes that fill up the last vector repeat the last line.
  template <class Start>
  Strip(Index first, Index count, Index even_run, const Spacing& rows, const Start& start)
      : rows_(rows), lanes_(static_cast<int>(round_up(count, across))) {
    const bool is_even = count > 1 && even_run > 0 && first % even_run + count <= even_run;
    first_[0] = start(first);
    const Index apart = is_even ? start(first + 1) - first_[0] : 0;
    for (int lane = 1; lane < lanes_; ++lane) {
      first_[lane] = lane >= count ? first_[lane - 1] : is_even ? first_[0] + lane * apart : start(first + lane);
      breaks_ |= std::uint64_t{first_[lane] != first_[lane - 1] + 1} << lane;
    }
  }

  /// From now on, reading prefetches the same rows of a like strip that starts here.
  void prefetch_towards(const Value* next) { ahead_ = next - first_[0]; }

  /// Rows [first, first + count).
  __attribute__((noinline)) void read(Index first, Index count, LaneRows<Value> to) const {
    const Index ahead = ahead_ * bytes_of<T>;
    move(
        first, count,
        [&](int lane, Index row, Index offset) TRELLIS_INLINE_LAMBDA {
          prefetch<Cache::second>(first_[lane] + offset, ahead);
          store(to[row] + lane, load(first_[lane] + offset));
        },
        [&](int lane, Index row, Index offset) TRELLIS_INLINE_LAMBDA {
          Array<Vector<Value>, across> square;
          TRELLIS_UNROLL
          for (int k = 0; k < across; ++k) {
            prefetch<Cache::second>(first_[lane + k] + offset, ahead);
            square[k] = load(first_[lane + k] + offset);
          }
          transpose<Value>(square);
          TRELLIS_UNROLL
          for (int k = 0; k < across; ++k) store(to[row + k] + lane, square[k]);
        },
        [&](int lane, Index row, Index offset) TRELLIS_INLINE_LAMBDA {
          store(to[row] + lane,
                generate<Vector<Value>>([&](int k) TRELLIS_INLINE_LAMBDA { return first_[lane + k][offset]; }));
        });
  }

  __attribute__((noinline)) void write(Index first, Index count, LaneRows<const Value> from) const {
    move(
        first, count,
        [&](int lane, Index row, Index offset)
            TRELLIS_INLINE_LAMBDA { store(first_[lane] + offset, load(from[row] + lane)); },
        [&](int lane, Index row, Index offset) TRELLIS_INLINE_LAMBDA {
          Array<Vector<Value>, across> square;
          TRELLIS_UNROLL
          for (int k = 0; k < across; ++k) square[k] = load(from[row + k] + lane);
          transpose<Value>(square);
          TRELLIS_UNROLL
          for (int k = 0; k < across; ++k) store(first_[lane + k] + offset, square[k]);
        },
        [&](int lane, Index row, Index offset) TRELLIS_INLINE_LAMBDA {
          TRELLIS_UNROLL
          for (int k = 0; k < across; ++k) first_[lane + k][offset] = from[row][lane + k];
        });
  }

  TRELLIS_INLINE T& operator()(Index row, int lane) const { return first_[lane][rows_[row]]; }

 private:
  static constexpr int across = width<Value>;

  /// Each way to move takes the first lane of a vector, the row counted from `first`, and that row's offset in a line.
  template <class ByVector, class BySquare, class ByValues>
  TRELLIS_INLINE void move(Index first, Index count, const ByVector& by_vector, const BySquare& by_square,
                           const ByValues& by_values) const {
    constexpr std::uint64_t within_a_vector = (std::uint64_t{1} << across) - 2;
    const Spacing rows{rows_.step, nullptr, rows_.gap, rows_.multiplier, rows_.shift};
    const bool has_squares = rows.step == 1 && rows.gap == 0 && count >= across;
    for (int lane = 0; lane < lanes_; lane += across) {
      if (has_squares) {
        for (Index row = 0; row < count - across; row += across) by_square(lane, row, first + row);
        by_square(lane, count - across, first + count - across);  // It may overlap the one before it.
      } else if ((breaks_ >> lane & within_a_vector) == 0) {
        for (Index row = 0; row < count; ++row) by_vector(lane, row, rows[first + row]);
      } else {
        for (Index row = 0; row < count; ++row) by_values(lane, row, rows[first + row]);
      }
    }
  }

  Array<T*, strip_lanes<Value>> first_;
  Spacing rows_;
  int lanes_;
  Index ahead_ = 0;
  std::uint64_t breaks_ = 0;  ///< A bit for each lane whose line does not lie beside that of the lane before.
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
