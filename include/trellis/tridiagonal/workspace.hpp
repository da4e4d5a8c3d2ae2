#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <span>
#include <string>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/workspace_memory.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {

template <SolverScalar Scalar, detail::MemorySpace Space>
class Factorization;

/// Memory for one solve at a time, from Factorization::make_workspace. It stays valid across refactor, and across a
/// rebuild that needs no more; see also realloc_workspace. Copies are shallow, so threads that solve at once need one
/// each from make_workspace.
template <SolverScalar Scalar, detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Workspace : public detail::WorkspaceMemory<Scalar, Space> {
  friend class Factorization<Scalar, Space>;

  /// Its values, if they serve the factors of `matrix` for the columns of `b`.
  template <class B>
  std::span<Scalar> checked(const char* call, const std::string& matrix, const detail::WorkspaceNeeds& needs,
                            const B& b, std::int64_t columns) const {
    this->check_columns(call, b, columns);
    if (columns > 0 && needs_.largest_block < needs.largest_block) {
      detail::throw_invalid_argument(call, "the largest block of \"", matrix, "\" has size ", needs.largest_block,
                                     ", but the workspace was made for ", needs_.largest_block);
    }
    if (columns > 0 && needs_.rows < needs.rows) {
      detail::throw_invalid_argument(call, "\"", matrix, "\" needs ", needs.rows,
                                     " values for each column, but the workspace was made for ", needs_.rows);
    }
    return this->values();
  }

  detail::WorkspaceNeeds needs_;
};

}  // namespace trellis
