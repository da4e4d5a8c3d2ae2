// Arithmetic on every element, for any layouts. Nothing here touches padding. Nor does it allocate or fence, but to
// bring the tables of shapes that were built apart to the host. Operands that do not match throw std::invalid_argument
// before any work.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/aliasing.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/traverse.hpp>
#include <trellis/ragged/detail/zip.hpp>
#include <trellis/ragged/view.hpp>

namespace trellis {
namespace detail {

template <class T>
struct AddScaled {
  T alpha;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(T& y, const T& x) const { y += alpha * x; }
};

template <class T>
struct MultiplyBy {
  T factor;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(T& element, const T&) const { element *= factor; }
};

template <class Target, class Factors>
struct ScaleBlock {
  Target target;
  Factors factors;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, const typename Target::Form::Indices& index) const {
    target[block][index] *= factors[block];
  }
};

template <class Target, class Factors>
struct ScalePoint {
  Target target;
  Factors factors;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, const typename Target::Form::Indices& index) const {
    typename Factors::Form::Indices point{};
    for (int r = 0; r < Factors::Form::rank; ++r) point[r] = index[r];
    target[block][index] *= factors[block][point];
  }
};

}  // namespace detail

/// Sets every element to `value`.
template <detail::ExecutionSpace Exec, AnyRaggedView View>
void fill(const Exec& exec, const View& view, const typename View::non_const_value_type& value) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::fill: the execution space must be able to access the view");
  static_assert(detail::is_writable<View>, "trellis::fill: the view must not be const");
  detail::fill_view(exec, view, value);
}

/// y += alpha x. The two may be the same view, but must not otherwise overlap.
template <detail::ExecutionSpace Exec, AnyRaggedView X, AnyRaggedView Y>
void axpy(const Exec& exec, const typename Y::non_const_value_type& alpha, const X& x, const Y& y) {
  static_assert(detail::reaches_views<Exec, X, Y>, "trellis::axpy: the execution space must be able to access x and y");
  static_assert(std::is_same_v<typename Y::value_type, typename X::non_const_value_type>,
                "trellis::axpy: y must have the element type of x, and not be const");
  static_assert(detail::same_dimensions<X, Y>, "trellis::axpy: x and y must have the same ranks and fixed extents");
  detail::require_same_shape("trellis::axpy", x, y);
  detail::require_same_or_apart("trellis::axpy", x, y);
  detail::zip("trellis::axpy", exec, y, x, detail::AddScaled<typename Y::value_type>{alpha});
}

/// Multiplies every element by `factor`.
template <detail::ExecutionSpace Exec, AnyRaggedView View>
void scale(const Exec& exec, const View& view, const typename View::non_const_value_type& factor) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::scale: the execution space must be able to access the view");
  static_assert(detail::is_writable<View>, "trellis::scale: the view must not be const");
  detail::zip("trellis::scale", exec, view, view, detail::MultiplyBy<typename View::value_type>{factor});
}

/// Multiplies each block by its entry in `factors`, a View that is flat or shaped like the grid of blocks and
/// does not overlap `view`.
template <detail::ExecutionSpace Exec, AnyRaggedView View, detail::AnyView Factors>
void scale_blocks(const Exec& exec, const View& view, const Factors& factors) {
  static_assert(detail::reaches_views<Exec, View, Factors>,
                "trellis::scale_blocks: the execution space must be able to access the view and the factors");
  static_assert(detail::is_writable<View>, "trellis::scale_blocks: the view must not be const");
  const detail::Region region("trellis::scale_blocks");
  const auto list = detail::per_block(factors);
  detail::require_entry_per_block("trellis::scale_blocks", detail::quoted_label(factors), list.grid,
                                  view.shape().outer_extents());
  detail::require_apart("trellis::scale_blocks", view, factors);
  auto blocks = view.impl_blocks();
  detail::traverse("trellis::scale_blocks", exec, blocks,
                   detail::ScaleBlock<decltype(blocks), detail::PerBlockOf<Factors>>{blocks, list});
}

/// Multiplies each point's variables by that point's factor: view(b, i, j, v) *= factors(b, i, j), in any ranks. The
/// extents of `factors` must be the leading extents of `view`.
template <detail::ExecutionSpace Exec, AnyRaggedView View, AnyRaggedView Factors>
void scale_points(const Exec& exec, const View& view, const Factors& factors) {
  static_assert(detail::reaches_views<Exec, View, Factors>,
                "trellis::scale_points: the execution space must be able to access the view and the factors");
  static_assert(detail::is_writable<View>, "trellis::scale_points: the view must not be const");
  static_assert(Factors::outer_rank == View::outer_rank && Factors::block_rank <= View::block_rank,
                "trellis::scale_points: the factors must take the view's leading indices");
  const char* const call = "trellis::scale_points";
  const detail::Region region(call);
  auto blocks = view.impl_blocks();
  auto points = factors.impl_const_blocks();
  detail::require_same_grid(call, view, factors);
  bool known_to_match = false;
  if constexpr (Factors::block_rank == View::ragged_rank && Factors::ragged_rank == View::ragged_rank) {
    known_to_match = view.shape() == factors.shape();
  }
  for (std::int64_t block = 0; block < view.num_blocks() && !known_to_match; ++block) {
    for (int r = 0; r < Factors::block_rank; ++r) {
      if (view.extent(block, r) != factors.extent(block, r)) detail::throw_block_differs(call, block, view, factors);
    }
  }
  if constexpr (detail::same_dimensions<View, Factors>) detail::require_same_or_apart(call, view, factors);
  detail::traverse(call, exec, blocks, detail::ScalePoint<decltype(blocks), decltype(points)>{blocks, points});
}

}  // namespace trellis
