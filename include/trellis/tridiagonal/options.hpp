#pragma once

// Option structs only ever grow at the end: the order of their members is part of the interface.

#include <cstdint>

#include <trellis/tridiagonal/transpose.hpp>

namespace trellis {

enum class Pivoting : std::uint8_t {
  when_needed,  ///< Eliminate without row exchanges, check that this was safe, and redo the systems where it was not.
  always,       ///< Skip the first attempt. Saves time and memory when most systems are known to need pivots.
};

/// Whether to cut long systems into segments that are eliminated in parallel.
enum class Partitioning : std::uint8_t {
  automatic,  ///< When the systems are long, and too few to fill the machine.
  always,     ///< Whatever the machine. Pivoting::always overrides this.
  never,
};

enum class Precision : std::uint8_t {
  full,    ///< That of the matrix.
  single,  ///< Factors of half the size, for `factor` on one rank. Vectors keep the type of the matrix.
};

struct FactorOptions {
  Pivoting pivoting = Pivoting::when_needed;
  bool equilibrate = false;  ///< Scale rows and columns by powers of two before factoring.
  Partitioning partitioning = Partitioning::automatic;
  Precision precision = Precision::full;
};

/// Options of a solve from existing factors, of its refinement and of its backward error.
struct SolveOptions {
  Transpose transpose = Transpose::none;
};

}  // namespace trellis
