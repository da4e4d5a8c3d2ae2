// Reductions and scans for building tables. Their values start as Value{} and have join(other).
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/detail/launch.hpp>

namespace trellis::detail {

/// The calling thread takes fewer entries than this sooner than others wake.
inline constexpr std::int64_t fewest_shared_entries = 1 << 14;

template <class Value, class Body>
struct Joining : Body {
  using value_type = Value;

  KOKKOS_FUNCTION void init(Value& value) const { value = Value{}; }
  KOKKOS_FUNCTION void join(Value& into, const Value& other) const { into.join(other); }
};

/// Calls body(i, value) for each i, which stands for `weight` entries, and returns the values joined.
template <class Value, class Exec, class Body>
Value summarize(const char* label, const Exec& exec, std::int64_t count, const Body& body, std::int64_t weight = 1) {
  Value value{};
  if constexpr (is_host_space<Exec>) {
    if (count * weight < fewest_shared_entries) {
      for (std::int64_t i = 0; i < count; ++i) body(i, value);
      return value;
    }
  }
  Kokkos::parallel_reduce(label, IndexPolicy<Exec>(exec, 0, count), Joining<Value, Body>{body}, value);
  return value;
}

/// Calls body(i, value, is_final) as Kokkos::parallel_scan does. On the host it has ended on return.
template <class Value, class Exec, class Body>
void accumulate(const char* label, const Exec& exec, std::int64_t count, const Body& body) {
  if constexpr (is_host_space<Exec>) {
    Value value{};
    if (count < fewest_shared_entries) {
      for (std::int64_t i = 0; i < count; ++i) body(i, value, true);
    } else {
      Kokkos::parallel_scan(label, IndexPolicy<Exec>(exec, 0, count), Joining<Value, Body>{body}, value);
    }
  } else {
    Kokkos::parallel_scan(label, IndexPolicy<Exec>(exec, 0, count), Joining<Value, Body>{body});
  }
}

/// Running sums, for `accumulate`.
template <int Count>
struct Sums {
  std::int64_t of[std::size_t{Count}] = {};

  KOKKOS_FORCEINLINE_FUNCTION void join(const Sums& other) {
    for (int k = 0; k < Count; ++k) of[k] += other.of[k];
  }
};

}  // namespace trellis::detail
