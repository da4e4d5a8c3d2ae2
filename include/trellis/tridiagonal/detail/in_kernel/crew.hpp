#pragma once

// A crew is whoever works on one system: a team or a single thread. All of it runs the same control flow.
//   for_each(count, body)   calls body(i) once for each i below count, on any member, and does not wait
//   sync()                  waits for all members, and makes their writes visible
//   size()                  the threads, not counting vector lanes
//   on_gpu                  neighbouring members should touch neighbouring rows; otherwise each takes a run of rows

#include <Kokkos_Core.hpp>
#include <cstdint>

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define TRELLIS_IN_KERNEL_UNROLL _Pragma("unroll")
#else
#define TRELLIS_IN_KERNEL_UNROLL
#endif

namespace trellis::detail::in_kernel {

template <class T>
concept TeamMember = Kokkos::is_team_handle<T>::value;

template <class Member>
struct TeamCrew {
  static constexpr bool alone = false;
  static constexpr bool on_gpu =
      !Kokkos::SpaceAccessibility<typename Member::execution_space, Kokkos::HostSpace>::accessible;

  const Member& member;

  template <class Index, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index count, const Body& body) const {
    Kokkos::parallel_for(Kokkos::TeamVectorRange(member, count), body);
  }
  KOKKOS_FORCEINLINE_FUNCTION void sync() const {
    if (on_gpu || size() > 1) member.team_barrier();
  }
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return member.team_size(); }
};

template <bool Gpu>
struct ThreadCrew {
  static constexpr bool alone = true;
  static constexpr bool on_gpu = Gpu;

  template <class Index, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index count, const Body& body) const {
    for (Index i = 0; i < count; ++i) body(i);
  }
  KOKKOS_FORCEINLINE_FUNCTION void sync() const {}
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return 1; }
};

template <class Crew, class Body>
KOKKOS_FORCEINLINE_FUNCTION void once(const Crew& crew, const Body& body) {
  crew.for_each(1, [&](int /*only*/) { body(); });
}

/// Calls body(r, c) for each place of a rows x columns array.
template <class Crew, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_place(const Crew& crew, std::int64_t rows, std::int64_t columns,
                                                const Body& body) {
  crew.for_each(rows * columns, [&](std::int64_t place) {
    const std::int64_t c = place < rows ? 0 : place / rows;
    body(place - c * rows, c);
  });
}

/// Calls body(first, end) for runs that together make up [0, count), one for each thread.
template <class Crew, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_run(const Crew& crew, int count, const Body& body) {
  if (crew.size() == 1) {
    once(crew, [&] { body(0, count); });
    return;
  }
  const int length = (count + crew.size() - 1) / crew.size();
  crew.for_each(crew.size(),
                [&](int run) { body(Kokkos::min(run * length, count), Kokkos::min((run + 1) * length, count)); });
}

}  // namespace trellis::detail::in_kernel
