#pragma once

// One rank's share of partial pivoting in natural order. Its piece of a system has the block rows
//
//     0          the carry: the block row before its range, as far as earlier ranks have eliminated it
//     1 .. m     its own
//     m + 1      the block row after its range, of which only the size matters
//
// Step j eliminates block column j from block rows j and j + 1, exactly as on one rank. The rank takes steps 0 to
// m - 1, and block row m is the next rank's carry. Where nothing couples it to a later rank, it takes step m too.
// Block row j is stored as in Format::pivoted_rows, and vectors have rows for 0 to m + 1.

#include <cstdint>
#include <limits>
#include <trellis/distributed/detail/ranges.hpp>
#include <trellis/tridiagonal/detail/in_kernel/factor.hpp>
#include <trellis/tridiagonal/detail/in_kernel/substitute.hpp>
#include <trellis/tridiagonal/outcome.hpp>

namespace trellis::detail::ranks {

/// What crosses a cut: the carry, or the unknowns of the block row before it, or those of both block rows, or a Ledger.
enum class Cargo : std::uint8_t { carry, one_block, two_blocks, ledger };
inline constexpr int kinds_of_cargo = 4;

/// An end of a range. Both sizes are zero if nothing couples across it.
struct Cut {
  int before = 0;
  int after = 0;
  std::int64_t offsets[kinds_of_cargo] = {};  ///< In a message for all pieces, for one column.

  TRELLIS_INLINE std::int64_t offset(Cargo cargo) const { return offsets[static_cast<int>(cargo)]; }
  TRELLIS_INLINE std::int64_t length(Cargo cargo) const {
    const std::int64_t both = std::int64_t{before} + after;
    if (cargo == Cargo::ledger) return (before + 2) * both;
    return cargo == Cargo::carry ? before * both : cargo == Cargo::one_block ? before : both;
  }
};

/// A piece, and where its arrays start. They end where those of the next piece start.
struct Piece {
  std::int64_t system = 0;
  std::int64_t first_row = 0;  ///< The global number of block row 1.
  std::int64_t global_unknowns = 0;
  Cut in;
  Cut out;
  std::int64_t value = 0;
  std::int64_t pivot = 0;
  std::int64_t unknown = 0;
  std::int64_t strip = 0;
  std::int64_t pivot_rows = 0;  ///< In the same array as `strip`.

  TRELLIS_INLINE std::int64_t steps(const Geometry& local) const {
    return local.rows(system) + (out.before == 0 ? 1 : 0);
  }
  TRELLIS_INLINE int size(const Geometry& local, std::int64_t j) const {
    return j == 0 ? in.before : j == local.rows(system) + 1 ? out.after : local.size(system, j - 1);
  }
  TRELLIS_INLINE std::int64_t row_values(const Geometry& local, std::int64_t j) const {
    return size(local, j) *
           (std::int64_t{size(local, j - 1)} + size(local, j) + size(local, j + 1) + size(local, j + 2));
  }
};

/// A failure as a number, the least of which is the one to report: a row of A that is not finite before any pivot, and
/// then the earliest. A block of 2^30 rows fits no memory.
struct Failure {
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

  TRELLIS_INLINE static std::int64_t in_matrix(std::int64_t block_row, std::int64_t row) {
    return block_row << 31 | row << 1;
  }
  TRELLIS_INLINE static std::int64_t in_pivot(Status status, std::int64_t block_row, int row) {
    return std::int64_t{1} << 62 | in_matrix(block_row, row) | (status == Status::singular ? 1 : 0);
  }
  TRELLIS_INLINE static bool is_in_matrix(std::int64_t failure) { return failure < std::int64_t{1} << 62; }
  TRELLIS_INLINE static Outcome outcome(std::int64_t failure) {
    if (failure == none) return {Status::ok, true};
    constexpr std::int64_t mask = (std::int64_t{1} << 31) - 1;
    return {(failure & 1) != 0 ? Status::singular : Status::not_finite, true, static_cast<int>((failure & mask) >> 1),
            failure >> 31 & mask};
  }
};

/// The factors of all pieces on this rank.
template <class T>
struct Chain {
  Geometry local;
  const Piece* pieces = nullptr;  ///< One more than there are, for the ends of the arrays.
  T* values = nullptr;
  int* pivots = nullptr;

