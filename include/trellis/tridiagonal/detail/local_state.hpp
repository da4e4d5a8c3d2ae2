#pragma once

// What a Factorization on one rank holds besides, and the checks on which features combine.

#include <string>

#include <trellis/tridiagonal/detail/any_matrix.hpp>
#include <trellis/tridiagonal/detail/factorization_base.hpp>
#include <trellis/tridiagonal/subset.hpp>

namespace trellis::detail {

/// Throws std::invalid_argument unless a matrix can be factored in this way.
template <AnyMatrix Matrix>
void check_can_factor(const char* call, const Matrix& A, bool is_cholesky, const FactorOptions& options) {
  const bool is_bordered = arrow_of(A).is_bordered;
  if (is_cholesky) check_open(call, A.label(), A.structure().boundary());
  if (StoredByHalf<Matrix> && !is_cholesky)
    throw_invalid_argument(call, "\"", A.label(), "\" is Hermitian and has no upper blocks; use trellis::cholesky");
  if ((is_cholesky || is_bordered) && options.precision != Precision::full)
    throw_invalid_argument(call, "Precision::single does not combine with ", is_cholesky ? "Cholesky" : "a border");
  if (is_bordered && !is_cholesky && options.equilibrate)
    throw_invalid_argument(call, "equilibration does not combine with a border");
}

/// Its `structure` is that of the vectors.
template <class Space>
struct LocalState : FactorState<Space> {
  FactorOptions options;
  Recycler recycler;
  bool is_bordered = false;
  Structure<Space> core;  ///< Without the border, if there is one.

  template <AnyMatrix Matrix>
  void check_fits(const char* call, const Matrix& A) const {
    if (arrow_of(A).is_bordered != is_bordered) {
      throw_invalid_argument(call, "matrix \"", A.label(), is_bordered ? "\" has no border" : "\" has a border",
                             ", unlike \"", this->label, "\", which was factored");
    }
    this->check_matrix(call, A.label(), whole_of(A));
  }

  void check_subset(const char* call, const Subset<Space>& subset) const {
    if (is_bordered) throw_invalid_argument(call, "a subset does not combine with the border of \"", this->label, '"');
    if (subset.num_systems() == this->structure.num_systems()) return;
    throw_invalid_argument(call, "the subset has a flag for each of ", subset.num_systems(), " systems, but \"",
                           this->label, "\" has ", this->structure.num_systems());
  }
};

}  // namespace trellis::detail
