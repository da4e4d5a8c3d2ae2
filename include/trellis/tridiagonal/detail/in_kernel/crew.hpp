#pragma once

// A crew is whoever works on one system: a team or a single thread. All of it runs the same control flow.
//   for_each(count, body)   calls body(i) once for each i below count, on any member, and does not wait
//   greatest<V>(count, value) the greatest of zero and value(i) for i below count; every member gets it
//   sync()                  waits for all members, and makes their writes visible
//   size()                  the threads, not counting vector lanes
//   on_gpu                  neighbouring members should touch neighbouring rows; otherwise each takes a run of rows

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace trellis::detail::in_kernel {

template <class T>
concept TeamMember = Kokkos::is_team_handle<T>::value;

template <class Member>
struct TeamCrew {
  static constexpr bool alone = false;
  static constexpr bool on_gpu = !std::is_same_v<typename Member::execution_space::memory_space, Kokkos::HostSpace>;

  const Member& member;

  template <class Index, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index count, const Body& body) const {
    Kokkos::parallel_for(Kokkos::TeamVectorRange(member, count), body);
  }
  template <class V, class Index, class Value>
  KOKKOS_FORCEINLINE_FUNCTION V greatest(Index count, const Value& value) const {
    V most = 0;
    const auto look = [&](Index i, V& own) { own = Kokkos::max(own, static_cast<V>(value(i))); };
    Kokkos::parallel_reduce(Kokkos::TeamVectorRange(member, count), look, Kokkos::Max<V>(most));
    return most > 0 ? most : 0;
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
  template <class V, class Index, class Value>
  KOKKOS_FORCEINLINE_FUNCTION V greatest(Index count, const Value& value) const {
    V most = 0;
    for (Index i = 0; i < count; ++i) most = Kokkos::max(most, static_cast<V>(value(i)));
    return most;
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
  if constexpr (Crew::alone) {
    for (std::int64_t c = 0; c < columns; ++c) {
      for (std::int64_t r = 0; r < rows; ++r) body(r, c);
    }
  } else {
    crew.for_each(rows * columns, [&](std::int64_t place) {
      const std::int64_t c = place < rows ? 0 : place / rows;
      body(place - c * rows, c);
    });
  }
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
