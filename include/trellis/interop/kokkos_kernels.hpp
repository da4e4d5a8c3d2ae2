#pragma once

// From and to Kokkos Kernels' CrsMatrix and BsrMatrix. Link Kokkos::kokkoskernels as well as Trellis::trellis.

#include <trellis/interop/sparse/from_sparse.hpp>
#include <trellis/interop/sparse/map.hpp>
#include <trellis/interop/sparse/to_sparse.hpp>
#include <trellis/interop/sparse/vectors.hpp>
#include <trellis/tridiagonal.hpp>
