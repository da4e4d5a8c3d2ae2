#pragma once

// Moves vectors between the order of a sparse matrix and that of a batch.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/interop/sparse/map.hpp>
#include <trellis/tridiagonal/arguments.hpp>

namespace trellis {
namespace detail {

/// Two vectors of one of the solver's scalars, of which the second can be written.
template <class From, class To>
concept VectorPair =
    SolverScalar<typename From::non_const_value_type> && InputVector<From, typename From::non_const_value_type> &&
    OutputVector<To, typename From::non_const_value_type>;

enum class Direction : std::uint8_t { gather, scatter };

/// One vector has the rows of the map's matrix and the other fits its structure, and they pass check_apart.
template <class Space>
void check_mapped_vectors(const char* call, Direction direction, const SparseMap<Space>& map, const VectorInfo& from,
                          const VectorInfo& to) {
  const VectorInfo& sparse = direction == Direction::gather ? from : to;
  const VectorInfo& batch = direction == Direction::gather ? to : from;
  if (sparse.rows != map.num_rows()) {
    throw_invalid_argument(call, sparse.name, " \"", sparse.label, "\" has ", sparse.rows,
                           " rows, but the map's sparse matrix has ", map.num_rows());
  }
  check_block_extents(call, "the map", nullptr, vector_shape(map.structure()), batch);
  if (batch.rows != map.structure().num_unknowns()) {
    throw_invalid_argument(call, batch.name, " \"", batch.label, "\" has ", batch.rows, " rows, but the map has ",
                           map.structure().num_unknowns(), " unknowns");
  }
  check_blocks_if_ragged(call, "SparseMap", map.structure(), batch);
  check_apart(call, from, to, InPlace::forbidden);
}

template <class Exec, class Space, class Scalar>
void move_rows(const Exec& exec, const char* label, Direction direction, const SparseMap<Space>& map,
               const VectorAccess<const Scalar>& from, const VectorAccess<Scalar>& to) {
  const bool gathers = direction == Direction::gather;
  const Indices<Space> rows = map.rows();
  const Kokkos::View<const BlockRowPlace*, Space> places = map.impl_numbering().places;
  const std::int64_t block_row_gap = gathers ? to.block_row_gap : from.block_row_gap;
  const Spacing displacement = gathers ? to.displacement : from.displacement;
  const bool has_gaps =
      block_row_gap != 0 || displacement.step != 0 || displacement.gap != 0 || displacement.table != nullptr;
  range_for(
      label, exec, static_cast<std::int64_t>(rows.extent(0)), KOKKOS_LAMBDA(std::int64_t unknown) {
        const BlockRowPlace place = has_gaps ? places(unknown) : BlockRowPlace{0, 0};
        const std::int64_t gaps = place.block_row * block_row_gap + displacement[place.system];
        const std::int64_t source =
            gathers ? rows(unknown) * from.values.row_stride : unknown * from.values.row_stride + gaps;
        const std::int64_t target =
            gathers ? unknown * to.values.row_stride + gaps : rows(unknown) * to.values.row_stride;
        for (std::int64_t c = 0; c < from.columns; ++c) {
          to.values.data[target + c * to.values.column_stride] =
              from.values.data[source + c * from.values.column_stride];
        }
      });
}

template <class Exec, class Space, class From, class To>
void check_and_move(const Exec& exec, const char* call, Direction direction, const SparseMap<Space>& map,
                    const From& from, const To& to) {
  using Scalar = typename To::value_type;
  const Region region(call);
  check_mapped_vectors(call, direction, map, vector_info("from", from), vector_info("to", to));
  move_rows(exec, call, direction, map, vector_access<const Scalar>(from), vector_access<Scalar>(to));
}

}  // namespace detail

/// Copies `from`, in the order of the sparse matrix, into `to`, in that of the batch. It is ordered on `exec`, and
/// neither allocates nor fences. Throws std::invalid_argument if the extents do not match or the vectors overlap.
template <detail::ExecutionSpace Exec, class Space, class From, class To>
  requires detail::VectorPair<From, To>
void gather(const Exec& exec, const SparseMap<Space>& map, const From& from, const To& to) {
  static_assert(detail::reaches_all<Exec, SparseMap<Space>, From, To>,
                "trellis::gather: the execution space must reach the memory of the map and both vectors");
  static_assert(detail::AnyView<From>, "trellis::gather: only the vector in the batch's order may be a block_vector");
  detail::check_and_move(exec, "trellis::gather", detail::Direction::gather, map, from, to);
}

/// The reverse of gather. Rows of `to` that are in no system keep their values.
template <detail::ExecutionSpace Exec, class Space, class From, class To>
  requires detail::VectorPair<From, To>
void scatter(const Exec& exec, const SparseMap<Space>& map, const From& from, const To& to) {
  static_assert(detail::reaches_all<Exec, SparseMap<Space>, From, To>,
                "trellis::scatter: the execution space must reach the memory of the map and both vectors");
  static_assert(detail::AnyView<To>, "trellis::scatter: only the vector in the batch's order may be a block_vector");
  detail::check_and_move(exec, "trellis::scatter", detail::Direction::scatter, map, from, to);
}

/// As above, between global fences.
template <class Space, class From, class To>
  requires detail::VectorPair<From, To>
void gather(const SparseMap<Space>& map, const From& from, const To& to) {
  detail::fenced<Space>("trellis::gather", [&](const auto& exec) { trellis::gather(exec, map, from, to); });
}

template <class Space, class From, class To>
  requires detail::VectorPair<From, To>
void scatter(const SparseMap<Space>& map, const From& from, const To& to) {
  detail::fenced<Space>("trellis::scatter", [&](const auto& exec) { trellis::scatter(exec, map, from, to); });
}

}  // namespace trellis
