// Dot products and norms of all elements of a ragged view, in any layouts. Each fences `exec` to return its result,
// allocates nothing, and lets NaN through. Single precision is summed in double, and rounded once at the end.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/classify.hpp>
#include <trellis/ragged/detail/reduce_all.hpp>
#include <trellis/ragged/detail/scalar.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>

namespace trellis {
namespace detail {

template <class View>
using WideMagnitude = Wide<Magnitude<View>>;

struct ConjugateProduct {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Wide<T> operator()(const T& x, const T& y) const {
    if constexpr (is_kokkos_complex<T>) {
      return Kokkos::conj(Wide<T>(x)) * Wide<T>(y);
    } else {
      return static_cast<Wide<T>>(Wide<T>(x) * Wide<T>(y));
    }
  }
};

struct MagnitudeOf {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(const T& x, const T&) const {
    return absolute_value(Wide<T>(x));
  }
};

struct SquareOf {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(const T& x, const T&) const {
    return squared_magnitude(Wide<T>(x));
  }
};

template <class Real>
struct ScaledSquare {
  Real factor;
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const T& x, const T&) const {
    return squared_magnitude(opaque(absolute_value(Wide<T>(x)) * factor));
  }
};

/// Kokkos::Max would drop a NaN.
template <class Real>
struct LargestMagnitude {
  using value_type = Real;
  KOKKOS_FUNCTION explicit LargestMagnitude(Real&) {}
  KOKKOS_FUNCTION void init(Real& largest) const { largest = 0; }
  KOKKOS_FUNCTION void join(Real& largest, const Real& value) const {
    if (exceeds(value, largest)) largest = value;
  }
};

template <class Source, class Real>
struct InteriorSquare {
  using Indices = typename Source::Form::Indices;
  Source blocks;
  Indices ghosts;

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(std::int64_t block, const Indices& index) const {
    const Indices extents = blocks.extents(block);
    for (int r = 0; r < Source::Form::rank; ++r) {
      if (index[r] < ghosts[r] || index[r] >= extents[r] - ghosts[r]) return 0;
    }
    return squared_magnitude(Wide<std::remove_const_t<typename Source::value_type>>(blocks[block][index]));
  }
};

}  // namespace detail

/// The sum of conj(x) y. Throws std::invalid_argument if the shapes differ.
template <detail::ExecutionSpace Exec, AnyRaggedView X, AnyRaggedView Y>
  requires detail::Numeric<X>
[[nodiscard]] typename X::non_const_value_type dot(const Exec& exec, const X& x, const Y& y) {
  static_assert(detail::reaches_views<Exec, X, Y>, "trellis::dot: the execution space must be able to access x and y");
  static_assert(
      detail::same_dimensions<X, Y> && std::is_same_v<typename X::const_value_type, typename Y::const_value_type>,
      "trellis::dot: x and y must have the same element type, ranks and fixed extents");
  detail::require_same_shape("trellis::dot", x, y);
  using Value = typename X::non_const_value_type;
  return static_cast<Value>(
      detail::zip_reduce<Kokkos::Sum<detail::Wide<Value>>>("trellis::dot", exec, x, y, detail::ConjugateProduct()));
}

/// The sum of the magnitudes.
template <detail::ExecutionSpace Exec, AnyRaggedView View>
  requires detail::Numeric<View>
[[nodiscard]] detail::Magnitude<View> norm1(const Exec& exec, const View& view) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::norm1: the execution space must be able to access the view");
  return static_cast<detail::Magnitude<View>>(detail::zip_reduce<Kokkos::Sum<detail::WideMagnitude<View>>>(
      "trellis::norm1", exec, view, view, detail::MagnitudeOf()));
}

/// The largest magnitude, or zero if there are no elements.
template <detail::ExecutionSpace Exec, AnyRaggedView View>
  requires detail::Numeric<View>
