// Conversion from and to nested std::vector, with one level for each index: nested[b][i][j] is view(b, i, j).
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/error.hpp>
#include <trellis/detail/view_alloc.hpp>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace trellis {
namespace detail {

template <class T, int Depth>
struct Nest : Nest<std::vector<T>, Depth - 1> {};
template <class T>
struct Nest<T, 0> : std::type_identity<T> {};

/// Calls visit(indices, entry) for the entries `Rank` levels down in `nested`, in row-major order. Before it goes into
/// a vector, it calls enter(level, vector).
template <int Level = 0, class Nested, class Index, int Rank, class Enter, class Visit>
void walk_nested(Nested& nested, IndexArray<Index, Rank> index, const Enter& enter, const Visit& visit) {
  enter(Level, nested);
  for (std::size_t i = 0; i < nested.size(); ++i) {
    index[Level] = static_cast<Index>(i);
    if constexpr (Level + 1 == Rank) {
      visit(index, nested[i]);
    } else {
      walk_nested<Level + 1>(nested[i], index, enter, visit);
    }
  }
}

/// The lengths of the first `Rank` levels, or -1 for a level that nothing reaches. Throws unless they are rectangular.
template <int Rank, class Nested, class Describe>
IndexArray<std::int64_t, Rank> measure_nested(const Nested& nested, const Describe& what) {
  IndexArray<std::int64_t, Rank> lengths{};
  for (std::int64_t& length : lengths.entries) length = -1;
  const auto enter = [&](int level, const auto& list) {
    const auto length = static_cast<std::int64_t>(list.size());
    if (lengths[level] >= 0 && lengths[level] != length) {
      throw_invalid_argument("trellis::from_vectors", what(), " is not rectangular: dimension ", level,
                             " has the lengths ", lengths[level], " and ", length);
    }
    lengths[level] = length;
  };
  walk_nested(nested, IndexArray<std::int64_t, Rank>{}, enter, [](const auto&, const auto&) {});
  return lengths;
}

/// A view that the host can read, complete on return.
template <class View>
auto readable_on_host(const View& view) {
  if constexpr (host_reaches<typename View::memory_space>) {
    Kokkos::fence("trellis: before reading on the host");
    return view;
  } else {
    return trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  }
}

}  // namespace detail

template <AnyRaggedView View>
using NestedVectors =
    typename detail::Nest<typename View::non_const_value_type, View::outer_rank + View::block_rank>::type;

/// A new ragged view of type `View` with the extents and values of `nested`, complete on return. Throws
/// std::invalid_argument if the grid or a block is not rectangular, or a length differs from a fixed extent.
template <AnyRaggedView View, detail::AllocationProperties Properties>
View from_vectors(const Properties& properties, const NestedVectors<View>& nested) {
  const char* const call = "trellis::from_vectors";
  const detail::Region region(call);
  using Form = typename View::impl_form;
  const IndexArray<std::int64_t, View::outer_rank> origin{};
  const auto pass = [](int, const auto&) {};
  auto grid = detail::measure_nested<View::outer_rank>(nested, [] { return "the grid of blocks"; });
  for (std::int64_t& length : grid.entries) length = std::max<std::int64_t>(length, 0);

  std::vector<int> extents;
  const auto fixed = Form::extents(detail::ShapeMap<View::ragged_rank>(), 0);
  detail::walk_nested(nested, origin, pass, [&](const auto& outer, const auto& block) {
    const std::int64_t number = detail::flatten(outer, grid);
    const auto lengths =
        detail::measure_nested<View::block_rank>(block, [&] { return detail::concatenate("block ", number); });
    for (int r = 0; r < View::block_rank; ++r) {
      if (r < View::ragged_rank) {
        extents.push_back(detail::checked_extent(call, number, r, std::max<std::int64_t>(lengths[r], 0)));
      } else if (lengths[r] >= 0 && lengths[r] != fixed[r]) {
        detail::throw_invalid_argument(call, "dimension ", r, " of block ", number, " has length ", lengths[r],
                                       ", but the fixed extent is ", fixed[r]);
      }
    }
  });

  const auto exec = detail::instance_of<typename View::execution_space>(properties);
  const typename View::non_const_type view(properties, View::shape_type::impl_from_checked(call, exec, grid, extents));
  const auto host = trellis::create_mirror_view(Kokkos::WithoutInitializing, view);
  exec.fence("trellis::from_vectors: before writing on the host");
  detail::walk_nested(nested, origin, pass, [&](const auto& outer, const auto& block) {
    const auto target = host.impl_blocks().on_host()[detail::flatten(outer, grid)];
    detail::walk_nested(block, typename Form::Indices{}, pass,
                        [&](const auto& index, const auto& value) { target[index] = value; });
  });
  if constexpr (!detail::host_reaches<typename View::memory_space>) {
    trellis::deep_copy(exec, view, host);
    exec.fence("trellis::from_vectors: release the mirror");
  }
  return view;
}

/// The elements as nested vectors, from any memory space. Fences everything. An empty vector has no place for the
/// extents below it, so a block of 0 by 5 converts back as 0 by 0.
template <AnyRaggedView View>
NestedVectors<View> to_vectors(const View& view) {
  const detail::Region region("trellis::to_vectors");
  const auto host = detail::readable_on_host(view);
  const auto blocks = host.impl_const_blocks().on_host();
  const auto grid = view.shape().outer_extents();
  const auto sized_by = [](const auto& extents) {
    return [extents](int level, auto& list) { list.resize(static_cast<std::size_t>(extents[level])); };
  };
  NestedVectors<View> nested;
  detail::walk_nested(
      nested, IndexArray<std::int64_t, View::outer_rank>{}, sized_by(grid), [&](const auto& outer, auto& block) {
        const std::int64_t number = detail::flatten(outer, grid);
        detail::walk_nested(block, typename View::impl_form::Indices{}, sized_by(blocks.extents(number)),
                            [&](const auto& index, auto&& value) { value = blocks[number][index]; });
      });
  return nested;
}

}  // namespace trellis
