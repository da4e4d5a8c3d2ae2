#pragma once

// Judges the factors of chain.hpp by the rules of one node: for growth, and for pivots that cancelled. A column at a
// cut has entries on both sides of it, so that takes a pass down the ranks. Bounds that need no message come first, and
// spare the pass where all pivots and diagonal entries are about as large as anything in U.

#include <algorithm>
#include <cstdint>
#include <span>
#include <trellis/tridiagonal/detail/in_kernel/cancellation.hpp>
#include <trellis/tridiagonal/detail/in_kernel/growth.hpp>
#include <trellis/tridiagonal/detail/pivoted_growth.hpp>

#include "distributed/chain.hpp"

namespace trellis::detail::ranks {

/// What the ranks find out about each system. All are numbers of which the least counts, so a Rounded size of which the
/// greatest does is negated. They lie kind after kind.
struct Findings {
  enum Kind : std::uint8_t { failure, tallest, shortest, widest, norm, judged, cancelled, kinds };

  std::int64_t* values;
  std::int64_t systems;

  TRELLIS_INLINE std::int64_t& operator()(Kind kind, std::int64_t k) const { return values[kind * systems + k]; }
  std::span<std::int64_t> from(Kind first, Kind end) const {
    return {values + first * systems, values + end * systems};
  }

  int greatest(Kind kind, std::int64_t k) const { return static_cast<int>(-(*this)(kind, k)); }

  /// Whether the kinds before `judged` settle it.
  template <class R>
  bool are_enough(std::int64_t k, std::int64_t unknowns) const {
    if ((*this)(failure, k) != Failure::none) return Failure::is_in_matrix((*this)(failure, k));
    const R most = in_kernel::Rounded<R>::value(greatest(tallest, k));
    const R least = in_kernel::Rounded<R>::value(std::max(static_cast<int>((*this)(shortest, k)) - 1, 0));
    return is_within_growth<R>(most, least) &&
           !in_kernel::may_have_cancelled(least, 3 * static_cast<R>(greatest(widest, k)) * most,
                                          in_kernel::Rounded<R>::value(greatest(norm, k)),
                                          cancellation_tolerance<R>(unknowns));
  }

  /// From all kinds. Growth can also be why a pivot overflowed, or cancelled to zero.
  template <class R>
  Outcome outcome(std::int64_t k) const {
    if (in_kernel::has_grown<R>(greatest(judged, k), greatest(norm, k))) return {Status::unstable, true};
    Outcome result = Failure::outcome((*this)(failure, k));
    result.nearly_singular = result.status == Status::ok && (*this)(cancelled, k) != 0;
    return result;
  }
};

/// Steps through the block columns of a piece.
template <class T>
class PieceColumn {
 public:
  using R = RealOf<T>;

