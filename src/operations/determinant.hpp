#pragma once

#include <limits>

#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/outcome.hpp>

#include "numerics/determinant.hpp"
#include "numerics/precise.hpp"

namespace trellis::detail {

template <class T>
struct ReportDeterminants {
  static constexpr RealOf<T> log_of_zero = -std::numeric_limits<RealOf<T>>::infinity();

  const Determinant<T>* determinants;
  const Outcome* outcomes;
  LogDeterminant<T>* results;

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

}  // namespace trellis::detail