  /// The front of step j, whose block row starts at `row`.
  KOKKOS_FORCEINLINE_FUNCTION in_kernel::Front<T> front(const Piece& piece, std::int64_t j, T* row,
                                                        int* its_pivots) const {
    return in_kernel::stored_front(row, piece.size(local, j - 1), piece.size(local, j), piece.size(local, j + 1),
                                   piece.size(local, j + 2), its_pivots);
  }
};

/// The block of A in block row i and block column j of a piece, where i is one of the rank's own. It must not be empty.
template <class T>
TRELLIS_INLINE Block<const T> given_block(const RangeAccess<T>& A, const Piece& piece, std::int64_t i, std::int64_t j) {
  const Geometry& local = A.local.geometry;
  return A.beside(piece.system, i - 1, static_cast<int>(j - i), piece.size(local, i), piece.size(local, j));
}

/// Copies the rank's own block rows, and finds the first that is not finite.
template <class T>
struct LoadPieces {
  Chain<T> chain;
  RangeAccess<T> A;
  std::int64_t* failures;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const Piece& piece = chain.pieces[k];
    const std::int64_t rows = chain.local.rows(piece.system);
    T* row = chain.values + piece.value + piece.row_values(chain.local, 0);
    for (std::int64_t i = 0; i < rows; ++i) {
      const int n = piece.size(chain.local, i + 1);
      Block<T> to{row, 1, n};
      for (std::int64_t j = i - 1; j <= i + 1; ++j) {
        const int width = piece.size(chain.local, j + 1);
        if (n == 0 || width == 0) continue;
        const Block<const T> from = given_block(A, piece, i + 1, j + 1);
        in_kernel::for_each_place(crew, n, width, [&](std::int64_t r, std::int64_t c) {
          const T value = from(r, c);
          to(r, c) = value;
          if (!is_finite(value)) Kokkos::atomic_min(failures + k, Failure::in_matrix(piece.first_row + i, r));
        });
        to = to.from(0, width);
      }
      row += piece.row_values(chain.local, i + 1);
    }
  }
};

template <class T>
struct EliminatePieces {
  using Notes = typename in_kernel::Workspace<T>::Notes;

  Chain<T> chain;
  const T* incoming;
  T* outgoing;
  Notes* notes;
  T* strips;
  std::int64_t* failures;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const Piece& piece = chain.pieces[k];
    T* row = chain.values + piece.value;
    const T* const carry = incoming + piece.in.offset(Cargo::carry);
    crew.for_each(piece.in.length(Cargo::carry), [&](std::int64_t e) { row[e] = carry[e]; });
    crew.sync();

    const in_kernel::Workspace<T> work{notes + k, strips + piece.strip, strips + piece.pivot_rows, nullptr, nullptr};
    int* pivots = chain.pivots + piece.pivot;
    for (std::int64_t j = 0; j < piece.steps(chain.local); ++j) {
      const in_kernel::Front<T> front = chain.front(piece, j, row, pivots);
      const in_kernel::StripResult result = in_kernel::factor_stored_front(crew, front, work);
      if (result.status != Status::ok) {
        const std::int64_t failure = Failure::in_pivot(result.status, piece.first_row + j - 1, result.failed_row);
        in_kernel::once(crew, [&] { Kokkos::atomic_min(failures + k, failure); });
        break;  // The carry is then meaningless, but later ranks can only find later failures in it.
      }
      row += piece.row_values(chain.local, j);
      pivots += front.n;
    }
    crew.sync();

    // Block row m has no fill, so the carry ends the piece.
    const T* const last = chain.values + chain.pieces[k + 1].value - piece.out.length(Cargo::carry);
    T* const message = outgoing + piece.out.offset(Cargo::carry);
    crew.for_each(piece.out.length(Cargo::carry), [&](std::int64_t e) { message[e] = last[e]; });
  }
};

}  // namespace trellis::detail::ranks
