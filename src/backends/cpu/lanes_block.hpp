#pragma once

// Moves one block of each system of a pack to or from a column-major block of vectors.

#include "backends/cpu/simd.hpp"
#include "storage/input.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The blocks of the lanes, which have the same strides. Several lanes may have the same one, and `scatter` passes over
/// a lane that has none.
template <class Value>
class PackBlock {
  using T = std::remove_const_t<Value>;
  using V = Vector<T>;

 public:
  /// `block_of` takes a lane. The sweep goes up or down in memory by the sign of `direction`.
  template <class BlockOf>
  TRELLIS_INLINE PackBlock(Index rows, Index columns, int direction, const BlockOf& block_of)
      : rows_(rows), columns_(columns), ahead_(direction * std::max<Index>(rows * columns * bytes_of<T>, 512)) {
    TRELLIS_UNROLL
    for (int lane = 0; lane < width<T>; ++lane) {
      const Block<Value> own = block_of(lane);
      data_[lane] = own.data;
      is_whole_ = is_whole_ && own.data != nullptr;
      if (own.data != nullptr) shape_ = own;
    }
  }

  TRELLIS_INLINE void gather(V* to) const {
    if (!has_squares())
      return each_entry([&](Index e, Index at) { to[e] = generate<V>([&](int lane) { return data_[lane][at]; }); });
    each_square([&](Index first) TRELLIS_INLINE_LAMBDA {
      Array<V, width<T>> square;
      for_range<true>(0, width<T>, 1, [&](int lane) { square[lane] = load(data_[lane] + first); });
      transpose<T>(square);
      for_range<true>(0, width<T>, 1, [&](int k) { to[first + k] = square[k]; });
    });
  }

  TRELLIS_INLINE void scatter(const V* from) const {
    if (!has_squares()) {
      return each_entry([&](Index e, Index at) {
        for_range<true>(0, width<T>, 1, [&](int lane) {
          if (data_[lane] != nullptr) data_[lane][at] = from[e][lane];
        });
      });
    }
    each_square([&](Index first) TRELLIS_INLINE_LAMBDA {
      Array<V, width<T>> square;
      for_range<true>(0, width<T>, 1, [&](int k) { square[k] = from[first + k]; });
      transpose<T>(square);
      for_range<true>(0, width<T>, 1, [&](int lane) { store(data_[lane] + first, square[lane]); });
    });
  }

 private:
  TRELLIS_INLINE bool has_squares() const {
    return is_whole_ && rows_ * columns_ >= width<T> && shape_.row_stride == 1 &&
           (columns_ == 1 || shape_.column_stride == rows_);
  }

  template <class Body>
  TRELLIS_INLINE void each_square(const Body& body) const {
    TRELLIS_NO_UNROLL
    for (Index start = 0; start < rows_ * columns_; start += width<T>) {
      if (start * bytes_of<T> % cache_line_bytes == 0)
        for_range<true>(0, width<T>, 1,
                        [&](int lane) TRELLIS_INLINE_LAMBDA { prefetch<Cache::second>(data_[lane] + start, ahead_); });
      body(std::min(start, rows_ * columns_ - width<T>));
    }
  }

  template <class Body>
  TRELLIS_INLINE void each_entry(const Body& body) const {
    TRELLIS_NO_UNROLL
    for (Index c = 0; c < columns_; ++c) {
      TRELLIS_NO_UNROLL
      for (Index r = 0; r < rows_; ++r) body(r + c * rows_, r * shape_.row_stride + c * shape_.column_stride);
    }
  }

  Index rows_;
  Index columns_;
  Index ahead_;
  bool is_whole_ = true;
  Block<Value> shape_{};
  Array<Value*, width<T>> data_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
