#pragma once

// What a family of kernels may offer beside `Kernels`, by deriving from this too.

#include <trellis/tridiagonal/detail/instance.hpp>

#include "storage/line_bands.hpp"

namespace trellis::detail {

template <class T>
class BandKernels {
 public:
  /// As `Kernels::solve_lines`. It does nothing, and says so, if the lines do not suit it.
  virtual bool solve_bands(const Instance& on, const LineBands<T>& bands, const LineJob<T>& job) const = 0;

 protected:
  ~BandKernels() = default;
};

}  // namespace trellis::detail
