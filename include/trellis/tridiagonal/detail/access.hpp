#pragma once

// Addresses and run-time strides of a structure, a matrix and vectors. The compiled solver sees the user's data only
// through these, so layouts add no template instances. They own nothing and do not depend on Kokkos.

#include <bit>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TRELLIS_INLINE __host__ __device__ inline __attribute__((always_inline))
#else
#define TRELLIS_INLINE inline __attribute__((always_inline))
#endif

// Loops over an array that is meant to live in a device's registers must be unrolled, and those around them should not.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define TRELLIS_DEVICE_UNROLL _Pragma("unroll")
#define TRELLIS_DEVICE_NO_UNROLL _Pragma("unroll 1")
#else
#define TRELLIS_DEVICE_UNROLL
#define TRELLIS_DEVICE_NO_UNROLL
#endif

namespace trellis::detail {

/// A non-decreasing sequence that starts at zero: a table, or equal steps where there is none.
struct Offsets {
  const std::int64_t* table = nullptr;
  std::int64_t step = 0;

  TRELLIS_INLINE std::int64_t operator[](std::int64_t i) const { return table != nullptr ? table[i] : i * step; }
  TRELLIS_INLINE std::int64_t length(std::int64_t i) const { return table != nullptr ? table[i + 1] - table[i] : step; }
};

/// A distance for each index: from a table, or equal steps with a gap after each run of indices.
struct Spacing {
  std::int64_t step = 0;
  const std::int64_t* table = nullptr;
  std::int64_t gap = 0;
  // Finds the run without a division, which a GPU lacks.
  std::uint32_t multiplier = 0;
  int shift = 0;

  /// Runs of `length` that start `stride` apart. Indices must be under 2^31, unless the length is a power of two.
  static Spacing in_runs(std::int64_t length, std::int64_t step, std::int64_t stride) {
    if (length <= 1) return {stride};
    if (stride == length * step) return {step};
    const auto divisor = static_cast<std::uint64_t>(length);
    const int shift = static_cast<int>(std::bit_width(divisor - 1)) + (std::has_single_bit(divisor) ? 0 : 31);
    const auto multiplier = static_cast<std::uint32_t>(((std::uint64_t{1} << shift) + divisor - 1) / divisor);
    return {step, nullptr, stride - length * step, multiplier, shift};
  }

  /// Needs a gap.
  std::int64_t run_length() const { return ((std::int64_t{1} << shift) + multiplier - 1) / multiplier; }

  TRELLIS_INLINE std::int64_t operator[](std::int64_t k) const {
    if (table != nullptr) return table[k];
    return k * step + static_cast<std::int64_t>(static_cast<std::uint64_t>(k) * multiplier >> shift) * gap;
  }
};

/// How a batch divides into systems, block rows and unknowns.
struct Geometry {
  std::int64_t num_systems = 0;
  Offsets first_row;      ///< By system. Block rows are numbered through the whole batch.
  Offsets first_unknown;  ///< By block row of the batch. It has no table when all blocks have one size.
  bool periodic = false;  ///< Only `neighbour` heeds it: the batch kernels see a ring without its corners.

  TRELLIS_INLINE std::int64_t rows(std::int64_t s) const { return first_row.length(s); }

  /// The size of block row i of system s; zero before the first and after the last.
  TRELLIS_INLINE int size(std::int64_t s, std::int64_t i) const {
    return i >= 0 && i < rows(s) ? static_cast<int>(first_unknown.length(first_row[s] + i)) : 0;
  }

  /// The block row that block row i couples to on `side`, which is -1, 0 or 1. Where there is none, its size is zero.
  TRELLIS_INLINE std::int64_t neighbour(std::int64_t s, std::int64_t i, int side) const {
    const std::int64_t j = i + side;
    return !periodic ? j : j < 0 ? rows(s) - 1 : j == rows(s) ? 0 : j;
  }

