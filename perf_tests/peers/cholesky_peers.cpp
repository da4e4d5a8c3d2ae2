#include "peers/cholesky_peers.hpp"

namespace trellis::bench {

std::vector<const Peer*> cholesky_peers_for([[maybe_unused]] const Batch& batch) {
  std::vector<const Peer*> peers;
#ifdef TRELLIS_BENCH_LAPACK
  static constexpr Peer lapack{"lapack", "LAPACK", make_potrf};
  static constexpr Peer mkl{"mkl", "MKL", make_mkl_potrf, mkl_library};
  if (mkl.is_installed()) peers.push_back(&mkl);
  peers.push_back(&lapack);
#endif
#ifdef TRELLIS_BENCH_CUSOLVER
  static constexpr Peer cusolver{"cusolver", "cuSOLVER", make_potrf_batched};
  if (batch.is_uniform()) peers.push_back(&cusolver);
#endif
  return peers;
}

}  // namespace trellis::bench
