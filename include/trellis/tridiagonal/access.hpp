#pragma once

// Addresses and run-time strides of a structure, a matrix and vectors. The compiled solver sees the user's data only
// through these, so layouts add no template instances. They own nothing and do not depend on Kokkos.

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TRELLIS_INLINE __host__ __device__ inline __attribute__((always_inline))
#else
#define TRELLIS_INLINE inline __attribute__((always_inline))
#endif

namespace trellis::detail {

/// A non-decreasing sequence that starts at zero: a table, or equal steps where there is none.
struct Offsets {
  const std::int64_t* table = nullptr;
  std::int64_t step = 0;

  TRELLIS_INLINE std::int64_t operator[](std::int64_t i) const { return table != nullptr ? table[i] : i * step; }
  TRELLIS_INLINE std::int64_t length(std::int64_t i) const { return table != nullptr ? table[i + 1] - table[i] : step; }
};

/// How a batch divides into systems, block rows and unknowns.
struct Partition {
  std::int64_t num_systems = 0;
  Offsets first_row;      ///< By system. Block rows are numbered through the whole batch.
  Offsets first_unknown;  ///< By block row of the batch. It has no table when all blocks have one size.

  TRELLIS_INLINE std::int64_t rows(std::int64_t s) const { return first_row.length(s); }

  /// The size of block row i of system s; zero before the first and after the last.
  TRELLIS_INLINE int size(std::int64_t s, std::int64_t i) const {
    return i >= 0 && i < rows(s) ? static_cast<int>(first_unknown.length(first_row[s] + i)) : 0;
  }
  TRELLIS_INLINE std::int64_t unknowns(std::int64_t s) const {
    return first_unknown[first_row[s + 1]] - first_unknown[first_row[s]];
  }
  TRELLIS_INLINE bool has_common_size() const { return first_unknown.table == nullptr; }
  TRELLIS_INLINE int common_size() const { return static_cast<int>(first_unknown.step); }
};

/// A dense block with any strides.
template <class T>
struct Block {
  T* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

  TRELLIS_INLINE T& operator()(std::int64_t r, std::int64_t c) const {
    return data[r * row_stride + c * column_stride];
  }
  /// The part that starts at (r, c).
  TRELLIS_INLINE Block from(std::int64_t r, std::int64_t c) const {
    return {data + r * row_stride + c * column_stride, row_stride, column_stride};
  }
};

/// One of the three block diagonals. When all blocks have one size, `offset` has no table, so a system's blocks are
/// `offset.step` apart.
template <class T>
struct Band {
  static constexpr std::int64_t packed = -1;  ///< A stride that equals the block's other extent.

  const T* data = nullptr;
  Offsets first_block;  ///< By system.
  Offsets offset;       ///< By block.
  std::int64_t row_stride = 1;
  std::int64_t column_stride = packed;
  // Storage that is not system after system adds a displacement: groups of 2^group_bits adjacent systems.
  int group_bits = 0;
  std::int64_t group_stride = 0;

  /// The j-th block that system s stores in this band.
  TRELLIS_INLINE Block<const T> block(std::int64_t s, std::int64_t j, int rows, int columns) const {
    const std::int64_t group = s >> group_bits;
    return strided(data + offset[first_block[s] + j] + group * group_stride + (s - (group << group_bits)), rows,
                   columns);
  }

  /// The block of this band that starts at `first`.
  TRELLIS_INLINE Block<const T> strided(const T* first, int rows, int columns) const {
    return {first, row_stride == packed ? columns : row_stride, column_stride == packed ? rows : column_stride};
  }

  /// Where the next block of the same system starts. With a table, blocks follow each other without gaps.
  TRELLIS_INLINE const T* after(const T* first, int rows, int columns) const {
    return first + (offset.table != nullptr ? std::int64_t{rows} * columns : offset.step);
  }
};

/// The blocks of a batch. `lower` needs i > 0 and `upper` a following block row: the end blocks are not stored.
template <class T>
struct MatrixAccess {
  Partition partition;
  Band<T> below;
  Band<T> on;
  Band<T> above;

  TRELLIS_INLINE Block<const T> lower(std::int64_t s, std::int64_t i) const {
    return below.block(s, i - 1, partition.size(s, i), partition.size(s, i - 1));
  }
  TRELLIS_INLINE Block<const T> diagonal(std::int64_t s, std::int64_t i) const {
    return on.block(s, i, partition.size(s, i), partition.size(s, i));
  }
  TRELLIS_INLINE Block<const T> upper(std::int64_t s, std::int64_t i) const {
    return above.block(s, i, partition.size(s, i), partition.size(s, i + 1));
  }
  /// Block (i, j), where j is i - 1, i or i + 1.
  TRELLIS_INLINE Block<const T> block(std::int64_t s, std::int64_t i, std::int64_t j) const {
    return j < i ? lower(s, i) : j == i ? diagonal(s, i) : upper(s, i);
  }
};

/// Right-hand sides or solutions: a row per unknown, system after system.
template <class T>
struct VectorAccess {
  Block<T> values;
  std::int64_t columns = 0;

  /// The rows of system s from its block row i on.
  TRELLIS_INLINE Block<T> at(const Partition& partition, std::int64_t s, std::int64_t i) const {
    return values.from(partition.first_unknown[partition.first_row[s] + i], 0);
  }
};

}  // namespace trellis::detail