  TRELLIS_INLINE std::int64_t unknowns(std::int64_t s) const {
    return first_unknown[first_row[s + 1]] - first_unknown[first_row[s]];
  }
  TRELLIS_INLINE bool has_common_size() const { return first_unknown.table == nullptr; }
  TRELLIS_INLINE int common_size() const { return static_cast<int>(first_unknown.step); }
};

/// What a solve needs besides the factors. Factorizations with equal needs can use the same workspace.
struct WorkspaceNeeds {
  int largest_block = 0;  ///< Decides the kernels' scratch.
  std::int64_t rows = 0;  ///< Of intermediate vectors, for each right-hand side.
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

/// One of the three block diagonals. When all blocks have one size, those of a system are `offset.step` apart,
/// even if `offset` has a table to find the first.
template <class T>
struct Band {
  static constexpr std::int64_t packed = -1;  ///< A stride that equals the block's other extent.

  const T* data = nullptr;
  Offsets first_block;  ///< By system.
  Offsets offset;       ///< By block.
  std::int64_t row_stride = 1;
  std::int64_t column_stride = packed;
  Spacing displacement{};  ///< By system, for storage that is not system after system.

  /// The j-th block that system s stores in this band.
  TRELLIS_INLINE Block<const T> block(std::int64_t s, std::int64_t j, int rows, int columns) const {
    return strided(data + offset[first_block[s] + j] + displacement[s], rows, columns);
  }

  /// The same storage, with the first block of each system numbered -1.
  TRELLIS_INLINE Band from_second_block() const {
    Band rest = *this;
    if (offset.table != nullptr) {
      ++rest.offset.table;
    } else {
      rest.data += offset.step;
    }
    return rest;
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

/// The blocks of a batch. `lower` needs i > 0 and `upper` a following block row. A periodic system's corners are block
/// -1 of `below` and the last block of `above`, which only `beside` reaches.
template <class T>
struct MatrixAccess {
  Geometry geometry;
  Band<T> below;
  Band<T> on;
  Band<T> above;

  TRELLIS_INLINE Block<const T> lower(std::int64_t s, std::int64_t i) const {
    return below.block(s, i - 1, geometry.size(s, i), geometry.size(s, i - 1));
  }
  TRELLIS_INLINE Block<const T> diagonal(std::int64_t s, std::int64_t i) const {
    return on.block(s, i, geometry.size(s, i), geometry.size(s, i));
  }
  TRELLIS_INLINE Block<const T> upper(std::int64_t s, std::int64_t i) const {
    return above.block(s, i, geometry.size(s, i), geometry.size(s, i + 1));
  }
  /// Block (i, j), where j is i - 1, i or i + 1.
  TRELLIS_INLINE Block<const T> block(std::int64_t s, std::int64_t i, std::int64_t j) const {
    return j < i ? lower(s, i) : j == i ? diagonal(s, i) : upper(s, i);
  }
  /// The block that couples block row i to its neighbour on `side`, which must exist.
  TRELLIS_INLINE Block<const T> beside(std::int64_t s, std::int64_t i, int side) const {
    const int rows = geometry.size(s, i);
    const int columns = geometry.size(s, geometry.neighbour(s, i, side));
    return side < 0 ? below.block(s, i - 1, rows, columns) : (side == 0 ? on : above).block(s, i, rows, columns);
  }
};

/// Right-hand sides or solutions: a row per unknown, system after system. The gap after each block row of a system and
/// the displacement of each system, which may be negative, give the user's own order.
template <class T>
struct VectorAccess {
  Block<T> values;
  std::int64_t columns = 0;
  std::int64_t block_row_gap = 0;
  Spacing displacement{};  ///< By system.

  /// Block row i of system s. Without a gap between block rows, the rest of the system follows.
  TRELLIS_INLINE Block<T> at(const Geometry& geometry, std::int64_t s, std::int64_t i) const {
    const std::int64_t row = geometry.first_unknown[geometry.first_row[s] + i];
    return {values.data + (row * values.row_stride + i * block_row_gap + displacement[s]), values.row_stride,
            values.column_stride};
  }

  /// The distance from a block row of `size` unknowns to the next.
  TRELLIS_INLINE std::int64_t step(int size) const { return size * values.row_stride + block_row_gap; }

  TRELLIS_INLINE VectorAccess<const T> as_const() const {
    return {{values.data, values.row_stride, values.column_stride}, columns, block_row_gap, displacement};
  }
};

}  // namespace trellis::detail
