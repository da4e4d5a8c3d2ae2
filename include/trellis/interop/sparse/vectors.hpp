#pragma once

// Moves vectors between the order of a sparse matrix and that of a batch.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>

#include <trellis/interop/sparse/map.hpp>
#include <trellis/tridiagonal/arguments.hpp>

namespace trellis {
namespace detail {

/// Two Views of one of the solver's scalars, of rank 1 or 2 and in any layouts, of which the second can be written.
template <class From, class To>
concept VectorPair =
    AnyView<From> && SolverScalar<typename From::non_const_value_type> &&
    InputVector<From, typename From::non_const_value_type> && OutputVector<To, typename From::non_const_value_type>;

enum class Direction : std::uint8_t { gather, scatter };

inline std::uintptr_t address_of(const VectorInfo& v, std::int64_t row, std::int64_t column) {
  return v.address + static_cast<std::uintptr_t>((row * v.row_stride + column * v.column_stride) * v.value_bytes);
}

/// `sparse` has `rows` rows and `batch` has `unknowns`, both have equally many columns, and they share no element.
inline void check_mapped_vectors(const char* call, Direction direction, const VectorInfo& sparse, std::int64_t rows,
                                 const VectorInfo& batch, std::int64_t unknowns) {
  if (sparse.rows != rows) {
    throw_invalid_argument(call, sparse.name, " \"", sparse.label, "\" has ", sparse.rows,
                           " rows, but the map's sparse matrix has ", rows);
  }
  if (batch.rows != unknowns) {
    throw_invalid_argument(call, batch.name, " \"", batch.label, "\" has ", batch.rows, " rows, but the map has ",
                           unknowns, " unknowns");
  }
  // check_vectors compares vectors of one length, so it gets the longer one in pieces, if the two are near at all.
  const bool apart = unknowns == 0 || batch.columns == 0 ||
                     address_of(sparse, rows - 1, sparse.columns - 1) < batch.address ||
                     address_of(batch, unknowns - 1, batch.columns - 1) < sparse.address;
  VectorInfo piece = sparse;
  piece.rows = unknowns;
  const bool gathers = direction == Direction::gather;
  std::int64_t first = 0;
  do {
    piece.address = address_of(sparse, std::min(first, rows - unknowns), 0);
    check_vectors(call, "", unknowns, gathers ? piece : batch, gathers ? batch : piece, InPlace::forbidden);
    first += unknowns;
  } while (!apart && first < rows);
}

template <class Exec, class Space, class Scalar>
void move_rows(const Exec& exec, const char* label, Direction direction, const Indices<Space>& rows,
               const VectorAccess<const Scalar>& from, const VectorAccess<Scalar>& to) {
  const bool gathers = direction == Direction::gather;
  Kokkos::parallel_for(
      label, IndexRange<Exec>(exec, 0, static_cast<std::int64_t>(rows.extent(0))), KOKKOS_LAMBDA(std::int64_t unknown) {
        const std::int64_t source = gathers ? rows(unknown) : unknown;
        const std::int64_t target = gathers ? unknown : rows(unknown);
        for (std::int64_t c = 0; c < from.columns; ++c) to.values(target, c) = from.values(source, c);
      });
}

}  // namespace detail

/// Copies `from`, in the order of the sparse matrix, into `to`, in that of the batch. It is ordered on `exec`, and
/// neither allocates nor fences. Throws std::invalid_argument if the extents do not match or the vectors overlap.
template <detail::ExecutionSpace Exec, class Space, class From, class To>
  requires detail::VectorPair<From, To>
void gather(const Exec& exec, const SparseMap<Space>& map, const From& from, const To& to) {
  static_assert(detail::reaches_all<Exec, SparseMap<Space>, From, To>,
                "trellis::gather: the execution space must reach the memory of the map and both vectors");
  using Scalar = typename To::value_type;
  constexpr const char* call = "trellis::gather";
  detail::check_mapped_vectors(call, detail::Direction::gather, detail::vector_info("from", from), map.num_rows(),
                               detail::vector_info("to", to), map.structure().num_unknowns());
  detail::move_rows(exec, call, detail::Direction::gather, map.rows(), detail::vector_access<const Scalar>(from),
                    detail::vector_access<Scalar>(to));
}

/// The reverse of gather. Rows of `to` that are in no system keep their values.
template <detail::ExecutionSpace Exec, class Space, class From, class To>
  requires detail::VectorPair<From, To>
void scatter(const Exec& exec, const SparseMap<Space>& map, const From& from, const To& to) {
  static_assert(detail::reaches_all<Exec, SparseMap<Space>, From, To>,
                "trellis::scatter: the execution space must reach the memory of the map and both vectors");
  using Scalar = typename To::value_type;
  constexpr const char* call = "trellis::scatter";
  detail::check_mapped_vectors(call, detail::Direction::scatter, detail::vector_info("to", to), map.num_rows(),
                               detail::vector_info("from", from), map.structure().num_unknowns());
  detail::move_rows(exec, call, detail::Direction::scatter, map.rows(), detail::vector_access<const Scalar>(from),
                    detail::vector_access<Scalar>(to));
}

/// As above, between global fences.
template <class Space, class From, class To>
  requires detail::VectorPair<From, To>
void gather(const SparseMap<Space>& map, const From& from, const To& to) {
  detail::between_fences<Space>("trellis::gather", [&](const auto& exec) { trellis::gather(exec, map, from, to); });
}

template <class Space, class From, class To>
  requires detail::VectorPair<From, To>
void scatter(const SparseMap<Space>& map, const From& from, const To& to) {
  detail::between_fences<Space>("trellis::scatter", [&](const auto& exec) { trellis::scatter(exec, map, from, to); });
}

}  // namespace trellis
