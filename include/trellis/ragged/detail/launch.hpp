// Launches that fit every device. HIP refuses a grid of 2^32 threads, and Kokkos does not divide a larger one.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <string>

namespace trellis::detail {

inline constexpr std::int64_t most_grid_threads = std::int64_t{1} << 31;
inline constexpr int most_team_threads = 1024;
inline constexpr std::int64_t most_league = most_grid_threads / most_team_threads;

template <class Exec>
using IndexPolicy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

/// Calls body(i) for each i in [0, count), in launches of at most `most`.
template <class Exec, class Body>
void range_for(const std::string& label, const Exec& exec, std::int64_t count, const Body& body,
               std::int64_t most = most_grid_threads) {
  for (std::int64_t first = 0; first < count; first += most) {
    Kokkos::parallel_for(label, IndexPolicy<Exec>(exec, first, std::min(first + most, count)), body);
  }
}

}  // namespace trellis::detail
