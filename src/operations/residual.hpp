#pragma once

// The residual b - A x and the backward errors of each system and column. Sums are in double precision for every
// scalar.

#include <cstdint>

#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/transpose.hpp>

#include "operations/measures.hpp"
#include "runtime/by_unknown.hpp"
#include "runtime/memory.hpp"
#include "storage/arrow_rows.hpp"
#include "storage/couplings.hpp"

namespace trellis::detail {

/// The larger of two, or NaN if either is.
TRELLIS_INLINE double worse(double a, double b) { return a > b || std::isnan(a) ? a : b; }

/// Rounding must not take a backward error past one. It is zero for 0 / 0.
TRELLIS_INLINE double error_ratio(double residual, double bound) {
  return residual == 0 ? 0 : residual > bound ? 1 : residual / bound;
}

/// What the backward errors need of one row of the equations, or of the worst of several.
struct RowError {
  double residual = 0;
  double ratio = 0;  ///< NaN if anything in the row is not finite.
  double norm = 0;   ///< The sum of the row of |A|.
};

/// `IsPlain` if the matrix is neither Hermitian nor bordered.
template <class T, bool IsPlain>
struct ResidualRows {
  Equations<T> equations;
  Borders<T> borders;
  VectorAccess<const T> x;
  Ghosts<T> beyond;
  std::int64_t unknowns;
  RowError* rows;
  Block<T> residual;  ///< May be null.

  struct Sums {
    Precise<T> residual;
    double bound;
    double norm;
  };

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const bool transposed = equations.transpose != Transpose::none;
    if constexpr (IsPlain) {
      const BlockRowEntries<T> entries(equations.M.A, transposed, at.s, at.i, borders);
      Block<const T> inputs[BlockRowEntries<T>::parts];
      for (int part = 0; part < entries.parts; ++part) {
        inputs[part] = beyond.at(x, geometry, at.s, entries.neighbour(part)).from(0, column);
      }
      measure(geometry, at, column, [&](int r, const auto& add) {
        for (int part = 0; part < entries.parts; ++part) {
          for (int c = 0; c < entries.width(part); ++c) add(entries(part, r, c), inputs[part](c, 0));
        }
      });
    } else {
      measure(geometry, at, column, [&](int r, const auto& add) {
        for_each_in_row(equations.M, transposed, at.s, at.i, r,
                        [&](std::int64_t j, int c, T a) { add(precise(a), x.at(geometry, at.s, j)(c, column)); });
      });
    }
  }

  /// terms(r, add) calls add(entry, its unknown) for row r.
  template <class Terms>
  TRELLIS_INLINE void measure(const Geometry& geometry, const Stretch& at, std::int64_t column,
                              const Terms& terms) const {
    constexpr int far_down = 600;
    const Block<const T> b = equations.b.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) {
      // The bound can overflow although every term is in range; the row is then added up again, scaled down.
      Sums sums{};
      int back = 0;
      for (;; back = far_down) {
        sums = add_up(terms, r, b(r, column), shifted(1.0, -back));
        if (is_finite(sums.bound) || back != 0) break;
      }
      const double size = modulus(sums.residual);
      rows[column * unknowns + at.origin + r] = {
          shifted(size, back), is_finite(sums.bound) ? error_ratio(size, sums.bound) : quiet_nan<double>, sums.norm};
      if (residual.data != nullptr) residual(at.origin + r, column) = convert<T>(shifted(sums.residual, back));
    }
  }

  /// With b and x times `scale`.
  template <class Terms>
  TRELLIS_INLINE Sums add_up(const Terms& terms, int r, T b, double scale) const {
    Sums sums{precise(b) * scale, modulus(precise(b) * scale), 0};
    terms(r, [&](Precise<T> stored, T unknown) {
      const Precise<T> a = equations.transpose == Transpose::conjugate ? conjugate(stored) : stored;
      const Precise<T> value = precise(unknown) * scale;
      const double size = modulus(a);
      sums = {minus_product(sums.residual, a, value), sums.bound + size * modulus(value), sums.norm + size};
    });
    return sums;
  }
};

