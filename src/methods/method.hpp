#pragma once

// A way to factor and solve a batch. Direct runs the batch kernels; the others transform a batch and hand it on.

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/detail/arrow.hpp>
#include <trellis/tridiagonal/detail/geometries.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>

#include "backends/backend.hpp"
#include "numerics/determinant.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail {

/// The part of a factorization that does not depend on the scalar.
class FactorStore {
 public:
  FactorStore() = default;
  FactorStore(const FactorStore&) = delete;
  FactorStore& operator=(const FactorStore&) = delete;
  virtual ~FactorStore() = default;

  /// It does not change from one factor to the next.
  virtual WorkspaceNeeds needs() const = 0;
  virtual bool is_partitioned() const { return false; }

  /// How the last factor went, and with which kernels: whole lines, the details indented.
  virtual std::string describe() const = 0;

  /// Makes room for whatever else than a workspace a solve with so many columns needs.
  virtual void reserve(const Instance& /*on*/, std::int64_t /*columns*/) const {}

  /// Before the first factor: the outcomes are still those of `last`, which had as many systems. It may use them to
  /// guess which will need pivots. That never changes a result.
  virtual void learn_from(const Instance& /*on*/, const Report& /*last*/) {}
};

/// Factors on one rank or many.
template <class T>
class Solvable : public FactorStore {
 public:
  /// Solves with A or its plain transpose, and neither allocates nor fences. There is at least one column, and x may be
  /// b. A failed system gets NaN. A method takes its own vectors from the front of `scratch` and hands on the rest.
  virtual void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                     std::span<T> scratch) const = 0;

  /// Writes an entry for each system, which means nothing if it failed. Across ranks it is this rank's factor of the
  /// product. May allocate and fence, and does not communicate.
  virtual void determinants(const Instance& on, Determinant<T>* by_system) const = 0;

  /// For the factors of one system: solves many lines, if it has a faster way than `solve`. May allocate and fence.
  virtual bool solve_lines(const Instance& /*on*/, Transpose /*transpose*/, const LineJob<T>& /*job*/) const {
    return false;
  }
};

/// Factors on one rank, which can solve some of their systems.
template <class T>
class Selective : public Solvable<T> {
 public:
  /// The x of the other systems stays as it is.
  virtual void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                          std::span<T> scratch, const Active& active) const = 0;

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const final {
    solve_some(on, transposed, b, x, scratch, {});
  }

  /// Writes the selected inverse of the active systems to G, and NaN if they failed. May allocate and fence.
  virtual void invert(const Instance& /*on*/, const MatrixAccess<T>& /*G*/, const Active& /*active*/) const {
    throw_invalid_argument("trellis", "these factors have no selected inverse");
  }
};

/// Only factors on one rank are given a subset.
template <class T>
void solve_active(const Solvable<T>& factors, const Instance& on, bool transposed, const VectorAccess<const T>& b,
                  const VectorAccess<T>& x, std::span<T> scratch, const Active& active) {
  if (active.is_all()) return factors.solve(on, transposed, b, x, scratch);
  static_cast<const Selective<T>&>(factors).solve_some(on, transposed, b, x, scratch, active);
}

/// The description of a part of a method, under its heading.
inline std::string section(const std::string& heading, const std::string& lines) {
  std::string text = heading + ":\n";
  for (std::size_t k = 0; k < lines.size(); ++k)
    text += (k == 0 || lines[k - 1] == '\n' ? "  " : "") + lines.substr(k, 1);
  return text;
}

/// The constructor allocates all that `factor` needs for a matrix that takes no pivots. The tables of its Geometries,
/// and the outcomes it writes, must outlive it.
template <class T>
class Method : public Selective<T> {
 public:
  /// Writes the outcomes of the active systems, reports those of all, and fences the instance. The other systems keep
  /// their factors, and their part of A is not read.
  virtual Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                             const Active& active) = 0;

  Report factor(const Instance& on, const MatrixAccess<T>& A, const std::string& label) {
    return factor_some(on, A, label, {});
  }

  /// A method for bordered matrices has its own form of these two.
  virtual Report factor_arrow(const Instance& on, const Arrow<T>& M, const std::string& label, const Active& active) {
    return factor_some(on, M.A, label, active);
  }
  virtual void invert_arrow(const Instance& on, const Arrow<T>& G) const { this->invert(on, G.A, {}); }

  /// x = inverse(L^H) z, like `solve`.
  virtual void solve_factor(const Instance& /*on*/, const VectorAccess<const T>& /*z*/, const VectorAccess<T>& /*x*/,
                            std::span<T> /*scratch*/) const {
    throw_invalid_argument("trellis", "these are not Cholesky factors");
  }
};

/// An item is a system.
struct ClearOutcomes {
  Outcome* outcomes;
  Active active;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (active.has(s)) outcomes[s] = {};
  }
};

/// Vectors start on a cache line, so that the kernels' scratch after them does.
inline std::int64_t padded_rows(std::int64_t rows) {
  constexpr std::int64_t line = 16;
  return (rows + line - 1) / line * line;
}

/// Takes `padded_rows(rows)` values for each column from the front of `scratch`.
template <class T>
VectorAccess<T> take_vectors(std::span<T>& scratch, std::int64_t rows, std::int64_t columns) {
  const VectorAccess<T> vectors{{scratch.data(), 1, padded_rows(rows)}, columns};
  scratch = scratch.subspan(static_cast<std::size_t>(padded_rows(rows) * columns));
  return vectors;
}

/// The same with no gaps between the columns, so that they can be sent as they are.
template <class T>
VectorAccess<T> take_dense_vectors(std::span<T>& scratch, std::int64_t rows, std::int64_t columns) {
  return {{take_vectors(scratch, rows, columns).values.data, 1, rows}, columns};
}

template <class T>
std::int64_t workspace_values(const Instance& on, const WorkspaceNeeds& needs, std::int64_t columns) {
  if (needs.rows > 0 &&
      static_cast<std::size_t>(columns) > most_bytes / sizeof(T) / static_cast<std::size_t>(needs.rows)) {
    throw_invalid_argument("trellis", "no memory holds a workspace of ", needs.rows, " values for each of ", columns,
                           " columns");
  }
  return needs.rows * columns + solve_scratch<T>(on, needs.largest_block, columns);
}

/// The method for a structure and options. If `outcomes` is null it holds its own.
template <class T>
std::unique_ptr<Method<T>> make_method(const Instance& on, const Geometries& geometries, Outcome* outcomes,
                                       const FactorOptions& options);

/// What a one-shot solve found, before anything is done about overflow.
struct Solved {
  Report report;
  bool is_finite = false;  ///< Whether all of x is known to be.
};

/// Factors with `method`, solves, and looks at x. `geometries` are those of the vectors. Fences the instance.
template <class T>
Solved factor_and_solve(const Instance& on, const Geometries& geometries, Method<T>& method, const Arrow<T>& M,
                        const std::string& label, const VectorAccess<const T>& b, const VectorAccess<T>& x);

/// A one-shot solve by any method, which mends overflow. To work in place it copies b.
template <class T>
Report solve_with_factors(const Instance& on, const Geometries& geometries, const MatrixAccess<T>& A,
                          const std::string& label, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                          const FactorOptions& options);

/// Factors, solves and fences, keeping nothing.
template <class T>
Report solve_once(const Instance& on, const Geometries& geometries, const MatrixAccess<T>& A, const std::string& label,
                  const VectorAccess<const T>& b, const VectorAccess<T>& x, const FactorOptions& options);

}  // namespace trellis::detail
