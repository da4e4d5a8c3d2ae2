// Block LU of a ragged batch from MAGMA's variable-size routines, block row i of every system that has one at a time:
//   getrf(D_i),   upper_i <- D_i^-1 upper_i,   D_{i+1} -= lower_{i+1} upper_i.
// Sizes, their maxima and the workspace are prepared, so no call checks, allocates or waits. This getrf always pivots
// inside the block, which does not make a general matrix safe, so the matrix is the dominant one of the case's shape.

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "peers/fastest.hpp"
#include "peers/magma.hpp"
#include "peers/packed.hpp"
#include "peers/peers.hpp"
#include "peers/pointer_table.hpp"

namespace trellis::bench {
namespace {

// A dimension of each block of a call.
class Dimensions {
 public:
  template <class Of>
  Dimensions(const std::vector<BlockRow>& rows, const Of& of)
      : each_(uninitialized<int>("bench::dimensions", std::ssize(rows))) {
    const auto host = Kokkos::create_mirror_view(each_);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      host(k) = of(rows[k]);
      most_ = std::max(most_, host(k));
    }
    Kokkos::deep_copy(each_, host);
  }

  int* each() const { return each_.data(); }
  int most() const { return most_; }

 private:
  Kokkos::View<int*> each_;
  int most_ = 0;
};

template <class Of>
auto addresses_of(const std::vector<BlockRow>& rows, const Of& of) {
  std::vector<decltype(of(rows[0]))> addresses(rows.size());
  std::transform(rows.begin(), rows.end(), addresses.begin(), of);
  return PointerTable(addresses);
}

// The arguments for block row i. Longer systems come first, so those that go on lead every array.
template <class T>
struct RaggedStep {
  RaggedStep(const std::vector<BlockRow>& rows, const PackedLayout<T, Kokkos::LayoutLeft>& at, int* all_pivots)
      : count(static_cast<int>(rows.size())),
        size(rows, [](const BlockRow& row) { return row.size; }),
        size_and_after(rows, [](const BlockRow& row) { return row.size + row.after; }),
        ones(rows, [](const BlockRow& /*row*/) { return 1; }),
        lower(addresses_of(rows, [&](const BlockRow& row) { return at.block(row, Band::lower).data; })),
        diagonal(addresses_of(rows, [&](const BlockRow& row) { return at.block(row, Band::diagonal).data; })),
        upper(addresses_of(rows, [&](const BlockRow& row) { return at.block(row, Band::upper).data; })),
        x(addresses_of(rows, [&](const BlockRow& row) { return at.vector(row).data; })),
        pivots(addresses_of(rows, [&](const BlockRow& row) { return all_pivots + row.first_unknown; })) {}

  int count;
  Dimensions size;
  Dimensions size_and_after;
  Dimensions ones;
  PointerTable<T> lower;
  PointerTable<T> diagonal;
  PointerTable<T> upper;
  PointerTable<T> x;
  PointerTable<int> pivots;
};

// The systems by falling length.
std::vector<std::int64_t> longest_first(const Geometry& geometry) {
  std::vector<std::int64_t> order(static_cast<std::size_t>(geometry.systems));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int64_t s) { return std::pair(-geometry.rows(s), s); });
  return order;
}

template <class T>
class VbatchedSolver final : public InPlaceSolver<T, PackedStorage<T>> {
 public:
  explicit VbatchedSolver(const Problem& problem)
      : InPlaceSolver<T, PackedStorage<T>>(problem, problem.dominant_values()),
        pivoting_(!problem.batch().dominant),
        pivots_(uninitialized<int>("bench::pivots", problem.unknowns())),
        info_(uninitialized<int>("bench::info", problem.systems())) {
    prepare_steps(problem.host());
    const int n = problem.batch().largest_size();
    getrf_(nullptr, nullptr, n, 2 * n, n, 0, nullptr, nullptr, nullptr, nullptr, nullptr, &work_bytes_,
           problem.batch().systems, queue_.get());
    work_ = uninitialized<char>("bench::getrf_work", work_bytes_);
    if (pivoting_) return;
    with_upper_ =
        fastest_setting({true, false}, [&](bool with_upper) { factor(with_upper); }, [&] { this->load_matrix(); });
  }

  void factor() override { factor(with_upper_); }

