#pragma once

// The solvers that Trellis's Cholesky is measured against, in double precision and with one right-hand side.

#include "peers/peers.hpp"

namespace trellis::bench {

/// As peers_for, for a symmetric batch.
std::vector<const Peer*> cholesky_peers_for(const Batch& batch);

// Each of these is defined only if its library is installed.
std::unique_ptr<Solver> make_potrf(const Problem& problem);
std::unique_ptr<Solver> make_mkl_potrf(const Problem& problem);
std::unique_ptr<Solver> make_potrf_batched(const Problem& problem);

}  // namespace trellis::bench
