#pragma once

// Kernels as a user would write them, each solving every system of a batch.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <trellis/tridiagonal.hpp>

#include "support/device_batch.hpp"
#include "support/transfer.hpp"

namespace trellis::test {

using Exec = Kokkos::DefaultExecutionSpace;
using Teams = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<256>>;

struct Launch {
  int team_size = 1;  ///< Cut to what the back end allows. Zero asks for the thread_ calls.
  int vector_length = 1;
  int scratch_level = -1;  ///< Negative for global memory.
  bool in_place = false;
  Transpose transpose = Transpose::none;
};

template <class T>
struct Arrays {
  Launch launch;
  Kokkos::View<const T**, Kokkos::LayoutRight> b;
  Kokkos::View<T**, Kokkos::LayoutStride> x;
  Kokkos::View<Outcome*> outcomes;
  RaggedView<int*> sizes;
  Kokkos::View<unsigned char**, Kokkos::LayoutRight> memory;  ///< A row for each system.
};

/// Copies each system into lent memory, which starts at an odd address unless it is scratch, and solves it there.
template <class T, bool ByTeam>
struct SolveCopies {
  BlockTridiagonal<T> A;
  Arrays<T> arrays;

  KOKKOS_FUNCTION void assemble(const LocalSystem<T>& system, std::int64_t s, std::int64_t i) const {
    const auto add = [](const auto& to, const auto& from) {
      for (int r = 0; r < to.extent_int(0); ++r) {
        for (int c = 0; c < to.extent_int(1); ++c) to(r, c) += from(r, c);
      }
    };
    add(system.lower(i), A.lower(s, i));
    add(system.diagonal(i), A.diagonal(s, i));
    add(system.upper(i), A.upper(s, i));
  }

  KOKKOS_FUNCTION void operator()(const Teams::member_type& team) const {
    const std::int64_t s = team.league_rank();
    const auto sizes = arrays.sizes.block(s);
    const int level = arrays.launch.scratch_level;
    unsigned char* memory = &arrays.memory(s, 1);
    if (level >= 0) memory = static_cast<unsigned char*>(team.team_scratch(level).get_shmem(arrays.memory.extent(1)));
    unsigned char* const workspace = memory + system_bytes<T>(sizes);
    const auto x = Kokkos::subview(arrays.x, A.structure().unknowns(s), Kokkos::ALL);
    Kokkos::View<const T**, Kokkos::LayoutStride> b = x;
    if (!arrays.launch.in_place) b = Kokkos::subview(arrays.b, A.structure().unknowns(s), Kokkos::ALL);

    if constexpr (ByTeam) {
      const auto system = make_system<T>(team, sizes, memory);
      Kokkos::parallel_for(Kokkos::TeamVectorRange(team, sizes.extent_int(0)), [&](int i) { assemble(system, s, i); });
      const Outcome outcome = team_solve(team, system, b, x, workspace, arrays.launch.transpose);
      if (team.team_rank() + 1 != team.team_size()) return;
      Kokkos::single(Kokkos::PerThread(team), [&] { arrays.outcomes(s) = outcome; });
    } else {
      const auto system = make_system<T>(sizes, memory);
      for (int i = 0; i < sizes.extent_int(0); ++i) assemble(system, s, i);
      arrays.outcomes(s) = thread_solve(system, b, x, workspace, arrays.launch.transpose);
    }
  }
};

/// Factors A in place, or substitutes one column of rank 1 after another with the factors of an earlier kernel.
template <class Matrix, bool ByTeam>
struct UseStored {
  Matrix A;
  Arrays<typename Matrix::value_type> arrays;
  bool factors;

  KOKKOS_FUNCTION void operator()(const Teams::member_type& team) const {
    const std::int64_t s = team.league_rank();
    const auto system = A.system(s);
    const auto workspace = Kokkos::subview(arrays.memory, s, Kokkos::ALL);
    if (factors) {
      Outcome outcome;
      if constexpr (ByTeam) {
        outcome = team_factor(team, system, workspace);
      } else {
        outcome = thread_factor(system, workspace);
      }
      Kokkos::single(Kokkos::PerTeam(team), [&] { arrays.outcomes(s) = outcome; });
      return;
    }
    for (int c = 0; c < arrays.x.extent_int(1); ++c) {
      const auto b = Kokkos::subview(arrays.b, A.structure().unknowns(s), c);
      const auto x = Kokkos::subview(arrays.x, A.structure().unknowns(s), c);
      if constexpr (ByTeam) {
        team_substitute(team, system, b, x, workspace, arrays.launch.transpose);
      } else {
        thread_substitute(system, b, x, workspace, arrays.launch.transpose);
      }
    }
  }
};

/// A batch on the device, with lent memory that starts out as NaN, and an x with gaps between its elements.
template <class T, class Layout = Kokkos::LayoutLeft>
struct Uploaded {
  BlockTridiagonal<T, Layout> A;
  Arrays<T> arrays;
  Kokkos::View<T***, Kokkos::LayoutLeft> spaced_x;

