// Block LU from cuSOLVER and cuBLAS, one system per stream:
//   getrf(D_i),   upper_i <- D_i^-1 upper_i,   D_{i+1} -= lower_{i+1} upper_i.
// The streams are not the execution space's: the global fences around every call order them. A case that
// needs pivots has them sought inside the diagonal blocks, of the dominant matrix of its shape.

#include <cusolverDn.h>

#include <algorithm>
#include <vector>

#include "peers/cublas.hpp"
#include "peers/packed.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

constexpr std::int64_t stream_count = 32;

template <class T>
struct Cusolver;

#define TRELLIS_BENCH_DECLARE_CUSOLVER(T, prefix)                           \
  template <>                                                               \
  struct Cusolver<T> {                                                      \
    static constexpr auto work_size = cusolverDn##prefix##getrf_bufferSize; \
    static constexpr auto getrf = cusolverDn##prefix##getrf;                \
    static constexpr auto getrs = cusolverDn##prefix##getrs;                \
  };

TRELLIS_BENCH_DECLARE_CUSOLVER(float, S)
TRELLIS_BENCH_DECLARE_CUSOLVER(double, D)
TRELLIS_BENCH_DECLARE_CUSOLVER(Complex, Z)
#undef TRELLIS_BENCH_DECLARE_CUSOLVER

// A stream with the handles and the workspace that only it uses.
template <class T>
struct Queue {
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream{nullptr, cudaStreamDestroy};
  CublasHandle blas{nullptr, cublasDestroy_v2};
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver{nullptr, cusolverDnDestroy};
  Kokkos::View<T*> work;
  Kokkos::View<int*> info = uninitialized<int>("bench::info", 1);

  Queue() {
    cudaStream_t new_stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&new_stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    stream.reset(new_stream);
    blas = make_cublas_handle(new_stream);
    cusolverDnHandle_t new_solver = nullptr;
    check_cuda(cusolverDnCreate(&new_solver), "cusolverDnCreate");
    solver.reset(new_solver);
    check_cuda(cusolverDnSetStream(new_solver, new_stream), "cusolverDnSetStream");
  }
};

template <class T>
class CusolverSolver final : public InPlaceSolver<T, PackedStorage<T>> {
 public:
  explicit CusolverSolver(const Problem& problem)
      : InPlaceSolver<T, PackedStorage<T>>(problem, problem.dominant_values()),
        geometry_(problem.host()),
        layout_(this->storage().host_layout()),
        columns_(problem.batch().columns),
        stride_(static_cast<int>(problem.unknowns())),
        pivots_(uninitialized<int>("bench::pivots", problem.batch().dominant ? 0 : problem.unknowns())),
        queues_(static_cast<std::size_t>(std::min(stream_count, problem.systems()))) {
    int most = 1;
    for (int n = problem.batch().size.least; n <= problem.batch().largest_size(); ++n) {
      int needed = 0;
      check_cuda(Cusolver<T>::work_size(queues_[0].solver.get(), n, n, native(layout_.matrix), n, &needed),
                 "getrf_bufferSize");
      most = std::max(most, needed);
    }
    for (Queue<T>& queue : queues_) queue.work = uninitialized<T>("bench::getrf_work", most);
  }

  void factor() override {
    sweep(Direction::down, [&](const Queue<T>& queue, const BlockRow& row) {
      const int n = row.size;
      if (row.before > 0) {
        check_cuda(
            Cublas<T>::gemm(queue.blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, row.before, native(&minus_one_),
                            block(row, Band::lower), n, block(geometry_.row(row.system, row.index - 1), Band::upper),
                            row.before, native(&one_), block(row, Band::diagonal), n),
            "gemm");
      }
      check_cuda(Cusolver<T>::getrf(queue.solver.get(), n, n, block(row, Band::diagonal), n, native(queue.work.data()),
                                    pivots(row), queue.info.data()),
                 "getrf");
      if (row.after > 0) divide(queue, row, block(row, Band::upper), row.after, n);
    });
  }

  void solve() override {
    sweep(Direction::down, [&](const Queue<T>& queue, const BlockRow& row) {
      if (row.before > 0) subtract(queue, row, Band::lower);
      divide(queue, row, native(layout_.vector(row).data), columns_, stride_);
    });
    sweep(Direction::up, [&](const Queue<T>& queue, const BlockRow& row) {
      if (row.after > 0) subtract(queue, row, Band::upper);
    });
  }

 private:
  enum class Direction : std::uint8_t { down, up };

  // Gives the streams a block row each in turn, so that none waits for the host. A system always gets the same stream.
  template <class Step>
  void sweep(Direction direction, const Step& step) const {
    const int longest = this->problem().batch().rows.most;
    for (std::int64_t first = 0; first < geometry_.systems; first += stream_count) {
      for (int k = 0; k < longest; ++k) {
        const int i = direction == Direction::down ? k : longest - 1 - k;
        for (std::int64_t s = first; s < std::min(first + stream_count, geometry_.systems); ++s) {
          if (i < geometry_.rows(s)) step(queues_[static_cast<std::size_t>(s - first)], geometry_.row(s, i));
        }
      }
    }
  }

  int* pivots(const BlockRow& row) const { return pivots_.size() == 0 ? nullptr : pivots_.data() + row.first_unknown; }
  Native<T>* block(const BlockRow& row, Band band) const { return native(layout_.block(row, band).data); }

  void divide(const Queue<T>& queue, const BlockRow& row, Native<T>* B, int columns, int stride) const {
    check_cuda(Cusolver<T>::getrs(queue.solver.get(), CUBLAS_OP_N, row.size, columns, block(row, Band::diagonal),
                                  row.size, pivots(row), B, stride, queue.info.data()),
               "getrs");
  }

  // x_i -= the block times the neighbouring part of x.
  void subtract(const Queue<T>& queue, const BlockRow& row, Band band) {
    Native<T>* const x = native(layout_.vector(row).data);
    const Native<T>* const neighbour = x - row.before + row.first_column(band);
    if (columns_ == 1) {
      check_cuda(Cublas<T>::gemv(queue.blas.get(), CUBLAS_OP_N, row.size, row.columns(band), native(&minus_one_),
                                 block(row, band), row.size, neighbour, 1, native(&one_), x, 1),
                 "gemv");
    } else {
      check_cuda(Cublas<T>::gemm(queue.blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, row.size, columns_, row.columns(band),
                                 native(&minus_one_), block(row, band), row.size, neighbour, stride_, native(&one_), x,
                                 stride_),
                 "gemm");
    }
  }

  T one_{1};
  T minus_one_{-1};
  Geometry geometry_;
  PackedLayout<T, Kokkos::LayoutLeft> layout_;
  int columns_;
  int stride_;  // Of the right-hand sides.
  Kokkos::View<int*> pivots_;
  std::vector<Queue<T>> queues_;
};

}  // namespace

std::unique_ptr<Solver> make_cusolver(const Problem& problem) { return make_for_scalar<CusolverSolver>(problem); }

}  // namespace trellis::bench
