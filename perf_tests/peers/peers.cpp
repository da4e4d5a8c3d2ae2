#include "peers/peers.hpp"

#include <limits>

#include "machine.hpp"

// A peer whose library is not installed has no maker.
#ifdef TRELLIS_BENCH_LAPACK
#define TRELLIS_IF_LAPACK(make) (make)
#else
#define TRELLIS_IF_LAPACK(make) nullptr
#endif
#ifdef TRELLIS_BENCH_HOST
#define TRELLIS_IF_HOST(make) (make)
#else
#define TRELLIS_IF_HOST(make) nullptr
#endif
#ifdef TRELLIS_BENCH_CUBLAS
#define TRELLIS_IF_CUBLAS(make) (make)
#else
#define TRELLIS_IF_CUBLAS(make) nullptr
#endif
#ifdef TRELLIS_BENCH_MAGMA
#define TRELLIS_IF_MAGMA(make) (make)
#else
#define TRELLIS_IF_MAGMA(make) nullptr
#endif
#ifdef TRELLIS_BENCH_CUDSS
#define TRELLIS_IF_CUDSS(make) (make)
#else
#define TRELLIS_IF_CUDSS(make) nullptr
#endif
#ifdef TRELLIS_BENCH_CUSOLVER
#define TRELLIS_IF_CUSOLVER(make) (make)
#else
#define TRELLIS_IF_CUSOLVER(make) nullptr
#endif
#ifdef TRELLIS_BENCH_CUSPARSE
#define TRELLIS_IF_CUSPARSE(make) (make)
#else
#define TRELLIS_IF_CUSPARSE(make) nullptr
#endif