  Uploaded(const Batch& batch, const Vectors& b, const Launch& launch)
      : A("A", make_structure(Exec(), sizes_of(batch))), spaced_x("x", 2, b.rows, b.columns) {
    assign(A, batch);
    std::vector<int> lengths;
    for (const System& system : batch) lengths.push_back(static_cast<int>(system.sizes().size()));
    arrays.sizes = RaggedView<int*>("sizes", lengths);
    const auto sizes = trellis::create_mirror_view(arrays.sizes);
    std::size_t bytes = 0;
    for (int s = 0; s < std::ssize(batch); ++s) {
      for (int i = 0; i < lengths[s]; ++i) sizes(s, i) = batch[s].sizes()[i];
      bytes = std::max(bytes, system_bytes<T>(sizes.block(s)) + workspace_bytes<T>(sizes.block(s)));
    }
    trellis::deep_copy(arrays.sizes, sizes);
    arrays.memory = decltype(arrays.memory)("memory", batch.size(), bytes + 2);
    Kokkos::deep_copy(arrays.memory, 0xff);

    const Kokkos::View<T**, Kokkos::LayoutRight> rhs("b", b.rows, b.columns);
    const auto host_b = Kokkos::create_mirror_view(rhs);
    const auto host_x = Kokkos::create_mirror_view(spaced_x);
    for (std::int64_t c = 0; c < b.columns; ++c) {
      for (std::int64_t r = 0; r < b.rows; ++r) {
        host_b(r, c) = from_number<T>(b(r, c));
        host_x(0, r, c) = launch.in_place ? host_b(r, c) : T(7);
        host_x(1, r, c) = T(7);
      }
    }
    Kokkos::deep_copy(rhs, host_b);
    Kokkos::deep_copy(spaced_x, host_x);
    arrays.b = rhs;
    arrays.x = Kokkos::subview(spaced_x, 0, Kokkos::ALL, Kokkos::ALL);
    arrays.outcomes = Kokkos::View<Outcome*>("outcomes", batch.size());
    arrays.launch = launch;
  }

  template <class Kernel>
  void run(const Kernel& kernel) const {
    const Launch& launch = arrays.launch;
    const int lanes = std::min(launch.vector_length, Teams::vector_length_max());
    const int largest = Teams(1, 1, lanes).team_size_max(kernel, Kokkos::ParallelForTag());
    Teams teams(arrays.outcomes.extent_int(0), std::clamp(launch.team_size, 1, largest), lanes);
    if (launch.scratch_level >= 0) {
      teams.set_scratch_size(launch.scratch_level, Kokkos::PerTeam(arrays.memory.extent(1)));
    }
    Kokkos::parallel_for("test::in_kernel", teams, kernel);
  }

  Solution download() const {
    const auto x = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), spaced_x);
    const auto outcomes = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), arrays.outcomes);
    Solution solution{{outcomes.data(), outcomes.data() + outcomes.size()}, {x.extent_int(1), x.extent_int(2)}};
    for (std::int64_t c = 0; c < solution.x.columns; ++c) {
      for (std::int64_t r = 0; r < solution.x.rows; ++r) {
        solution.x(r, c) = to_number(x(0, r, c));
        if (x(1, r, c) != T(7)) throw std::logic_error("a gap between the elements of x was written");
      }
    }
    return solution;
  }
};

template <class T>
Solution solve_copies_as(const Batch& batch, const Vectors& b, const Launch& launch) {
  const Uploaded<T> data(batch, b, launch);
  if (launch.team_size > 0) {
    data.run(SolveCopies<T, true>{data.A, data.arrays});
  } else {
    data.run(SolveCopies<T, false>{data.A, data.arrays});
  }
  return data.download();
}

inline Solution solve_copies(Scalar scalar, const Batch& batch, const Vectors& b, const Launch& launch) {
  if (!scalar.is_complex) {
    return scalar.is_single ? solve_copies_as<float>(batch, b, launch) : solve_copies_as<double>(batch, b, launch);
  }
  return scalar.is_single ? solve_copies_as<Kokkos::complex<float>>(batch, b, launch)
                          : solve_copies_as<Kokkos::complex<double>>(batch, b, launch);
}

}  // namespace trellis::test
