#pragma once

// The three ways in which the scalar kernel meets its lines. Each takes some positions of the schedule, and has
//   V, vectors() and most_vectors: the lanes;
//   fetch(array, first, count): rows of an array, as a function of the row, counted from `first`, and the vector;
//   position(g, lane), which may repeat;
//   writer(), a function that writes vector g of a row of x; or else write(count, rows), for the first rows together.

#include <algorithm>
#include <array>
#include <limits>

#include "backends/backend.hpp"
#include "backends/cpu/strip.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The arrays that are read. Row k of `lower` and `upper` is the coupling of rows k - 1 and k, from either side.
enum LineInput : std::uint8_t { lower_input, diagonal_input, upper_input, b_input };
inline constexpr int inputs = 4;

/// A batch of scalar systems, by position in the schedule.
template <class T>
struct ScalarBatch {
  const MatrixAccess<T>& A;
  const Factors<T>& factors;
  const Substitution<T>& job;
  Index even_run = evenly_spaced();  ///< Within runs of so many positions, each array has its lines evenly spaced.

  Index count() const { return factors.schedule.count; }
  TRELLIS_INLINE Index length(Index position) const { return factors.geometry.rows(factors.schedule.system(position)); }

  TRELLIS_INLINE Index step(LineInput input) const {
    return input == b_input ? job.b.step(1) : band(input).offset.step;
  }
  static constexpr int shift(LineInput input) { return input == lower_input || input == upper_input ? 1 : 0; }

  /// The address of row shift(input).
  const T* start(LineInput input, Index position) const {
    const Index s = factors.schedule.system(position);
    return input == b_input ? job.b.at(factors.geometry, s, 0).data : band(input).block(s, 0, 1, 1).data;
  }
  T* solution(Index position) const { return job.x.at(factors.geometry, factors.schedule.system(position), 0).data; }

  bool lies_side_by_side() const {
    const auto is_adjacent = [&](LineInput input) { return start(input, 1) == start(input, 0) + 1; };
    return even_run >= width<T> && solution(1) == solution(0) + 1 &&
           std::ranges::all_of(std::array{lower_input, diagonal_input, upper_input, b_input}, is_adjacent);
  }

 private:
  TRELLIS_INLINE const Band<T>& band(LineInput input) const {
    return input == lower_input ? A.below : input == upper_input ? A.above : A.on;
  }

  Index evenly_spaced() const {
    const auto has_table = [](const Band<T>& one) {
      return one.offset.table != nullptr || one.first_block.table != nullptr;
    };
    if (A.geometry.first_row.table != nullptr || has_table(A.below) || has_table(A.on) || has_table(A.above)) return 0;
    return even_run_of(
        factors.schedule.systems, count(),
        {A.below.displacement, A.on.displacement, A.above.displacement, job.b.displacement, job.x.displacement});
  }
};

/// Lines that lie side by side are read as the user's own loop would, a long run of each row at a time, which the
/// processor prefetches. There are at least as many as a vector has lanes, and a last, partial one overlaps the one
/// before.
template <class T>
class SideBySide {
 public:
  using V = Vector<T>;
  static constexpr int most_vectors = most_run_bytes / vector_bytes;
  static constexpr Index tile = std::numeric_limits<int>::max();

  SideBySide(const ScalarBatch<T>& batch, Index first, Index count)
      : batch_(batch),
        first_(first),
        last_offset_(count - width<T>),
        vectors_(static_cast<int>(divide_up(count, width<T>))) {}

  int vectors() const { return vectors_; }
  Index position(int g, int lane) const { return first_ + std::min(Index{g} * width<T>, last_offset_) + lane; }

  TRELLIS_INLINE auto fetch(LineInput input, Index first, Index /*count*/) const {
    const Index step = batch_.step(input);
    const T* const start = batch_.start(input, first_) + (first - batch_.shift(input)) * step;
    return [=, last = last_offset_](Index row, int g) TRELLIS_INLINE_LAMBDA {
      const T* const at = start + row * step + std::min(Index{g} * width<T>, last);
      prefetch(at, step * bytes_of<T>);
      return load(at);
    };
  }

  TRELLIS_INLINE auto writer() const {
    return [x = batch_.solution(first_), step = batch_.job.x.step(1), last = last_offset_](Index row, int g, V value)
               TRELLIS_INLINE_LAMBDA {
                 T* const at = x + row * step + std::min(Index{g} * width<T>, last);
                 prefetch(at, -step * bytes_of<T>);
                 store(at, value);
               };
  }

 private:
  const ScalarBatch<T>& batch_;
  Index first_;
  Index last_offset_;
  int vectors_;
};