[[nodiscard]] detail::Magnitude<View> norm_inf(const Exec& exec, const View& view) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::norm_inf: the execution space must be able to access the view");
  return static_cast<detail::Magnitude<View>>(detail::zip_reduce<detail::LargestMagnitude<detail::WideMagnitude<View>>>(
      "trellis::norm_inf", exec, view, view, detail::MagnitudeOf()));
}

/// The Euclidean norm. Where the squares overflow or underflow, it goes over the elements again, scaled.
template <detail::ExecutionSpace Exec, AnyRaggedView View>
  requires detail::Numeric<View>
[[nodiscard]] detail::Magnitude<View> norm2(const Exec& exec, const View& view) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::norm2: the execution space must be able to access the view");
  using Result = detail::Magnitude<View>;
  using Real = detail::WideMagnitude<View>;
  using Sum = Kokkos::Sum<Real>;
  const detail::Region region("trellis::norm2");
  const Real squares = detail::zip_reduce<Sum>("trellis::norm2", exec, view, view, detail::SquareOf());
  using Limits = std::numeric_limits<Real>;
  // Each square that underflows is off by less than the smallest normal number, even if it is flushed to zero.
  constexpr Real least_mean = Limits::min() / Limits::epsilon();
  if (detail::tests_finite(squares) && squares >= least_mean * static_cast<Real>(view.size())) {
    return static_cast<Result>(std::sqrt(squares));
  }
  const Result largest = trellis::norm_inf(exec, view);
  if (!detail::tests_finite(largest) || largest == 0) return largest;
  // A power of two that is normal, as its reciprocal is.
  const Real factor =
      std::ldexp(Real(1), -std::clamp(std::ilogb(largest), Limits::min_exponent, -Limits::min_exponent));
  const Real scaled = detail::zip_reduce<Sum>("trellis::norm2", exec, view, view, detail::ScaledSquare<Real>{factor});
  return static_cast<Result>(detail::opaque(std::sqrt(scaled)) / factor);
}

/// The sum of the squared magnitudes.
template <detail::ExecutionSpace Exec, AnyRaggedView View>
  requires detail::Numeric<View>
[[nodiscard]] detail::Magnitude<View> sum_of_squares(const Exec& exec, const View& view) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::sum_of_squares: the execution space must be able to access the view");
  return static_cast<detail::Magnitude<View>>(detail::zip_reduce<Kokkos::Sum<detail::WideMagnitude<View>>>(
      "trellis::sum_of_squares", exec, view, view, detail::SquareOf()));
}

/// The same over the interior of each block: ghosts[r] layers at both ends of dimension r are left out, and never read.
/// There is a width for every dimension, fixed ones too. Throws std::invalid_argument if a width is negative.
template <detail::ExecutionSpace Exec, AnyRaggedView View, std::size_t Widths>
  requires detail::Numeric<View>
[[nodiscard]] detail::Magnitude<View> sum_of_squares(const Exec& exec, const View& view, const int (&ghosts)[Widths]) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::sum_of_squares: the execution space must be able to access the view");
  static_assert(Widths == std::size_t{View::block_rank},
                "trellis::sum_of_squares: give a ghost width for each dimension of a block");
  using Real = detail::WideMagnitude<View>;
  const char* const call = "trellis::sum_of_squares";
  const detail::Region region(call);
  IndexArray<int, View::block_rank> widths{};
  for (int r = 0; r < View::block_rank; ++r) widths[r] = ghosts[r];
  for (const int width : ghosts) {
    if (width < 0) detail::throw_invalid_argument(call, "a ghost width is negative: ", detail::listed(widths));
  }
  auto blocks = view.impl_const_blocks();
  return static_cast<detail::Magnitude<View>>(detail::reduce_all<Kokkos::Sum<Real>>(
      call, exec, blocks, detail::InteriorSquare<decltype(blocks), Real>{blocks, widths}));
}

}  // namespace trellis
