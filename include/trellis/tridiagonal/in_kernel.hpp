#pragma once

// Factors and solves one system from inside the user's kernel. Nothing here allocates, fences or needs the compiled
// library.
//
// A team_ call is made by every thread and vector lane of a team, with the same arguments, outside any nested parallel
// loop; it starts and ends with a team barrier. A thread_ call involves the calling thread alone. `workspace` is a
// pointer or a rank-1 View with workspace_bytes bytes, in scratch or global memory. Misuse throws
// std::invalid_argument on the host and aborts on a GPU, before any work.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <trellis/tridiagonal/detail/in_kernel/factor_system.hpp>
#include <trellis/tridiagonal/detail/in_kernel/substitute.hpp>
#include <trellis/tridiagonal/outcome.hpp>
#include <trellis/tridiagonal/system.hpp>
#include <trellis/tridiagonal/transpose.hpp>

namespace trellis {

namespace detail::in_kernel {

/// What make_system and BlockTridiagonal::system return.
template <class T>
concept OneSystem = SolverScalar<typename T::value_type> && requires(const T& system, std::int64_t i) {
  { system.boundary() } -> std::same_as<Boundary>;
  { system.impl_shares_elements() } -> std::same_as<bool>;
  { system.num_block_rows() } -> std::same_as<std::int64_t>;
  { system.block_size(i) } -> std::same_as<int>;
  { system.lower(i) } -> detail::AnyView;
  { system.diagonal(i) } -> detail::AnyView;
  { system.upper(i) } -> detail::AnyView;
};

template <class View, class System>
concept InputOf = AnyView<View> && (View::rank() == 1 || View::rank() == 2) &&
                  std::same_as<typename View::non_const_value_type, typename System::value_type>;

template <class View, class System>
concept OutputOf = InputOf<View, System> && std::same_as<typename View::value_type, typename System::value_type>;

template <class View>
KOKKOS_INLINE_FUNCTION std::int64_t columns_of(const View& view) {
  std::int64_t columns = 1;
  if constexpr (View::rank() == 2) columns = static_cast<std::int64_t>(view.extent(1));
  return columns;
}

/// The checked arguments of one call.
template <class System>
class Call {
 public:
  using T = typename System::value_type;

  template <class Memory>
  KOKKOS_FUNCTION Call(const char* name, const System& system, const Memory& memory)
      : name_(name), totals_(totals_of(name, system)), work_(Workspace<T>::in(name, memory, totals_)) {
    static_assert(!std::is_const_v<typename decltype(system.diagonal(0))::value_type>,
                  "trellis: the calls inside a kernel overwrite the blocks, so they cannot take a const matrix");
    if (system.boundary() == Boundary::periodic) {
      KOKKOS_IF_ON_HOST(
          (throw_invalid_argument(name, "the system is periodic; use trellis::factor or trellis::solve");))
      KOKKOS_IF_ON_DEVICE((Kokkos::abort("trellis: the calls inside a kernel do not take a periodic system");))
    }
    if (system.impl_shares_elements()) {
      KOKKOS_IF_ON_HOST(
          (throw_invalid_argument(name, "the wrapped blocks share elements, so they cannot hold factors");))
      KOKKOS_IF_ON_DEVICE((Kokkos::abort("trellis: wrapped blocks that share elements cannot hold factors");))
    }
  }

  KOKKOS_FUNCTION const Totals& totals() const { return totals_; }
  KOKKOS_FUNCTION const Workspace<T>& work() const { return work_; }

  template <class B, class X>
  KOKKOS_FUNCTION Vectors<T> vectors(const B& b, const X& x) const {
    const std::int64_t rows = totals_.unknowns;
    const auto b_rows = static_cast<std::int64_t>(b.extent(0));
    const auto x_rows = static_cast<std::int64_t>(x.extent(0));
    require(b_rows == rows, name_, "the rows of b differ from the system's unknowns", b_rows, rows);
    require(x_rows == rows, name_, "the rows of x differ from the system's unknowns", x_rows, rows);
    require(columns_of(x) == columns_of(b), name_, "the columns of x differ from those of b", columns_of(x),
            columns_of(b));
    const auto input = block_of(b);
    return {{input.data, input.row_stride, input.column_stride}, block_of(x), rows, columns_of(x)};
  }

