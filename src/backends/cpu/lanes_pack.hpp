#pragma once

// A pack: as many systems of one block size as a vector has lanes, worked on as one system whose entries are vectors.
// A lane whose system has ended, or that has none, continues with rows of the identity and a right-hand side of zero.

#include <algorithm>
#include <limits>

#include "backends/cpu/simd.hpp"
#include "storage/factors.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Where a pack's factors are, in vectors. They lie in the order that a solve reads them, so it is one ascending
/// stream: L_00, L_10, L_11, L_21 .. and then, from the last block row to the first, U_i,i+1 and U_ii. Blocks are
/// stored by columns; L_ii lacks its unit diagonal, and U_ii runs from its last entry to its first, with pivots
/// inverted.
struct PackLayout {
  Index n;
  Index rows;

  constexpr Index block() const { return n * n; }
  constexpr Index l_triangle() const { return n * (n - 1) / 2; }
  constexpr Index u_triangle() const { return n * (n + 1) / 2; }
  constexpr Index size() const { return rows == 0 ? 0 : (3 * rows - 2) * block(); }

  /// The starts of L_ii and U_ii. L_i,i-1 and U_i,i+1 end there.
  constexpr Index l_diagonal(Index i) const { return i * (block() + l_triangle()); }
  constexpr Index u_diagonal(Index i) const { return size() - u_triangle() - i * (block() + u_triangle()); }
};

template <class T>
Index pack_count(const Schedule& schedule) {
  return divide_up(schedule.count, width<T>);
}

/// The systems of a pack. One past the last pack, there are none.
template <class T>
struct Pack {
  int count = 0;
  Array<Index, width<T>> system = {};
  Array<Index, width<T>> rows = {};

  Pack(const Factors<T>& factors, Index pack)
      : count(static_cast<int>(std::clamp<Index>(factors.schedule.count - pack * width<T>, 0, width<T>))) {
    for (int lane = 0; lane < count; ++lane) {
      system[lane] = factors.schedule.system(pack * width<T> + lane);
      rows[lane] = factors.geometry.rows(system[lane]);
    }
  }

  Index longest() const { return *std::max_element(rows, rows + width<T>); }

  /// Empties the lanes of systems that were rejected.
  void keep_accepted(const Factors<T>& factors) {
    for (int lane = 0; lane < count; ++lane) {
      if (!factors.answers(system[lane])) rows[lane] = 0;
    }
  }
};

/// A sequence of equally spaced blocks in the user's memory for each lane. T may be const.
template <class T>
class LaneBlocks {
 public:
  using Value = std::remove_const_t<T>;
  using V = Vector<Value>;
  static constexpr int lanes = width<Value>;

  /// first(lane) is a lane's first block. A system has `missing` fewer of them than block rows.
  template <class First>
  LaneBlocks(const Pack<Value>& pack, Index step, int missing, const First& first) : step_(step) {
    locate(pack, missing, first);
  }

  /// The blocks of one band.
  LaneBlocks(const Pack<Value>& pack, const Band<Value>& band, int n, int missing)
      : LaneBlocks(pack, band.offset.step, missing, [&](int lane) { return band.block(pack.system[lane], 0, n, n); }) {}

  /// The block rows of vectors.
  LaneBlocks(const Pack<Value>& pack, const Geometry& geometry, const VectorAccess<T>& vectors)
      : LaneBlocks(pack, vectors.step(geometry.common_size()), 0,
                   [&](int lane) { return vectors.at(geometry, pack.system[lane], 0); }) {}

  /// Reads block j by columns. Lanes that have none get `absent` times the identity.
  template <int N>
  TRELLIS_INLINE void gather_block(Index j, V* block, Value absent) const {
    if (N == 1) {
      block[0] = gather(readable(j), 0);
    } else if (N * N >= lanes && row_stride_ == 1 && column_stride_ == N) {
      gather_adjacent<N * N>(readable(j), block);
    } else if (N * N >= lanes && row_stride_ == N && column_stride_ == 1) {
      gather_by_rows<N>(j, block);
    } else {
      gather_strided(j, N, block);
    }
    if (j >= shortest_) fill_absent(j, N, N, block, absent);
  }