namespace trellis::bench {
namespace {

constexpr Peer kk_compact_peer{"kk", "Kokkos Kernels", make_kk_compact};
constexpr Peer kk_ragged_peer{"kk", "Kokkos Kernels", make_kk_ragged};
constexpr Peer lapack_peer{"lapack", "LAPACK", TRELLIS_IF_LAPACK(make_lapack)};
constexpr Peer blasfeo_peer{"blasfeo", "BLASFEO", TRELLIS_IF_HOST(make_blasfeo), blasfeo_library};
constexpr Peer mkl_peer{"mkl", "MKL", TRELLIS_IF_HOST(make_mkl), mkl_library};
constexpr Peer mkl_compact_peer{"mkl-compact", "MKL", TRELLIS_IF_HOST(make_mkl_compact), mkl_library};
constexpr Peer gbtrf_peer{"gbtrf", "LAPACK", TRELLIS_IF_LAPACK(make_gbtrf)};
constexpr Peer gtsv_peer{"gtsv", "LAPACK", TRELLIS_IF_LAPACK(make_gtsv)};
constexpr Peer cublas_peer{"cublas", "cuBLAS", TRELLIS_IF_CUBLAS(make_cublas)};
constexpr Peer cusolver_peer{"cusolver", "cuSOLVER", TRELLIS_IF_CUSOLVER(make_cusolver)};
constexpr Peer magma_peer{"magma", "MAGMA 2.9", TRELLIS_IF_MAGMA(make_magma), magma_library};
constexpr Peer vbatched_peer{"magma-vbatched", "MAGMA 2.9", TRELLIS_IF_MAGMA(make_magma_vbatched), magma_library};
constexpr Peer band_peer{"magma-band", "MAGMA 2.9", TRELLIS_IF_MAGMA(make_magma_band), magma_library};
constexpr Peer cudss_peer{"cudss", "cuDSS 0.7", TRELLIS_IF_CUDSS(make_cudss), cudss_library};
constexpr Peer thomas_peer{"cusparse-thomas", "cuSPARSE", TRELLIS_IF_CUSPARSE(make_cusparse_thomas)};
constexpr Peer pivoting_peer{"cusparse-pivoting", "cuSPARSE", TRELLIS_IF_CUSPARSE(make_cusparse_pivoting)};
constexpr Peer gtsv2_peer{"cusparse", "cuSPARSE", TRELLIS_IF_CUSPARSE(make_cusparse_gtsv2)};
constexpr Peer nopivot_peer{"cusparse-nopivot", "cuSPARSE", TRELLIS_IF_CUSPARSE(make_cusparse_nopivot)};

// Above this size Kokkos Kernels' routines, which have no cache blocking, take seconds, and on a GPU a block is enough
// work for kernel launches of its own.
constexpr int large_block = 128;

// Above this size LAPACK's call overhead matters less than its faster kernels.
constexpr int lapack_block = 64;

// Below this size LAPACK's call overhead makes it ten times slower than Kokkos Kernels. On a GPU, the other peers for
// ragged blocks are far behind up to here.
constexpr int small_block = 16;

// MAGMA's variable-size row exchanges do not reach the systems beyond so many.
constexpr int vbatched_systems = 65534;

// From so many systems of one shape on, batched dense routines are many times as fast as a sparse solver.
constexpr int many_systems = 32;

const Peer* kk_for(const Batch& batch) { return batch.is_uniform() ? &kk_compact_peer : &kk_ragged_peer; }

std::vector<const Peer*> host_peers(const Batch& batch) {
  if (batch.columns > 1) return {};
  if (!batch.dominant) return {&gbtrf_peer};
  const int n = batch.largest_size();
  std::vector<const Peer*> peers;
  const bool is_double = batch.scalar == Scalar::real64;
  if (is_double) peers.push_back(&blasfeo_peer);
  if (is_double && batch.is_uniform() && n <= lapack_block) peers.push_back(&mkl_compact_peer);
  if (n >= small_block) peers.insert(peers.end(), {&mkl_peer, &lapack_peer});
  if (n <= large_block) peers.insert(n <= lapack_block ? peers.begin() : peers.end(), kk_for(batch));
  // Never the fastest, it shows what LAPACK charges for safety. Ragged blocks would leave most of its band empty.
  if (batch.has_one_size() && is_double && n <= 2 * large_block) peers.push_back(&gbtrf_peer);
  return peers;
}

bool suits_cudss(const Batch& batch) {
  const bool is_ragged = !batch.is_uniform() && batch.largest_size() > small_block;
  return (batch.systems < many_systems || is_ragged) &&
         count_work(batch).matrix_bytes / facts(batch.scalar).bytes <= std::numeric_limits<int>::max();
}

std::vector<const Peer*> gpu_peers(const Batch& batch) {
  const int n = batch.largest_size();
  const bool large = n > large_block;
  const bool lone = batch.systems == 1;
  std::vector<const Peer*> peers;
  if (batch.is_uniform() && !lone) peers.push_back(&magma_peer);
  if (batch.columns == 1) {
    if (!batch.is_uniform() && n > small_block && batch.systems <= vbatched_systems) peers.push_back(&vbatched_peer);
    // The compact layout has nothing to pack a lone system with.
    if (batch.dominant && !large && !(lone && batch.is_uniform())) peers.push_back(kk_for(batch));
    if (suits_cudss(batch)) peers.push_back(&cudss_peer);
  }
  if (batch.is_uniform() && !(lone && large)) peers.push_back(&cublas_peer);
  if (large) peers.push_back(&cusolver_peer);
  // Never the fastest, it shows what MAGMA charges for safety.
  if (batch.columns == 1 && batch.is_uniform() && !batch.dominant && !large) peers.push_back(&band_peer);
  return peers;
}

std::vector<const Peer*> installed(std::vector<const Peer*> peers) {
  std::erase_if(peers, [](const Peer* peer) { return !peer->is_installed(); });
  return peers;
}

}  // namespace

std::vector<const Peer*> peers_for(const Batch& batch) {
  return installed(runs_on_gpu() ? gpu_peers(batch) : host_peers(batch));
}

std::vector<const Peer*> scalar_peers_for(const Batch& batch) {
  if (batch.systems == 1) {
    if (!runs_on_gpu()) return installed({&gtsv_peer});
    return batch.dominant ? installed({&nopivot_peer, &gtsv2_peer}) : installed({&gtsv2_peer});
  }
  return runs_on_gpu() ? installed({&thomas_peer, &pivoting_peer}) : installed({&kk_compact_peer, &gtsv_peer});
}

std::vector<std::string> skipped_peers() {
  std::vector<std::string> names;
  for (const Peer& peer :
       runs_on_gpu() ? std::vector{cublas_peer, cusolver_peer, gtsv2_peer, nopivot_peer, magma_peer, vbatched_peer,
                                   band_peer, cudss_peer}
                     : std::vector{blasfeo_peer, mkl_peer, mkl_compact_peer, lapack_peer, gbtrf_peer, gtsv_peer}) {
    if (!peer.is_installed()) names.push_back(std::string(peer.name) + " (needs " + peer.library + ")");
  }
  return names;
}

std::optional<double> measure_gemm_rate([[maybe_unused]] Scalar scalar) {
#ifdef TRELLIS_BENCH_CUBLAS
  return cublas_gemm_rate(scalar);
#else
  return std::nullopt;
#endif
}

}  // namespace trellis::bench
