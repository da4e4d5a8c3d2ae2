#pragma once

#include <cstdint>

namespace trellis {

/// What factoring found out about one system's matrix. It says nothing of the right-hand side.
enum class Status : std::uint8_t {
  ok,
  singular,       ///< A pivot was exactly zero, even with row exchanges.
  not_finite,     ///< The matrix holds a NaN or an infinity, or its factors overflowed.
  negative_rate,  ///< From steady_state: a rate is below zero.
  not_unique,     ///< From steady_state: the chain has more than one closed class of states.
  unstable,       ///< Partial pivoting grew, inside a kernel or across ranks, where there is no other method.
};

/// The result for one system. It can be read on the host and in kernels.
struct Outcome {
  Status status = Status::ok;
  bool pivoted = false;         ///< The system took the pivoting path. Every system that failed to factor did.
  int row = -1;                 ///< Where it failed, within the block row; -1 if it did not, or is `unstable`.
  std::int64_t block_row = -1;  ///< Where it failed, within the system; likewise.
  /// It is `ok`, but a pivot cancelled to rounding level, so x may have no correct digit.
  bool nearly_singular = false;
};

}  // namespace trellis
