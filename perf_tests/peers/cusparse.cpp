// cuSPARSE's solvers for scalar systems. Their buffers are allocated outside the timer.

#include <cusparse.h>

#include <memory>

#include "peers/check_cuda.hpp"
#include "peers/peers.hpp"
#include "peers/three_diagonals.hpp"

namespace trellis::bench {
namespace {

using CusparseHandle = std::unique_ptr<cusparseContext, decltype(&cusparseDestroy)>;

CusparseHandle make_cusparse_handle() {
  cusparseHandle_t created = nullptr;
  check_cuda(cusparseCreate(&created), "cusparseCreate");
  CusparseHandle handle(created, cusparseDestroy);
  check_cuda(cusparseSetStream(created, Exec().cuda_stream()), "cusparseSetStream");
  return handle;
}

// cuSPARSE wants its buffer aligned to 128 bytes.
class CusparseBuffer {
 public:
  CusparseBuffer() = default;
  explicit CusparseBuffer(std::size_t bytes)
      : bytes_(uninitialized<char>("bench::cusparse_buffer", static_cast<std::int64_t>(bytes + alignment))) {}

  char* data() const {
    return bytes_.data() + (alignment - reinterpret_cast<std::uintptr_t>(bytes_.data()) % alignment) % alignment;
  }

 private:
  static constexpr std::size_t alignment = 128;
  Kokkos::View<char*> bytes_;
};

// The values of gtsvInterleavedBatch's `algo`.
enum class GtsvAlgorithm : std::uint8_t { thomas = 0, pivoting = 1 };

class InterleavedGtsv final : public ScalarSolver<true> {
 public:
  InterleavedGtsv(const Problem& problem, GtsvAlgorithm algorithm)
      : ScalarSolver(problem),
        all_(storage().layout()),
        algorithm_(static_cast<int>(algorithm)),
        rows_(problem.batch().rows.most),
        systems_(problem.batch().systems) {
    std::size_t bytes = 0;
    check_cuda(cusparseDgtsvInterleavedBatch_bufferSizeExt(handle_.get(), algorithm_, rows_, all_.lower, all_.diagonal,
                                                           all_.upper, all_.rhs, systems_, &bytes),
               "gtsvInterleavedBatch_bufferSizeExt");
    buffer_ = CusparseBuffer(bytes);
  }

  void one_shot() override {
    check_cuda(cusparseDgtsvInterleavedBatch(handle_.get(), algorithm_, rows_, all_.lower, all_.diagonal, all_.upper,
                                             all_.rhs, systems_, buffer_.data()),
               "gtsvInterleavedBatch");
  }

 private:
  CusparseHandle handle_ = make_cusparse_handle();
  ThreeDiagonals all_;
  int algorithm_;
  int rows_;
  int systems_;
  CusparseBuffer buffer_;
};

// One system, by gtsv2 or gtsv2_nopivot.
class Gtsv2 final : public ScalarSolver<false> {
 public:
  Gtsv2(const Problem& problem, bool pivoting)
      : ScalarSolver(problem),
        all_(storage().layout()),
        rows_(problem.batch().rows.most),
        gtsv2_(pivoting ? cusparseDgtsv2 : cusparseDgtsv2_nopivot) {
    const auto buffer_size = pivoting ? cusparseDgtsv2_bufferSizeExt : cusparseDgtsv2_nopivot_bufferSizeExt;
    std::size_t bytes = 0;
    check_cuda(buffer_size(handle_.get(), rows_, 1, all_.lower, all_.diagonal, all_.upper, all_.rhs, rows_, &bytes),
               "gtsv2_bufferSizeExt");
    buffer_ = CusparseBuffer(bytes);
  }

  void one_shot() override {
    check_cuda(gtsv2_(handle_.get(), rows_, 1, all_.lower, all_.diagonal, all_.upper, all_.rhs, rows_, buffer_.data()),
               "gtsv2");
  }

 private:
  CusparseHandle handle_ = make_cusparse_handle();
  ThreeDiagonals all_;
  int rows_;
  decltype(&cusparseDgtsv2) gtsv2_;
  CusparseBuffer buffer_;
};

}  // namespace

std::unique_ptr<Solver> make_cusparse_thomas(const Problem& problem) {
  return std::make_unique<InterleavedGtsv>(problem, GtsvAlgorithm::thomas);
}

std::unique_ptr<Solver> make_cusparse_pivoting(const Problem& problem) {
  return std::make_unique<InterleavedGtsv>(problem, GtsvAlgorithm::pivoting);
}

std::unique_ptr<Solver> make_cusparse_gtsv2(const Problem& problem) { return std::make_unique<Gtsv2>(problem, true); }

std::unique_ptr<Solver> make_cusparse_nopivot(const Problem& problem) {
  return std::make_unique<Gtsv2>(problem, false);
}

}  // namespace trellis::bench
