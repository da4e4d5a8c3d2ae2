#include "operations/operations.hpp"

#include <limits>

#include "methods/residual.hpp"
#include "operations/condition.hpp"
#include "operations/refinement.hpp"

namespace trellis::detail {
namespace {

template <class T>
struct ConjugateVectors {
  VectorAccess<const T> from;
  VectorAccess<T> to;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const Block<const T> input = from.at(geometry, at.s, at.i);
    const Block<T> output = to.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) output(r, column) = conjugate(input(r, column));
  }
};

template <class T>
struct ReportDeterminants {
  static constexpr RealOf<T> log_of_zero = -std::numeric_limits<RealOf<T>>::infinity();

  const Determinant<T>* determinants;
  const Outcome* outcomes;
  SignedLogarithm<T>* results;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (outcomes[s].status == Status::ok) {
      // The phase may be a long product, whose modulus has drifted.
      results[s] = {convert<T>(phase_of(precise(determinants[s].phase))),
                    static_cast<RealOf<T>>(determinants[s].log_magnitude)};
    } else if (outcomes[s].status == Status::singular) {
      results[s] = {T{}, log_of_zero};
    } else {
      results[s] = {not_a_number<T>(), quiet_nan<RealOf<T>>};
    }
  }
};

}  // namespace

template <class T>
void Operations<T>::solve(const Factored<T>& lu, Transpose transpose, const VectorAccess<const T>& b,
                          const VectorAccess<T>& x, std::span<T> scratch) {
  if constexpr (is_complex<T>) {
    if (transpose == Transpose::conjugate) {  // x = conj(A^-T conj(b))
      constexpr const char* label = "trellis::solve::conjugate";
      for_each_stretch(lu.backend.queue(), label, lu.geometries, x.columns, ConjugateVectors<T>{b, x});
      lu.method.solve(lu.backend, true, x.as_const(), x, scratch);
      for_each_stretch(lu.backend.queue(), label, lu.geometries, x.columns, ConjugateVectors<T>{x.as_const(), x});
      return;
    }
  }
  lu.method.solve(lu.backend, transpose != Transpose::none, b, x, scratch);
}

template <class T>
void Operations<T>::log_determinants(const Factored<T>& lu, SignedLogarithm<T>* results) {
  const std::int64_t systems = lu.geometries.on_host.num_systems;
  Allocation allocation;
  Determinant<T>* determinants = nullptr;
  carve(lu.backend.memory(), "trellis::log_determinant::workspace", allocation,
        [&](Carver& carver) { determinants = carver.take<Determinant<T>>(systems).data(); });
  lu.method.determinants(lu.backend, determinants);
  for_each(lu.backend.queue(), "trellis::log_determinant", systems,
           ReportDeterminants<T>{determinants, lu.outcomes, results});
  lu.backend.memory().fence();
}

template <class T>
void Operations<T>::reciprocal_conditions(const Factored<T>& lu, const MatrixAccess<T>& A, Real* results) {
  ConditionEstimator<T>(lu).run(A, results);
}

template <class T>
void Operations<T>::backward_errors(const Backend<T>& backend, const Geometries& geometries, const MatrixAccess<T>& A,
                                    Transpose transpose, const VectorAccess<const T>& b, const VectorAccess<const T>& x,
                                    BackwardError<Real>* results) {
  ErrorMeter<T> meter(geometries, {A, transpose, b});
  Allocation allocation;
  BackwardError<double>* errors = nullptr;
  carve(backend.memory(), "trellis::backward_error::workspace", allocation, [&](Carver& carver) {
    meter.take_scratch(carver);
    errors = carver.take<BackwardError<double>>(meter.num_errors()).data();
  });
  meter.measure(backend.queue(), x, errors);
  meter.report(backend.queue(), errors, results);
  backend.memory().fence();
}

template <class T>
void Operations<T>::refine(const Factored<T>& lu, const MatrixAccess<T>& A, Transpose transpose,
                           const VectorAccess<const T>& b, const VectorAccess<T>& x, BackwardError<Real>* results) {
  Refinement<T>(lu, {A, transpose, b}, x).run(results);
}

template struct Operations<float>;
template struct Operations<double>;
template struct Operations<Complex<float>>;
template struct Operations<Complex<double>>;

}  // namespace trellis::detail
