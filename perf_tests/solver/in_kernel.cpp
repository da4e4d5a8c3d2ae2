// Trellis as a user's kernel calls it: a team for each system of a default-layout matrix, in the batch's order, with
// the workspace in global memory.

#include <algorithm>
#include <limits>
#include <trellis/tridiagonal.hpp>
#include <vector>

#include "machine.hpp"
#include "solver/problem.hpp"

namespace trellis::bench {
namespace {

struct InKernelLayout {
  BlockTridiagonal<double> A;
  Kokkos::View<double*> x;

  KOKKOS_FUNCTION Strided<double> block(const BlockRow& row, Band band) const {
    const auto view = band == Band::lower   ? A.lower(row.system, row.index)
                      : band == Band::upper ? A.upper(row.system, row.index)
                                            : A.diagonal(row.system, row.index);
    return {view.data(), 1, row.size};
  }
  KOKKOS_FUNCTION Strided<double> vector(const BlockRow& row) const { return {x.data() + row.first_unknown, 1, 0}; }
};

class InKernelStorage {
 public:
  explicit InKernelStorage(const Problem& problem) {
    std::vector<std::vector<int>> sizes;
    for_each_system(problem.batch(), [&](const std::vector<int>& system) { sizes.push_back(system); });
    layout_ = {BlockTridiagonal<double>("bench::matrix", make_structure(Exec(), sizes)),
               uninitialized<double>("bench::vector", problem.unknowns())};
  }

  const InKernelLayout& layout() const { return layout_; }

 private:
  InKernelLayout layout_;
};

// On a GPU two resident teams leave a thread 128 registers, and one leaves it 255. With those the factorization spills
// far less, but half as many threads hide each other's latency, so it runs with whichever measures faster.
constexpr int largest_team = 256;
template <unsigned Resident>
using SystemTeams =
    Kokkos::TeamPolicy<Exec, Kokkos::Schedule<Kokkos::Dynamic>, Kokkos::LaunchBounds<largest_team, Resident>>;

struct TeamChoice {
  int size = 1;
  bool all_registers = false;
};

template <bool Factors>
struct InKernelStep {
  InKernelLayout data;
  RaggedView<char*> workspaces;

  KOKKOS_FUNCTION void operator()(const SystemTeams<2>::member_type& team) const {
    const std::int64_t s = team.league_rank();
    if constexpr (Factors) {
      team_factor(team, data.A.system(s), workspaces.block(s));  // A failure shows as NaN in the residual.
    } else {
      const auto x = Kokkos::subview(data.x, data.A.structure().unknowns(s));
      team_substitute(team, data.A.system(s), x, x, workspaces.block(s));
    }
  }
};

class InKernelSolver final : public InPlaceSolver<double, InKernelStorage> {
 public:
  explicit InKernelSolver(const Problem& problem) : InPlaceSolver(problem, problem.values()) {
    std::vector<int> bytes;
    bytes.reserve(static_cast<std::size_t>(problem.systems()));
    for (std::int64_t s = 0; s < problem.systems(); ++s) {
      bytes.push_back(static_cast<int>(workspace_bytes<double>(storage().layout().A.system(s))));
    }
    workspaces_ = RaggedView<char*>("bench::workspaces", bytes);
    if (!on_gpu) return;
    factor_team_ = fastest_team<true>([&] { load_matrix(); });
    solve_team_ = fastest_team<false>([&] { load_rhs(); });
  }

  void factor() override { launch<true>(factor_team_); }
  void solve() override { launch<false>(solve_team_); }

 private:
  template <bool Factors>
  void launch(TeamChoice team) const {
    const char* const label = Factors ? "bench::team_factor" : "bench::team_substitute";
    const auto systems = static_cast<int>(problem().systems());
    const InKernelStep<Factors> step{storage().layout(), workspaces_};
    if constexpr (Factors && on_gpu) {
      if (team.all_registers)
        return Kokkos::parallel_for(label, SystemTeams<1>(systems, team.size).set_chunk_size(1), step);
    }
    Kokkos::parallel_for(label, SystemTeams<2>(systems, team.size).set_chunk_size(1), step);
  }

  // From the sizes that the kk peer may choose.
  template <bool Factors>
  TeamChoice fastest_team(const std::function<void()>& restore) const {
    TeamChoice fastest;
    double least = std::numeric_limits<double>::infinity();
    for (const bool all_registers : {false, Factors}) {
      for (const int size : {32, 32, 64, 128, largest_team}) {  // The first run also loads the kernel.
        restore();
        const double seconds = seconds_of([&] { launch<Factors>({size, all_registers}); });
        if (seconds < least) fastest = {size, all_registers};
        least = std::min(least, seconds);
      }
    }
    return fastest;
  }

  RaggedView<char*> workspaces_;
  TeamChoice factor_team_;
  TeamChoice solve_team_;
};

}  // namespace

std::unique_ptr<Solver> make_in_kernel(const Problem& problem) { return std::make_unique<InKernelSolver>(problem); }

}  // namespace trellis::bench
