// LAPACK's band LU with partial pivoting, a system per thread.
// A zero pivot shows in the residual, so `info` is not read.

#include "peers/band.hpp"
#include "peers/lapack.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

template <class T>
class BandSolver final : public InPlaceBandSolver<T> {
 public:
  using InPlaceBandSolver<T>::InPlaceBandSolver;

  void factor() override {
    const BandLayout<T> layout = this->storage().layout();
    for_each_with_serial_blas("bench::gbtrf::factor", this->problem().systems(), [&](std::int64_t s) {
      const BandedSystem& band = layout.systems[s];
      int info = 0;
      Lapack<T>::gbtrf(&band.order, &band.order, &band.width, &band.width, layout.matrix + band.first_entry,
                       &band.leading, this->pivots() + band.first_unknown, &info);
    });
  }

  void solve() override {
    const BandLayout<T> layout = this->storage().layout();
    for_each_with_serial_blas("bench::gbtrf::solve", this->problem().systems(), [&](std::int64_t s) {
      const BandedSystem& band = layout.systems[s];
      const int columns = 1;
      int info = 0;
      Lapack<T>::gbtrs("N", &band.order, &band.width, &band.width, &columns, layout.matrix + band.first_entry,
                       &band.leading, this->pivots() + band.first_unknown, layout.rhs + band.first_unknown, &band.order,
                       &info, 1);
    });
  }
};

}  // namespace

std::unique_ptr<Solver> make_gbtrf(const Problem& problem) { return make_for_scalar<BandSolver>(problem); }

}  // namespace trellis::bench
