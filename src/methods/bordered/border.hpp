#pragma once

// What block elimination of a border needs, by LU or by Cholesky: the sizes, and the steps on vectors. A spike is a
// column-major array with a row for each unknown of A and a column for each of the widest border, zero beyond a
// system's own.

#include <trellis/tridiagonal/detail/arrow.hpp>

#include "backends/recurrences.hpp"
#include "methods/bordered/piecewise.hpp"
#include "methods/method.hpp"
#include "numerics/precise.hpp"
#include "storage/owned_bands.hpp"

namespace trellis::detail {

/// The vectors of a bordered batch, taken apart.
template <class T>
struct BorderVectors {
  VectorAccess<T> core;
  VectorAccess<T> border;
};

/// A sum over the unknowns of a system.
template <class T>
struct BorderSum {
  Precise<T> sum{};
  double terms = 0;    ///< The sum of their sizes.
  double tallest = 0;  ///< The largest of their second factors, and where in the system that is.
  int tallest_at = 0;
  double in_right = 0;  ///< For row 0 of a corner: the largest entry in that column of `right`.

  TRELLIS_INLINE void join(const BorderSum& other) {
    sum = sum + other.sum;
    terms += other.terms;
    tallest_at = other.tallest > tallest ? other.tallest_at : tallest_at;
    tallest = other.tallest > tallest ? other.tallest : tallest;
    in_right = other.in_right > in_right ? other.in_right : in_right;
  }
};

template <class T>
class ArrowBorder {
 public:
  /// Allocates, and fences the instance. The tables of both must outlive it.
  ArrowBorder(const Instance& on, const Geometries& core, const Geometries& whole);

  const Geometries& core() const { return core_; }
  const Geometries& whole() const { return whole_; }
  const Pieces& pieces() const { return pieces_; }
  /// Each as one block row.
  const Geometries& corners() const { return corners_; }
  int widest() const { return corners_.largest_block(); }

  VectorAccess<T> take_spike(Carver& carver) const;

  /// Fills a spike with `right`, or with the transpose of `bottom`. In a Hermitian matrix the first is the conjugate
  /// of the second.
  void load(const Instance& on, const Arrow<T>& M, const VectorAccess<T>& right, const VectorAccess<T>& bottom) const;

  /// Writes corner - P^T Q to `complement()`, or for a Hermitian matrix the lower triangle of corner - P^H Q.
  void form_complement(const Instance& on, const Arrow<T>& M, const VectorAccess<T>& P, const VectorAccess<T>& Q) const;
  const MatrixAccess<T>& complement() const { return complement_.blocks; }
  /// What its entries were summed from: a row for each unknown of the corners, like a spike.
  Block<BorderSum<T>> sums() const { return {sums_, 1, corners_.unknowns()}; }

  /// The values of scratch for each column of `gather` and `project`.
  std::int64_t rows_needed() const;

  /// Takes the result from the front of `scratch`.
  BorderVectors<T> gather(const Instance& on, const VectorAccess<const T>& b, std::span<T>& scratch) const;
  void scatter(const Instance& on, const BorderVectors<T>& v, const VectorAccess<T>& x, const Active& active) const;

  /// border -= P^T core, or P^H core.
  void project(const Instance& on, const VectorAccess<T>& P, bool conjugates, const BorderVectors<T>& v,
               std::span<T> scratch) const;
  /// core -= P border.
  void expand(const Instance& on, const VectorAccess<T>& P, const BorderVectors<T>& v) const;

  /// Writes the border of the inverse of what `method` factored to G. In the active systems, where G holds the selected
  /// inverse of A, it subtracts inverse(A) right times the inverse's bottom. Allocates, and fences the instance.
  void complete_inverse(const Instance& on, const Solvable<T>& method, const VectorAccess<T>& solved_right,
                        const Arrow<T>& G, const Active& active) const;

 private:
  std::int64_t partial_rows() const;

  Geometries core_;
  Geometries whole_;
  Geometries merged_;  // each system of A as one block row
  Geometries corners_;
  Pieces pieces_;
  Allocation for_slots_;
  Allocation for_lengths_;
  Allocation for_widths_;
  Allocation allocation_;
  OwnedBands<T> complement_;
  BorderSum<T>* sums_ = nullptr;
  BorderSum<T>* partial_ = nullptr;
};

/// An item is a system.
template <class T>
struct JoinDeterminants {
  const Determinant<T>* others;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t s) const { by_system[s].join(others[s]); }
};

}  // namespace trellis::detail
