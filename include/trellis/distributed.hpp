#pragma once

// Block-tridiagonal systems that span MPI ranks. Link Trellis::distributed.

#include <trellis/distributed/backward_error.hpp>
#include <trellis/distributed/copy.hpp>
#include <trellis/distributed/factorization.hpp>
#include <trellis/distributed/matrix.hpp>
#include <trellis/distributed/multiply.hpp>
#include <trellis/distributed/options.hpp>
#include <trellis/distributed/solve.hpp>
#include <trellis/distributed/structure.hpp>
#include <trellis/distributed/wrap.hpp>
#include <trellis/tridiagonal.hpp>
