#pragma once

// Times collective calls. Each figure is the median over the repetitions of the slowest rank's, in milliseconds.

#include <mpi.h>

#include <functional>

namespace trellis::bench {

enum class Clock : bool {
  wall,
  work,  ///< Processor time, without that spent waiting for other ranks.
};

/// `reset` runs before each repetition, outside the timer. Both it and `call` must fence.
double slowest_median(MPI_Comm comm, Clock clock, int repetitions, const std::function<void()>& reset,
                      const std::function<void()>& call);

/// A barrier of all ranks, in which those that sit a round out sleep, and leave the memory and the cores to the others.
void wait_for_all();

}  // namespace trellis::bench
