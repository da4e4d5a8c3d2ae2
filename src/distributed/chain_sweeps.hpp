#pragma once

// Substitution with the factors of chain.hpp, in vectors that have rows for the block rows next to the range too.
//
//                  down the ranks                        and back up
//     A x = b      L; the carry's right-hand side        U; the solution in the two block rows at the cut
//     A' x = b     U'; updates to the two block rows     L'; the carry's part of the solution

#include <cstdint>

#include "distributed/chain.hpp"

namespace trellis::detail::ranks {

/// What the kernels of one solve share.
template <class T>
struct ChainVectors {
  Chain<T> chain;
  const Outcome* outcomes;
  Block<T> work;
  std::int64_t columns;
  bool transposed;
  T* at_in;  ///< The message that crosses the pieces' first cuts, in either direction.
  T* at_out;

  TRELLIS_INLINE Cargo downward() const { return transposed ? Cargo::two_blocks : Cargo::one_block; }
  TRELLIS_INLINE Cargo upward() const { return transposed ? Cargo::one_block : Cargo::two_blocks; }

  /// The factors of a system that failed are incomplete, and must not be read.
  TRELLIS_INLINE bool is_sound(const Piece& piece) const { return outcomes[piece.system].status == Status::ok; }

  /// The vectors from block row 0 on, and from block row m on.
  TRELLIS_INLINE Block<T> head(std::int64_t k) const { return work.from(chain.pieces[k].unknown, 0); }
  TRELLIS_INLINE Block<T> tail(std::int64_t k) const {
    return work.from(chain.pieces[k + 1].unknown - chain.pieces[k].out.length(Cargo::two_blocks), 0);
  }

  /// Calls visit(element of the message, element of `rows`), and syncs.
  template <class Crew, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void cross(const Crew& crew, const Cut& cut, Cargo cargo, T* message,
                                         const Block<T>& rows, const Visit& visit) const {
    const Block<T> packed{message + cut.offset(cargo) * columns, 1, cut.length(cargo)};
    in_kernel::for_each_place(crew, cut.length(cargo), columns,
                              [&](std::int64_t r, std::int64_t c) { visit(packed(r, c), rows(r, c)); });
    crew.sync();
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void clear(const Crew& crew, const Block<T>& rows, int count) const {
    in_kernel::for_each_place(crew, count, columns, [&](std::int64_t r, std::int64_t c) { rows(r, c) = T{}; });
  }

  /// Calls visit(element of `user`, element of the work vectors) for the rank's own rows of piece k.
  template <class Crew, class Value, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_own(const Crew& crew, std::int64_t k, const VectorAccess<Value>& user,
                                                const Visit& visit) const {
    const std::int64_t s = chain.pieces[k].system;
    Block<T> ours = head(k).from(chain.pieces[k].in.before, 0);
    for (std::int64_t i = 0; i < chain.local.rows(s); ++i) {
      const Block<Value> theirs = user.at(chain.local, s, i);
      const int n = chain.local.size(s, i);
      in_kernel::for_each_place(crew, n, columns,
                                [&](std::int64_t r, std::int64_t c) { visit(theirs(r, c), ours(r, c)); });
      ours = ours.from(n, 0);
    }
  }
};

template <class T>
struct SweepDown {
  ChainVectors<T> v;
  VectorAccess<const T> b;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const Piece& piece = v.chain.pieces[k];
    v.clear(crew, v.head(k), piece.in.before);
    v.clear(crew, v.tail(k).from(piece.out.before, 0), piece.out.after);
    v.for_each_own(crew, k, b, [](const T& given, T& ours) { ours = given; });
    crew.sync();
    v.cross(crew, piece.in, v.downward(), v.at_in, v.head(k), [](const T& sent, T& ours) { ours = ours + sent; });

    T* row = v.chain.values + piece.value;
    int* pivots = v.chain.pivots + piece.pivot;
    Block<T> x = v.head(k);
    const std::int64_t steps = v.is_sound(piece) ? piece.steps(v.chain.local) : 0;
    for (std::int64_t j = 0; j < steps; ++j) {
      const in_kernel::Sweeps<Crew, T> sweeps{crew, v.chain.front(piece, j, row, pivots), x, v.columns};
      sweeps.forward(v.transposed);
      row += piece.row_values(v.chain.local, j);
      pivots += sweeps.front.n;
      x = x.from(sweeps.front.n, 0);
    }
    v.cross(crew, piece.out, v.downward(), v.at_out, v.tail(k), [](T& sent, const T& ours) { sent = ours; });
  }
};

template <class T>
struct SweepUp {
  ChainVectors<T> v;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const Piece& piece = v.chain.pieces[k];
    const Geometry& local = v.chain.local;
    v.cross(crew, piece.out, v.upward(), v.at_out, v.tail(k), [](const T& sent, T& ours) { ours = sent; });

    const std::int64_t steps = piece.steps(local);
    T* row = v.chain.values + v.chain.pieces[k + 1].value;
    if (steps == local.rows(piece.system)) row -= piece.row_values(local, steps);
    int* pivots = v.chain.pivots + v.chain.pieces[k + 1].pivot;
    Block<T> x = v.tail(k);
    for (std::int64_t j = v.is_sound(piece) ? steps - 1 : -1; j >= 0; --j) {
      const int n = piece.size(local, j);
      row -= piece.row_values(local, j);
      pivots -= n;
      x = x.from(-n, 0);
      const in_kernel::Sweeps<Crew, T> sweeps{crew, v.chain.front(piece, j, row, pivots), x, v.columns};
      sweeps.backward(v.transposed);
    }
    v.cross(crew, piece.in, v.upward(), v.at_in, v.head(k), [](T& sent, const T& ours) { sent = ours; });
  }
};

template <class T>
struct StorePieces {
  ChainVectors<T> v;
  VectorAccess<T> x;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const bool sound = v.is_sound(v.chain.pieces[k]);
    v.for_each_own(crew, k, x, [&](T& result, const T& ours) { result = sound ? ours : not_a_number<T>(); });
  }
};

}  // namespace trellis::detail::ranks
