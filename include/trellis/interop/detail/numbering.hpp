#pragma once

// Which scalar row of a sparse matrix each unknown of a batch is, and the reverse.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/launch.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis::detail {

template <class Space>
using Indices = Kokkos::View<const std::int64_t*, Space>;

inline constexpr std::int64_t no_unknown = -1;

struct BlockRowPlace {
  std::int64_t system;
  std::int64_t block_row;
};

struct UnknownRange {
  std::int64_t first = 0;
  std::int64_t end = 0;

  KOKKOS_FUNCTION bool holds(std::int64_t unknown) const { return unknown >= first && unknown < end; }
};

/// The unknowns that a block row is coupled to. In a periodic system of one or two block rows, some ranges coincide.
struct CoupledUnknowns {
  UnknownRange lower;
  UnknownRange diagonal;
  UnknownRange upper;

  CoupledUnknowns() = default;
  template <class Space>
  KOKKOS_FUNCTION CoupledUnknowns(const Structure<Space>& structure, BlockRowPlace place)
      : lower(beside(structure, place, -1)),
        diagonal(beside(structure, place, 0)),
        upper(beside(structure, place, 1)) {}

  KOKKOS_FUNCTION bool holds(std::int64_t unknown) const {
    return lower.holds(unknown) || diagonal.holds(unknown) || upper.holds(unknown);
  }

 private:
  template <class Space>
  KOKKOS_FUNCTION static UnknownRange beside(const Structure<Space>& structure, BlockRowPlace place, int side) {
    const std::int64_t j = neighbour_of(structure, place.system, place.block_row, side);
    if (j < 0) return {};
    const auto range = structure.unknowns(place.system, j);
    return {range.first, range.second};
  }
};

/// The row of a BlockTridiagonal that belongs to one unknown, indexed by unknown.
template <class Matrix>
class RowOfBlocks {
 public:
  using Scalar = typename Matrix::value_type;

  KOKKOS_FUNCTION RowOfBlocks(const Matrix& A, BlockRowPlace place, std::int64_t unknown)
      : span_(A.structure(), place),
        row_(unknown - span_.diagonal.first),
        lower_(A.lower(place.system, place.block_row)),
        diagonal_(A.diagonal(place.system, place.block_row)),
        upper_(A.upper(place.system, place.block_row)) {}

  KOKKOS_FUNCTION const CoupledUnknowns& span() const { return span_; }

  /// The sum of the blocks' entries, where blocks coincide.
  KOKKOS_FUNCTION Scalar operator[](std::int64_t unknown) const {
    Scalar sum(0);
    if (span_.lower.holds(unknown)) sum += lower_(row_, unknown - span_.lower.first);
    if (span_.diagonal.holds(unknown)) sum += diagonal_(row_, unknown - span_.diagonal.first);
    if (span_.upper.holds(unknown)) sum += upper_(row_, unknown - span_.upper.first);
    return sum;
  }

  KOKKOS_FUNCTION void clear() const {
    for (int c = 0; c < lower_.extent_int(1); ++c) lower_(row_, c) = Scalar(0);
    for (int c = 0; c < diagonal_.extent_int(1); ++c) diagonal_(row_, c) = Scalar(0);
    for (int c = 0; c < upper_.extent_int(1); ++c) upper_(row_, c) = Scalar(0);
  }

  /// Where blocks coincide, the one that is not a corner takes the value.
  KOKKOS_FUNCTION void add(std::int64_t unknown, Scalar value) const {
    if (span_.diagonal.holds(unknown)) {
      diagonal_(row_, unknown - span_.diagonal.first) += value;
    } else if (span_.lower.holds(unknown) && (unknown < span_.diagonal.first || !span_.upper.holds(unknown))) {
      lower_(row_, unknown - span_.lower.first) += value;
    } else {
      upper_(row_, unknown - span_.upper.first) += value;
    }
  }

 private:
  CoupledUnknowns span_;
  std::int64_t row_;
  typename Matrix::block_type lower_;
  typename Matrix::block_type diagonal_;
  typename Matrix::block_type upper_;
};

