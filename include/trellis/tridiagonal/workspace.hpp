#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <span>
#include <string>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {

template <SolverScalar Scalar, detail::MemorySpace Space>
class Factorization;

/// Memory for one solve at a time, from Factorization::make_workspace. It stays valid across refactor. Copies are
/// shallow, so threads that solve at once need one each from make_workspace.
template <SolverScalar Scalar, detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Workspace {
 public:
  /// The most right-hand sides it serves.
  std::int64_t columns() const { return columns_; }

 private:
  friend class Factorization<Scalar, Space>;

  /// Its values, if they serve the factors of `matrix` for the columns of `b`.
  template <class B>
  std::span<Scalar> checked(const char* call, const std::string& matrix, const detail::WorkspaceNeeds& needs,
                            const B& b, std::int64_t columns) const {
    if (columns_ < columns) {
      detail::throw_invalid_argument(call, "b \"", b.label(), "\" has ", columns,
                                     " columns, but the workspace was made for ", columns_);
    }
    if (columns > 0 && needs_.largest_block != needs.largest_block) {
      detail::throw_invalid_argument(call, "the largest block of \"", matrix, "\" has size ", needs.largest_block,
                                     ", but the workspace was made for ", needs_.largest_block);
    }
    if (columns > 0 && needs_.rows < needs.rows) {
      detail::throw_invalid_argument(call, "\"", matrix, "\" needs ", needs.rows,
                                     " values for each column, but the workspace was made for ", needs_.rows);
    }
    return {values_.data(), values_.size()};
  }

  Kokkos::View<Scalar*, Space> values_;
  std::int64_t columns_ = 0;
  detail::WorkspaceNeeds needs_;
};

}  // namespace trellis
