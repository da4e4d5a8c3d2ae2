#pragma once

// Batches on one rank.

#include <trellis/tridiagonal/backward_error.hpp>
#include <trellis/tridiagonal/factorization.hpp>
#include <trellis/tridiagonal/multiply.hpp>
#include <trellis/tridiagonal/solve.hpp>

#include "bindings/core/batch_of.hpp"

namespace trellis::detail::bindings {

struct OneRank {
  template <class Space>
  using Structure = trellis::Structure<Space>;
  template <class T, class Space>
  using Factorization = trellis::Factorization<T, Space>;

  static constexpr bool is_one = true;

  template <class Space>
  static const Structure<Space>& local(const Structure<Space>& structure) {
    return structure;  // NOLINT(bugprone-return-const-ref-from-parameter): Tables passes its own member
  }

  template <class T, class Space>
  static CallersMatrix<T, Space> matrix(const Structure<Space>& /*structure*/, const CallersMatrix<T, Space>& A) {
    return A;
  }

  /// The size of the block row that system s couples to beyond its end on `side`, or -1 if there is none.
  template <class Space>
  static int columns_beyond(const Structure<Space>& /*structure*/, std::int64_t /*s*/, int /*side*/) {
    return -1;
  }

  static void agree(const Structure<Kokkos::HostSpace>& /*structure*/, const Call& /*call*/,
                    const std::exception_ptr& /*trouble*/) {}
};

/// Throws std::invalid_argument if the batch spans ranks.
const Structure<Kokkos::HostSpace>& structure_on_one_rank(const Batch& batch);

}  // namespace trellis::detail::bindings
