#include <trellis/interop/ordering.hpp>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string>

#include "interop/memory.hpp"

namespace trellis {
namespace {

/// The matrix, and factors that at worst take 2.6 times as much.
constexpr double copies_of_the_blocks = 3.6;

std::int64_t sum_of(const std::vector<int>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0});
}

void check_values_fit(double values, int largest_block, std::size_t scalar_bytes) {
  if (const auto shortfall =
          detail::memory_shortfall(copies_of_the_blocks * values * static_cast<double>(scalar_bytes))) {
    throw InputError("blocks of up to " + std::to_string(largest_block) + " rows and their factors need " + *shortfall);
  }
}

void check_blocks_fit(const std::vector<std::vector<int>>& systems, std::size_t scalar_bytes) {
  double values = 0;
  int largest_block = 0;
  for (const std::vector<int>& sizes : systems) {
    double previous = 0;
    for (const int n : sizes) {
      values += n * (n + 2 * previous);
      previous = n;
      largest_block = std::max(largest_block, n);
    }
  }
  check_values_fit(values, largest_block, scalar_bytes);
}

/// An ordering serves any precision, so it is refused only if single precision would not fit.
std::size_t least_scalar_bytes(const SparseMatrix& A) { return (A.is_complex ? 2 : 1) * sizeof(float); }

[[noreturn]] void refuse_ordering() {
  throw std::invalid_argument(
      "trellis::make_block_tridiagonal: the ordering's sizes and indices must name each unknown once");
}

void check_sizes(const BlockOrdering& ordering) {
  std::int64_t unknowns = 0;
  for (const std::vector<int>& sizes : ordering.sizes) {
    if (std::ranges::any_of(sizes, [](int n) { return n < 0; })) refuse_ordering();
    unknowns += sum_of(sizes);
  }
  if (unknowns != std::ssize(ordering.original)) refuse_ordering();
}

std::vector<detail::BatchPlace> places_of(const BlockOrdering& ordering) {
  std::vector<detail::BatchPlace> places(ordering.original.size());
  auto next = ordering.original.begin();
  for (std::size_t s = 0; s < ordering.sizes.size(); ++s) {
    std::int64_t block_row = 0;
    for (const int n : ordering.sizes[s]) {
      for (int row = 0; row < n; ++row) {
        const auto unknown = static_cast<std::size_t>(*next++);
        if (unknown >= places.size() || places[unknown].system >= 0) refuse_ordering();
        places[unknown] = {static_cast<std::int64_t>(s), block_row, row};
      }
      ++block_row;
    }
  }
  return places;
}

void check_entries_fit(const SparseMatrix& A, const std::vector<detail::BatchPlace>& places) {
  for (const MatrixEntry& entry : A.entries) {
    if (entry.value == 0.0) continue;
    const detail::BatchPlace& row = places.at(static_cast<std::size_t>(entry.row));
    const detail::BatchPlace& column = places.at(static_cast<std::size_t>(entry.column));
    if (row.system == column.system && std::abs(row.block_row - column.block_row) <= 1) continue;
    const std::string reason = row.system != column.system
                                   ? "its row and its column are in different systems"
                                   : "its row is in block " + std::to_string(row.block_row + 1) +
                                         " and its column in block " + std::to_string(column.block_row + 1);
    throw InputError("entry (" + std::to_string(entry.row + 1) + ", " + std::to_string(entry.column + 1) +
                     ") lies outside the three block diagonals: " + reason);
  }
}

}  // namespace

std::int64_t BlockOrdering::original_index(std::int64_t system, std::int64_t block_row, int row) const {
  const std::vector<int>& own = sizes.at(static_cast<std::size_t>(system));
  if (row < 0 || row >= own.at(static_cast<std::size_t>(block_row))) {
    throw std::out_of_range("trellis::BlockOrdering::original_index: block row " + std::to_string(block_row) +
                            " has no row " + std::to_string(row));
  }
  std::int64_t position = std::accumulate(own.begin(), own.begin() + block_row, std::int64_t{row});
  for (std::size_t s = 0; s < static_cast<std::size_t>(system); ++s) position += sum_of(sizes[s]);
  return original.at(static_cast<std::size_t>(position));
}

BlockOrdering order_by_blocks(const SparseMatrix& A, const std::vector<int>& sizes) {
  for (const int n : sizes) {
    if (n < 0) throw InputError("the block size " + std::to_string(n) + " is negative");
  }
  if (sum_of(sizes) != A.rows) {
    throw InputError("the block sizes add up to " + std::to_string(sum_of(sizes)) + ", but the matrix has " +
                     std::to_string(A.rows) + " rows");
  }
  BlockOrdering ordering{{sizes}, {}};
  check_blocks_fit(ordering.sizes, least_scalar_bytes(A));
  ordering.original.resize(static_cast<std::size_t>(A.rows));
  std::iota(ordering.original.begin(), ordering.original.end(), std::int64_t{0});
  return ordering;
}

BlockOrdering order_by_block_size(const SparseMatrix& A, int size) {
  if (size < 1) throw InputError("the block size " + std::to_string(size) + " is not positive");
  if (A.rows % size != 0) {
    throw InputError("the block size " + std::to_string(size) + " does not divide the matrix's " +
                     std::to_string(A.rows) + " rows");
  }
  check_values_fit(size * (3 * static_cast<double>(A.rows) - 2.0 * size), size, least_scalar_bytes(A));
  return order_by_blocks(A, std::vector<int>(static_cast<std::size_t>(A.rows / size), size));
}

std::vector<detail::BatchPlace> detail::place_unknowns(const SparseMatrix& A, const BlockOrdering& ordering,
                                                       std::size_t scalar_bytes, bool complex_scalar) {
  for (const std::int64_t extent : {A.rows, A.columns}) {
    check_vectors("make_block_tridiagonal", ordering, extent, A.is_complex && !complex_scalar);
  }
  check_sizes(ordering);
  check_blocks_fit(ordering.sizes, scalar_bytes);
  std::vector<BatchPlace> places = places_of(ordering);
  check_entries_fit(A, places);
  return places;
}

void detail::check_vectors(const char* call, const BlockOrdering& ordering, std::int64_t rows,
                           bool loses_imaginary_part) {
  const std::string prefix = std::string("trellis::") + call + ": ";
  if (loses_imaginary_part) throw std::invalid_argument(prefix + "the values are complex, but the scalar type is real");
  if (rows != std::ssize(ordering.original)) {
    throw std::invalid_argument(prefix + "the data has " + std::to_string(rows) + " unknowns, but the ordering has " +
                                std::to_string(ordering.original.size()));
  }
  for (const std::int64_t index : ordering.original) {
    if (index >= 0 && index < rows) continue;
    throw std::invalid_argument(prefix + "the ordering names unknown " + std::to_string(index) + " of " +
                                std::to_string(rows));
  }
}

}  // namespace trellis
