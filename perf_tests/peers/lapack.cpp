// The LAPACK that the program is linked to.

#include "peers/lapack.hpp"

#include "peers/block_lu.hpp"
#include "peers/peers.hpp"
#include "peers/three_diagonals.hpp"

namespace trellis::bench {
namespace {

template <class T>
using LapackSolver = BlockLu<T, Lapack<T>>;

// Scalar systems by dgtsv, which pivots.
class GtsvSolver final : public ScalarSolver<false> {
 public:
  explicit GtsvSolver(const Problem& problem) : ScalarSolver(problem) {}

  void one_shot() override {
    const auto all = storage().layout();
    const int rows = problem().batch().rows.most;
    for_each_with_serial_blas("bench::gtsv", problem().systems(), [&](std::int64_t s) {
      const std::int64_t first = s * rows;
      const int columns = 1;
      int info = 0;
      dgtsv_(&rows, &columns, all.lower + first + 1, all.diagonal + first, all.upper + first, all.rhs + first, &rows,
             &info);
    });
  }
};

}  // namespace

std::unique_ptr<Solver> make_lapack(const Problem& problem) { return make_for_scalar<LapackSolver>(problem); }

std::unique_ptr<Solver> make_gtsv(const Problem& problem) { return std::make_unique<GtsvSolver>(problem); }

}  // namespace trellis::bench
