#pragma once

// The solvers that Trellis is measured against.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "peers/library.hpp"
#include "scalar.hpp"
#include "solver/solver.hpp"

namespace trellis::bench {

struct Peer {
  const char* name;
  const char* library;
  std::unique_ptr<Solver> (*make)(const Problem&);  ///< Null if the program was built without the library.
  const Library& (*load)() = nullptr;               ///< For a library that is loaded when the program runs.

  bool is_installed() const { return make != nullptr && (load == nullptr || load().is_found()); }
};

/// The installed peers that can solve `batch` on this backend in reasonable time, the likely fastest first.
std::vector<const Peer*> peers_for(const Batch& batch);

/// The same for a one-shot solve of a uniform batch of blocks of size 1, in double precision. Several systems must be
/// dominant.
std::vector<const Peer*> scalar_peers_for(const Batch& batch);

/// The peers for this kind of backend that are not installed, as "name (needs library)".
std::vector<std::string> skipped_peers();

/// Flops per second of a large matrix product by this GPU's BLAS, if it has one.
std::optional<double> measure_gemm_rate(Scalar scalar);

// Each of these is defined only if its library is installed.
std::unique_ptr<Solver> make_kk_compact(const Problem& problem);
std::unique_ptr<Solver> make_kk_ragged(const Problem& problem);
std::unique_ptr<Solver> make_lapack(const Problem& problem);
std::unique_ptr<Solver> make_blasfeo(const Problem& problem);
std::unique_ptr<Solver> make_mkl(const Problem& problem);
std::unique_ptr<Solver> make_mkl_compact(const Problem& problem);
std::unique_ptr<Solver> make_gbtrf(const Problem& problem);
std::unique_ptr<Solver> make_cublas(const Problem& problem);
std::unique_ptr<Solver> make_cusolver(const Problem& problem);
std::unique_ptr<Solver> make_magma(const Problem& problem);
std::unique_ptr<Solver> make_magma_vbatched(const Problem& problem);
std::unique_ptr<Solver> make_magma_band(const Problem& problem);
std::unique_ptr<Solver> make_cudss(const Problem& problem);
std::unique_ptr<Solver> make_gtsv(const Problem& problem);
std::unique_ptr<Solver> make_cusparse_thomas(const Problem& problem);
std::unique_ptr<Solver> make_cusparse_pivoting(const Problem& problem);
std::unique_ptr<Solver> make_cusparse_gtsv2(const Problem& problem);
std::unique_ptr<Solver> make_cusparse_nopivot(const Problem& problem);
double cublas_gemm_rate(Scalar scalar);

}  // namespace trellis::bench
