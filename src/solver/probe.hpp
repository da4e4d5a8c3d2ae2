#pragma once

// Tells whether factors are stable by solving with them: b = A x for an x of no pattern, and then the backward error.

#include <cstdint>
#include <limits>
#include <vector>

#include "solver/method.hpp"
#include "solver/residual.hpp"

namespace trellis::detail {

/// Sets x to values in (-1, 1), and b to zero.
template <class T>
struct StartProbe {
  T* b;
  T* x;

  TRELLIS_INLINE void operator()(std::int64_t unknown) const {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    std::uint64_t bits = static_cast<std::uint64_t>(unknown + 1) * odd;
    bits = (bits ^ (bits >> 29)) * odd;
    x[unknown] = from_real<T>(static_cast<RealOf<T>>(static_cast<double>(bits >> 11) * 0x1p-52 - 1));
    b[unknown] = T{};
  }
};

template <class T>
class Probe {
 public:
  /// Stable factors stay under a quarter of this normwise backward error.
  static constexpr double limit = 128 * double{std::numeric_limits<RealOf<T>>::epsilon()};

  /// The tables of `partitions` must outlive it.
  Probe(const Backend<T>& backend, Carver& carver, const Partitions& partitions, const MatrixAccess<T>& A,
        int largest_block)
      : unknowns_(count_unknowns(partitions.on_host)),
        b_{{carver.take<T>(unknowns_).data(), 1, 0}, 1},
        x_{{carver.take<T>(unknowns_).data(), 1, 0}, 1},
        scratch_(carver.take<T>(backend.solve_scratch(largest_block, 1))),
        errors_(carver.take<BackwardError<double>>(partitions.on_host.num_systems)),
        meter_(partitions, {A, Transpose::none, b_.as_const()}) {
    meter_.take_scratch(carver);
  }

  /// By system; NaN for one that failed, or whose b or x overflowed. `method` has factored A, and needs no vectors of
  /// its own. Fences the instance.
  std::vector<BackwardError<double>> errors_of(const Backend<T>& backend, const Method<T>& method) const {
    for_each(backend.queue(), "trellis::probe", unknowns_, StartProbe<T>{b_.values.data, x_.values.data});
    meter_.measure(backend.queue(), x_.as_const(), errors_.data(), b_.values);  // The residual of a zero b is -A x.
    method.solve(backend, false, b_.as_const(), x_, scratch_);
    meter_.measure(backend.queue(), x_.as_const(), errors_.data());
    std::vector<BackwardError<double>> errors(errors_.size());
    backend.memory().download(std::as_writable_bytes(std::span(errors)), std::as_bytes(errors_));
    backend.memory().fence();
    return errors;
  }

 private:
  std::int64_t unknowns_;
  VectorAccess<T> b_;
  VectorAccess<T> x_;
  std::span<T> scratch_;
  std::span<BackwardError<double>> errors_;
  ErrorMeter<T> meter_;
};

}  // namespace trellis::detail
