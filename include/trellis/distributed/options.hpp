#pragma once

// Option structs only ever grow at the end: the order of their members is part of the interface.

#include <cstdint>

namespace trellis::distributed {

/// Whether messages pass through a buffer on the host.
enum class Staging : std::uint8_t {
  when_needed,  ///< For device memory, unless the MPI library says that it can read it.
  always,
  never,  ///< For a GPU-aware MPI library that has no way to say so.
};

struct MessageOptions {
  Staging staging = Staging::when_needed;
  /// In bytes, from 1 to INT_MAX and equal on all ranks. Longer messages are split.
  std::int64_t largest_message = std::int64_t{1} << 30;
};

/// What this rank has done for one structure. Subtract two readings to get the cost of the calls between them.
struct Counts {
  std::int64_t flops = 0;        ///< In factoring and solving on several ranks, from the sizes of the blocks.
  std::int64_t messages = 0;     ///< Sent to a single rank.
  std::int64_t bytes = 0;        ///< In those messages.
  std::int64_t collectives = 0;  ///< Reductions and broadcasts.

  friend Counts operator-(const Counts& a, const Counts& b) {
    return {a.flops - b.flops, a.messages - b.messages, a.bytes - b.bytes, a.collectives - b.collectives};
  }
};

}  // namespace trellis::distributed
