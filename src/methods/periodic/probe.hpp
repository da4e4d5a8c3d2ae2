#pragma once

// Tells whether factors are stable by solving with them, for b = A x and an x of no pattern.

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "methods/method.hpp"
#include "methods/residual.hpp"

namespace trellis::detail {

/// Finds for each system the size of an x that keeps both x and A x far from overflow and underflow.
template <class T>
struct ProbeScales {
  struct Value {
    double largest = 0;

    TRELLIS_INLINE void join(const Value& other) { largest = other.largest > largest ? other.largest : largest; }
  };

  MatrixAccess<T> A;
  double* scales;

  TRELLIS_INLINE void add(Value& value, const Geometry& /*geometry*/, const Stretch& at,
                          std::int64_t /*column*/) const {
    for (int side = -1; side <= 1; ++side) {
      const Coupling<T> part = coupling(A, false, at.s, at.i, side);
      for (int c = 0; c < part.width; ++c) {
        for (int r = at.first; r < at.end; ++r) value.join({magnitude(precise(part.block(r, c)))});
      }
    }
  }

  TRELLIS_INLINE void finish(const Value& value, std::int64_t s, std::int64_t /*column*/) const {
    scales[s] = value.largest > 0 && is_finite(value.largest) ? 1 / std::sqrt(value.largest) : 1;
  }
};

/// Sets x to the known solution and b to zero; or, if `missed` is given, flags the systems whose -x is far from it.
template <class T>
struct KnownSolution {
  using R = RealOf<T>;
  static constexpr double tolerance = sizeof(R) == sizeof(float) ? 0x1p-12 : 0x1p-26;

  const double* scales;
  T* b;
  T* x;
  int* missed = nullptr;

  TRELLIS_INLINE void operator()(const Geometry& /*geometry*/, const Stretch& at, std::int64_t /*column*/) const {
    for (std::int64_t u = at.origin + at.first; u < at.origin + at.end; ++u) {
      constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
      std::uint64_t bits = static_cast<std::uint64_t>(u + 1) * odd;
      bits = (bits ^ (bits >> 29)) * odd;
      const double size = (1 + static_cast<double>(bits >> 11) * 0x1p-53) * scales[at.s];
      const T known = from_real<T>(static_cast<R>((bits & 1024) != 0 ? size : -size));
      if (missed == nullptr) {
        x[u] = known;
        b[u] = T{};
      } else if (!(magnitude(precise(x[u] + known)) <= tolerance * size)) {
        set_flag(missed + at.s);
      }
    }
  }
};

struct ProbeResult {
  BackwardError<double> error;  ///< NaN if the system failed, or x overflowed.
  bool found_x;                 ///< To half the digits, so the matrix is far from singular.
};

template <class T>
class Probe {
 public:
  /// The tables of `geometries` must outlive it.
  Probe(const Instance& on, Carver& carver, const Geometries& geometries, const MatrixAccess<T>& A, int largest_block)
      : geometries_(geometries),
        b_{{carver.take<T>(count_unknowns(geometries.on_host)).data(), 1, 0}, 1},
        x_{{carver.take<T>(count_unknowns(geometries.on_host)).data(), 1, 0}, 1},
        scratch_(carver.take<T>(solve_scratch<T>(on, largest_block, 1))),
        errors_(carver.take<BackwardError<double>>(geometries.on_host.num_systems)),
        missed_(carver.take<int>(geometries.on_host.num_systems)),
        scales_{A, carver.take<double>(geometries.on_host.num_systems).data()},
        tree_(carver.take<typename ProbeScales<T>::Value>(tree_size(count_unknowns(geometries.on_host))).data()),
        meter_(geometries, {A, Transpose::none, b_.as_const()}) {
    meter_.take_scratch(carver);
  }

  /// By system. `method` has factored A, and needs no vectors of its own. Fences the instance.
  std::vector<ProbeResult> run(const Instance& on, const Method<T>& method) const {
    constexpr const char* label = "trellis::probe";
    KnownSolution<T> known{scales_.scales, b_.values.data, x_.values.data};
    reduce_by_system(on, label, geometries_, 1, tree_, scales_);
    for_each_stretch(on, label, geometries_, 1, known);
    meter_.measure(on, x_.as_const(), errors_.data(), b_.values);
    // The residual of a zero b is -A x, so this finds -x.
    method.solve(on, false, b_.as_const(), x_, scratch_);
    meter_.measure(on, x_.as_const(), errors_.data());
    known.missed = missed_.data();
    fill(on, label, missed_.data(), std::ssize(missed_), 0);
    for_each_stretch(on, label, geometries_, 1, known);

    const auto errors = read_back(on, errors_.data(), std::ssize(errors_));
    const auto missed = read_back(on, missed_.data(), std::ssize(missed_));
    std::vector<ProbeResult> results(errors.size());
    for (std::size_t s = 0; s < results.size(); ++s) results[s] = {errors[s], missed[s] == 0};
    return results;
  }

 private:
  Geometries geometries_;
  VectorAccess<T> b_;
  VectorAccess<T> x_;
  std::span<T> scratch_;
  std::span<BackwardError<double>> errors_;
  std::span<int> missed_;
  ProbeScales<T> scales_;
  typename ProbeScales<T>::Value* tree_;
  ErrorMeter<T> meter_;
};

}  // namespace trellis::detail
