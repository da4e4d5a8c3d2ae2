// Kokkos Kernels on a ragged batch: a thread per system on the host, a team per system on a GPU. Blocks are row-major,
// the order in which its team routines spread a block over threads.

#include "peers/fastest.hpp"
#include "peers/kk_steps.hpp"
#include "peers/packed.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

template <class T>
struct RaggedSystem {
  using Block = Kokkos::View<T**, Kokkos::LayoutRight, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  using Vector = Kokkos::View<T*, Kokkos::LayoutRight, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  Geometry geometry;
  PackedLayout<T, Kokkos::LayoutRight> layout;
  std::int64_t system;

  KOKKOS_FUNCTION std::int64_t rows() const { return geometry.rows(system); }

  KOKKOS_FUNCTION Block block(std::int64_t i, Band band) const {
    const BlockRow row = geometry.row(system, i);
    return Block(layout.block(row, band).data, static_cast<std::size_t>(row.size),
                 static_cast<std::size_t>(row.columns(band)));
  }

  KOKKOS_FUNCTION Vector vector(std::int64_t i) const {
    const BlockRow row = geometry.row(system, i);
    return Vector(layout.vector(row).data, static_cast<std::size_t>(row.size));
  }
};

template <class T, class Operation>
struct RaggedKernel {
  Geometry geometry;
  PackedLayout<T, Kokkos::LayoutRight> layout;

  KOKKOS_FUNCTION void operator()(std::int64_t s) const {
    Operation::run(kk::SerialSteps<kk::RealOf<T>>(), RaggedSystem<T>{geometry, layout, s});
  }

  KOKKOS_FUNCTION void operator()(const kk::Teams::member_type& team) const {
    Operation::run(kk::TeamSteps<kk::RealOf<T>>{team}, RaggedSystem<T>{geometry, layout, team.league_rank()});
  }
};

template <class T>
class RaggedSolver final : public InPlaceSolver<T, PackedStorage<T, Kokkos::LayoutRight>> {
 public:
  explicit RaggedSolver(const Problem& problem)
      : InPlaceSolver<T, PackedStorage<T, Kokkos::LayoutRight>>(problem, problem.values()) {
    if (!on_gpu) return;
    factor_team_ = fastest_team<kk::Factor>([&] { this->load_matrix(); });
    solve_team_ = fastest_team<kk::Solve>([&] { this->load_rhs(); });
  }

  void factor() override { launch<kk::Factor>(factor_team_); }
  void solve() override { launch<kk::Solve>(solve_team_); }

 private:
  template <class Operation>
  void launch([[maybe_unused]] int team_size) const {
    const RaggedKernel<T, Operation> kernel{this->problem().device(), this->storage().layout()};
    const std::int64_t systems = this->problem().systems();
    if constexpr (on_gpu) {
      Kokkos::parallel_for(Operation::label, kk::Teams(static_cast<int>(systems), team_size), kernel);
    } else {
      for_each_on_host(Operation::label, systems, kernel);
    }
  }

  template <class Operation>
  int fastest_team(const std::function<void()>& restore) const {
    return fastest_setting({32, 64, 128, 256}, [&](int team_size) { launch<Operation>(team_size); }, restore);
  }

  int factor_team_ = 1;
  int solve_team_ = 1;
};

}  // namespace

std::unique_ptr<Solver> make_kk_ragged(const Problem& problem) { return make_for_scalar<RaggedSolver>(problem); }

}  // namespace trellis::bench
