#pragma once

// What the calls on a rate matrix share.

#include <cstdint>

#include <trellis/tridiagonal/arguments.hpp>

namespace trellis {

/// Which way the rate in entry (r, c) of a rate matrix R points.
enum class Rates : std::uint8_t {
  column_to_row,  ///< From state c to state r, as in dn/dt = R n.
  row_to_column,  ///< From state r to state c, as in the generator or the transition matrix of a Markov chain.
};

/// A rank-1 Kokkos::View of Scalar in any layout, or a block_vector without columns, that can be written.
template <class V, class Scalar>
concept PopulationVector = OutputVector<V, Scalar> && !detail::has_columns<V>;

}  // namespace trellis