  template <int N>
  TRELLIS_INLINE void gather_column(Index j, Index column, V* values) const {
    Addresses at = readable(j);
    TRELLIS_UNROLL
    for (int lane = 0; lane < lanes; ++lane) at.of[lane] += column * column_stride_;
    if (N >= lanes && row_stride_ == 1) {
      gather_adjacent<N>(at, values);
    } else {
      TRELLIS_UNROLL
      for (int r = 0; r < N; ++r) values[r] = gather(at, r * row_stride_);
    }
    if (j >= shortest_) fill_absent(j, N, 1, values, 0);
  }

  template <int N>
  TRELLIS_INLINE void scatter_column(Index j, Index column, const V* values) const {
    if constexpr (N >= lanes) {
      if (row_stride_ == 1 && j < shortest_) return scatter_adjacent<N>(j * step_ + column * column_stride_, values);
    }
    for_range<N <= 2>(0, lanes, 1, [&](int lane) TRELLIS_INLINE_LAMBDA {
      if (j >= count_[lane]) return;
      T* to = first_[lane] + j * step_ + column * column_stride_;
      TRELLIS_UNROLL
      for (int r = 0; r < N; ++r) to[r * row_stride_] = values[r][lane];
    });
  }

  /// Part of a block of every lane, to be prefetched.
  struct Upcoming {
    const LaneBlocks* blocks;
    Index offset;

    template <int Count, Cache Level = Cache::first>
    TRELLIS_INLINE void prefetch_values(Index first) const {
      // One of the blocks that share a cache line asks for it.
      constexpr Index line = cache_line_bytes / bytes_of<T>;
      if (2 * Index{Count} <= line && blocks->step_ == Count && (offset & (line - 1)) >= Count) return;
      TRELLIS_UNROLL
      for (int lane = 0; lane < lanes; ++lane) {
        TRELLIS_UNROLL
        for (Index byte = 0; byte < Count * bytes_of<T>; byte += cache_line_bytes) {
          prefetch<Level>(blocks->first_[lane], (offset + first) * bytes_of<T> + byte);
        }
      }
    }
  };

  /// The lanes that have a block j.
  TRELLIS_INLINE Mask<Value> present(Index j) const {
    return j < shortest_ ? ~Mask<Value>{}
                         : generate<V>([&](int lane) { return static_cast<Value>(j < count_[lane]); }) > 0;
  }

  Index column_stride() const { return column_stride_; }

  /// Block j, counting on into the next pack after the last of this one.
  TRELLIS_INLINE Upcoming upcoming(Index j, const LaneBlocks& next) const {
    return j < longest_ ? Upcoming{this, j * step_} : Upcoming{&next, (j - longest_) * step_};
  }

 private:
  struct Addresses {
    Array<const Value*, lanes> of;
  };

  template <class First>
  void locate(const Pack<Value>& pack, int missing, const First& first) {
    for (int lane = 0; lane < lanes; ++lane) {
      count_[lane] = std::max<Index>(pack.rows[lane] - missing, 0);
      shortest_ = std::min(shortest_, count_[lane]);
      if (count_[lane] == 0) continue;
      const Block<T> block = first(lane);
      first_[lane] = block.data;
      row_stride_ = block.row_stride;
      column_stride_ = block.column_stride;
      if (count_[lane] > longest_) {
        longest_ = count_[lane];
        longest_first_ = block.data;
      }
    }
    std::replace(first_, first_ + lanes, static_cast<T*>(nullptr), longest_first_);
  }

  /// Lanes with no block j read that of the longest lane, so that no load needs a mask.
  TRELLIS_INLINE Addresses readable(Index j) const {
    Addresses at;
    if (j < shortest_) [[likely]] {
      TRELLIS_UNROLL
      for (int lane = 0; lane < lanes; ++lane) at.of[lane] = first_[lane] + j * step_;
      return at;
    }
    TRELLIS_UNROLL
    for (int lane = 0; lane < lanes; ++lane)
      at.of[lane] = (j < count_[lane] ? first_[lane] : longest_first_) + j * step_;
    return at;
  }