  void solve() override {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      if (i > 0) subtract(step, step.lower, steps_[i - 1], step.count);
      if (pivoting_) {
        laswp_(1, step.size.each(), step.size.each(), step.x.from(0), 0, 0, step.size.each(), step.pivots.from(0), 0, 0,
               step.size.most(), step.count, queue_.get());
      }
      divide(magma::lower, step, step.x, step.ones, step.count);
      divide(magma::upper, step, step.x, step.ones, step.count);
    }
    for (std::size_t i = steps_.size() - 1; i > 0; --i)
      subtract(steps_[i - 1], steps_[i - 1].upper, steps_[i], steps_[i].count);
  }

 private:
  using Step = RaggedStep<T>;

  void prepare_steps(const Geometry& geometry) {
    const std::vector<std::int64_t> order = longest_first(geometry);
    for (std::int64_t i = 0; i < geometry.rows(order[0]); ++i) {
      std::vector<BlockRow> rows;
      for (const std::int64_t s : order) {
        if (i < geometry.rows(s)) rows.push_back(geometry.row(s, i));
      }
      steps_.emplace_back(rows, this->storage().host_layout(), pivots_.data());
    }
  }

  // `with_upper` gives getrf the wide block [D_i upper_i], so that it also exchanges rows of upper_i and divides by L.
  void factor(bool with_upper) {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      const Dimensions& columns = with_upper ? step.size_and_after : step.size;
      const int n = step.size.most();
      check_cuda(getrf_(step.size.each(), columns.each(), n, columns.most(), n, n * columns.most(),
                        step.diagonal.from(0), step.size.each(), step.pivots.from(0), info_.data(), work_.data(),
                        &work_bytes_, step.count, queue_.get()),
                 "getrf_vbatched");
      if (i + 1 == steps_.size()) break;
      const Step& next = steps_[i + 1];
      if (!with_upper) divide(magma::lower, step, step.upper, next.size, next.count);
      divide(magma::upper, step, step.upper, next.size, next.count);
      int* const m = next.size.each();
      gemm_(magma::plain, magma::plain, next.size.most(), next.size.most(), n, m, m, step.size.each(), minus_one_,
            next.lower.from(0), 0, 0, m, step.upper.from(0), 0, 0, step.size.each(), one_, next.diagonal.from(0), 0, 0,
            m, next.count, queue_.get());
    }
  }

  void divide(int triangle, const Step& step, const PointerTable<T>& B, const Dimensions& columns, int count) const {
    int* const n = step.size.each();
    trsm_(magma::left, triangle, magma::plain, triangle == magma::lower ? magma::unit : magma::not_unit,
          step.size.most(), columns.most(), n, columns.each(), one_, step.diagonal.from(0), n, B.from(0), n, count,
          queue_.get());
  }

  // The step's part of x -= A times the neighbour's.
  void subtract(const Step& step, const PointerTable<T>& A, const Step& neighbour, int count) const {
    gemv_(magma::plain, step.size.each(), neighbour.size.each(), minus_one_, A.from(0), step.size.each(),
          neighbour.x.from(0), step.ones.each(), one_, step.x.from(0), step.ones.each(), count, step.size.most(),
          neighbour.size.most(), queue_.get());
  }

  using Q = magma::QueueState*;
  using Getrf = int(int*, int*, int, int, int, int, T**, int*, int**, int*, void*, int*, int, Q);
  using Laswp = void(int, int*, int*, T**, int, int, int*, int**, int, int, int, int, Q);
  using Trsm = void(int, int, int, int, int, int, int*, int*, Native<T>, T**, int*, T**, int*, int, Q);
  using Gemv = void(int, int*, int*, Native<T>, T**, int*, T**, int*, Native<T>, T**, int*, int, int, int, Q);
  using Gemm = void(int, int, int, int, int, int*, int*, int*, Native<T>, T**, int, int, int*, T**, int, int, int*,
                    Native<T>, T**, int, int, int*, int, Q);

  Getrf* getrf_ = magma::routine<T, Getrf>("magma", "getrf_vbatched_max_nocheck_work");
  Laswp* laswp_ = magma::routine<T, Laswp>("magma", "laswp_right_rowserial_vbatched");
  Trsm* trsm_ = magma::routine<T, Trsm>("magmablas", "trsm_vbatched_max_nocheck");
  Gemv* gemv_ = magma::routine<T, Gemv>("magmablas", "gemv_vbatched_max_nocheck");
  Gemm* gemm_ = magma::routine<T, Gemm>("magmablas", "gemm_vbatched_core");

  Native<T> one_ = native_value<T>(1);
  Native<T> minus_one_ = native_value<T>(-1);
  bool pivoting_;  // If not, the rows of a dominant matrix are known to stay in place, and only getrf looks.
  bool with_upper_ = true;
  int work_bytes_ = -1;  // A negative size asks for the right one.
  Kokkos::View<int*> pivots_;
  Kokkos::View<int*> info_;
  Kokkos::View<char*> work_;
  std::vector<Step> steps_;
  magma::Queue queue_ = magma::make_queue();
};

}  // namespace

std::unique_ptr<Solver> make_magma_vbatched(const Problem& problem) { return make_for_scalar<VbatchedSolver>(problem); }

}  // namespace trellis::bench