template <class Space>
struct Numbering {
  Structure<Space> structure;
  Indices<Space> rows;                               ///< By unknown.
  Kokkos::View<const BlockRowPlace*, Space> places;  ///< By unknown.
  Indices<Space> unknowns;                           ///< By row; no_unknown for a row that is left out.

  KOKKOS_FUNCTION std::int64_t num_rows() const { return static_cast<std::int64_t>(unknowns.extent(0)); }

  /// Columns past the last row, such as a distributed matrix's ghosts, are no unknowns.
  KOKKOS_FUNCTION std::int64_t unknown_of(std::int64_t column) const {
    return column < num_rows() ? unknowns(column) : no_unknown;
  }
};

/// The View in `Space`, copied only if it is elsewhere. Fences `exec`.
template <class Space, class Exec, class T, class From>
Kokkos::View<const T*, Space> fetched(const Exec& exec, const Kokkos::View<const T*, From>& from) {
  Kokkos::View<const T*, Space> result;
  if constexpr (std::same_as<Space, From>) {
    result = from;
  } else {
    const Kokkos::View<T*, Space> to(uninitialized_on<Space>(exec, from.label()), from.extent(0));
    Kokkos::deep_copy(exec, to, from);
    result = to;
  }
  exec.fence("trellis::SparseMap: copy a table");
  return result;
}

template <class Space, class Exec, class From>
Numbering<Space> fetched(const Exec& exec, const Numbering<From>& from) {
  return {Structure<Space>(exec, from.structure), fetched<Space>(exec, from.rows), fetched<Space>(exec, from.places),
          fetched<Space>(exec, from.unknowns)};
}

template <class T>
Kokkos::View<T*, Kokkos::HostSpace> host_table(const std::string& name, std::int64_t size) {
  return Kokkos::View<T*, Kokkos::HostSpace>(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "trellis::SparseMap::" + name),
      checked_length<T>("trellis::SparseMap", size));
}

/// Unknown k is row `rows[k]`, of `num_rows`. Needs one for each unknown, in range and without repeats.
inline Numbering<Kokkos::HostSpace> make_numbering(const Structure<Kokkos::HostSpace>& structure,
                                                   const std::vector<std::int64_t>& rows, std::int64_t num_rows) {
  const auto row_table = host_table<std::int64_t>("rows", structure.num_unknowns());
  const auto places = host_table<BlockRowPlace>("places", structure.num_unknowns());
  const auto unknowns = host_table<std::int64_t>("unknowns", num_rows);
  for (std::int64_t row = 0; row < num_rows; ++row) unknowns(row) = no_unknown;
  for (std::int64_t s = 0; s < structure.num_systems(); ++s) {
    for (std::int64_t i = 0; i < structure.num_block_rows(s); ++i) {
      const auto range = structure.unknowns(s, i);
      for (std::int64_t k = range.first; k < range.second; ++k) {
        row_table(k) = rows[static_cast<std::size_t>(k)];
        places(k) = {s, i};
        unknowns(row_table(k)) = k;
      }
    }
  }
  return {structure, row_table, places, unknowns};
}

inline std::vector<std::int64_t> rows_in_order(std::int64_t count) {
  std::vector<std::int64_t> rows(static_cast<std::size_t>(count));
  std::iota(rows.begin(), rows.end(), std::int64_t{0});
  return rows;
}

/// Throws if one of `rows` is not below `count` or comes twice. `where(k)` names position k of the list.
template <class Where>
void check_listed_rows(const char* call, const std::string& matrix, const char* kind,
                       const std::vector<std::int64_t>& rows, std::int64_t count, const Where& where) {
  std::vector<std::int64_t> listed_at(static_cast<std::size_t>(count), -1);
  for (std::int64_t k = 0; k < std::ssize(rows); ++k) {
    const std::int64_t row = rows[static_cast<std::size_t>(k)];
    if (row < 0 || row >= count) {
      throw_invalid_argument(call, where(k), " is ", kind, ' ', row, ", but ", matrix, " has ", count, ' ', kind, 's');
    }
    if (const std::int64_t before = std::exchange(listed_at[static_cast<std::size_t>(row)], k); before >= 0) {
      throw_invalid_argument(call, kind, ' ', row, " of ", matrix, " is listed twice: as ", where(before), " and as ",
                             where(k));
    }
  }
}

}  // namespace trellis::detail
