#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/classify.hpp>
#include <trellis/ragged/detail/reduce_all.hpp>
#include <trellis/ragged/detail/scalar.hpp>
#include <trellis/ragged/view.hpp>

namespace trellis {

/// Elements a and b agree if they are equal, or if |a - b| <= absolute + relative * max(|a|, |b|) and that is finite.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

template <class Real, int OuterRank, int BlockRank>
struct Comparison {
  /// How many elements do not agree. NaN agrees with nothing.
  std::int64_t mismatches = 0;
  /// The largest |a - b|, NaN ranking above every number.
  Real largest_difference = 0;
  /// Where that is: among ties, the first in row-major order, whatever the layouts. `block` is -1 in empty views.
  std::int64_t block = -1;
  IndexArray<std::int64_t, OuterRank> outer_index{};
  IndexArray<int, BlockRank> index{};

  bool ok() const { return mismatches == 0; }
};

namespace detail {

template <class Real, int Rank>
struct WorstDifference {
  struct value_type {
    std::int64_t mismatches;
    std::int64_t block;
    Real difference;
    IndexArray<int, Rank> index;
  };

  KOKKOS_FUNCTION explicit WorstDifference(value_type&) {}
  KOKKOS_FUNCTION void init(value_type& worst) const { worst = {0, -1, -1, {}}; }
  KOKKOS_FUNCTION void join(value_type& worst, const value_type& other) const {
    const std::int64_t mismatches = worst.mismatches + other.mismatches;
    if (is_worse(other, worst)) worst = other;
    worst.mismatches = mismatches;
  }

  KOKKOS_FUNCTION static bool is_worse(const value_type& a, const value_type& b) {
    if (exceeds(a.difference, b.difference)) return true;
    if (exceeds(b.difference, a.difference)) return false;
    if (a.block != b.block) return a.block < b.block;
    for (int r = 0; r < Rank; ++r) {
      if (a.index[r] != b.index[r]) return a.index[r] < b.index[r];
    }
    return false;
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION typename MagnitudeType<T>::type distance_between(const T& a, const T& b) {
  if constexpr (std::is_integral_v<T>) {
    // Exact in unsigned arithmetic, where the signed difference could overflow.
    return static_cast<double>(static_cast<std::uint64_t>(a < b ? b : a) - static_cast<std::uint64_t>(a < b ? a : b));
  } else {
    return absolute_value(a - b);
  }
}

template <class A, class B, class Reducer>
struct DifferenceAt {
  A a;
  B b;
  Tolerance tolerance;

  KOKKOS_FORCEINLINE_FUNCTION typename Reducer::value_type operator()(std::int64_t block,
                                                                      const typename A::Form::Indices& index) const {
    const auto x = a[block][index];
    const auto y = b[block][index];
    if (x == y && !(assumes_finite && (tests_nan(x) || tests_nan(y)))) return {0, block, 0, index};
    const auto difference = distance_between(x, y);
    const auto larger = static_cast<double>(Kokkos::max(absolute_value(x), absolute_value(y)));
    const double allowed = tolerance.absolute + tolerance.relative * larger;
    // A processor that flushes to zero finds no difference between the smallest numbers.
    const bool agree = tests_finite(difference) && static_cast<double>(difference) <= allowed && allowed > 0;
    return {agree ? 0 : 1, block, difference, index};
  }
};

}  // namespace detail

/// Compares two views element by element, in any layouts, and fences `exec` to return the result. Throws
/// std::invalid_argument if the shapes differ or a tolerance is negative or NaN.
template <detail::ExecutionSpace Exec, AnyRaggedView A, AnyRaggedView B>
  requires detail::Numeric<A>
[[nodiscard]] Comparison<detail::Magnitude<A>, A::outer_rank, A::block_rank> compare(const Exec& exec, const A& a,
                                                                                     const B& b,
                                                                                     const Tolerance& tolerance = {}) {
  static_assert(detail::reaches_views<Exec, A, B>,
                "trellis::compare: the execution space must be able to access both views");
  static_assert(
      detail::same_dimensions<A, B> && std::is_same_v<typename A::const_value_type, typename B::const_value_type>,
      "trellis::compare: both views must have the same element type, ranks and fixed extents");
  const char* const call = "trellis::compare";
  const detail::Region region(call);
  detail::require_same_shape(call, a, b);
  const auto invalid = [](const double& limit) { return detail::tests_nan(limit) || limit < 0; };
  if (invalid(tolerance.absolute) || invalid(tolerance.relative)) {
    detail::throw_invalid_argument(call, "the tolerances must be at least 0, but are ", tolerance.absolute, " and ",
                                   tolerance.relative);
  }
  if (a.size() == 0) return {};
  using Reducer = detail::WorstDifference<detail::Magnitude<A>, A::block_rank>;
  auto first = a.impl_const_blocks();
  auto second = b.impl_const_blocks();
  const auto worst = detail::reduce_all<Reducer>(
      call, exec, first, detail::DifferenceAt<decltype(first), decltype(second), Reducer>{first, second, tolerance});
  return {worst.mismatches, worst.difference, worst.block, detail::unflatten(worst.block, a.shape().outer_extents()),
          worst.index};
}

}  // namespace trellis
