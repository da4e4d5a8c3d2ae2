// MAGMA's batched band LU with partial pivoting, on a uniform batch.

#include "peers/band.hpp"
#include "peers/magma.hpp"
#include "peers/peers.hpp"
#include "peers/pointer_table.hpp"

namespace trellis::bench {
namespace {

template <class T>
class MagmaBandSolver final : public InPlaceBandSolver<T> {
 public:
  explicit MagmaBandSolver(const Problem& problem)
      : InPlaceBandSolver<T>(problem),
        band_(this->storage().system(0)),
        systems_(problem.batch().systems),
        info_(uninitialized<int>("bench::info", systems_)),
        matrices_(this->storage().layout().matrix, std::int64_t{band_.order} * band_.leading, systems_),
        vectors_(this->storage().layout().rhs, band_.order, systems_),
        pivots_(this->pivots(), band_.order, systems_) {
    decompose();
    work_ = uninitialized<char>("bench::gbtrf_work", work_bytes_);
  }

  void factor() override { decompose(); }

  void solve() override {
    check_cuda(gbtrs_(magma::plain, band_.order, band_.width, band_.width, 1, matrices_.from(0), band_.leading,
                      pivots_.from(0), vectors_.from(0), band_.order, info_.data(), systems_, queue_.get()),
               "gbtrs_batched");
  }

 private:
  void decompose() {
    check_cuda(gbtrf_(band_.order, band_.order, band_.width, band_.width, matrices_.from(0), band_.leading,
                      pivots_.from(0), info_.data(), work_.data(), &work_bytes_, systems_, queue_.get()),
               "gbtrf_batched_work");
  }

  using Gbtrf = int(int, int, int, int, T**, int, int**, int*, void*, int*, int, magma::QueueState*);
  using Gbtrs = int(int, int, int, int, int, T**, int, int**, T**, int, int*, int, magma::QueueState*);

  Gbtrf* gbtrf_ = magma::routine<T, Gbtrf>("magma", "gbtrf_batched_work");
  Gbtrs* gbtrs_ = magma::routine<T, Gbtrs>("magma", "gbtrs_batched");

  BandedSystem band_;
  int systems_;
  int work_bytes_ = -1;  // A negative size only asks for the right one.
  Kokkos::View<int*> info_;
  Kokkos::View<char*> work_;
  PointerTable<T> matrices_;
  PointerTable<T> vectors_;
  PointerTable<int> pivots_;
  magma::Queue queue_ = magma::make_queue();
};

}  // namespace

std::unique_ptr<Solver> make_magma_band(const Problem& problem) { return make_for_scalar<MagmaBandSolver>(problem); }

}  // namespace trellis::bench
