#pragma once

// Makes this rank's part of a matrix from three arrays that exist already, with no copy.

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <trellis/distributed/wrapped.hpp>
#include <trellis/tridiagonal/wrap.hpp>
#include <trellis/tridiagonal/wrap_grid.hpp>

namespace trellis {
namespace detail::ranks {

inline constexpr const char* wrap_call = "trellis::distributed::wrap_matrix";

template <class Lower, class Diagonal, class Upper, class Local = Wrapped<Lower, Diagonal, Upper>>
using SpreadWrapped = distributed::BlockTridiagonal<typename Local::value_type, typename Local::array_layout,
                                                    typename Local::memory_space>;

/// Each block that crosses a border on `side` is in the array. `axes` are those of a View; a ragged view counts all its
/// blocks as block rows.
template <class Array, class Space>
void check_ends(const char* call, const distributed::Structure<Space>& structure, int side, const Array& array,
                const Axes& axes, std::int64_t block_rows) {
  const Shape<2, Space>& ends = side < 0 ? structure.impl_parts().before : structure.impl_parts().after;
  const auto refuse = [&](const auto&... cause) {
    throw_invalid_argument(call, side < 0 ? "lower \"" : "upper \"", array.label(), "\" ", cause...);
  };
  if (ends.size() == 0) return;
  if (axes[1].extent != block_rows)
    refuse("has ", axes[1].extent, " blocks, but needs ", block_rows, ": its end blocks couple to another range");
  for (std::int64_t s = 0; s < ends.num_blocks(); ++s) {
    const int rows = ends.extent(s, 0);
    const int columns = ends.extent(s, 1);
    if (rows == 0 || columns == 0) continue;
    if constexpr (AnyRaggedView<Array>) {
      const std::int64_t block = structure.local().block_row_index(s, side < 0 ? 0 : structure.num_block_rows(s) - 1);
      if (array.extent(block, 0) != rows || array.extent(block, 1) != columns)
        refuse("has ", array.extent(block, 0), " x ", array.extent(block, 1), " at the end of system ", s,
               ", but needs ", rows, " x ", columns);
    } else if (axes[3].extent < columns) {
      refuse("has blocks of ", axes[3].extent, " columns, but the end of system ", s, " needs ", columns);
    }
  }
}

/// Collective. wrap_local() is the one-node call, for open systems.
template <class Result, class Space, class Lower, class Diagonal, class Upper, class AxesOf, class WrapLocal>
Result wrap(const char* call, const distributed::Structure<Space>& structure, const Lower& lower,
            const Diagonal& diagonal, const Upper& upper, const AxesOf& axes_of, const WrapLocal& wrap_local) {
  Result result;
  const auto work = [&] {
    result = Result(distributed::Structure<typename Result::memory_space>(structure), wrap_local());
    check_ends(call, structure, -1, lower, axes_of(lower), axes_of(diagonal)[1].extent);
    check_ends(call, structure, 1, upper, axes_of(upper), axes_of(diagonal)[1].extent);
  };
  together(*ranges_of(call, structure), call, {}, std::cref(work));
  return result;
}

}  // namespace detail::ranks

namespace distributed {

// Each of these is collective, and takes the arrays that the call of the same name takes on one node, for this rank's
// block rows. `lower` and `upper` have a block for each block row: the end blocks couple to the neighbouring ranges, or
// are the corners of a ring, and otherwise are never touched. What one rank gets wrong is thrown on all.

/// For a structure that exists. Views are padded to its longest range and largest block, which those at its borders
/// must not exceed.
template <class Space, class Lower, class Diagonal, class Upper>
  requires(detail::AnyView<Lower> && detail::AnyView<Diagonal> && detail::AnyView<Upper>) ||
          (AnyRaggedView<Lower> && AnyRaggedView<Diagonal> && AnyRaggedView<Upper>)
detail::ranks::SpreadWrapped<Lower, Diagonal, Upper> wrap_matrix(const Structure<Space>& structure, const Lower& lower,
                                                                 const Diagonal& diagonal, const Upper& upper,
                                                                 const WrapOptions& options = {}) {
  const detail::Region region(detail::ranks::wrap_call);
  const auto axes_of = [&]<class Array>(const Array& array) {
    if constexpr (AnyRaggedView<Array>) {
      detail::Axes axes{};
      axes[1].extent = array.num_blocks();
      return axes;
    } else {
      return detail::block_array(array, options.order).axes;
    }
  };
  return detail::ranks::wrap<detail::ranks::SpreadWrapped<Lower, Diagonal, Upper>>(
      detail::ranks::wrap_call, structure, lower, diagonal, upper, axes_of, [&] {
        detail::check_boundary(structure.boundary(), options);
        return trellis::wrap_matrix(structure.local(), lower, diagonal, upper, {Boundary::open, options.order});
      });
}

/// Makes the structure too, from the extents of Views, as make_structure does.
template <detail::ExecutionSpace Exec, detail::AnyView Lower, detail::AnyView Diagonal, detail::AnyView Upper>
detail::ranks::SpreadWrapped<Lower, Diagonal, Upper> wrap_matrix(const Exec& exec, MPI_Comm communicator,
                                                                 const Lower& lower, const Diagonal& diagonal,
                                                                 const Upper& upper, const WrapOptions& options = {},
                                                                 const MessageOptions& messages = {}) {
  const detail::Region region(detail::ranks::wrap_call);
  const auto structure = detail::ranks::spread(exec, communicator, messages, options.boundary, [&] {
    return trellis::wrap_matrix(lower, diagonal, upper, {Boundary::open, options.order}).structure();
  });
  return distributed::wrap_matrix(structure, lower, diagonal, upper, options);
}

/// The lines along `axis` of a grid that the communicator's ranks divide along that axis alone, in rank order. Makes
/// the structure, as make_structure does.
template <int Dimensions, detail::ExecutionSpace Exec, detail::GridView<Dimensions, 2> Lower,
          detail::GridView<Dimensions, 2> Diagonal, detail::GridView<Dimensions, 2> Upper>
detail::ranks::SpreadWrapped<Lower, Diagonal, Upper> wrap_grid(const Exec& exec, MPI_Comm communicator,
                                                               const Lower& lower, const Diagonal& diagonal,
                                                               const Upper& upper, int axis,
                                                               const WrapOptions& options = {},
                                                               const MessageOptions& messages = {}) {
  constexpr const char* call = "trellis::distributed::wrap_grid";
  const detail::Region region(call);
  const auto wrap_local = [&] {
    return trellis::wrap_grid<Dimensions>(lower, diagonal, upper, axis, {Boundary::open, options.order});
  };
  const auto axes_of = [&](const auto& array) {
    return detail::lines_of(call, detail::grid_array<Dimensions>(array), axis).axes;
  };
  return detail::ranks::wrap<detail::ranks::SpreadWrapped<Lower, Diagonal, Upper>>(
      call,
      detail::ranks::spread(exec, communicator, messages, options.boundary, [&] { return wrap_local().structure(); }),
      lower, diagonal, upper, axes_of, wrap_local);
}

}  // namespace distributed
}  // namespace trellis
