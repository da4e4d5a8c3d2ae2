#pragma once

// Ways to see a general square matrix as a batch of block-tridiagonal systems.

#include <cstdint>
#include <vector>

#include <trellis/interop/host_matrix.hpp>

namespace trellis {

/// One permutation of both rows and columns, and a division of the result into systems and block rows.
struct BlockOrdering {
  std::vector<std::vector<int>> sizes;  ///< By system and block row, as make_structure takes them.
  std::vector<std::int64_t> original;   ///< For each unknown of the batch, its index in the matrix.

  /// The index in the matrix of a row of a block row, such as an Outcome names.
  std::int64_t original_index(std::int64_t system, std::int64_t block_row, int row) const;
};

/// Makes a system of each connected component of the non-zeros of A and its transpose. The block rows are the levels of
/// a breadth-first search from a pseudo-peripheral unknown. Throws std::invalid_argument unless A is square.
BlockOrdering order_by_level_sets(const SparseMatrix& A);

/// One system in the order of A. Throws InputError if a size is negative or they do not add up to the rows of A,
/// and, before allocating, if such blocks would not fit in the host's memory even in single precision.
BlockOrdering order_by_blocks(const SparseMatrix& A, const std::vector<int>& sizes);

/// The same with blocks of one size. Throws InputError unless that is positive and divides the rows of A.
BlockOrdering order_by_block_size(const SparseMatrix& A, int size);

namespace detail {

/// Where an unknown of the matrix lies in the batch.
struct BatchPlace {
  std::int64_t system = -1;
  std::int64_t block_row = 0;
  int row = 0;
};

/// The place of each unknown. Throws as make_block_tridiagonal does.
std::vector<BatchPlace> place_unknowns(const SparseMatrix& A, const BlockOrdering& ordering, std::size_t scalar_bytes,
                                       bool complex_scalar);

/// Throws std::invalid_argument unless vectors of so many rows suit the ordering, and their values the scalar.
void check_vectors(const char* call, const BlockOrdering& ordering, std::int64_t rows, bool loses_imaginary_part);

}  // namespace detail
}  // namespace trellis