/// Lines of any strides and lengths. One that has ended goes on with rows of the identity.
template <class T>
class InStrips {
 public:
  using V = Vector<T>;
  static constexpr int most_vectors = strip_vectors;
  static constexpr Index tile = std::max(width<T>, 8);

  InStrips(const ScalarBatch<T>& batch, Index first, Index count)
      : batch_(batch),
        first_(first),
        count_(count),
        shortest_(batch.length(first + count - 1)),
        strips_{strip(lower_input), strip(diagonal_input), strip(upper_input), strip(b_input)} {}

  int vectors() const { return static_cast<int>(divide_up(count_, width<T>)); }
  Index position(int g, int lane) const { return first_ + std::min<Index>(Index{g} * width<T> + lane, count_ - 1); }

  TRELLIS_INLINE auto fetch(LineInput input, Index first, Index count) {
    const LaneRows<T> rows{buffers_[input], lanes};
    if (first + count <= shortest_ || batch_.A.geometry.periodic) {
      strips_[input].read(first - batch_.shift(input), count, rows);
    } else {
      read_ends(input, first, count, rows);
    }
    return [=](Index row, int g) TRELLIS_INLINE_LAMBDA { return load(rows[row] + Index{g} * width<T>); };
  }

  void write(Index count, LaneRows<const T> rows) const {
    const Strip<T> x(first_, count_, batch_.even_run, {batch_.job.x.step(1)},
                     [&](Index p) { return batch_.solution(p); });
    x.write(0, count, rows);
  }

 private:
  static constexpr int lanes = strip_lanes<T>;

  Strip<const T> strip(LineInput input) const {
    const auto start = [&](Index p) { return batch_.start(input, p); };
    Strip<const T> lines(first_, count_, batch_.even_run, {batch_.step(input)}, start);
    if (first_ + count_ < batch_.count()) lines.prefetch_towards(start(first_ + count_));
    return lines;
  }

  __attribute__((noinline)) void read_ends(LineInput input, Index first, Index count, LaneRows<T> rows) const {
    const T absent = input == diagonal_input ? 1 : 0;
    for (int lane = 0; lane < vectors() * width<T>; ++lane) {
      const Index end = batch_.length(position(0, lane));
      for (Index row = 0; row < count; ++row)
        rows[row][lane] = first + row < end ? strips_[input](first + row - batch_.shift(input), lane) : absent;
    }
  }

  const ScalarBatch<T>& batch_;
  Index first_;
  Index count_;
  Index shortest_;
  Array<Strip<const T>, inputs> strips_;
  alignas(cache_line_bytes) Array<Array<T, tile * lanes>, inputs> buffers_;
};

/// A few lines of one length, which wait for their divisions anyway. Short vectors divide sooner, and gathering them
/// takes no time of its own.
template <class T>
class FewLines {
 public:
  using V = ShortVector<T>;
  static constexpr int most_lines = 4;
  static constexpr int most_vectors = most_lines / lanes_of<V>;
  static constexpr Index tile = std::numeric_limits<int>::max();

  FewLines(const ScalarBatch<T>& batch, Index /*first*/, Index count) : batch_(batch), count_(count) {}

  static constexpr Fixed<most_vectors> vectors() { return {}; }
  Index position(int g, int lane) const { return std::min<Index>(g * lanes_of<V> + lane, count_ - 1); }

  TRELLIS_INLINE auto fetch(LineInput input, Index first, Index /*count*/) const {
    const Index step = batch_.step(input);
    std::array<const T*, most_lines> starts{};
    for (int lane = 0; lane < most_lines; ++lane)
      starts.data()[lane] = batch_.start(input, position(0, lane)) + (first - batch_.shift(input)) * step;
    return [=](Index row, int g) TRELLIS_INLINE_LAMBDA {
      return generate<V>([&](int lane)
                             TRELLIS_INLINE_LAMBDA { return starts.data()[g * lanes_of<V> + lane][row * step]; });
    };
  }

  TRELLIS_INLINE auto writer() const {
    std::array<T*, most_lines> starts{};
    for (int lane = 0; lane < most_lines; ++lane) starts.data()[lane] = batch_.solution(position(0, lane));
    return [=, step = batch_.job.x.step(1)](Index row, int g, V value) TRELLIS_INLINE_LAMBDA {
      TRELLIS_UNROLL
      for (int lane = 0; lane < lanes_of<V>; ++lane) starts.data()[g * lanes_of<V> + lane][row * step] = value[lane];
    };
  }

 private:
  const ScalarBatch<T>& batch_;
  Index count_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
