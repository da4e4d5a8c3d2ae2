#pragma once

// The calls that make a Structure. Each make_structure builds it in the memory space of `exec` and in parallel, after
// earlier work there, which may be filling the sizes. Each allocates, and fences the instance. It throws
// std::invalid_argument for a negative size or totals that do not fit 64 bits, naming the system, the block row and the
// size.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <vector>

#include <trellis/detail/fenced.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/tridiagonal/detail/structure.hpp>

namespace trellis {

/// `systems` systems of `block_rows` blocks of one size. Neither allocates nor fences. Throws std::invalid_argument
/// for a negative argument, or totals that do not fit 64 bits.
template <detail::ExecutionSpace Exec>
Structure<typename Exec::memory_space> make_uniform_structure(const Exec& /*exec*/, std::int64_t systems,
                                                              std::int64_t block_rows, std::int64_t block_size,
                                                              Boundary boundary = Boundary::open) {
  using Space = typename Exec::memory_space;
  detail::check_uniform_batch(systems, block_rows, block_size, boundary);
  const int rows = static_cast<int>(block_rows);
  const int couplings = boundary == Boundary::periodic ? rows : std::max(rows - 1, 0);
  const int n = static_cast<int>(block_size);
  const auto off_diagonal = Shape<2, Space>::uniform(systems * couplings, n, n);
  return Structure<Space>(
      detail::BatchShapes<Space>{Shape<1, Space>::uniform(systems, rows), Shape<1, Space>::uniform(systems, couplings),
                                 Shape<1, Space>::uniform(systems * rows, n), off_diagonal,
                                 Shape<2, Space>::uniform(systems * rows, n, n), off_diagonal, boundary});
}

template <detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
Structure<typename Exec::memory_space> make_uniform_structure(std::int64_t systems, std::int64_t block_rows,
                                                              std::int64_t block_size,
                                                              Boundary boundary = Boundary::open) {
  return make_uniform_structure(Exec(), systems, block_rows, block_size, boundary);
}

namespace detail {

inline constexpr const char* structure_call = "trellis::make_structure";

/// The systems of a grid of block rows, whose last index is the block row.
template <int Rank>
ShapeMap<1> systems_of(IndexArray<std::int64_t, Rank> grid) {
  const std::int64_t rows = std::exchange(grid[Rank - 1], 1);
  check_block_rows(rows);
  const int length = static_cast<int>(rows);
  return uniform_map<1>(structure_call, checked_count(structure_call, grid), &length);
}

/// `sizes` is a std::vector or a View.
template <class Exec, class Sizes>
Structure<typename Exec::memory_space> structure_from(const Exec& exec, const ShapeMap<1>& rows, const Sizes& sizes,
                                                      Boundary boundary) {
  using Space = typename Exec::memory_space;
  const CopiedList here = list_in<Space>(exec, sizes);
  return Structure<Space>(build_shapes(exec, {rows, here.list}, boundary));
}

template <class T>
concept SizeLists = AnyRaggedView<T> && Integer<typename T::value_type> && T::block_rank == 1;

template <class T>
concept SizeView = IntegerView<T> && T::rank() >= 1 && T::rank() <= 3;

template <class T>
inline constexpr bool is_state_shape = false;
template <int OuterRank, class Memory, bool Managed>
inline constexpr bool is_state_shape<BasicShape<1, OuterRank, Memory, Managed>> = true;

template <class T>
concept Sizes = SizeLists<T> || SizeView<T> || is_state_shape<T> || IntegerVector<T> ||
                (IntegerVector<typename T::value_type> && std::same_as<T, std::vector<typename T::value_type>>) ||
                std::convertible_to<T, std::vector<int>> || std::convertible_to<T, std::vector<std::vector<int>>>;

}  // namespace detail

/// A batch in which system s has the block sizes `sizes[s]`.
template <detail::ExecutionSpace Exec, detail::Integer Integer = int>
Structure<typename Exec::memory_space> make_structure(const Exec& exec, const std::vector<std::vector<Integer>>& sizes,
                                                      Boundary boundary = Boundary::open) {
  const detail::Region region(detail::structure_call);
  std::vector<std::size_t> rows(sizes.size());
  std::ranges::transform(sizes, rows.begin(), &std::vector<Integer>::size);
  using Rows = Shape<1, typename Exec::memory_space>;
  const Rows lengths = Rows::impl_build(detail::structure_call, exec, {{std::ssize(rows)}}, rows);
  std::vector<Integer> flat;
  flat.reserve(static_cast<std::size_t>(lengths.size()));
  for (const std::vector<Integer>& system : sizes) flat.insert(flat.end(), system.begin(), system.end());
  return detail::structure_from(exec, lengths.impl_map(), flat, boundary);
}

/// One system with the given block sizes.
template <detail::ExecutionSpace Exec, detail::Integer Integer = int>
Structure<typename Exec::memory_space> make_structure(const Exec& exec, const std::vector<Integer>& sizes,
                                                      Boundary boundary = Boundary::open) {
  const detail::Region region(detail::structure_call);
  return detail::structure_from(exec, detail::systems_of<1>({{std::ssize(sizes)}}), sizes, boundary);
}

/// A system for each block of `sizes`, in any layout and space.
template <detail::ExecutionSpace Exec, detail::SizeLists Sizes>
Structure<typename Exec::memory_space> make_structure(const Exec& exec, const Sizes& sizes,
                                                      Boundary boundary = Boundary::open) {
  using Space = typename Exec::memory_space;
  const detail::Region region(detail::structure_call);
  if constexpr (detail::is_packed<Sizes> && detail::reaches<Exec, typename Sizes::memory_space>) {
    const auto list = detail::integer_list<typename Sizes::non_const_value_type>(sizes.data(), sizes.size());
    return Structure<Space>(detail::build_shapes(exec, {sizes.shape().impl_map(), list}, boundary));
  } else {
    const RaggedView<typename Sizes::non_const_data_type, Space, Outer<Sizes::outer_rank>> packed(
        Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "trellis::make_structure::sizes"), sizes.shape());
    trellis::deep_copy(exec, packed, sizes);
    return make_structure(exec, packed, boundary);
  }
}

