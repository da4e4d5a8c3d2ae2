#pragma once

#include <KokkosSparse_BsrMatrix.hpp>
#include <KokkosSparse_CrsMatrix.hpp>

#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {

template <class M>
concept KernelsCrsMatrix = KokkosSparse::is_crs_matrix<M>::value && SolverScalar<typename M::non_const_value_type>;

template <class M>
concept KernelsBsrMatrix =
    KokkosSparse::Experimental::is_bsr_matrix<M>::value && SolverScalar<typename M::non_const_value_type>;

template <class M>
concept KernelsMatrix = KernelsCrsMatrix<M> || KernelsBsrMatrix<M>;

}  // namespace trellis