 private:
  const char* name_;
  Totals totals_;
  Workspace<T> work_;
};

template <class System>
KOKKOS_INLINE_FUNCTION Outcome factor_alone(const System& system, const Call<System>& call) {
  Outcome outcome;
  KOKKOS_IF_ON_HOST((outcome = in_kernel::factor(ThreadCrew<false>{}, system, call.work(), call.totals());))
  KOKKOS_IF_ON_DEVICE((outcome = in_kernel::factor(ThreadCrew<true>{}, system, call.work(), call.totals());))
  return outcome;
}

}  // namespace detail::in_kernel

/// The workspace for a system of these block sizes, at any alignment and for any team and number of right-hand sides:
/// a multiple of 16 that does not shrink when a size or their number grows. Works wherever `sizes` can be read.
template <SolverScalar Scalar, detail::in_kernel::SizeView Sizes>
KOKKOS_INLINE_FUNCTION std::size_t workspace_bytes(const Sizes& sizes) {
  using namespace detail::in_kernel;
  return detail::in_kernel::Workspace<Scalar>::bytes(totals_of("trellis::workspace_bytes", SizeList<Sizes>{sizes}));
}

/// The same from a system. For A.system(s) it works on the host too, wherever A is.
template <SolverScalar Scalar, detail::in_kernel::OneSystem System>
KOKKOS_INLINE_FUNCTION std::size_t workspace_bytes(const System& system) {
  return detail::in_kernel::Workspace<Scalar>::bytes(detail::in_kernel::totals_of("trellis::workspace_bytes", system));
}

/// Factors with partial pivoting across block rows. The factors overwrite the blocks and fill the workspace; keep both
/// for team_substitute. Every thread gets the same outcome, which is `unstable` if the factors grew.
template <detail::in_kernel::TeamMember Member, detail::in_kernel::OneSystem System,
          detail::in_kernel::LentMemory Memory>
KOKKOS_INLINE_FUNCTION Outcome team_factor(const Member& member, const System& system, const Memory& workspace) {
  const detail::in_kernel::Call<System> call("trellis::team_factor", system, workspace);
  return detail::in_kernel::factor(detail::in_kernel::TeamCrew<Member>{member}, system, call.work(), call.totals());
}

/// Solves with the factors, which it only reads. `b` and `x` have a row for each unknown of this system, rank 1 or 2
/// and any strides; `x` may be `b`, and must not overlap it otherwise. If factoring failed, `x` becomes NaN.
template <detail::in_kernel::TeamMember Member, detail::in_kernel::OneSystem System,
          detail::in_kernel::InputOf<System> B, detail::in_kernel::OutputOf<System> X,
          detail::in_kernel::LentMemory Memory>
KOKKOS_INLINE_FUNCTION void team_substitute(const Member& member, const System& system, const B& b, const X& x,
                                            const Memory& workspace, Transpose transpose = Transpose::none) {
  const detail::in_kernel::Call<System> call("trellis::team_substitute", system, workspace);
  detail::in_kernel::substitute(detail::in_kernel::TeamCrew<Member>{member}, system, call.work(), call.vectors(b, x),
                                transpose);
}

/// team_factor, then team_substitute. If x overflows it becomes NaN, and the outcome is `not_finite`.
template <detail::in_kernel::TeamMember Member, detail::in_kernel::OneSystem System,
          detail::in_kernel::InputOf<System> B, detail::in_kernel::OutputOf<System> X,
          detail::in_kernel::LentMemory Memory>
KOKKOS_INLINE_FUNCTION Outcome team_solve(const Member& member, const System& system, const B& b, const X& x,
                                          const Memory& workspace, Transpose transpose = Transpose::none) {
  const detail::in_kernel::Call<System> call("trellis::team_solve", system, workspace);
  const auto vectors = call.vectors(b, x);
  const detail::in_kernel::TeamCrew<Member> crew{member};
  const Outcome outcome = detail::in_kernel::factor(crew, system, call.work(), call.totals());
  return detail::in_kernel::substitute_and_check(crew, system, call.work(), vectors, transpose, outcome);
}

/// team_factor by one thread. Either kind of substitution can use its factors.
template <detail::in_kernel::OneSystem System, detail::in_kernel::LentMemory Memory>
KOKKOS_INLINE_FUNCTION Outcome thread_factor(const System& system, const Memory& workspace) {
  const detail::in_kernel::Call<System> call("trellis::thread_factor", system, workspace);
  return detail::in_kernel::factor_alone(system, call);
}

/// team_substitute by one thread.
template <detail::in_kernel::OneSystem System, detail::in_kernel::InputOf<System> B,
          detail::in_kernel::OutputOf<System> X, detail::in_kernel::LentMemory Memory>
KOKKOS_INLINE_FUNCTION void thread_substitute(const System& system, const B& b, const X& x, const Memory& workspace,
                                              Transpose transpose = Transpose::none) {
  const detail::in_kernel::Call<System> call("trellis::thread_substitute", system, workspace);
  detail::in_kernel::substitute(detail::in_kernel::ThreadCrew<false>{}, system, call.work(), call.vectors(b, x),
                                transpose);
}

/// team_solve by one thread.
template <detail::in_kernel::OneSystem System, detail::in_kernel::InputOf<System> B,
          detail::in_kernel::OutputOf<System> X, detail::in_kernel::LentMemory Memory>
KOKKOS_INLINE_FUNCTION Outcome thread_solve(const System& system, const B& b, const X& x, const Memory& workspace,
                                            Transpose transpose = Transpose::none) {
  const detail::in_kernel::Call<System> call("trellis::thread_solve", system, workspace);
  const auto vectors = call.vectors(b, x);
  const Outcome outcome = detail::in_kernel::factor_alone(system, call);
  return detail::in_kernel::substitute_and_check(detail::in_kernel::ThreadCrew<false>{}, system, call.work(), vectors,
                                                 transpose, outcome);
}

}  // namespace trellis
