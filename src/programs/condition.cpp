#include "programs/condition.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace trellis::program {

double whole_reciprocal_condition(const SparseMatrix& A, const BlockOrdering& ordering,
                                  std::span<const double> by_system) {
  if (A.rows == 0) return 1;
  std::vector<long double> column_sums(static_cast<std::size_t>(A.columns));
  for (const MatrixEntry& entry : A.entries) {
    column_sums[static_cast<std::size_t>(entry.column)] += std::abs(std::complex<long double>(entry.value));
  }
  const long double whole_norm = std::ranges::max(column_sums);
  long double least = 1;
  std::size_t next = 0;
  for (std::size_t s = 0; s < ordering.sizes.size(); ++s) {
    const std::vector<int>& sizes = ordering.sizes[s];
    const std::size_t end =
        next + static_cast<std::size_t>(std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}));
    long double norm = 0;
    for (; next < end; ++next) norm = std::max(norm, column_sums[static_cast<std::size_t>(ordering.original[next])]);
    least = std::min(least, by_system[s] * (norm / whole_norm));
  }
  return static_cast<double>(least);
}

}  // namespace trellis::program