template <class T>
struct GatherErrors {
  struct Value {
    RowError row;
    double x = 0;
    double b = 0;

    TRELLIS_INLINE void join(const Value& other) {
      row = {worse(row.residual, other.row.residual), worse(row.ratio, other.row.ratio),
             worse(row.norm, other.row.norm)};
      x = worse(x, other.x);
      b = worse(b, other.b);
    }
  };

  VectorAccess<const T> b;
  VectorAccess<const T> x;
  std::int64_t unknowns;
  const RowError* rows;
  BackwardError<double>* errors;

  TRELLIS_INLINE void add(Value& value, const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const Block<const T> own_x = x.at(geometry, at.s, at.i);
    const Block<const T> own_b = b.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) {
      value.join({rows[column * unknowns + at.origin + r], modulus(precise(own_x(r, column))),
                  modulus(precise(own_b(r, column)))});
    }
  }

  TRELLIS_INLINE void finish(const Value& value, std::int64_t s, std::int64_t column) const {
    // Capping a norm that overflowed can only overstate the normwise error, which the componentwise one bounds.
    const double norm = is_finite(value.row.norm) ? value.row.norm : largest<double>;
    const double bound = norm * value.x + value.b;
    const double normwise = is_finite(bound) ? error_ratio(value.row.residual, bound)
                                             : error_ratio(value.row.residual / norm, value.x + value.b / norm);
    errors[s * x.columns + column] = {normwise < value.row.ratio ? normwise : value.row.ratio, value.row.ratio};
  }
};

template <class Real>
struct WorstColumn {
  const BackwardError<double>* errors;
  std::int64_t columns;
  BackwardError<Real>* results;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    BackwardError<double> worst;
    for (std::int64_t c = 0; c < columns; ++c) {
      const BackwardError<double>& own = errors[s * columns + c];
      worst = {worse(worst.normwise, own.normwise), worse(worst.componentwise, own.componentwise)};
    }
    results[s] = {static_cast<Real>(worst.normwise), static_cast<Real>(worst.componentwise)};
  }
};

/// Measures solutions of one set of equations. Errors are stored by system, and within a system by column.
template <class T>
class ErrorMeter {
 public:
  ErrorMeter(const Ranks<T>& ranks, const Geometries& geometries, const Equations<T>& equations)
      : ranks_(ranks), geometries_(geometries), equations_(equations), unknowns_(geometries.unknowns()) {}

  std::int64_t num_errors() const { return geometries_.here.num_systems * equations_.b.columns; }

  void take_scratch(Carver& carver) {
    rows_ = carver.take<RowError>(unknowns_ * equations_.b.columns).data();
    tree_ = carver.take<Node>(tree_size(geometries_) * equations_.b.columns).data();
  }

  void measure(const Instance& on, const VectorAccess<const T>& x, BackwardError<double>* errors,
               const Block<T>& residual = {}) const {
    const auto measure_rows = [&]<bool IsPlain>() {
      for_each_stretch(
          on, "trellis::backward_error::residual", geometries_, x.columns,
          ResidualRows<T, IsPlain>{equations_, ranks_.borders(), x, ranks_.ghosts(on, x), unknowns_, rows_, residual});
    };
    is_plain(equations_.M) ? measure_rows.template operator()<true>() : measure_rows.template operator()<false>();
    reduce_by_system(on, ranks_, "trellis::backward_error::gather", geometries_, x.columns, tree_,
                     GatherErrors<T>{equations_.b, x, unknowns_, rows_, errors});
  }

  void report(const Instance& on, const BackwardError<double>* errors, BackwardError<RealOf<T>>* by_system) const {
    for_each(on, "trellis::backward_error::worst_column", geometries_.here.num_systems,
             WorstColumn<RealOf<T>>{errors, equations_.b.columns, by_system});
  }

 private:
  using Node = typename GatherErrors<T>::Value;

  const Ranks<T>& ranks_;
  Geometries geometries_;
  Equations<T> equations_;
  std::int64_t unknowns_;
  RowError* rows_ = nullptr;
  Node* tree_ = nullptr;
};

}  // namespace trellis::detail
