#pragma once

// Block LU of one system from Kokkos Kernels' batched routines, in place and without pivoting:
//   D_i = L_i U_i,   upper_i <- L_i^-1 upper_i,   lower_{i+1} <- lower_{i+1} U_i^-1,   D_{i+1} -= lower_{i+1} upper_i.
// A System has rows(), and block(i, band) and vector(i) as Views.

#ifndef KOKKOSKERNELS_DEBUG_LEVEL
#define KOKKOSKERNELS_DEBUG_LEVEL 0  // No argument checks inside the timer.
#endif

#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_Trsm_Decl.hpp>
#include <KokkosBatched_Trsv_Decl.hpp>
#include <KokkosBatched_Vector.hpp>
#include <KokkosBlas2_serial_gemv.hpp>
#include <KokkosBlas2_team_gemv.hpp>

#include "solver/problem.hpp"

namespace trellis::bench::kk {

namespace kb = KokkosBatched;

using Teams = Kokkos::TeamPolicy<Exec>;
using Plain = kb::Trans::NoTranspose;

/// One thread's register-blocked routines, for the host.
template <class Real>
struct SerialSteps {
  using Level3 = kb::Algo::Level3::Blocked;
  using Level2 = kb::Algo::Level2::Blocked;

  template <class Block>
  KOKKOS_FUNCTION void lu(const Block& D) const {
    kb::SerialLU<Level3>::invoke(D);
  }
  template <class Block>
  KOKKOS_FUNCTION void update(const Block& D, const Block& upper, const Block& lower, const Block& next) const {
    kb::SerialTrsm<kb::Side::Left, kb::Uplo::Lower, Plain, kb::Diag::Unit, Level3>::invoke(Real{1}, D, upper);
    kb::SerialTrsm<kb::Side::Right, kb::Uplo::Upper, Plain, kb::Diag::NonUnit, Level3>::invoke(Real{1}, D, lower);
    kb::SerialGemm<Plain, Plain, Level3>::invoke(Real{-1}, lower, upper, Real{1}, next);
  }
  template <class Uplo, class Diag, class Block, class Vector>
  KOKKOS_FUNCTION void divide(const Block& D, const Vector& x) const {
    kb::SerialTrsv<Uplo, Plain, Diag, Level2>::invoke(Real{1}, D, x);
  }
  template <class Block, class Vector>
  KOKKOS_FUNCTION void subtract(const Block& A, const Vector& x, const Vector& y) const {
    KokkosBlas::SerialGemv<Plain, Level2>::invoke(Real{-1}, A, x, Real{1}, y);
  }
};

/// A team's routines, for GPUs.
template <class Real, class Member = Teams::member_type>
struct TeamSteps {
  using Level3 = kb::Algo::Level3::Unblocked;
  using Level2 = kb::Algo::Level2::Unblocked;

  const Member& team;

  template <class Block>
  KOKKOS_FUNCTION void lu(const Block& D) const {
    kb::TeamLU<Member, Level3>::invoke(team, D);
    team.team_barrier();
  }
  template <class Block>
  KOKKOS_FUNCTION void update(const Block& D, const Block& upper, const Block& lower, const Block& next) const {
    kb::TeamTrsm<Member, kb::Side::Left, kb::Uplo::Lower, Plain, kb::Diag::Unit, Level3>::invoke(team, Real{1}, D,
                                                                                                 upper);
    kb::TeamTrsm<Member, kb::Side::Right, kb::Uplo::Upper, Plain, kb::Diag::NonUnit, Level3>::invoke(team, Real{1}, D,
                                                                                                     lower);
    team.team_barrier();
    kb::TeamGemm<Member, Plain, Plain, Level3>::invoke(team, Real{-1}, lower, upper, Real{1}, next);
    team.team_barrier();
  }
  template <class Uplo, class Diag, class Block, class Vector>
  KOKKOS_FUNCTION void divide(const Block& D, const Vector& x) const {
    kb::TeamTrsv<Member, Uplo, Plain, Diag, Level2>::invoke(team, Real{1}, D, x);
    team.team_barrier();
  }
  template <class Block, class Vector>
  KOKKOS_FUNCTION void subtract(const Block& A, const Vector& x, const Vector& y) const {
    KokkosBlas::TeamGemv<Member, Plain, Level2>::invoke(team, Real{-1}, A, x, Real{1}, y);
    team.team_barrier();
  }
};

template <class T>
using RealOf = std::conditional_t<std::is_floating_point_v<T>, T, double>;

struct Factor {
  static constexpr const char* label = "bench::kk::factor";

  template <class Steps, class System>
  KOKKOS_FUNCTION static void run(const Steps& steps, const System& system) {
    const std::int64_t last = system.rows() - 1;
    for (std::int64_t i = 0; i <= last; ++i) {
      const auto D = system.block(i, Band::diagonal);
      steps.lu(D);
      if (i == last) break;
      steps.update(D, system.block(i, Band::upper), system.block(i + 1, Band::lower),
                   system.block(i + 1, Band::diagonal));
    }
  }
};

struct Solve {
  static constexpr const char* label = "bench::kk::solve";

  template <class Steps, class System>
  KOKKOS_FUNCTION static void run(const Steps& steps, const System& system) {
    const std::int64_t last = system.rows() - 1;
    for (std::int64_t i = 0; i <= last; ++i) {
      if (i > 0) steps.subtract(system.block(i, Band::lower), system.vector(i - 1), system.vector(i));
      steps.template divide<kb::Uplo::Lower, kb::Diag::Unit>(system.block(i, Band::diagonal), system.vector(i));
    }
    for (std::int64_t i = last; i >= 0; --i) {
      if (i < last) steps.subtract(system.block(i, Band::upper), system.vector(i + 1), system.vector(i));
      steps.template divide<kb::Uplo::Upper, kb::Diag::NonUnit>(system.block(i, Band::diagonal), system.vector(i));
    }
  }
};

}  // namespace trellis::bench::kk
