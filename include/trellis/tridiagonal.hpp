#pragma once

// The block-tridiagonal solver: structures, matrices, factorizations and reports.

#include <trellis/tridiagonal/backward_error.hpp>
#include <trellis/tridiagonal/block_vector.hpp>
#include <trellis/tridiagonal/bordered.hpp>
#include <trellis/tridiagonal/cholesky.hpp>
#include <trellis/tridiagonal/copy.hpp>
#include <trellis/tridiagonal/factorization.hpp>
#include <trellis/tridiagonal/hermitian.hpp>
#include <trellis/tridiagonal/implicit_step.hpp>
#include <trellis/tridiagonal/in_kernel.hpp>
#include <trellis/tridiagonal/matrix.hpp>
#include <trellis/tridiagonal/multiply.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/realloc.hpp>
#include <trellis/tridiagonal/report.hpp>
#include <trellis/tridiagonal/solve.hpp>
#include <trellis/tridiagonal/steady_state.hpp>
#include <trellis/tridiagonal/structure.hpp>
#include <trellis/tridiagonal/subset.hpp>
#include <trellis/tridiagonal/wrap.hpp>
#include <trellis/tridiagonal/wrap_grid.hpp>