  KOKKOS_FORCEINLINE_FUNCTION PieceColumn(const Chain<T>& chain, const Piece& piece)
      : chain_(chain), piece_(piece), row_(chain.values + piece.value), pivots_(chain.pivots + piece.pivot) {}

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t index() const { return j_; }
  KOKKOS_FORCEINLINE_FUNCTION int size(int ahead = 0) const { return piece_.size(chain_.local, j_ + ahead); }
  KOKKOS_FORCEINLINE_FUNCTION bool exists() const { return j_ <= chain_.local.rows(piece_.system) + 1; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_own(int ahead = 0) const {
    return j_ + ahead > 0 && j_ + ahead <= chain_.local.rows(piece_.system);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_eliminated(int back = 0) const {
    return j_ >= back && j_ - back < piece_.steps(chain_.local);
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance() {
    if (j_ <= chain_.local.rows(piece_.system)) row_ += piece_.row_values(chain_.local, j_);
    if (is_eliminated()) pivots_ += size();
    ++j_;
  }

  /// That of so many steps before, which must be eliminated.
  KOKKOS_FORCEINLINE_FUNCTION in_kernel::Front<T> front(int back = 0) const {
    T* row = row_;
    int* pivots = pivots_;
    for (int b = 1; b <= back; ++b) {
      row -= piece_.row_values(chain_.local, j_ - b);
      if (is_eliminated(b)) pivots -= size(-b);
    }
    return chain_.front(piece_, j_ - back, row, pivots);
  }

  /// This rank's part of the block column of U.
  struct Parts {
    int rows[3] = {};
    Block<T> blocks[3];

    KOKKOS_FORCEINLINE_FUNCTION R tallest(int c) const {
      const R above = in_kernel::tallest_in(blocks[1], rows[1], c, in_kernel::tallest_in(blocks[2], rows[2], c, R{0}));
      return in_kernel::tallest_in(blocks[0], rows[0] > 0 ? c + 1 : 0, c, above);
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Parts of_u() const {
    Parts parts;
    for (int back = 0; back < 3; ++back) {
      if (!is_eliminated(back)) continue;
      const in_kernel::Front<T> its = front(back);
      parts.rows[back] = its.n;
      parts.blocks[back] = back == 0 ? its.left.top : back == 1 ? its.middle.top : its.right.top;
    }
    return parts;
  }

 private:
  const Chain<T>& chain_;
  const Piece& piece_;
  T* row_;
  int* pivots_;
  std::int64_t j_ = 0;
};

/// Finds the largest entry of U, the smallest pivot or diagonal entry of A, the largest block and the largest row sum.
template <class T>
struct BoundPieces {
  using R = RealOf<T>;
  using Size = in_kernel::Rounded<R>;

  Chain<T> chain;
  RangeAccess<T> A;
  Findings findings;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const Piece& piece = chain.pieces[k];
    int tallest = 0;
    int under_infinite = 0;
    int widest = 0;
    int norm = 0;
    const bool is_complete = findings(Findings::failure, k) == Failure::none;
    for (PieceColumn<T> column(chain, piece); column.exists(); column.advance()) {
      if (column.size() == 0) continue;
      if (column.is_own()) norm = Kokkos::max(norm, largest_row_sum(crew, piece, column));
      if (!is_complete) continue;
      const auto U = column.of_u();
      const auto height = [&](int c) { return Size::from(U.tallest(c)); };
      tallest = Kokkos::max(tallest, crew.template greatest<int>(column.size(), height));
      const Block<const T> diagonal =
          column.is_own() ? given_block(A, piece, column.index(), column.index()) : Block<const T>{};
      const auto lowness = [&](int c) {
        const int entry = column.is_own() ? Size::from(magnitude(diagonal(c, c))) : int{Size::infinite};
        return Size::infinite - (U.rows[0] > 0 ? Kokkos::min(entry, Size::from(magnitude(U.blocks[0](c, c)))) : entry);
      };
      under_infinite = Kokkos::max(under_infinite, crew.template greatest<int>(column.size(), lowness));
      widest = Kokkos::max(widest, column.size());
    }
    in_kernel::once(crew, [&] {
      findings(Findings::tallest, k) = -tallest;
      findings(Findings::shortest, k) = Size::infinite - under_infinite;
      findings(Findings::widest, k) = -widest;
      findings(Findings::norm, k) = -norm;
    });
  }

  /// Of the block row that has the column's number.
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION int largest_row_sum(const Crew& crew, const Piece& piece,
                                                  const PieceColumn<T>& at) const {
    const auto block = [&](int side) {
      return at.size(side) > 0 ? given_block(A, piece, at.index(), at.index() + side) : Block<const T>{};
    };
    return in_kernel::GivenRow<const T>{at.size(-1), at.size(), at.size(1), block(-1), block(0), block(1)}
        .largest_row_sum(crew);
  }
};

/// What the ranks before a cut know of the two block columns at it: for each column the sum of |A| and the largest
/// entry of U, and for each entry of the carry the sum of its terms.
template <class R>
struct Ledger {
  Block<R> entries;
  int before;

  KOKKOS_FORCEINLINE_FUNCTION Ledger(R* message, const Cut& cut)
      : entries{message + cut.offset(Cargo::ledger), 1, cut.before + 2}, before(cut.before) {}

  KOKKOS_FORCEINLINE_FUNCTION R& sum(std::int64_t block, int c) const { return entries(0, block * before + c); }
  KOKKOS_FORCEINLINE_FUNCTION R& tallest(std::int64_t block, int c) const { return entries(1, block * before + c); }
  KOKKOS_FORCEINLINE_FUNCTION R& terms(int r, std::int64_t block, int c) const {
    return entries(2 + r, block * before + c);
  }
};

/// Judges the columns that this rank eliminated, up to the block column where a pivot failed on any rank.
template <class T>
struct JudgePieces {
  using R = RealOf<T>;
  using Size = in_kernel::Rounded<R>;

  Chain<T> chain;
  RangeAccess<T> A;
  Findings findings;
  R* incoming;
  R* outgoing;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const Piece& piece = chain.pieces[k];
    const std::int64_t failure = findings(Findings::failure, k);
    const bool failed = failure != Failure::none;
    const std::int64_t last = failed ? Failure::outcome(failure).block_row - piece.first_row + 1 : 0;
    const bool reaches_cut = !failed || last >= piece.steps(chain.local);
    int tallest = 0;
    for (PieceColumn<T> column(chain, piece); column.exists() && !Failure::is_in_matrix(failure); column.advance()) {
      if (column.size() == 0) continue;
      if (reaches_cut || column.index() <= last) tallest = Kokkos::max(tallest, judge(crew, k, column, failed));
    }
    in_kernel::once(crew, [&] { findings(Findings::judged, k) = -tallest; });
  }

  /// Returns the greatest `height` of the columns. Those that it leaves to a later rank go in the ledger instead.
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION int judge(const Crew& crew, std::int64_t k, const PieceColumn<T>& column,
                                        bool failed) const {
    const Piece& piece = chain.pieces[k];
    const std::int64_t j = column.index();
    const Ledger<R> in(incoming, piece.in);
    const Ledger<R> out(outgoing, piece.out);
    const bool is_inherited = j < 2 && piece.in.before > 0;
    const auto widest = static_cast<R>(-findings(Findings::widest, k));
    const R heaviest = Size::value(static_cast<int>(-findings(Findings::norm, k)));
    const auto U = column.of_u();
    int rows[3] = {};
    Block<const T> given[3];
    for (int side = -1; side <= 1; ++side) {
      rows[side + 1] = column.is_own(side) ? column.size(side) : 0;
      if (rows[side + 1] > 0) given[side + 1] = given_block(A, piece, j + side, j);
    }
    return crew.template greatest<int>(column.size(), [&](int c) {
      R sum = is_inherited ? in.sum(j, c) : R{0};
      for (int part = 0; part < 3; ++part) sum += in_kernel::column_sum(given[part], rows[part], c);
      const R most = Kokkos::max(U.tallest(c), is_inherited ? in.tallest(j, c) : R{0});
      if (!column.is_eliminated()) {
        const int block = static_cast<int>(j - piece.steps(chain.local));
        out.sum(block, c) = sum;
        out.tallest(block, c) = most;
        for (int r = 0; r < piece.out.before; ++r) out.terms(r, block, c) = earlier_terms(column, in, block, {c, r});
        return 0;
      }
      const auto terms = [&] { return earlier_terms(column, in, 0, in_kernel::Terms<T>::of_pivot(column.front(), c)); };
      const R tolerance = cancellation_tolerance<R>(piece.global_unknowns);
      if (!failed &&
          in_kernel::has_cancelled(magnitude(U.blocks[0](c, c)), 3 * widest * most, heaviest, tolerance, terms)) {
        Kokkos::atomic_store(&findings(Findings::cancelled, k), std::int64_t{-1});
      }
      return in_kernel::height(most, sum);
    });
  }

  /// Completes the terms of an entry in the block row `back` before the column's.
  KOKKOS_FUNCTION R earlier_terms(const PieceColumn<T>& column, const Ledger<R>& in, int back,
                                  in_kernel::Terms<T> terms) const {
    for (; terms.row >= 0 && back < 2; ++back) {
      if (column.index() == back) return terms.sum + in.terms(terms.row, back, terms.k);
      const in_kernel::Front<T> front = column.front(back + 1);
      terms.go_through(front, back == 0 ? front.middle.top : front.right.top);
    }
    return terms.sum;
  }
};

}  // namespace trellis::detail::ranks