  static TRELLIS_INLINE V gather(const Addresses& at, Index offset) {
    return generate<V>([&](int lane) TRELLIS_INLINE_LAMBDA { return at.of[lane][offset]; });
  }

  static TRELLIS_INLINE void gather_square(const Addresses& at, int first, V* values) {
    Array<V, lanes> square;
    TRELLIS_UNROLL
    for (int lane = 0; lane < lanes; ++lane) square[lane] = load(at.of[lane] + first);
    transpose<Value>(square);
    TRELLIS_UNROLL
    for (int e = 0; e < lanes; ++e) values[first + e] = square[e];
  }

  /// A last, partial square overlaps the one before it.
  template <int Count>
  static TRELLIS_INLINE void gather_adjacent(const Addresses& at, V* values) {
    _Pragma("GCC unroll 2") for (int first = 0; first + lanes <= Count; first += lanes)
        gather_square(at, first, values);
    if constexpr (Count % lanes == 1) {
      values[Count - 1] = gather(at, Count - 1);
    } else if constexpr (Count % lanes > 1 && Count > lanes) {
      gather_square(at, Count - lanes, values);
    }
  }

  /// Needs every lane. A last, partial square overlaps the one before it.
  template <int Count>
  TRELLIS_INLINE void scatter_adjacent(Index offset, const V* values) const {
    _Pragma("GCC unroll 4") for (int start = 0; start < Count; start += lanes) {
      const int first = std::min(start, Count - lanes);
      Array<V, lanes> square;
      TRELLIS_UNROLL
      for (int e = 0; e < lanes; ++e) square[e] = values[first + e];
      transpose<Value>(square);
      TRELLIS_UNROLL
      for (int lane = 0; lane < lanes; ++lane) store(first_[lane] + offset + first, square[lane]);
    }
  }

  /// Row-major blocks: each square goes straight to its places in the columns.
  template <int N>
  __attribute__((noinline)) void gather_by_rows(Index j, V* block) const {
    const Addresses at = readable(j);
    TRELLIS_UNROLL
    for (int start = 0; start < N * N; start += lanes) {
      const int first = std::max(std::min(start, N * N - lanes), 0);
      Array<V, lanes> square;
      TRELLIS_UNROLL
      for (int lane = 0; lane < lanes; ++lane) square[lane] = load(at.of[lane] + first);
      transpose<Value>(square);
      TRELLIS_UNROLL
      for (int e = 0; e < lanes; ++e) block[(first + e) / N + (first + e) % N * N] = square[e];
    }
  }

  __attribute__((noinline)) void gather_strided(Index j, int n, V* block) const {
    const Addresses at = readable(j);
    for (int c = 0; c < n; ++c) {
      for (int r = 0; r < n; ++r) block[r + c * n] = gather(at, r * row_stride_ + c * column_stride_);
    }
  }

  __attribute__((noinline)) void fill_absent(Index j, int rows, int columns, V* block, Value diagonal) const {
    const Mask<Value> present = this->present(j);
    for (int e = 0; e < rows * columns; ++e) block[e] = present ? block[e] : V{};
    for (int e = 0; e < rows * columns; e += rows + 1) block[e] = present ? block[e] : splat(diagonal);
  }

  Array<T*, lanes> first_ = {};
  Array<Index, lanes> count_ = {};
  T* longest_first_ = nullptr;
  Index shortest_ = std::numeric_limits<Index>::max();
  Index longest_ = 0;
  Index step_;
  Index row_stride_ = 0;
  Index column_stride_ = 0;
};

/// The three bands of a pack.
template <class T>
struct PackMatrix {
  LaneBlocks<const T> below;
  LaneBlocks<const T> on;
  LaneBlocks<const T> above;

  PackMatrix(const Pack<T>& pack, const MatrixAccess<T>& A, int n)
      : below(pack, A.below, n, 1), on(pack, A.on, n, 0), above(pack, A.above, n, 1) {}

  /// Far enough to hide the latency of memory: about four cache lines of each lane and band.
  static constexpr Index rows_ahead(int n) { return divide_up(4 * Index{cache_line_bytes}, bytes_of<T> * n * n); }
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
