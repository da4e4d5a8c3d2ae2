#pragma once

// The default execution space, and the two rates that bound any solver on it.

#include <functional>
#include <map>
#include <set>
#include <string>

#include "scalar.hpp"

namespace trellis::bench {

struct Machine {
  std::string backend;
  std::string hardware;
  std::string kokkos_version;
  double copy_bandwidth = 0;           ///< Bytes read plus bytes written, per second.
  std::map<Scalar, double> gemm_rate;  ///< Flops per second; on the host the peak. Absent on a GPU with no BLAS.
};

bool runs_on_gpu();
bool runs_on_openmp();

/// A global fence.
void fence();

/// The wall time of one call, between fences.
double seconds_of(const std::function<void()>& action);

/// The shortest of a few calls, after a warm-up.
double best_seconds_of(const std::function<void()>& action);

/// Measures the copy bandwidth, and the GEMM rate in each of `scalars`.
Machine measure_machine(const std::set<Scalar>& scalars);

}  // namespace trellis::bench
