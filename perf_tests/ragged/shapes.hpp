#pragma once

// The three shapes of the container's benchmarks, and values whose sums are known.

#include <Kokkos_Core.hpp>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <trellis/ragged/view.hpp>
#include <vector>

#include "harness.hpp"
#include "space.hpp"

namespace trellis::bench::ragged {

inline std::int64_t wanted_elements() { return settings().quick ? 100'000 : 100'000'000; }

/// uniform: blocks of 8 elements (2 by 4 at rank 2). mixed: extents log-uniform, up to 1000 elements a block.
/// skewed: one block with half of the elements, then blocks of 8.
template <int Rank>
Shape<Rank> make_shape(const std::string& name) {
  using Extents = std::array<int, 2>;
  std::vector<int> rows;
  std::vector<int> columns;
  std::mt19937_64 random(2024);
  const auto log_uniform = [&](double most) {
    return static_cast<int>(std::pow(most + 1, static_cast<double>(random() >> 11) * 0x1p-53));
  };
  for (std::int64_t size = 0; size < wanted_elements();) {
    Extents extents = Rank == 1 ? Extents{8, 1} : Extents{2, 4};
    if (name == "mixed") {
      extents = Rank == 1 ? Extents{log_uniform(1000), 1} : Extents{log_uniform(31), log_uniform(31)};
    } else if (name == "skewed" && size == 0) {
      const auto half = static_cast<int>(wanted_elements() / 2);
      const auto side = static_cast<int>(std::sqrt(half));
      extents = Rank == 1 ? Extents{half, 1} : Extents{side, side};
    }
    rows.push_back(extents[0]);
    columns.push_back(extents[1]);
    size += std::int64_t{extents[0]} * extents[1];
  }
  if constexpr (Rank == 1) {
    return {Exec(), rows};
  } else {
    return {Exec(), rows, columns};
  }
}

inline constexpr std::int64_t period = 1021;

/// The input at position n of the flat values, and the sum of those before it.
KOKKOS_INLINE_FUNCTION double input_at(std::int64_t n) { return static_cast<double>(n % period); }
KOKKOS_INLINE_FUNCTION double input_before(std::int64_t n) {
  const std::int64_t rest = n % period;
  const std::int64_t sum = n / period * (period * (period - 1) / 2) + rest * (rest - 1) / 2;
  return static_cast<double>(sum);
}

inline void set_input(const Kokkos::View<double*, Memory>& x) {
  Kokkos::parallel_for("bench::set_input", Indices(0, x.size()), KOKKOS_LAMBDA(std::int64_t n) { x(n) = input_at(n); });
}

/// Whether y = slope * input + constant everywhere.
inline bool is_affine_in_input(const Kokkos::View<double*, Memory>& y, double slope, double constant = 0) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check", Indices(0, y.size()),
      KOKKOS_LAMBDA(std::int64_t n, std::int64_t& count) { count += y(n) == slope * input_at(n) + constant ? 0 : 1; },
      wrong);
  return wrong == 0;
}

/// An input and an output of one shape. The flat peers work on the same memory, as plain Views.
template <class Input, class Output = Input>
struct Operands {
  Input x;
  Output y;

  explicit Operands(const typename Input::shape_type& shape) : x("x", shape), y("y", shape) { set_input(x.values()); }
};

/// The cached operands of a shape, with the output spoiled so that a benchmark cannot pass on another's work.
template <class Input, class Output = Input>
const Operands<Input, Output>& operands(const std::string& shape) {
  using Data = Operands<Input, Output>;
  // Given temporaries, GCC 13 warns that the result may dangle.
  const std::string key = "ragged " + shape;
  const auto make = [&] { return Data(make_shape<Input::ragged_rank>(shape)); };
  const Data& data = cached<Data>(key, make);
  Kokkos::deep_copy(data.y.values(), -1.0);
  return data;
}

}  // namespace trellis::bench::ragged
