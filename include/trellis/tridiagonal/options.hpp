#pragma once

// Option structs only ever grow at the end: the order of their members is part of the interface.

#include <cstdint>

namespace trellis {

enum class Pivoting : std::uint8_t {
  when_needed,  ///< Eliminate without row exchanges, check that this was safe, and redo the systems where it was not.
  always,       ///< Skip the first attempt. Saves time and memory when most systems are known to need pivots.
};

struct FactorOptions {
  Pivoting pivoting = Pivoting::when_needed;
};

/// Options of a solve from existing factors. It has none at present.
struct SolveOptions {};

}  // namespace trellis