/// From a View of (system, block row), in any layout and space. One of rank 1 is one system, and in one of rank 3 the
/// systems are numbered row-major.
template <detail::ExecutionSpace Exec, detail::SizeView Sizes>
Structure<typename Exec::memory_space> make_structure(const Exec& exec, const Sizes& sizes,
                                                      Boundary boundary = Boundary::open) {
  const detail::Region region(detail::structure_call);
  return detail::structure_from(exec, detail::systems_of(detail::per_block(sizes).grid), sizes, boundary);
}

/// From the shape of a ragged state, which has a block for each block row. Its outer indices are as those of the View
/// above, and the state then serves as a vector.
template <detail::ExecutionSpace Exec, int OuterRank, class Memory, bool Managed>
Structure<typename Exec::memory_space> make_structure(const Exec& exec,
                                                      const BasicShape<1, OuterRank, Memory, Managed>& state,
                                                      Boundary boundary = Boundary::open) {
  using Space = typename Exec::memory_space;
  const detail::Region region(detail::structure_call);
  const detail::ShapeMap<1> rows = detail::systems_of(state.outer_extents());
  if (state.is_uniform())
    return make_uniform_structure(exec, rows.num_blocks, rows.largest, state.impl_map().uniform_size, boundary);
  const auto offsets =
      detail::list_in<Space, Memory>(exec, detail::integer_list(state.offsets_data(), state.num_blocks() + 1));
  return Structure<Space>(detail::build_shapes(exec, {rows, offsets.list, true}, boundary));
}

template <detail::ExecutionSpace Exec, class Other>
  requires(!detail::Sizes<Other>)
Structure<typename Exec::memory_space> make_structure(const Exec& /*exec*/, const Other& /*sizes*/,
                                                      Boundary /*boundary*/ = Boundary::open) {
  static_assert(detail::Sizes<Other>,
                "trellis::make_structure: the sizes must be integers, in a std::vector, nested vectors, a View of "
                "(system, block row) or a RaggedView<int*>; or the shape() of a ragged state");
  return {};
}

/// As above, on the default execution space. Fences.
template <class Sizes>
  requires(!detail::ExecutionSpace<Sizes>)
Structure<> make_structure(const Sizes& sizes, Boundary boundary = Boundary::open) {
  return detail::fenced<Kokkos::DefaultExecutionSpace>(
      detail::structure_call, [&](const auto& exec) { return make_structure(exec, sizes, boundary); });
}

}  // namespace trellis
